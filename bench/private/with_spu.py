"""The lasso by FISTA, for SecretFlow's SPU under ABY3.

SPU is given every advantage: its three parties are threads with no network or TLS between them,
compiling is off the clock, it takes a fixed number of iterations, and it checks no certificate.
"""

import functools
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from problem import POWER_MARGIN, POWER_STEPS, RESTART_PERIOD, Problem, answer, load
from spu import libspu
from spu.utils import frontend, simulation


def fit(problem: Problem, *sites: Any) -> Any:
    table = jnp.concatenate(sites, axis=1)
    moments = table.T @ table
    gram, target = moments[:-1, :-1], moments[:-1, -1]

    direction = jnp.asarray(problem.power_start())
    for _ in range(POWER_STEPS):
        direction = gram @ direction
        inverse_norm = jax.lax.rsqrt(direction @ direction)
        direction = direction * inverse_norm
    step = inverse_norm / POWER_MARGIN
    reach = step * problem.penalty

    x = ahead = jnp.zeros(problem.features)
    for iteration in range(1, problem.iterations + 1):
        moved = ahead - step * (gram @ ahead - target)
        beyond = jnp.minimum(jnp.stack([reach + moved, reach - moved]), 0)
        new = beyond[0] - beyond[1]
        velocity = new - x
        if iteration % RESTART_PERIOD == 0:
            velocity = jnp.where(velocity @ (new - ahead) < 0, 0, velocity)
        x, ahead = new, new + velocity
    return x


def time_in_spu(method: str, function: Callable[..., Any], problem: Problem) -> None:
    names = [f"site{k}" for k in range(len(problem.sites))]
    program, _ = frontend.compile(
        frontend.Kind.JAX,
        lambda *sites: function(*sites),
        problem.sites,
        {},
        names,
        [libspu.Visibility.VIS_SECRET] * len(names),
        lambda _: ["coefficients"],
    )
    # The 64-bit ring is SPU's fastest, and needs more than its default 18 fraction bits to come near the fit.
    for field, ring, fraction in ((libspu.FieldType.FM64, 64, 24), (libspu.FieldType.FM128, 128, 48)):
        config = libspu.RuntimeConfig(protocol=libspu.ProtocolKind.ABY3, field=field)
        config.fxp_fraction_bits = fraction
        config.sigmoid_mode = libspu.RuntimeConfig.SigmoidMode.SIGMOID_REAL
        config.fxp_exp_mode = libspu.RuntimeConfig.ExpMode.EXP_PADE
        parties = simulation.Simulator(3, config)
        times = []
        for _ in range(problem.runs):
            start = time.perf_counter()
            (coefficients,) = parties(program, *problem.sites)
            times.append(time.perf_counter() - start)
        answer(f"SPU, ABY3, {ring}-bit ring, {method}", min(times), coefficients)


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    problem = load()
    time_in_spu("FISTA", functools.partial(fit, problem), problem)


if __name__ == "__main__":
    main()
