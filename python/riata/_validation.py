"""How well a model predicts rows that it was not fitted to."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _figures
from ._inputs import Record, table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Validation:
    """Scores and calibration. A table that the family lacks has no rows.

    Attributes:
        scores: each measure with its 95% interval, over all rows (with no group) and then in each group. `baseline` is
            the score of the groups' levels alone, and `gain_lower` and `gain_upper` bound the difference from it.
        calibration: the mean prediction and the outcome, in bins by prediction.
        roc: the ROC curve.
        survival: the Kaplan-Meier curve of each third of the rows, from the lowest predicted risk.
        time: that of a survival model's Brier score and calibration.
    """

    def __init__(self, found: Record) -> None:
        self.scores = table(found["scores"])
        self.calibration = table(found["calibration"])
        self.roc = table(found["roc"])
        self.survival = table(found["survival"])
        self.time: float | None = found["time"] or None

    def __getitem__(self, measure: str) -> float:
        """One measure over all rows, such as "r2", "auc", "cindex" or "brier"."""
        return float(self.scores[self.scores["group"] == ""].set_index("measure")["value"].to_dict()[measure])

    def __repr__(self) -> str:
        overall = self.scores[self.scores["group"] == ""].drop(columns="group").dropna(axis="columns", how="all")
        return overall.to_string(index=False, float_format="{:.4g}".format, na_rep="")

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the calibration: what was observed against what was predicted."""
        return _figures.calibration(self.calibration, self.time, ax)
