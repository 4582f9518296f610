"""A generated problem, its lambdas, and the objective that scores every tool's solutions.

A path is a sparse matrix with a row for each lambda: the common effects, then each group's deviations, and then
each subgroup's. A feature's coefficients in the classes lie side by side.
"""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

Floats = NDArray[np.float64]
Matrix = Any  # a scipy sparse matrix or a numpy array

LAMBDAS = 100
# Every tool runs a small problem so many times more, since its times are short and noisy.
SMALL_CELLS, SMALL_RUNS = 100_000, 10


def read_compressed(folder: Path, name: str) -> tuple[Floats, NDArray[np.int32], NDArray[np.int32]]:
    index, starts = (np.fromfile(folder / f"{name}_{part}.i32", "<i4") for part in ("index", "starts"))
    return np.fromfile(folder / f"{name}.f64"), index, starts


class Problem:
    """The problem that `bench/fit -runs 0` wrote to a folder."""

    def __init__(self, name: str, folder: Path, runs: int) -> None:
        self.name, self.folder = name, folder
        shape = json.loads((folder / "shape.json").read_text())
        self.family: str = shape["family"]
        self.squared, self.classes = self.family == "gaussian", self.family == "binomial"
        self.min_ratio: float = shape["min_ratio"]
        self.set_size: int = max(1, shape["set_size"])
        # The width counts a row's linear predictors. The members of a set share one term of the penalty.
        self.width: int = max(1, shape["classes"])
        self.members: int = self.width if shape["together"] else self.set_size
        self.groups: int = shape["groups"]
        self.crossed: bool = shape["crossed"]
        self.y, self.event = np.fromfile(folder / "y.f64"), np.fromfile(folder / "event.f64")
        self.group = np.fromfile(folder / "group.f64").astype(np.int64)
        self.n, self.p = len(self.y), int(shape["features"])
        self.given_runs, self.runs = runs, runs * (SMALL_RUNS if self.n * self.p < SMALL_CELLS else 1)
        self.survival = len(self.event) > 0
        self.x: Matrix
        if shape["density"]:
            self.x = sparse.csc_matrix(read_compressed(folder, "x"), shape=(self.n, self.p))
        else:
            self.x = np.fromfile(folder / "x.f64").reshape(self.p, self.n).T
        sizes = np.bincount(self.group)
        self.order = np.argsort(self.group, kind="stable")
        self.rows = np.split(self.order, np.cumsum(sizes)[:-1])
        subgroup = np.fromfile(folder / "subgroup.f64")
        self.rows += [np.flatnonzero(subgroup == label) for label in np.unique(subgroup)]
        # Whether there is one grouping, one linear predictor and no set, as every tool and language can fit.
        self.simple = len(subgroup) == 0 and self.width == 1 and self.set_size == 1
        # The plain lasso has no deviations.
        self.shares: Floats = np.array([len(rows) / self.n for rows in self.rows if len(self.rows) > 1])
        self.columns = (1 + len(self.shares)) * self.p * self.width
        self.lambdas = self.largest_lambda() * np.geomspace(1, self.min_ratio, LAMBDAS)
        self.lambdas.tofile(folder / "lambdas.f64")

    @cached_property
    def blocks(self) -> list[Matrix]:
        """Each group's rows of x, for the groups that have deviations."""
        if sparse.issparse(self.x):
            return [self.x[rows] for rows in self.rows[: len(self.shares)]]
        return [self.x.T.take(rows, axis=1).T for rows in self.rows[: len(self.shares)]]

    @cached_property
    def augmented(self) -> Matrix:
        """The matrix on which the model is one lasso, with its rows in group order."""
        if not self.blocks:
            return self.x
        # Stacking by columns copies whole arrays, where scipy's block_diag would sort every entry.
        parts, place = [sparse.csc_matrix(self.x[self.order])], np.argsort(self.order)
        for rows, block in zip(self.rows, map(sparse.csc_matrix, self.blocks), strict=True):
            parts.append(sparse.csc_matrix((block.data, place[rows][block.indices], block.indptr), (self.n, self.p)))
        return sparse.hstack(parts, format="csc")

    def penalty(self, tau: float = 1) -> Floats:
        """The weight on each set's length: each coefficient's, if the sets have one member."""
        parts = np.r_[1, tau * np.sqrt(self.shares)] * np.sqrt(self.set_size)
        return np.repeat(parts, self.p * self.width // self.members)

    def largest_lambda(self) -> float:
        if self.survival:
            residual = self.event.copy()
            for rows in self.latest_first():
                residual[rows] -= np.cumsum((self.event[rows] / np.arange(1, len(rows) + 1))[::-1])[::-1]
        elif self.width > 1:
            residual = self.indicators() - 1 / self.width
        else:
            residual = self.y - {"gaussian": 0, "binomial": 0.5, "poisson": 1}[self.family]
        own = [block.T @ residual[rows] for block, rows in zip(self.blocks, self.rows, strict=False)]
        gradient = np.concatenate([self.x.T @ residual, *own]) / self.n
        return float(np.max(np.linalg.norm(gradient.reshape(-1, self.members), axis=1) / self.penalty()))

    def indicators(self) -> Floats:
        return np.eye(self.width)[self.y.astype(np.int64)]

    def latest_first(self) -> list[NDArray[np.intp]]:
        return [rows[np.argsort(-self.y[rows])] for rows in self.rows]

    def loss(self, etas: Floats) -> Floats:
        """Half the mean deviance at each lambda, given eta by class, row and lambda. No survival times are tied."""
        y, eta = self.y[:, None], etas[0]
        if self.width > 1:
            terms = special.logsumexp(etas, axis=0) - etas[self.y.astype(np.int64), np.arange(self.n)]
        elif self.squared:
            terms = (y - eta) ** 2 / 2
        elif self.classes:
            terms = np.logaddexp(0, eta) - y * eta
        elif self.family == "poisson":
            terms = np.exp(eta) - y * eta - y + special.xlogy(y, y)
        else:
            terms = np.empty_like(eta)
            for rows in self.latest_first():
                terms[rows] = self.event[rows, None] * (np.logaddexp.accumulate(eta[rows]) - eta[rows])
        return np.asarray(terms.mean(axis=0))

    def objectives(self, path: Matrix) -> Floats:
        """The objective at each lambda, as a share of the null objective."""
        path = sparse.csc_matrix(path)

        def predict(x: Matrix, part: int) -> Any:
            own = path[:, part * self.p * self.width : (part + 1) * self.p * self.width].toarray()
            return np.stack([x @ own[:, k :: self.width].T for k in range(self.width)])

        eta = predict(self.x, 0)
        for g, block in enumerate(self.blocks):
            eta[:, self.rows[g]] += predict(block, g + 1)
        members = np.arange(self.columns)
        sets = sparse.csr_matrix((np.ones(self.columns), (members, members // self.members)))
        penalty = (path.power(2) @ sets).sqrt() @ self.penalty()
        return np.asarray((self.loss(eta) + self.lambdas * penalty) / self.loss(np.zeros((self.width, self.n, 1))))

    def taus(self) -> list[float]:
        """The values of tau that riata cross-validates by default."""
        return [tau for tau in (0.5, 1, 2, 4, np.inf) if tau * np.sqrt(self.shares).sum() > 1]
