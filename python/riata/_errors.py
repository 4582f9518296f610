"""What the package raises. The messages are those of the command line, with arguments in place of flags."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

# The arguments that riata's roles and options go by here, where the names differ.
ARGUMENTS = {
    "outcomes": "y",
    "group": "groups",
    "crossed": "groups",
    "taus": "tau",
    "taus_by": "tau",
    "rho_by": "rho",
    "limits": "lower_limits=, upper_limits",
    "ridge": "alpha",
    "factors": "penalty_factors",
    "tolerance": "tol",
    "no_intercept": "intercept",
    "no_standardize": "standardize",
}

_Error = TypeVar("_Error", bound="RiataError")


class RiataError(Exception):
    """The base of riata's errors. It is raised itself only if the riata program fails or is killed."""

    _problem = ""
    _settings: Sequence[str] = ()

    def _naming(self: _Error, settings: Sequence[str], arguments: Mapping[str, str]) -> _Error:
        """End the message with the arguments that settle the matter."""
        self._problem, self._settings = self._problem or str(self), settings
        if settings:
            self.args = (f"{self._problem} ({', '.join(f'{arguments.get(name, name)}=' for name in settings)})",)
        return self


class InputError(RiataError, ValueError):
    """A fault in the data or the options."""


class ConvergenceError(RiataError, RuntimeError):
    """The solver stopped before it could certify a solution."""


class FileError(RiataError, OSError):
    """A file could not be read or written."""


class RiataWarning(UserWarning):
    """Something in the data or the fit that the analyst should know."""
