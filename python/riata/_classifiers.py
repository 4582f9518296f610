"""The scikit-learn classifiers: logistic for two classes, and multinomial for more."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax
from sklearn import metrics
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from ._arrays import label
from ._base import AtOnePenalty, CrossValidated, Estimator, GroupColumns, Weights
from ._errors import InputError
from ._inputs import Floats, Groups, Matrix, Record, Role

ClassWeight: TypeAlias = Mapping[Any, float] | Literal["balanced"] | None


class _Classifier(ClassifierMixin, Estimator):
    # An older pickle lacks these.
    class_weight: ClassWeight = None
    together: bool = False

    def _outcome(self, y: Any, weights: Any) -> Record:
        y = self._truth(y)["y"]
        labels = np.asarray(y)
        if labels.dtype.kind in "OU" and (pd.isna(labels).any() or (labels == "").any()):
            raise InputError("y has missing labels; leave those rows out")
        check_classification_targets(labels)
        counted = np.asarray(weights, float)
        if counted.shape != labels.shape:  # there are none, or the fit will refuse them
            counted = np.ones(len(labels))
        self.classes_ = np.unique(labels[counted != 0])
        if len(self.classes_) < 2:
            raise InputError("a classifier needs two classes or more, and y has one class")
        codes = pd.Index(self.classes_).get_indexer(pd.Index(labels))
        self.class_weight_ = self._class_weights(np.bincount(codes + 1, counted)[1:])
        if len(self.classes_) == 2:
            # The event is the second class, whatever order y declares.
            return {"y": y, "family": "binomial", "event_label": self.classes_[1], "literal_outcome": True}
        in_order = pd.Categorical.from_codes(codes, pd.Index([label(name) for name in self.classes_]))
        named = pd.Series(in_order, name=getattr(y, "name", None))
        return {"y": named, "family": "multinomial", "together": self.together, "literal_outcome": True}

    def _class_weights(self, totals: Any) -> Floats:
        if self.class_weight == "balanced":
            return np.asarray(totals.mean() / totals)
        if not isinstance(self.class_weight, Mapping | None):
            raise InputError(f'class_weight must be a dict by class or "balanced", not {self.class_weight!r}')
        given, classes = self.class_weight or {}, set(self.classes_.tolist())
        # A fold may lack a class, so a stray key is a fault only if it may have been meant for another.
        if given.keys() - classes and classes - given.keys():
            raise InputError(f"class_weight names {list(given.keys() - classes)}, but the classes are {self.classes_}")
        weights = np.array([given.get(name, 1) for name in self.classes_.tolist()], dtype=float)
        if not (weights > 0).all():
            raise InputError("each class_weight must be above 0; to leave a class out, leave out its rows")
        return weights

    def _weights(self, y: Any, weights: Any) -> Any:
        if self.class_weight is None:
            return weights
        by_class = self.class_weight_[pd.Index(self.classes_).get_indexer(pd.Index(np.asarray(y).ravel()))]
        if weights is not None and np.asarray(weights).shape != by_class.shape:
            raise InputError(f"sample_weight has the shape {np.asarray(weights).shape}, but y has {len(by_class)} rows")
        return by_class if weights is None else by_class * np.asarray(weights)

    def decision_function(self, X: Matrix, groups: Groups = None, offset: Role = None) -> Floats:
        """The log odds of `classes_[1]` or, for more than two classes, the linear predictor of each."""
        links = self._predict(X, groups, offset, link=True)
        if len(self.model_.labels or []) != len(self.classes_):
            raise InputError("two of the classes are spellings of one label; merge them, or rename one")
        if links.ndim == 2:
            return links
        # The model's event is the first class where the options name that one.
        first = label(self.classes_[0])
        return -links if (self.model_.labels or [])[1] in (first, "0" if first == "FALSE" else first) else links

    def predict_proba(self, X: Matrix, groups: Groups = None, offset: Role = None) -> Floats:
        """The probability of each of `classes_`."""
        return np.exp(self.predict_log_proba(X, groups, offset))

    def predict_log_proba(self, X: Matrix, groups: Groups = None, offset: Role = None) -> Floats:
        return np.asarray(log_softmax(self._links(X, groups, offset), axis=1))

    def predict(self, X: Matrix, groups: Groups = None, offset: Role = None) -> NDArray[Any]:
        """The likeliest class."""
        likeliest = self._links(X, groups, offset).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _links(self, X: Matrix, groups: Groups, offset: Role) -> Floats:
        links = self.decision_function(X, groups, offset)
        return links if links.ndim == 2 else np.outer(links, [0.0, 1.0])

    def score(
        self, X: Matrix, y: ArrayLike, sample_weight: Weights = None, groups: Groups = None, offset: Role = None
    ) -> float:
        """The accuracy."""
        return float(metrics.accuracy_score(y, self.predict(X, groups, offset), sample_weight=sample_weight))


# scikit-learn reads an estimator's parameters from its signature, so these two must repeat those of their bases.


class Classifier(_Classifier, AtOnePenalty):
    """The logistic or multinomial data shared lasso, at one alpha and tau.

    class_weight multiplies the rows' weights, by class; "balanced" gives each class the same total.
    together selects a feature for all of several classes at once.
    """

    def __init__(
        self,
        alpha: float = 0.01,
        *,
        tau: float | Mapping[str, float] = 1.0,
        groups: GroupColumns = None,
        class_weight: ClassWeight = None,
        together: bool = False,
        smooth: str | Sequence[str] | None = None,
        rho: float | None = None,
        l1_ratio: float = 1.0,
        fit_intercept: bool = True,
        standardize: bool = True,
        tol: float = 1e-10,
        max_iterations: int = 100_000,
        n_jobs: int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._keep(locals())


class ClassifierCV(_Classifier, CrossValidated):
    """The logistic or multinomial data shared lasso, with alpha and tau chosen by cross-validation.

    class_weight and together are as for Classifier.
    """

    def __init__(
        self,
        *,
        alphas: ArrayLike | None = None,
        taus: ArrayLike | None = None,
        cv: Any = 10,
        scoring: str | None = None,
        select: str = "min",
        random_state: int | np.random.RandomState | None = None,
        groups: GroupColumns = None,
        class_weight: ClassWeight = None,
        together: bool = False,
        blend: bool = False,
        smooth: str | Sequence[str] | None = None,
        rho: float | None = None,
        l1_ratio: float = 1.0,
        fit_intercept: bool = True,
        standardize: bool = True,
        tol: float = 1e-5,
        max_iterations: int = 100_000,
        n_jobs: int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._keep(locals())
