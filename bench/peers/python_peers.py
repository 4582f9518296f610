"""adelie and skglm, at their default tolerances. Their matrices are built before the clock starts."""

import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import partial
from itertools import islice
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import Any

import adelie
import numpy as np
from scipy import sparse
from skglm import datafits, penalties, solvers

from .problem import LAMBDAS, Matrix, Problem
from .timing import Outcome, deadline, repeat

CORES = os.cpu_count() or 1
SPAWN = multiprocessing.get_context("spawn")  # a fork hangs once OpenMP has run
MOST_SETUPS = 4
QUIET = {"intercept": False, "early_exit": False, "progress_bar": False}


def adelie_matrix(x: Matrix, threads: int) -> Any:
    return (adelie.matrix.sparse if sparse.issparse(x) else adelie.matrix.dense)(x, n_threads=threads)


def adelie_blocks(p: Problem, threads: int) -> Any:
    if sparse.issparse(p.x) or not p.blocks:
        return adelie_matrix(p.augmented, threads)
    common = adelie_matrix(np.asfortranarray(p.x[p.order]), threads)
    own = [adelie_matrix(block, threads) for block in p.blocks]
    parts = [common, adelie.matrix.block_diag(own[: p.groups], n_threads=threads)]
    if p.crossed:  # a subgroup's rows are not in one run
        parts.append(adelie_matrix(p.augmented[:, (1 + p.groups) * p.p :], threads))
    elif len(own) > p.groups:
        parts.append(adelie.matrix.block_diag(own[p.groups :], n_threads=threads))
    return adelie.matrix.concatenate(parts, axis=1, n_threads=threads)


def adelie_loss(p: Problem) -> Any:
    y = (p.indicators() if p.width > 1 else p.y)[p.order]
    if p.survival:
        return adelie.glm.cox(np.zeros(p.n), y, p.event[p.order], strata=p.group[p.order])
    return getattr(adelie.glm, p.family)(y)


def adelie_solvers(p: Problem) -> Iterator[Callable[..., Any]]:
    """Each way to set adelie up that can be its fastest."""
    if p.squared and not p.blocks and not sparse.issparse(p.x) and p.n > 2 * p.p:
        yield lambda **settings: adelie.gaussian_cov(
            np.asfortranarray(p.x.T @ p.x / p.n), p.x.T @ p.y / p.n, early_exit=False, progress_bar=False, **settings
        )
    for threads in sorted({1, CORES}):
        yield partial(adelie.grpnet, adelie_blocks(p, threads), adelie_loss(p), n_threads=threads, **QUIET)
    if not sparse.issparse(p.x) and p.blocks:
        yield partial(adelie.grpnet, adelie_matrix(p.augmented, 1), adelie_loss(p), **QUIET)


