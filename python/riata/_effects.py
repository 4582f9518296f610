"""The tables and figures of effects, which one model and many have in common."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias

from . import _figures
from ._child import call
from ._errors import InputError
from ._inputs import Record, table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# Names or globs of features. None is all of them.
Features: TypeAlias = str | Sequence[str] | None


class Summary:
    """The table for a paper. Its cells are rounded text, for `to_csv` or `to_latex`.

    Attributes:
        title, notes: the sentences that go above and below the table.
    """

    def __init__(self, paper: Record) -> None:
        self.title: str = paper["title"]
        self.table = table(dict(zip(paper["headers"], paper["columns"], strict=True)))
        self.notes: list[str] = paper["notes"] or []

    def __repr__(self) -> str:
        body = "No effect was selected." if self.table.empty else self.table.to_string(index=False)
        return "\n".join([self.title, "", body, "", *self.notes]).rstrip()


class Effects:
    @property
    def _source(self) -> Record:
        raise NotImplementedError

    def tidy(self) -> pd.DataFrame:
        """A row for each common effect, with no group, and then for each group that deviates from one.

        `estimate` is per unit and `per_sd` per standard deviation. Where the family has them, `ratio` and
        `ratio_per_sd` are odds, rate or hazard ratios. A fit with `intervals=True` has `lower` and `upper` for each.
        `rows`, `carriers` and `events` count what an effect rests on, and `thin` marks one that has too few.
        """
        return table(call("tidy", **self._source))

    def glance(self) -> pd.DataFrame:
        """A row for each outcome: the model's size, its cross-validated score, and the test of differing groups."""
        return table(call("glance", **self._source))

    def confint(self) -> pd.DataFrame:
        """The 95% interval of each selected effect, per unit, which allows for its having been selected."""
        effects = self.tidy()
        if "lower" not in effects:
            raise InputError("the model has no intervals; fit it with intervals=True")
        names = [name for name in ("outcome", "class", "group", "feature") if name in effects]
        return effects.set_index(names)[["lower", "upper"]]

    def summary(self, features: Features = None, *, top: int | None = None) -> Summary:
        """The table for a paper, from the largest effect down: all of them, or about the top so many."""
        return Summary(call("paper", **self._source, features=features, top=top))

    def plot_forest(
        self, features: Features = None, *, top: int = 25, per: Literal["sd", "unit"] = "sd", ax: Axes | None = None
    ) -> Axes:
        """Draw the largest effects, as ratios where the family has them, with any intervals.

        A number's effect is per standard deviation or per unit. An indicator's is always that of having it.
        """
        if per not in ("sd", "unit"):
            raise InputError(f'per must be "sd" or "unit", not {per!r}')
        return _figures.forest(call("forest", **self._source, features=features, top=top, per_sd=per == "sd"), ax)

    def plot_heatmap(self, features: Features = None, *, top: int = 20, ax: Axes | None = None) -> Axes:
        """Draw each group's deviations or, for many outcomes, each one's common effects, in the top features."""
        return _figures.heat_map(call("heat", **self._source, features=features, top=top), ax)
