"""The results for many outcomes, as one object."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ._analyses import Comparison, Stability
from ._child import call, warn
from ._effects import Effects
from ._errors import InputError
from ._inputs import Groups, Matrix, Record, Role, index_of, new_rows, table, with_options
from ._model import Model, ResidualKind, predictions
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


class Models(ByOutcome[Model], Effects):
    """A `Model` for each outcome. `fit_each` makes one, and so does `Models({name: model})`."""

    # The request of the fit, which refers to the caller's arrays. A pickle leaves it out.
    _problem: Record | None = None

    @property
    def _source(self) -> Record:
        return {"states": self._states}

    def __str__(self) -> str:
        return str(self.glance().dropna(axis="columns", how="all"))

    def coef(self) -> pd.DataFrame:
        """Every model's `coef`, which has a row for each group and feature. In `tidy` a common effect comes once."""
        return self._stacked(Model.coef)

    def predict(self, X: Matrix, groups: Groups = None, offset: Role = None, *, link: bool = False) -> pd.DataFrame:
        """Predict as `Model.predict` does, with a column for each outcome, or for each outcome and class."""
        columns = predictions(self._source, new_rows(X, groups, offset), link=link)
        return table(dict(zip(self._columns(), columns, strict=True)), index_of(X))

    def fitted(self, *, link: bool = False, held_out: bool = False) -> pd.DataFrame:
        """Each model's `fitted`, in a column."""
        each = [np.atleast_2d(model.fitted(link=link, held_out=held_out).T) for model in self.values()]
        return table(dict(zip(self._columns(), np.concatenate(each), strict=True)), next(iter(self.values()))._index)

    def residuals(self, *, kind: ResidualKind = "response") -> pd.DataFrame:
        """Each model's `residuals`, in a column."""
        columns = {name: model.residuals(kind=kind) for name, model in self.items()}
        return table(columns, next(iter(self.values()))._index)

    def augment(self, X: Matrix | None = None, **arguments: Any) -> pd.DataFrame:
        """Each model's `augment`, stacked under a first column `outcome`. Its rows keep their index, for a join."""
        import pandas as pd

        parts = {outcome: model.augment(X, **arguments) for outcome, model in self.items()}
        return pd.concat(parts, names=["outcome"]).reset_index("outcome")

    def validate(self, X: Matrix | None = None, **arguments: Any) -> pd.DataFrame:
        """The `scores` of each model's `validate`."""
        return self._stacked(lambda model: model.validate(X, **arguments).scores)

    def _columns(self) -> list[Any]:
        columns: list[Any] = []
        for name, model in self.items():
            columns += [(name, label) for label in model._classes] if model._classes else [name]
        return columns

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
