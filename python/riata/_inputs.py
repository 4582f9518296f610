"""Describes a call's data and options to the riata program, which does all the checking and encoding of values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

from . import _options
from ._arrays import NUMERIC, has_long_ids, sparse, vector
from ._arrays import Record as Record
from ._errors import InputError
from ._message import Columns

if TYPE_CHECKING:
    import pandas as pd
    from narwhals.typing import IntoDataFrame

Matrix: TypeAlias = "ArrayLike | IntoDataFrame | scipy.sparse.sparray | scipy.sparse.spmatrix"
# A value for each row, or the name of the column of X that holds them.
Role: TypeAlias = ArrayLike | str | None
Floats: TypeAlias = NDArray[np.float64]

# Also the names of crossed groupings, each of which may be nested as "A/B", or a frame with a column for each.
Groups: TypeAlias = "Role | Sequence[Role] | Mapping[str, Any] | IntoDataFrame"

_ROLES = ("weights", "offset", "event", "entry", "trials", "strata", "fold", "cluster", "id")


def is_frame(value: object) -> bool:
    """Whether this is a table of pandas, polars, Arrow or the like. It imports none of them."""
    return hasattr(type(value), "columns")


def table(columns: Any, index: Any = None) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(columns, index=index)


def index_of(X: object) -> Any:
    """The index of a pandas frame, for results with a row for each of its rows. Nothing else has one."""
    return getattr(X, "index", None) if is_frame(X) else None


def matrix(X: Matrix, names: Sequence[str] | None = None) -> Record:
    if is_frame(X):
        from . import _frames

        described = _frames.frame(X)
    elif scipy.sparse.issparse(X):
        columns = scipy.sparse.csc_array(X)
        described = {"rows": columns.shape[0], "width": columns.shape[1], **sparse(columns)}
    else:
        array = _numbers(X)
        if array.ndim != 2:
            raise InputError(f"X must have 2 dimensions, not {array.ndim}")
        described = {"rows": array.shape[0], "width": array.shape[1], "dense": Columns([array])}
    if names is not None:
        if len(names) != described["width"]:
            raise InputError(f"there are {len(names)} feature names for {described['width']} columns")
        described["names"] = list(names)
    return {"stem": "x", **described}


def _numbers(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    array = np.asarray(values)
    if array.dtype.kind in NUMERIC:
        return array
    if array.dtype.kind not in "OUS":
        raise InputError(f"X must hold real numbers, not {array.dtype}")
    from . import _cells

    try:
        return _cells.numbers(array.astype(object))
    except (TypeError, ValueError) as error:
        raise InputError(f"X must hold numbers, or be a DataFrame if it holds text: {error}") from None


class Named(NamedTuple):
    """A value for each row, under a name of its own."""

    name: str | None
    values: Any


def frame_columns(X: Matrix) -> list[Named]:
    """The columns of a frame, each under its label if that is text."""
    from . import _frames

    return [Named(name if isinstance(name, str) else None, values) for name, values in _frames.columns(X)]


def has_own_type(values: object) -> bool:
    """Whether this is a series or the like, whose type numpy would lose."""
    return hasattr(type(values), "to_numpy") and not is_frame(values)


def column(role: str, values: Any, X: Matrix) -> Record | None:
    if values is None:
        return None
    if isinstance(values, str):
        return {"name": values}
    if isinstance(values, int | np.integer) and is_frame(X):
        from . import _frames

        if name := _frames.name_of(X, values):
            return {"name": name}
    if is_frame(values) and values.shape[1] == 1:
        (values,) = frame_columns(values)
    name, values = values if isinstance(values, Named) else (getattr(values, "name", None), values)
    return {"name": name if isinstance(name, str) else None, "series": True, **_cells_of(role, values)}


def _cells_of(role: str, values: Any) -> Record:
    if not has_own_type(values):
        array = values.toarray() if scipy.sparse.issparse(values) else np.asarray(values)
        if array.ndim > 1 and array.shape[1:] != (1,):
            raise InputError(f"{role} must have one value for each row, but its shape is {array.shape}")
        long_ids = array.dtype.kind in "iu" and has_long_ids(array)
        if array.dtype.kind in NUMERIC and not long_ids and not np.ma.is_masked(values):
            return vector(array.reshape(-1))
        if array.ndim != 1:  # otherwise the original is kept: numpy would spell a NaN among words as "nan"
            values = array.reshape(-1)
    from . import _frames

    return _frames.column(values)


def _groupings(groups: Any, X: Matrix, x: Record, *, nested: bool = False) -> list[Record] | None:
    """A column for each grouping. x is X as it was described."""
    if groups is None:
        return None
    parts: Sequence[Any] = [groups]
    if is_frame(groups):
        parts = frame_columns(groups)
    elif isinstance(groups, Mapping):
        parts = [Named(name, [values] if np.isscalar(values) else values) for name, values in groups.items()]
    elif isinstance(groups, np.ndarray) and groups.ndim == 2:
        parts = list(groups.T)
    elif isinstance(groups, list | tuple) and groups and _lists_groupings(groups, x):
        parts = groups
    return [{**(column("groups", part, X) or {}), "nested": nested} for part in parts]


def _lists_groupings(items: Sequence[Any], x: Record) -> bool:
    """Whether a list holds columns, or their names, and not a label for each row."""
    if not isinstance(items[0], str):
        return np.ndim(items[0]) == 1 and len(items[0]) == x["rows"] > 1
    if len(items) > x["width"]:
        return False
    columns = set(x.get("names") or (f"x{j}" for j in range(x["width"])))
    known = [isinstance(item, str) and (item in columns or item.partition("/")[0] in columns) for item in items]
    return all(known) or any(known) and len(items) != x["rows"]


def problem(X: Matrix, outcomes: Sequence[Role | Named], settings: Record) -> Record:
    """The request of a method that fits. settings holds the roles and the options together."""
    if any(y is None for y in outcomes):
        raise InputError("y is missing")
    options = dict(settings)
    x = matrix(X, options.pop("feature_names", None))
    roles: Record = {role: column(role, options.pop(role, None), X) for role in _ROLES}
    roles["groups"] = _groupings(options.pop("groups", None), X, x, nested=options.pop("nested", False))
    return {"x": x, "y": [column("y", y, X) for y in outcomes], "roles": roles, "options": _options.describe(options)}


def with_options(request: Record, settings: Record) -> Record:
    """The request with some of its options replaced."""
    return {**request, "options": {**request["options"], **_options.describe(settings)}}


def new_rows(X: Matrix, groups: Groups, offset: Role, names: Sequence[str] | None = None, **roles: Any) -> Record:
    """The request of a method that applies a model. roles may hold y."""
    x = matrix(X, names)
    # A lone number is here every row's group, so it is never looked up among the columns.
    given: Record = {role: column(role, values, ()) for role, values in dict(roles, offset=offset).items()}
    return {"x": x, "y": given.pop("y", None), "roles": {**given, "groups": _groupings(groups, (), x)}}
