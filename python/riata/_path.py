"""The solutions along a path of lambdas."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse

from . import _plots
from ._child import call
from ._inputs import Floats, Groups, Matrix, Record, Role, new_rows
from ._model import Model, coefficient_matrix, predictions

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class Path:
    """The solutions for one tau, at the lambdas in the order given, or else from the largest down.

    Attributes:
        coefs: sparse, with one row for each lambda and (G+1)*p columns: the common effects, and then
            the deviations of each group in the order of `groups`. Without groups it has p columns.
            A multinomial outcome has that many for each of its `classes` in turn.
        lambdas, intercepts, objectives, gaps, converged: one value for each lambda. Each class has its own intercept.
    """

    def __init__(self, flat: Record) -> None:
        self._flat = flat
        solutions = flat["solutions"]
        self.coefs: scipy.sparse.csr_matrix = coefficient_matrix(flat)
        self.lambdas: Floats = solutions["lambda"]
        by_class = flat["class_intercepts"].reshape(len(self.lambdas), -1)
        self.intercepts: Floats = by_class if flat["classes"] else solutions["intercept"]
        self.objectives: Floats = solutions["objective"]
        self.gaps: Floats = solutions["gap"]
        self.converged: np.typing.NDArray[np.bool_] = solutions["converged"]

    def __len__(self) -> int:
        return len(self.lambdas)

    def __repr__(self) -> str:
        return f"<riata.Path of {len(self)} lambdas, from {self.lambdas[0]:.4g} to {self.lambdas[-1]:.4g}>"

    @cached_property
    def _names(self) -> Any:
        return call("effects", state=self._flat["state"])

    @property
    def features(self) -> list[str]:
        return list(self._names["features"])

    @property
    def groups(self) -> list[str]:
        """The groups' labels, sorted: by value if all are numbers."""
        return list(self._names["groups"])

    @property
    def classes(self) -> list[str] | None:
        """The classes of a multinomial outcome."""
        return list(self._names.get("classes") or ()) or None

    @property
    def group_intercepts(self) -> Floats:
        """What each group adds to the intercept: lambdas by groups, or by classes by groups."""
        return np.array(self._flat["group_intercepts"].reshape(*self.intercepts.shape, -1)[..., : len(self.groups)])

    def model(self, index: int) -> Model:
        """The model at one lambda. A Cox model made this way has no survival curves."""
        return Model(call("pick", path=self._flat, at=range(len(self))[index]))

    def predict(self, X: Matrix, groups: Groups = None, offset: Role = None, *, link: bool = False) -> Floats:
        """Predict as Model.predict does, with a last axis for the lambdas."""
        source = {"path": self._flat, "at": np.arange(len(self))}
        columns = predictions(source, new_rows(X, groups, offset), link=link)
        return columns.reshape(*self.intercepts.shape, columns.shape[1]).T

    def to_frame(self) -> pd.DataFrame:
        """One row for each non-zero: lambda, group (empty for a common effect), feature, value and any class."""
        import pandas as pd

        entries = self.coefs.tocoo()
        block, feature = np.divmod(entries.col, len(self.features))
        of_class, block = np.divmod(block, 1 + len(self.groups))
        columns = {
            "lambda": self.lambdas[entries.row],
            "group": pd.Categorical.from_codes(block, pd.Index(["", *self.groups])),
            "feature": np.array(self.features, dtype=object)[feature],
            "value": entries.data,
        }
        if self.classes:
            columns["class"] = pd.Categorical.from_codes(of_class, pd.Index(self.classes))
        return pd.DataFrame(columns)

    def plot(self, top: int = 50, ax: Axes | None = None) -> Axes:
        """Draw the largest coefficients against lambda: common effects solid, deviations dashed."""
        return _plots.path(self.lambdas, self.coefs, self._names, top, ax)
