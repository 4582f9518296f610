"""A fitted model."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

from . import _plots
from ._analyses import Comparison, Stability
from ._child import call, warn
from ._effects import Effects
from ._errors import InputError
from ._inputs import Floats, Groups, Matrix, Record, Role, index_of, new_rows, table
from ._result import File, Result
from ._validation import Validation

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ResidualKind: TypeAlias = Literal["response", "pearson", "deviance"]


def coefficient_matrix(path: Record) -> scipy.sparse.csr_matrix:
    """One row for each solution: the common effects, and then each group's deviations, class after class."""
    shape = (len(path["starts"]) - 1, max(1, path.get("classes", 0)) * path["blocks"] * path["features"])
    return scipy.sparse.csr_matrix((path["value"], path["index"], path["starts"]), shape=shape)


def predictions(source: Record, rows: Record, **settings: object) -> NDArray[Any]:
    """The predictions of each model in turn, or of each of its classes, as the rows of a matrix."""
    reply = call("predict", **source, **rows, **settings)
    warn(reply["warnings"])
    values: NDArray[Any] = reply["values"].reshape(reply["columns"], rows["x"]["rows"])
    return np.array(reply["labels"], dtype=object)[values.astype(int)] if reply["labels"] else values


class Model(Result, Effects):
    """A fitted model, with coefficients on the original scale. A pickle or a file of it holds no training rows.

    A multinomial model's `common`, `deviations`, `intercept` and `group_intercepts` have a first axis for its classes.

    Attributes:
        lambda_, tau: the penalty at which it was fitted, given or chosen.
        objective, gap, iterations: the optimum, its certificate, and the work it took.
        levels: for random group levels, their variance, the noise's, and rho, which is the ratio of those.
        blend: for a blend, the weight and the error of its sparse and dense fits, and the dense fit's variances.
        groupings: for nested or crossed groups, each grouping's column, tau and variance of levels.
        labels: a multinomial outcome's classes, or the two labels of a binomial outcome or a Cox status, of which
            the second is the event.
    """

    # An older pickle lacks these.
    levels: dict[str, float] | None = None
    blend: dict[str, Any] | None = None
    groupings: pd.DataFrame | None = None
    # What the fit found for each training row, and those rows' index. No pickle has these.
    _rows: Record | None = None
    _index: Any = None

    def __init__(self, fitted: Record, index: Any = None) -> None:
        super().__init__(fitted)
        self._rows, self._index = fitted["rows"], index
        self.groupings = None if fitted["groupings"] is None else table(fitted["groupings"])
        self.lambda_: float = fitted["lambda"]
        self.tau: float = fitted["tau"]
        self.objective: float = fitted["objective"]
        self.gap: float = fitted["gap"]
        self.iterations: int = fitted["iterations"]
        self.labels: list[str] | None = fitted["labels"]
        self.levels, self.blend = fitted["levels"], fitted["blend"]
        self._cv: Record | None = fitted["cv"]

    def __repr__(self) -> str:
        fit = "a blend" if self.blend else f"lambda={self.lambda_:.4g}, tau={self.tau:g}"
        return f"<riata.Model of {self.outcome!r}: {self.family}, {fit}>"

    def __getstate__(self) -> Record:
        return {name: value for name, value in vars(self).items() if name not in ("_rows", "_index")}

    @property
    def _source(self) -> Record:
        return {"state": self._state}

    @cached_property
    def _effects(self) -> Any:
        return call("effects", state=self._state)

    @cached_property
    def _blocks(self) -> scipy.sparse.csr_matrix:
        return coefficient_matrix(self._effects["path"]).reshape(-1, len(self.features)).tocsr()

    @property
    def _classes(self) -> list[str]:
        return list(self._effects.get("classes") or ())

    def _by_class(self, values: Any, *shape: int) -> Floats:
        return np.array(values).reshape((len(self._classes), *shape) if self._classes else shape)

    def _in_blocks(self, *, common: bool) -> Any:
        is_common = np.arange(self._blocks.shape[0]) % (1 + len(self.groups)) == 0
        return self._blocks[is_common == common].toarray()

    @property
    def features(self) -> list[str]:
        """The features' names. A category's indicator is named column=level, and a curve's terms column~curve1 on."""
        return list(self._effects["features"])

    @property
    def groups(self) -> list[str]:
        """The groups' labels, sorted: by value if all are numbers. Empty for a fit without groups.

        With several groupings, each one's groups come in turn, under names such as district=d1/school=s3.
        """
        return list(self._effects["groups"])

    @property
    def common(self) -> Floats:
        """The effects that all groups share, one for each feature."""
        return self._by_class(self._in_blocks(common=True), len(self.features))

    @property
    def deviations(self) -> Floats:
        """What each group adds to the common effects: groups by features."""
        return self._by_class(self._in_blocks(common=False), len(self.groups), len(self.features))

    @property
    def intercept(self) -> float | Floats:
        if self._classes:
            return self._by_class(self._effects["path"]["class_intercepts"])
        return float(self._effects["path"]["solutions"]["intercept"][0])

    @property
    def group_intercepts(self) -> Floats:
        """What each group adds to the intercept."""
        return self._by_class(self._effects["path"]["group_intercepts"] if self.groups else [], len(self.groups))

    @property
    def cv(self) -> pd.DataFrame | None:
        """The cross-validated score's mean and se at each tau and lambda, where one was found."""
        return None if self._cv is None else table(self._cv["points"])

    @property
    def group_table(self) -> pd.DataFrame:
        """Each group's rows, events, cross-validated score and level, and whether `adapt` added it."""
        return table(call("findings", state=self._state)["groups"])

    def coef(self) -> pd.DataFrame:
        """The rows of `riata coef`: group, feature, common, deviation and total, where any is not zero.

        The total's support follows, and with `intervals=True` its `lower` and `upper`.
        """
        return table(call("coefficients", state=self._state))

    @property
    def curves(self) -> list[str]:
        """The features that have a curve, from `smooth` or `blend`, the largest first."""
        return list(call("curved", state=self._state))

    def curve(self, feature: str, values: ArrayLike | None = None) -> pd.DataFrame:
        """What a feature adds to the linear predictor in each group, at the values or over its training range.

        The columns are those of `riata coef --curves`: group, feature, value, common, deviation and total.
        """
        at = None if values is None else np.asarray(values, dtype=float).ravel()
        return table(call("curve", state=self._state, feature=feature, values=at))

    def adapt(self, X: Matrix, y: Role = None, groups: Groups = None, *, offset: Role = None, **roles: Any) -> Model:
        """A copy of the model with the rows' new groups, each with its level, deviations and, for Cox, baseline.

        A frame may hold the outcome and the other roles, under their names in training. Otherwise pass `weights`,
        `event`, `entry`, `trials` or `strata` as to `fit`. One label in groups serves every row. A group that the
        model already has stays as it is, with a warning.
        """
        return self._adapt(new_rows(X, groups, offset, y=y, **roles))

    def _adapt(self, rows: Record) -> Model:
        fitted = call("adapt", state=self._state, **rows)
        warn(fitted["row_warnings"])
        return Model(fitted)

    def predict(self, X: Matrix, groups: Groups = None, offset: Role = None, *, link: bool = False) -> Floats:
        """Predict on the response scale or, with link, the linear predictor. Classes have a column each.

        A frame's columns are matched by name, and it may hold the groups and the offset. A bare
        matrix is matched by position. A group or a category that training did not see gives a warning.
        """
        return self._predict(new_rows(X, groups, offset), link=link)

    def _predict(self, rows: Record, *, link: bool) -> Floats:
        columns = predictions(self._source, rows, link=link)
        return np.asarray(columns[0] if len(columns) == 1 else columns.T)

    def predict_class(self, X: Matrix, groups: Groups = None, offset: Role = None) -> NDArray[Any]:
        """Each row's likeliest of the `labels`."""
        return np.asarray(predictions(self._source, new_rows(X, groups, offset), **{"class": True})[0])

    def survival(self, X: Matrix, times: ArrayLike, groups: Groups = None, offset: Role = None, **roles: Any) -> Floats:
        """A Cox model's chance of surviving past each time: rows by times, NaN where there is no baseline.

        `strata`, `id` and `entry` may be passed, or be in the frame. Rows with an entry that share an id are one
        subject's, and each gets that subject's curve.
        """
        return self._survival(new_rows(X, groups, offset, **roles), times)

    def _survival(self, rows: Record, times: ArrayLike) -> Floats:
        reply = call("survival", state=self._state, **rows, times=times)
        warn(reply["warnings"])
        return np.asarray(reply["values"]).reshape(rows["x"]["rows"], np.size(times))

    def validate(
        self,
        X: Matrix | None = None,
        y: Role = None,
        groups: Groups = None,
        *,
        offset: Role = None,
        time: float | None = None,
        **roles: Any,
    ) -> Validation:
        """Score the model on other rows, given as to `adapt`. Without any, give the scores from its own folds.

        time is that of a survival model's Brier score and calibration on other rows.
        """
        if X is not None:
            return Validation(call("validate", **self._source, **new_rows(X, groups, offset, y=y, **roles), time=time))
        if time is not None:
            raise InputError("the scores from a fit's own folds have one time; pass the rows to score at another")
        return Validation(call("cross_validated", **self._source))

    def _row_fits(self, X: Matrix | None, y: Role, groups: Groups, roles: Record) -> Record:
        if X is not None:
            offset = roles.pop("offset", None)
            return dict(call("residuals", **self._source, **new_rows(X, groups, offset, y=y, **roles)))
        if self._rows is None:
            raise InputError("only a model that was just fitted holds its rows; pass them to augment or residuals")
        return self._rows

    def fitted(self, *, link: bool = False, held_out: bool = False) -> Floats:
        """Each training row's prediction, or with held_out that of the model without the row's fold.

        It is NaN for a row that took no part. Classes have a column each.
        """
        rows = self._row_fits(None, None, None, {})
        if held_out and rows["held_out"] is None:
            raise InputError("the model was not cross-validated, so no row was held out")
        if rows["classes"] and link:
            raise InputError("a multinomial model keeps its rows' probabilities; use predict for their links")
        if rows["classes"]:
            return np.column_stack(rows["held_out_classes" if held_out else "classes"])
        return np.array(rows[(("fitted", "link"), ("held_out", "held_out_link"))[held_out][link]])

    def residuals(
        self,
        X: Matrix | None = None,
        y: Role = None,
        groups: Groups = None,
        *,
        kind: ResidualKind = "response",
        **roles: Any,
    ) -> Floats:
        """The residuals of the training rows, or of others given as to `adapt`. Cox's first kind is the martingale."""
        if kind not in get_args(ResidualKind):
            raise InputError(f'kind must be "response", "pearson" or "deviance", not {kind!r}')
        found = self._row_fits(X, y, groups, roles)["residuals" if kind == "response" else kind]
        if found is None:
            raise InputError(f"a {self.family} model has no {kind} residuals")
        return np.array(found)

    def augment(self, X: Matrix | None = None, y: Role = None, groups: Groups = None, **roles: Any) -> pd.DataFrame:
        """The fitted values and residuals, with a training row's held-out prediction and fold, as a frame.

        It has the index of the training frame, or of X, so that `data.join(model.augment())` adds its columns.
        """
        rows = self._row_fits(X, y, groups, roles)
        columns = {name: values for name, values in rows.items() if isinstance(values, np.ndarray)}
        for name, prefix in (("classes", "probability"), ("held_out_classes", "held_out")):
            columns |= {f"{prefix}_{label}": p for label, p in zip(self.labels or [], rows[name] or [], strict=False)}
        return table(columns, self._index if X is None else index_of(X))

    def sql(self, table: str | tuple[str, str]) -> str:
        """A query that gives each row of a database's table its `prediction`. It runs on SQLite and DuckDB.

        table is a name, or a schema and a name.
        """
        return str(call("sql", state=self._state, table=table))

    def explain(self, X: Matrix, groups: Groups = None, offset: Role = None, *, top: int = 5) -> pd.DataFrame:
        """Each row's largest contributions, split into common and deviation.

        With base and rest, they sum to the row's linear predictor. Rows are counted from 0.
        """
        return table(call("explain", state=self._state, top=top, **new_rows(X, groups, offset)))

    def attach(self, *analyses: Comparison | Stability) -> Model:
        """A copy of the model that saves and reports these results too."""
        fitted = call("attach", state=self._state, analyses=[analysis._state for analysis in analyses])
        return Model({**fitted, "rows": self._rows}, self._index)

    def save(self, file: File) -> None:
        """Write the model file that the command line, Go and R also read."""
        call("save", state=self._state, file=os.path.abspath(file))

    def plot_cv(self, ax: Axes | None = None) -> Axes:
        """Draw the cross-validated score against lambda, for each tau. A tau that was dropped early is dashed."""
        if self._cv is None:
            raise ValueError("the model was not cross-validated")
        return _plots.cross_validation(table(self._cv["points"]), self._cv["score"], self.lambda_, ax)

    def plot_effects(self, top: int = 20, ax: Axes | None = None) -> Axes:
        """Draw the largest effects: the common one, and the total in each group that deviates.

        An effect that rests on too few rows earns its feature no place.
        """
        trends = call("trends", state=self._state)
        classes = [f"{label}: " for label in self._classes] or [""]
        features = [label + feature for label in classes for feature in self.features]
        shape = (1 + len(self.groups), len(features))
        sizes = scipy.sparse.csr_matrix((trends["size"], (trends["block"], trends["feature"])), shape=shape)
        ranks = np.zeros(len(features))
        np.maximum.at(ranks, trends["feature"], np.abs(trends["size"]) * ~trends["thin"])
        return _plots.effects(sizes, ranks, features, top, ax)

    def plot_curve(self, feature: str, ax: Axes | None = None) -> Axes:
        """Draw a feature's common curve, and that of each group that deviates."""
        if self._classes:
            raise InputError("a multinomial model has a curve for each class; use plot_curves")
        return _plots.curve(self.curve(feature), ax)

    def plot_curves(self, top: int = 6) -> Figure:
        """Draw the largest curves, each in a panel."""
        if not self.curves:
            raise InputError("the model has no curves; fit it with smooth= or blend=True")
        tables = [self.curve(feature) for feature in self.curves[:top]]
        if self._classes:
            tables = [own for heights in tables for _, own in heights.groupby("class", sort=False)]
        return _plots.curves(tables)


def load(file: File) -> Model:
    """Read a model file that was saved here, by the command line, by Go or by R."""
    return Model(call("load", file=os.path.abspath(file)))
