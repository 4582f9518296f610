"""Describes a call's data and options to the riata program, which does all the checking and encoding of values."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeGuard

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

from ._arrays import NUMERIC, has_long_ids, label, sparse, vector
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

_ROLES = ("groups", "weights", "offset", "event", "entry", "fold", "cluster", "id")


def is_frame(value: object) -> bool:
    """Whether this is a table of pandas, polars, Arrow or the like. It imports none of them."""
    return hasattr(type(value), "columns")


def _is_series(value: object) -> TypeGuard[pd.Series[Any]]:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].Series)


def table(columns: Any, rows_of: object = None) -> pd.DataFrame:
    """A frame of results. Those with a row for each of a pandas frame's take its index."""
    import pandas as pd

    return pd.DataFrame(columns, index=rows_of.index if isinstance(rows_of, pd.DataFrame) else None)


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
    return {"name": name if isinstance(name, str) else None, **_cells_of(role, values)}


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


def _options(given: Record) -> Record:
    options = {name: value.to_dict() if _is_keyed(name, value) else value for name, value in given.items()}
    if isinstance(radii := options.get("radii"), Mapping):
        options.update(radii=list(radii.values()), radius_groups=[label(key) for key in radii][1:] or None)
    if isinstance(factors := options.get("penalty_factors"), Mapping):
        options["penalty_factors"] = None
    for name in ("missing", "literal"):
        if options.get(name) is not None:
            marks = options[name]
            options[name] = [label(mark) for mark in ([marks] if np.isscalar(marks) else marks)]
    if options.get("exclude") is not None:
        options.update(_excluded(options["exclude"]))
    if options.get("event_label") is not None:
        options["event_label"] = label(options["event_label"])
    if isinstance(options.get("reference"), Mapping):
        options["reference"] = {name: label(level) for name, level in options["reference"].items()}
    for name, value in options.items():
        if isinstance(value, Mapping):
            values = [[item] if name == "sets" and isinstance(item, str) else item for item in value.values()]
            options[name] = {"keys": [label(key) for key in value], "values": values}
    if isinstance(factors, Mapping):
        options["factors"] = {"match": [label(key) for key in factors], "factor": list(factors.values())}
    return options


def _excluded(columns: Any) -> Record:
    """Columns given by name, by position or by a mask."""
    given = np.atleast_1d(columns)
    if given.dtype.kind not in NUMERIC:
        return {"exclude": given}
    return {"exclude": None, "exclude_at": np.flatnonzero(given) if given.dtype.kind == "b" else given}


def _is_keyed(option: str, value: object) -> bool:
    """Whether an option is a Series that stands for a dict, and not for a list."""
    if not _is_series(value):
        return False
    named = value.index.dtype.kind not in NUMERIC
    return option in ("group_weights", "by_group", "reference") or named and option in ("penalty_factors", "radii")


def problem(X: Matrix, outcomes: Sequence[Role | Named], settings: Record) -> Record:
    """The request of a method that fits. settings holds the roles and the options together."""
    if any(y is None for y in outcomes):
        raise InputError("y is missing")
    options = dict(settings)
    x = matrix(X, options.pop("feature_names", None))
    roles = {role: column(role, options.pop(role, None), X) for role in _ROLES}
    return {"x": x, "y": [column("y", y, X) for y in outcomes], "roles": roles, "options": _options(options)}


def with_options(request: Record, settings: Record) -> Record:
    """The request with some of its options replaced."""
    return {**request, "options": {**request["options"], **_options(settings)}}


def new_rows(X: Matrix, groups: Role, offset: Role, names: Sequence[str] | None = None) -> Record:
    # A lone number is here every row's group, so it is never looked up among the columns.
    roles = {"groups": column("groups", groups, ()), "offset": column("offset", offset, ())}
    return {"x": matrix(X, names), "roles": roles}
