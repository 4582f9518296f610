"""The logistic lasso by FISTA on the rows, for SecretFlow's SPU under ABY3. Proximal Newton was slower there.

SPU has the advantages of with_spu.py, and two more. Its step size is given to it. And it takes the fewest
iterations that reach riata's accuracy in floating point.
"""

import functools
import itertools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from problem import Problem, load
from with_spu import time_in_spu


def fit(problem: Problem, step: float, iterations: int, *sites: Any) -> Any:
    table = jnp.concatenate(sites, axis=1)
    rows = table.shape[0]
    features, y = jnp.concatenate([table[:, :-1], jnp.ones((rows, 1))], axis=1), table[:, -1]
    reach = step * problem.penalty * jnp.append(jnp.ones(problem.features), 0)

    def iterate(_: int, state: tuple[Any, Any]) -> tuple[Any, Any]:
        x, ahead = state
        moved = ahead - step * (features.T @ (jax.nn.sigmoid(features @ ahead) - y) / rows)
        beyond = jnp.minimum(jnp.stack([reach + moved, reach - moved]), 0)
        new = beyond[0] - beyond[1]
        velocity = new - x
        return new, new + jnp.where(velocity @ (new - ahead) < 0, 0, velocity)

    start = jnp.zeros(problem.features + 1)
    return jax.lax.fori_loop(0, iterations, iterate, (start, start))[0][:-1]


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    problem = load()
    features = np.hstack(problem.sites)[:, :-1]
    method = functools.partial(fit, problem, 4 / np.linalg.eigvalsh(features.T @ features / len(features))[-1])
    dry_run = jax.jit(method)
    iterations = next(
        count
        for count in itertools.count(1)
        if np.abs(dry_run(count, *problem.sites) - problem.solution).max() <= problem.accuracy
    )
    time_in_spu(f"{iterations} iterations of FISTA", functools.partial(method, iterations), problem)


if __name__ == "__main__":
    main()
