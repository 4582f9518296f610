"""The results of compare and stability."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _plots
from ._child import call
from ._inputs import Record, table
from ._result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Comparison(Result):
    """The nested cross-validated score of pooled, pooled with group intercepts, separate and shared fits.

    Attributes:
        overall: each method's mean and se, and its difference from shared, paired by fold.
        by_group: each method's mean, se and difference in each group.
    """

    def __init__(self, fitted: Record) -> None:
        super().__init__(fitted)
        found = call("findings", state=self._state)["comparison"]
        self.score: str = found["score"]
        self.overall = table(found["overall"])
        self.by_group = table(found["by_group"])

    __repr__ = Result.__str__

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each method's score, with one standard error."""
        return _plots.comparison(self.overall, self.score, ax)


class Stability(Result):
    """How often each term is selected from half of the rows.

    Attributes:
        terms: every term that was ever selected, the most frequent first. A common effect has no group.
            `clear` is the share of halves in which it also stood clear of its own noise, which `stable` goes by.
        false_selections: a bound on the expected number of terms that reach the threshold by chance.
    """

    def __init__(self, fitted: Record) -> None:
        super().__init__(fitted)
        found = call("findings", state=self._state)["stability"]
        self.terms = table(found["terms"])
        self.threshold: float = found["threshold"]
        self.false_selections: float = found["false_selections"]

    __repr__ = Result.__str__

    def plot(self, top: int = 25, ax: Axes | None = None) -> Axes:
        """Draw the highest selection frequencies against the threshold."""
        return _plots.stability(self.terms.head(top), self.threshold, ax)
