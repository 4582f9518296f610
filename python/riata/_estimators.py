"""The scikit-learn estimators: each family, at one penalty or cross-validated."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import metrics
from sklearn.base import RegressorMixin

from ._base import AtOnePenalty, CrossValidated, Estimator, Weights
from ._child import call
from ._classifiers import Classifier as Classifier
from ._classifiers import ClassifierCV as ClassifierCV
from ._errors import InputError
from ._inputs import Floats, Groups, Matrix, Record, Role, frame_columns, is_frame
from ._validation import Validation


class _Gaussian(RegressorMixin, Estimator):
    _family = "gaussian"

    def score(
        self, X: Matrix, y: ArrayLike, sample_weight: Weights = None, groups: Groups = None, offset: Role = None
    ) -> float:
        """The share of the variance that is explained."""
        return float(metrics.r2_score(y, self.predict(X, groups, offset), sample_weight=sample_weight))


class _Poisson(RegressorMixin, Estimator):
    _family = "poisson"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    def score(
        self, X: Matrix, y: ArrayLike, sample_weight: Weights = None, groups: Groups = None, offset: Role = None
    ) -> float:
        """The share of the Poisson deviance that is explained."""
        return float(metrics.d2_tweedie_score(y, self.predict(X, groups, offset), sample_weight=sample_weight, power=1))


class _Cox(Estimator):
    _family = "cox"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    def _truth(self, y: Any) -> Record:
        if not is_frame(y):
            y = np.asarray(y)
            if y.dtype.names and len(y.dtype.names) == 2:  # scikit-survival's form
                y = pd.DataFrame(y)
            elif y.ndim == 1:
                return {"y": y, "event": np.ones(len(y))}
        columns = frame_columns(y if is_frame(y) else pd.DataFrame(y))
        if len(columns) not in (2, 3):
            raise InputError("y must have the columns time and event, and may have entry after them")
        if np.asarray(columns[0].values).dtype.kind == "b":  # a time is never a flag, so this is the event
            columns[:2] = columns[1::-1]
        return dict(zip(("y", "event", "entry"), columns, strict=False))

    def predict_survival(self, X: Matrix, times: ArrayLike, groups: Groups = None, offset: Role = None) -> Floats:
        """The chance of surviving past each time: rows by times."""
        rows = self._rows(X, groups, offset)
        return self.model_._survival(rows, times)

    def score(
        self, X: Matrix, y: ArrayLike, sample_weight: Weights = None, groups: Groups = None, offset: Role = None
    ) -> float:
        """Harrell's C-index, over pairs of rows within a group."""
        rows = self._rows(X, groups, offset, weights=sample_weight, **self._truth(y))
        try:
            return Validation(call("validate", **self.model_._source, **rows))["cindex"]
        except KeyError:
            raise InputError("there is no C-index: no event has a row of its group that outlasts it") from None


class Regressor(_Gaussian, AtOnePenalty):
    """The data shared lasso for a numeric outcome, at one alpha and tau."""


class RegressorCV(_Gaussian, CrossValidated):
    """The data shared lasso for a numeric outcome, with alpha and tau chosen by cross-validation."""


class PoissonRegressor(_Poisson, AtOnePenalty):
    """The data shared lasso for counts, at one alpha and tau."""


class PoissonRegressorCV(_Poisson, CrossValidated):
    """The data shared lasso for counts, with alpha and tau chosen by cross-validation."""


class CoxRegressor(_Cox, AtOnePenalty):
    """The Cox data shared lasso, at one alpha and tau.

    y has the columns time, event and optionally entry, or is a scikit-survival array. Times alone are all events.
    """


class CoxRegressorCV(_Cox, CrossValidated):
    """The Cox data shared lasso, with alpha and tau chosen by cross-validation. y is as for CoxRegressor."""


for _tuning in (AtOnePenalty, CrossValidated):
    for _estimator in _tuning.__subclasses__():
        _estimator.__doc__ = f"{_estimator.__doc__}\n{_tuning.__doc__}"
        _estimator.__module__ = "riata"  # so that pickles do not name a private module