def adelie_setup_path(name: str, folder: Path, runs: int, setup: int, limit: float) -> Outcome | None:
    """The path under one of adelie_solvers, or None if there are not so many."""
    p = Problem(name, folder, runs)
    # Its multinomial loss is divided by the number of classes.
    settings = {"groups": np.arange(0, p.columns // p.width, p.set_size), "penalty": p.penalty()}
    settings["lmda_path"] = p.lambdas / p.width
    if (solve := next(islice(adelie_solvers(p), setup, None), None)) is None:
        return None

    def fit() -> Any:
        late = deadline(limit)
        return solve(exit_cond=lambda _: late(), **settings)

    seconds, state = repeat(fit, p.runs, limit)
    return Outcome(seconds, state.betas) if len(state.lmdas) == LAMBDAS else Outcome(limit, stopped=True)


def adelie_path(p: Problem, limit: float) -> Outcome | None:
    """The fastest setup's path. Each has a process of its own, since one that runs out of memory aborts."""
    if p.members < p.width:
        return None  # it selects a feature for all classes together
    best = None
    for setup in range(MOST_SETUPS):
        try:
            with ProcessPoolExecutor(1, SPAWN) as pool:
                outcome = pool.submit(adelie_setup_path, p.name, p.folder, p.given_runs, setup, limit).result()
        except BrokenProcessPool:
            print(f"{p.name}: adelie's setup {setup} aborted", file=sys.stderr)
            continue
        if outcome is None:
            break
        if best is None or outcome.seconds < best.seconds:
            best, limit = outcome, outcome.seconds
    return best


_loaded: dict[str, Any] = {}  # in each worker: the problem, and its matrices


def adelie_designs(p: Problem, blocks: bool) -> dict[str, Any]:
    """The matrices without deviations and with them, the latter as blocks or as one sparse matrix."""
    return {"pooled": adelie_matrix(p.x, 1), "shared": adelie_blocks(p, 1) if blocks else adelie_matrix(p.augmented, 1)}


def adelie_design(p: Problem, designs: dict[str, Any], tau: float) -> tuple[Any, dict[str, Any]]:
    return (designs["pooled"], QUIET) if np.isinf(tau) else (designs["shared"], QUIET | {"penalty": p.penalty(tau)})


def load_in_worker(name: str, folder: Path, blocks: bool, ready: Barrier) -> None:
    p = Problem(name, folder, 1)
    _loaded.update(problem=p, **adelie_designs(p, blocks))
    ready.wait()


def adelie_one_tau(tau: float) -> tuple[float, float, float, list[float]]:
    p = _loaded["problem"]
    x, settings = adelie_design(p, _loaded, tau)
    start = time.perf_counter()
    cv = adelie.cv_grpnet(x, adelie_loss(p), n_folds=10, min_ratio=p.min_ratio, seed=1, **settings)
    error = 2 * cv.avg_losses[cv.best_idx] + np.mean(p.y**2)  # its loss leaves out y^2 / 2
    return error, time.perf_counter() - start, tau, cv.lmdas[: cv.best_idx + 1]


def adelie_setup_cv(p: Problem, blocks: bool) -> Outcome:
    """cv_grpnet for each tau, a process to a core, and then the chosen model."""
    ready = SPAWN.Barrier(CORES + 1)
    with SPAWN.Pool(CORES, load_in_worker, (p.name, p.folder, blocks, ready)) as pool:
        ready.wait()
        searching, results = repeat(lambda: pool.map(adelie_one_tau, p.taus(), chunksize=1), p.runs)
    error, _, tau, lambdas = min(results)
    x, settings = adelie_design(p, adelie_designs(p, blocks), tau)
    fitting, _ = repeat(lambda: adelie.grpnet(x, adelie_loss(p), lmda_path=lambdas, **settings), p.runs)
    return Outcome(searching + fitting, error=error, loop_seconds=sum(r[1] for r in results) + fitting)


def adelie_cv(p: Problem, _: float) -> Outcome:
    """The faster of the matrix types. The processes already take every core."""
    return min((adelie_setup_cv(p, blocks) for blocks in (True, False)), key=lambda outcome: outcome.seconds)


def skglm_path(p: Problem, limit: float) -> Outcome | None:
    if p.survival or p.width > 1:
        return None  # it has no strata, and no multinomial loss
    x, y = p.augmented, p.y[p.order]
    if p.set_size > 1:
        sets = np.arange(0, p.columns + 1, p.set_size, dtype=np.int32), np.arange(p.columns, dtype=np.int32)
        datafit, penalty = datafits.QuadraticGroup(*sets), penalties.WeightedGroupL2(1.0, p.penalty(), *sets)
        solver = solvers.GroupBCD(fit_intercept=False)
    else:
        datafit = {"gaussian": datafits.Quadratic, "binomial": datafits.Logistic, "poisson": datafits.Poisson}[
            p.family
        ]()
        penalty = penalties.WeightedL1(1.0, p.penalty())
        solver = (solvers.AndersonCD if p.squared else solvers.ProxNewton)(fit_intercept=False)
    if p.classes:
        y = np.where(y > 0, 1.0, -1.0)

    def fit(lambdas: Any, limit: float) -> list[Matrix]:
        late, path, coef, eta = deadline(limit), [], np.zeros(p.columns), np.zeros(p.n)
        for penalty.alpha in lambdas:
            solver.p0 = max(10, np.count_nonzero(coef) // p.set_size)  # as its own path does
            coef = solver.solve(x, y, datafit, penalty, coef, eta)[0]  # keeps eta up to date
            path.append(sparse.csr_matrix(coef))
            if late():
                break
        return path

    fit(p.lambdas[[0, 5]], np.inf)  # compiles
    seconds, path = repeat(lambda: fit(p.lambdas, limit), p.runs, limit)
    return Outcome(seconds, sparse.vstack(path)) if len(path) == LAMBDAS else Outcome(limit, stopped=True)
