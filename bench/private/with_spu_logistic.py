"""The logistic lasso for SecretFlow's SPU under ABY3, by FISTA on the rows and by proximal Newton.

SPU has the advantages of with_spu.py, and two more. Its step size is given to it. And each method takes the
fewest steps that reach ACCURACY in floating point, which is far less than riata reaches.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from problem import Problem, load
from with_spu import time_in_spu

ACCURACY = 1e-4
INNER_ITERATIONS = 12


def fista(gradient: Callable[[Any], Any], start: Any, step: Any, reach: Any, iterations: int) -> Any:
    def iterate(_: int, state: tuple[Any, Any]) -> tuple[Any, Any]:
        x, ahead = state
        moved = ahead - step * gradient(ahead)
        beyond = jnp.minimum(jnp.stack([reach + moved, reach - moved]), 0)
        new = beyond[0] - beyond[1]
        velocity = new - x
        return new, new + jnp.where(velocity @ (new - ahead) < 0, 0, velocity)

    return jax.lax.fori_loop(0, iterations, iterate, (start, start))[0]


def fit(problem: Problem, step: float, newton: bool, steps: int, *sites: Any) -> Any:
    table = jnp.concatenate(sites, axis=1)
    rows = table.shape[0]
    x, y = jnp.concatenate([table[:, :-1], jnp.ones((rows, 1))], axis=1), table[:, -1]
    reach = step * problem.penalty * jnp.append(jnp.ones(problem.features), 0)
    start = jnp.zeros(problem.features + 1)
    if not newton:
        return fista(lambda b: x.T @ (jax.nn.sigmoid(x @ b) - y) / rows, start, step, reach, steps)[:-1]

    def newton_step(_: int, b: Any) -> Any:
        probability = jax.nn.sigmoid(x @ b)
        slope = x.T @ (probability - y) / rows
        hessian = (x.T * (probability * (1 - probability))) @ x / rows
        return fista(lambda ahead: slope + hessian @ (ahead - b), b, step, reach, INNER_ITERATIONS)

    return jax.lax.fori_loop(0, steps, newton_step, start)[:-1]


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    problem = load()
    features = np.hstack(problem.sites)[:, :-1]
    step = 4 / np.linalg.eigvalsh(features.T @ features / len(features))[-1]
    for name, newton in (("FISTA", False), ("proximal Newton", True)):
        method = functools.partial(fit, problem, step, newton)
        dry_run = jax.jit(method)
        errors = (np.abs(dry_run(steps, *problem.sites) - problem.solution).max() for steps in itertools.count(1))
        steps = next(steps for steps, error in enumerate(errors, 1) if error <= ACCURACY)
        time_in_spu(f"{steps} steps of {name}", functools.partial(method, steps), problem)


if __name__ == "__main__":
    main()
