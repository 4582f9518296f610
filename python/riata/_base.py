"""What the scikit-learn estimators share."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from . import _fitting
from ._errors import ARGUMENTS, InputError, RiataError
from ._inputs import Floats, Groups, Matrix, Record, Role, frame_columns, has_own_type, is_frame, new_rows

if TYPE_CHECKING:
    from typing_extensions import Self

# The name or position of the column of X that holds the groups, or a list of crossed ones. "A/B" nests B in A.
GroupColumns: TypeAlias = str | int | Sequence[str | int] | None
Weights: TypeAlias = ArrayLike | None

_SCORES = {
    "accuracy": "class",
    "neg_mean_squared_error": "mse",
    "neg_mean_absolute_error": "mae",
    "neg_log_loss": "deviance",
    "neg_mean_poisson_deviance": "deviance",
    "roc_auc": "auc",
}

# Where an estimator's arguments differ from those of riata.fit.
_ARGUMENTS = {
    **ARGUMENTS,
    "ridge": "l1_ratio",
    "no_intercept": "fit_intercept",
    "threads": "n_jobs",
    "weights": "sample_weight",
}


class Estimator(BaseEstimator):
    """Fits and predicts. A subclass for each family adds the outcome's form and the score."""

    _family: _fitting.Family
    _arguments: ClassVar[Mapping[str, str]]
    groups: GroupColumns
    l1_ratio: float
    fit_intercept: bool
    standardize: bool
    tol: float
    max_iterations: int
    n_jobs: int | None
    options: Mapping[str, Any] | None
    # A pickle from the first release has none of these.
    blend: bool = False
    smooth: str | Sequence[str] | None = None
    rho: float | None = None

    def _keep(self, arguments: Record) -> None:
        """Store each of a constructor's arguments as it is, under its name."""
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def fit(
        self, X: Matrix, y: ArrayLike, sample_weight: Weights = None, groups: Groups = None, offset: Role = None
    ) -> Self:
        """Fit the model. groups and offset each give a value for every row, or name a column of X.

        Where the estimator has its own groups, those given here go to the splitter in cv alone.
        """
        X = self._features(X, reset=True)
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        if sample_weight is not None and not np.asarray(sample_weight).any():
            raise InputError("every sample weight is zero")
        outcome = self._outcome(y, sample_weight)
        names = None if hasattr(self, "feature_names_in_") else self._names()
        split_by = groups
        if self.groups is not None:
            groups = self._group_names(self.groups)
            repeated = isinstance(split_by, str | list) and split_by == groups
            if split_by is not None and not repeated and not self._splits_by_groups():
                raise InputError(
                    f"the model's groups are the column {groups!r}, so the groups given to fit can only go to a "
                    "splitter such as cv=GroupKFold(), and there is none"
                )
        settings = {
            "alpha": self.l1_ratio,
            "intercept": self.fit_intercept,
            "standardize": self.standardize,
            "blend": self.blend,
            "smooth": self.smooth,
            "rho": self.rho,
            "tol": self.tol,
            "max_iterations": self.max_iterations,
            "held_out": False,
            "threads": max(0, self.n_jobs or 0),
            **self._penalty(X, y, groups if split_by is None else split_by),
            **(self.options or {}),
        }
        if settings.get("lambdas") is not None:
            settings.setdefault("unit", 1.0)  # a given alpha means what it does in scikit-learn
        roles = {"groups": groups, "weights": self._weights(y, sample_weight), "offset": offset}
        try:
            self.model_ = _fitting.fit(X, feature_names=names, **{**roles, **outcome, **settings})
        except RiataError as error:
            error._naming(error._settings, {setting: self._argument(setting) for setting in error._settings})
            raise
        self.alpha_, self.tau_ = self.model_.lambda_, self.model_.tau
        self.n_iter_, self.dual_gap_ = self.model_.iterations, self.model_.gap
        return self

    def adapt(
        self, X: Matrix, y: ArrayLike, sample_weight: Weights = None, groups: Groups = None, offset: Role = None
    ) -> Self:
        """A copy of the fitted estimator with the rows' new groups, as `riata.Model.adapt` gives them."""
        check_is_fitted(self, "model_")
        rows = self._rows(X, groups, offset, weights=self._weights(y, sample_weight), **self._truth(y))
        adapted = copy.copy(self)
        adapted.model_ = self.model_._adapt(rows)
        return adapted

    def _penalty(self, X: Any, y: Any, groups: Groups) -> Record:
        raise NotImplementedError

    def _splits_by_groups(self) -> bool:
        return False

    def _argument(self, setting: str) -> str:
        name = {**_ARGUMENTS, **self._arguments}.get(setting, setting)
        return name if hasattr(self, name) or name in ("y", "sample_weight", "offset") else f"options[{name!r}]"

    def _outcome(self, y: Any, weights: Any) -> Record:
        """The arguments that give a fit its outcome."""
        return {**self._truth(y), "family": self._family}

    def _weights(self, y: Any, weights: Any) -> Any:
        return weights

    def _truth(self, y: Any) -> Record:
        if has_own_type(y):  # its name goes into the model
            return {"y": y}
        return {"y": column_or_1d(y, warn=True)}

    def _features(self, X: Matrix, *, reset: bool) -> Any:
        if self.groups is not None and isinstance(X, np.ndarray) and X.dtype == object and X.ndim == 2:
            X = pd.DataFrame(X)  # as a ColumnTransformer hands over numbers beside text labels
        if is_frame(X):  # it may hold text, which riata encodes
            return validate_data(self, X, reset=reset, skip_check_array=True)
        finite = False if reset else "allow-nan"  # a fit finds infinities as it goes
        least = 2 if reset else 1
        return validate_data(
            self, X, reset=reset, accept_sparse="csc", ensure_all_finite=finite, ensure_min_samples=least
        )

    def _names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return [f"x{j}" for j in range(self.n_features_in_)]

    def _group_names(self, columns: Any) -> str | list[str]:
        if isinstance(columns, str | int | np.integer):
            return self._name_of(columns)
        if not isinstance(columns, list | tuple) or len(set(columns)) != len(columns):
            raise InputError("groups must here name columns or give their positions; an array goes to fit(groups=...)")
        return [self._name_of(column) for column in columns]

    def _name_of(self, column: Any) -> str:
        if isinstance(column, str):
            return column
        if not -self.n_features_in_ <= column < self.n_features_in_:
            raise InputError(f"groups is column {column}, but X has {self.n_features_in_} columns, counted from 0")
        return str(self._names()[column])

    def _rows(self, X: Matrix, groups: Groups, offset: Role, **roles: Any) -> Record:
        check_is_fitted(self, "model_")
        return new_rows(self._features(X, reset=False), groups, offset, self._names(), **roles)

    def _predict(self, X: Matrix, groups: Groups, offset: Role, *, link: bool = False) -> Floats:
        rows = self._rows(X, groups, offset)
        return self.model_._predict(rows, link=link)

    def predict(self, X: Matrix, groups: Groups = None, offset: Role = None) -> np.typing.NDArray[Any]:
        """Predict the mean, the expected count or the relative risk."""
        return self._predict(X, groups, offset)

    @property
    def coef_(self) -> Floats:
        """The common effects, one for each of `model_.features`."""
        return self.model_.common

    @property
    def deviations_(self) -> Floats:
        """What each of `model_.groups` adds to the common effects: groups by features."""
        return self.model_.deviations

    @property
    def intercept_(self) -> float | Floats:
        return self.model_.intercept


