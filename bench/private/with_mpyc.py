"""The lasso by FISTA, for one MPyC party, of three on loopback.

MPyC runs without TLS, is told how many iterations to take, and checks no certificate.
"""

import asyncio
import functools
import time

import numpy as np
from mpyc.runtime import mpc
from problem import POWER_MARGIN, POWER_STEPS, RESTART_PERIOD, answer, load


async def main() -> None:
    problem = load()
    # MPyC would listen on every interface.
    loop = asyncio.get_running_loop()
    setattr(loop, "create_server", functools.partial(loop.create_server, host="127.0.0.1"))  # noqa: B010
    await mpc.start()
    fixed = mpc.SecFxp(48, 24)

    start = time.perf_counter()
    own = [site if k == mpc.pid else np.zeros_like(site) for k, site in enumerate(problem.sites)]
    table = mpc.np_hstack([mpc.input(fixed.array(site, integral=False), senders=k) for k, site in enumerate(own)])
    moments = table.T @ table
    gram, target = moments[:-1, :-1], moments[:-1, -1]

    # MPyC has no inverse square root of its own, so the l1 norm stands in for the Euclidean one.
    direction = fixed.array(problem.power_start())
    for _ in range(POWER_STEPS):
        direction = gram @ direction
        inverse_norm = 1 / np.sum(np.absolute(direction))
        direction = direction * inverse_norm
    step = inverse_norm * (1 / POWER_MARGIN)
    reach = step * problem.penalty

    x = ahead = fixed.array(np.zeros(problem.features), integral=False)
    for iteration in range(1, problem.iterations + 1):
        moved = ahead - (gram @ ahead - target) * step
        edges = mpc.np_stack([moved + reach, -moved + reach])
        beyond = edges * (edges < 0)
        new = beyond[0] - beyond[1]
        velocity = new - x
        if iteration % RESTART_PERIOD == 0:
            velocity = velocity * (velocity @ (new - ahead) >= 0)
        x, ahead = new, new + velocity
    coefficients = await mpc.output(x)
    seconds = time.perf_counter() - start

    await mpc.shutdown()
    if mpc.pid == 0:
        answer("MPyC, Shamir, gmpy2", seconds, coefficients)


if __name__ == "__main__":
    mpc.run(main())
