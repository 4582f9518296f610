"""Sparse regression for data in groups: effects that all groups share, and each group's deviations."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._analyses import Comparison, Stability
    from ._child import shutdown
    from ._effects import Summary
    from ._errors import ConvergenceError, FileError, InputError, RiataError, RiataWarning
    from ._estimators import (
        Classifier,
        ClassifierCV,
        CoxRegressor,
        CoxRegressorCV,
        PoissonRegressor,
        PoissonRegressorCV,
        Regressor,
        RegressorCV,
    )
    from ._fitting import compare, constrained, fit, fit_each, path, stability
    from ._model import Model, load
    from ._outcomes import Comparisons, Models, Stabilities
    from ._path import Path
    from ._validation import Validation
else:

    def __getattr__(name: str) -> object:
        # Imports wait until they are needed: the command line needs none, and the functions no scikit-learn.
        parts = "_errors", "_child", "_effects", "_model", "_outcomes", "_fitting", "_estimators"
        for part in parts if name in __all__ else ():
            if value := getattr(import_module(f".{part}", __name__), name, None):
                return globals().setdefault(name, value)
        raise AttributeError(f"module 'riata' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Classifier",
    "ClassifierCV",
    "Comparison",
    "Comparisons",
    "ConvergenceError",
    "CoxRegressor",
    "CoxRegressorCV",
    "FileError",
    "InputError",
    "Model",
    "Models",
    "Path",
    "PoissonRegressor",
    "PoissonRegressorCV",
    "Regressor",
    "RegressorCV",
    "RiataError",
    "RiataWarning",
    "Stabilities",
    "Stability",
    "Summary",
    "Validation",
    "compare",
    "constrained",
    "fit",
    "fit_each",
    "load",
    "path",
    "shutdown",
    "stability",
]
