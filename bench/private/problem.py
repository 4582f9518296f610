"""The problem that riata's benchmark hands to a peer, and the answer that it expects."""

import json
import os
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# FISTA bounds the curvature by power iteration, and tests its momentum every few iterations.
POWER_STEPS = 12
POWER_MARGIN = 1.05
RESTART_PERIOD = 3


@dataclass
class Problem:
    """Each site has already standardised its columns. The outcome is the last.

    Under squared loss each has unit norm. Under logistic loss a feature has unit variance, and the outcome is 0 or 1.
    """

    sites: list[NDArray[np.float64]]
    penalty: float
    iterations: int
    solution: NDArray[np.float64]
    accuracy: float
    runs: int

    @property
    def features(self) -> int:
        return sum(site.shape[1] for site in self.sites) - 1

    def power_start(self) -> NDArray[np.float64]:
        start = 1 + 2 * np.random.default_rng(1).standard_normal(self.features)
        return np.asarray(start / np.linalg.norm(start))


def load() -> Problem:
    with open(os.environ["PROBLEM"], encoding="utf-8") as file:
        given = json.load(file)
    table = np.ascontiguousarray(np.array(given["Columns"]).T)
    sites = np.array_split(table, 3, axis=1)
    solution = np.array(given["Solution"])
    return Problem(sites, given["Penalty"], given["Iterations"], solution, given["Accuracy"], given["Runs"])


def answer(name: str, seconds: float, coefficients: NDArray[np.float64]) -> None:
    result = {"Name": name, "Seconds": seconds, "Coefficients": [float(b) for b in coefficients]}
    with open(os.environ["ANSWERS"], "a", encoding="utf-8") as file:
        print(json.dumps(result), file=file)
