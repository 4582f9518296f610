"""The functions that fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from ._analyses import Comparison, Stability
from ._child import call, warn
from ._inputs import Groups, Matrix, Named, Record, Role, index_of, is_frame, problem, table
from ._model import Model
from ._outcomes import Models
from ._path import Path

Family: TypeAlias = Literal["gaussian", "binomial", "multinomial", "poisson", "cox"]


def _run(method: str, request: Record) -> Record:
    reply: Record = call(method, **request)
    warn(reply["warnings"])
    return reply


def _run_on_one(method: str, X: Matrix, y: Role, settings: Record) -> Record:
    found: Record = _run(method, {**problem(X, [y], settings), "single": True})["models"][0]
    return found


def fit(
    X: Matrix,
    y: Role,
    groups: Groups = None,
    *,
    family: Family = "gaussian",
    lambdas: ArrayLike | None = None,
    tau: ArrayLike | Mapping[str, ArrayLike] | None = None,
    intervals: bool = False,
    blend: bool = False,
    smooth: str | Sequence[str] | None = None,
    **settings: Any,
) -> Model:
    """Choose lambda and tau by cross-validation, and return that model. Given one lambda, just fit it.

    Args:
        X: an array, a sparse matrix, or a pandas, polars or Arrow frame, whose text columns are categories.
        y, groups: a value for each row, or the name of a column of X. For Cox, y is the time.
            groups may also be "A/B" for B nested in A, a list of crossed groupings, or a frame with a column for
            each, which are crossed unless `nested=True`.
        tau: the prices of a deviation to choose among. A dict gives them by grouping.
        intervals: also find an interval for each selected effect, and test whether the groups' effects differ.
        blend: return the most accurate model, with curves and every feature, in place of the sparsest.
        smooth: names or globs of numeric features that get a curve in the sparse model.
        settings: `weights`, `offset`, `event`, `entry`, `trials`, `strata`, `fold`, `cluster` and `id`, each given as
            y is, and options such as `folds`, `seed`, `select`, `alpha`, `rho`, `reference`, `missing` and `tol`.
    """
    settings.update(groups=groups, family=family, lambdas=lambdas, tau=tau)
    settings.update(intervals=intervals, blend=blend, smooth=smooth)
    return Model(_run_on_one("fit", X, y, settings), index_of(X))


def fit_each(X: Matrix, Y: Matrix | Sequence[str] | str, groups: Groups = None, **settings: Any) -> Models:
    """Fit several outcomes in one run, each as `fit` would, and return the models by outcome.

    Y is a frame of outcomes, or names or globs of columns of X. Each may miss different rows.
    """
    if isinstance(Y, np.ndarray) and Y.ndim == 2:
        Y = table(Y).add_prefix("y")
    outcomes: Sequence[Role | Named]
    if is_frame(Y):
        from . import _frames

        outcomes = [Named(str(name), values) for name, values in _frames.columns(Y)]
    else:
        outcomes = [Y] if isinstance(Y, str) else [*cast(Sequence[Role], Y)]
    request = problem(X, outcomes, dict(settings, groups=groups))
    models = Models({fitted["outcome"]: Model(fitted, index_of(X)) for fitted in _run("fit", request)["models"]})
    models._problem = request
    return models


def path(
    X: Matrix,
    y: Role,
    groups: Groups = None,
    *,
    family: Family = "gaussian",
    lambdas: ArrayLike | None = None,
    tau: float | Mapping[str, float] = 1.0,
    standardize: bool = True,
    intercept: bool = True,
    tol: float | None = None,
    **settings: Any,
) -> Path:
    """Solve each lambda exactly, with no cross-validation. The arguments are `fit`'s."""
    settings.update(groups=groups, family=family, lambdas=lambdas, tau=tau)
    settings.update(standardize=standardize, intercept=intercept, tol=tol)
    return Path(_run("path", {**problem(X, [y], settings), "as_given": True}))


def constrained(
    X: Matrix,
    y: Role,
    groups: Groups = None,
    *,
    radii: ArrayLike | Mapping[Any, float] | None = None,
    solver: Literal["auto", "dasher"] = "auto",
    standardize: bool = True,
    intercept: bool = True,
    tol: float | None = None,
    **settings: Any,
) -> Model:
    """Minimise the loss with the common part, and each group's deviation, inside a ball.

    Args:
        radii: the common part's, and then each group's in sorted label order; inf sets no limit.
            A dict names the groups, after its first entry. Without them, they are chosen by cross-validation.
        settings: as for `fit`. The balls are l1 unless `common`, `deviation` or `by_group` name a structure.
    """
    settings.update(constrained=True, radii=radii, solver=solver)
    return fit(X, y, groups, standardize=standardize, intercept=intercept, tol=tol, **settings)


def compare(X: Matrix, y: Role, groups: Groups, **settings: Any) -> Comparison:
    """Ask whether sharing beats pooled and separate fits on held-out rows. The arguments are `fit`'s."""
    return Comparison(_run_on_one("compare", X, y, dict(settings, groups=groups)))


def stability(X: Matrix, y: Role, groups: Groups = None, **settings: Any) -> Stability:
    """Ask how often each effect is selected from half of the rows.

    The arguments are `fit`'s, with `resamples`, `threshold` and `false_selections`.
    """
    return Stability(_run_on_one("stability", X, y, dict(settings, groups=groups)))
