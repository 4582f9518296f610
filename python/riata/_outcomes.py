"""The results for many outcomes, as one object."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from ._analyses import Comparison, Stability
from ._child import call, warn
from ._errors import InputError
from ._inputs import Matrix, Record, Role, new_rows, table, with_options
from ._model import Model
from ._result import File, Result

if TYPE_CHECKING:
    import pandas as pd

_Result = TypeVar("_Result", bound=Result)


class ByOutcome(dict[str, _Result]):
    """A dict of results by outcome. Its tables are theirs, stacked under a first column `outcome`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)

    def __repr__(self) -> str:
        return f"<riata.{type(self).__name__} of {len(self)} outcomes>"

    @property
    def _states(self) -> list[bytes]:
        if not self:
            raise InputError("there are no outcomes")
        return [result._state for result in self.values()]

    def _stacked(self, part: Callable[[_Result], pd.DataFrame]) -> pd.DataFrame:
        import pandas as pd

        parts = {outcome: part(result) for outcome, result in self.items()}
        return pd.concat(parts, names=["outcome"]).reset_index("outcome").reset_index(drop=True)

    def report(self, file: File) -> None:
        """Write the findings of every outcome as one HTML file, with an index."""
        call("report", states=self._states, file=os.path.abspath(file))


class Comparisons(ByOutcome[Comparison]):
    """A `Comparison` for each outcome."""

    @property
    def overall(self) -> pd.DataFrame:
        return self._stacked(lambda comparison: comparison.overall)

    @property
    def by_group(self) -> pd.DataFrame:
        return self._stacked(lambda comparison: comparison.by_group)

    def __str__(self) -> str:
        return str(self.overall)


class Stabilities(ByOutcome[Stability]):
    """A `Stability` for each outcome."""

    @property
    def terms(self) -> pd.DataFrame:
        return self._stacked(lambda stability: stability.terms)

    def __str__(self) -> str:
        return str(self.terms.query("stable"))


class Models(ByOutcome[Model]):
    """A `Model` for each outcome. `fit_each` makes one, and so does `Models({name: model})`."""

    # The request of the fit, which refers to the caller's arrays. A pickle leaves it out.
    _problem: Record | None = None

    def coef(self) -> pd.DataFrame:
        """Every model's `coef`, which has a row for each group and feature."""
        return self._stacked(Model.coef)

    def predict(self, X: Matrix, groups: Role = None, offset: Role = None, *, link: bool = False) -> pd.DataFrame:
        """Predict as `Model.predict` does, with a column for each outcome."""
        reply = call("predict", states=self._states, link=link, **new_rows(X, groups, offset))
        warn(reply["warnings"])
        return table(dict(zip(self, reply["values"].reshape(len(self), -1), strict=True)), rows_of=X)

    def compare(self, **settings: Any) -> Comparisons:
        """Run `riata.compare` for each outcome, on the data and with the options of the fit, or with these."""
        return Comparisons(self._analysed("compare", Comparison, settings))

    def stability(self, **settings: Any) -> Stabilities:
        """Run `riata.stability` for each outcome, on the data and with the options of the fit, or with these."""
        return Stabilities(self._analysed("stability", Stability, settings))

    def _analysed(self, method: str, kind: Callable[[Record], _Result], settings: Record) -> dict[str, _Result]:
        if self._problem is None:
            raise InputError(f"these models do not hold their data; fit them again, or call riata.{method}")
        reply = call(method, **with_options(self._problem, settings), only=list(self))
        warn(reply["warnings"])
        return {found["outcome"]: kind(found) for found in reply["models"]}

    def attach(self, *analyses: Comparisons | Stabilities) -> Models:
        """A copy whose models save and report their own outcome's results too."""
        attached = Models(
            {name: model.attach(*[each[name] for each in analyses if name in each]) for name, model in self.items()}
        )
        attached._problem = self._problem
        return attached
