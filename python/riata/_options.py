"""Puts a call's options in the form that the riata program reads."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from ._arrays import NUMERIC, Record, label

if TYPE_CHECKING:
    import pandas as pd

_LIMITS = ("lower_limits", "upper_limits")
# A dict gives these by grouping, and is then another option.
_BY_GROUPING = {"tau": "taus_by", "rho": "rho_by"}


def describe(given: Record) -> Record:
    options = {name: value.to_dict() if _is_keyed(name, value) else value for name, value in given.items()}
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(radii := options.get("radii"), Mapping):
        options.update(radii=list(radii.values()), radius_groups=[label(key) for key in radii][1:] or None)
    if isinstance(factors := options.get("penalty_factors"), Mapping):
        del options["penalty_factors"]
    for name in options.keys() & {"missing", "literal"}:
        marks = options[name]
        options[name] = [label(mark) for mark in ([marks] if np.isscalar(marks) else marks)]
    for name in options.keys() & _BY_GROUPING:
        if isinstance(options[name], Mapping):
            options[_BY_GROUPING[name]] = options.pop(name)
    if "exclude" in options:
        options.update(_excluded(options["exclude"]))
    if "event_label" in options:
        options["event_label"] = label(options["event_label"])
    for name, value in options.items():
        if isinstance(value, Mapping):
            options[name] = {"keys": [label(key) for key in value], "values": [_entry(name, v) for v in value.values()]}
        elif name in _LIMITS:
            options[name] = {"values": value}
    if isinstance(factors, Mapping):
        options["factors"] = {"match": [label(key) for key in factors], "factor": list(factors.values())}
    return options


def _entry(option: str, value: Any) -> Any:
    """One of a dict's values."""
    if option == "reference":
        return label(value)
    return [value] if option in ("sets", "taus_by") and np.isscalar(value) else value


def _excluded(columns: Any) -> Record:
    """Columns given by name, by position or by a mask."""
    given = np.atleast_1d(columns)
    if given.dtype.kind not in NUMERIC:
        return {"exclude": given}
    return {"exclude": None, "exclude_at": np.flatnonzero(given) if given.dtype.kind == "b" else given}


def _is_series(value: object) -> TypeGuard[pd.Series[Any]]:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].Series)


def _is_keyed(option: str, value: object) -> bool:
    """Whether an option is a Series that stands for a dict, and not for a list."""
    if not _is_series(value):
        return False
    named = value.index.dtype.kind not in NUMERIC
    may_be_list = option in ("penalty_factors", "radii", *_LIMITS, *_BY_GROUPING)
    return option in ("group_weights", "by_group", "reference") or named and may_be_list