class AtOnePenalty(Estimator):
    """
    Args:
        alpha: the strength of the penalty, which riata calls lambda.
        tau: the price of a deviation relative to a common effect; inf allows none.
        groups: the name or position of the column of X that holds the groups, "A/B" for B nested in A, or a list
            of crossed groupings. An array goes to `fit`.
        smooth: names or globs of numeric columns that get a curve. An array's columns are x0, x1 and so on.
        rho: the variance of the groups' levels over the noise's. By default it is estimated.
        l1_ratio: the share of l1 in the elastic net.
        tol: the bound on the duality gap. It is tighter than riata's own, as scikit-learn expects
            equivalent inputs to agree to seven digits.
        n_jobs: the number of cores to use. The default is all of them.
        options: any further options of `riata.fit`.
    """

    _arguments = {"lambdas": "alpha"}
    alpha: float
    tau: float | Mapping[str, float]

    def __init__(
        self,
        alpha: float = 0.01,
        *,
        tau: float | Mapping[str, float] = 1.0,
        groups: GroupColumns = None,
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

    def _penalty(self, X: Any, y: Any, groups: Groups) -> Record:
        return {"lambdas": float(self.alpha), "tau": self.tau if isinstance(self.tau, Mapping) else float(self.tau)}


class CrossValidated(Estimator):
    """
    Args:
        alphas, taus: the values to choose among. The defaults are riata's path and grid, and an
            integer alphas is the length of that path.
        cv: a number of folds, or a splitter or list of splits in which each row is tested once.
        scoring: deviance, mse, mae, auc, class or cindex, or scikit-learn's name for one of them.
        select: min, or 1se for the largest alpha within one standard error of the best.
        random_state: the seed of the folds.
        blend: fit the most accurate model, with curves and every feature, in place of the sparsest.
        groups, smooth, rho, l1_ratio, n_jobs, options: as for the estimator without CV.
    """

    _arguments = {"lambdas": "alphas", "path_length": "alphas", "taus": "taus", "score": "scoring"}
    _arguments |= {"folds": "cv", "fold": "cv", "seed": "random_state"}
    alphas: ArrayLike | None
    taus: ArrayLike | None
    cv: Any
    scoring: str | None
    select: str
    random_state: int | np.random.RandomState | None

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

    def _penalty(self, X: Any, y: Any, groups: Groups) -> Record:
        path = "path_length" if isinstance(self.alphas, int | np.integer) else "lambdas"
        score = _SCORES.get(str(self.scoring), self.scoring)
        choice = {path: self.alphas, "tau": self.taus, "score": score, "select": self.select}
        if self.cv is None or isinstance(self.cv, int | np.integer):
            seed = self.random_state
            drawn = seed.randint(2**31 - 1) if isinstance(seed, np.random.RandomState) else seed
            return {**choice, "folds": self.cv, "seed": drawn}
        splits = self._split(X, y, groups) if hasattr(self.cv, "split") else self.cv
        return {**choice, "fold": _fold_labels(splits, X.shape[0])}

    def _splits_by_groups(self) -> bool:
        return hasattr(self.cv, "split") and bool(get_routing_for_object(self.cv).consumes("split", ["groups"]))

    def _split(self, X: Any, y: Any, groups: Groups) -> Any:
        if not self._splits_by_groups():
            return self.cv.split(X, y)
        if isinstance(groups, list) and self.groups is not None and groups == self._group_names(self.groups):
            groups = groups[0]
        if isinstance(groups, str):
            if groups not in self._names():  # whole groups of the outermost grouping are left out
                groups = groups.partition("/")[0]
            if groups not in self._names():
                raise InputError(f'there is no column "{groups}"')
            at = self._names().index(groups)
            if is_frame(X):
                groups = np.asarray(frame_columns(X)[at].values)
            else:
                groups = X[:, [at]].toarray().ravel() if scipy.sparse.issparse(X) else X[:, at]
        return self.cv.split(X, y, groups)


def _fold_labels(splits: Any, rows: int) -> Floats:
    labels, tested = np.zeros(rows), np.zeros(rows)
    complete = True
    for fold, (train, test) in enumerate(splits):
        labels[test] = fold
        tested[test] += 1
        complete = complete and len(train) + len(test) == rows
    if not complete or np.any(tested != 1):
        raise InputError("cv must test each row exactly once, and train on all the others")
    return labels
