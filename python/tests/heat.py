"""A plate that a source warms, for tests to watch and steer. The arguments are its name and its number of steps."""

import sys
import time

import numpy as np
import oriel
from numpy.typing import NDArray

SHAPE = (24, 16)


def labels(step: int) -> NDArray[np.int64]:
    """Numbers that float64 cannot hold."""
    return np.arange(SHAPE[0] * SHAPE[1] * 2, dtype=np.int64).reshape(*SHAPE, 2) + 2**60 + step


def advanced(u: NDArray[np.float64], source: float) -> NDArray[np.float64]:
    x, y = np.meshgrid(*map(np.arange, SHAPE), indexing="ij")
    return np.asarray(0.8 * u + 0.2 * source * np.exp(-((x - 8) ** 2 + (y - 9) ** 2) / 30))


def main(name: str, steps: int) -> None:
    u = np.zeros(SHAPE)
    with oriel.Simulation(name) as sim:
        sim.declare("source", 1.0, 0.0, 10.0)
        sim.declare_last_step(steps - 1)
        for n in range(steps):
            u = advanced(u, sim["source"])
            with sim.step(n, n / 4) as wanted:
                if wanted:
                    for start, end in ((0, 10), (10, SHAPE[0])):
                        sim.publish_block("plate", oriel.Grid(SHAPE), "u", u[start:end], start=(start, 0))
                        sim.publish_block("plate", oriel.Grid(SHAPE), "label", labels(n)[start:end], start=(start, 0))
                    sim.publish_block("holed", oriel.Grid(SHAPE), "some", np.ones((10, SHAPE[1]), np.int32))
                    sim.publish_particles("dust", u[:, :3], {"tag": labels(n)[:, 0, 0]})
                sim.publish_scalar("peak", u.max())
            time.sleep(0.002)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
