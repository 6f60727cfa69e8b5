"""A cloud of points in Lorenz's flow, whose constants can be steered.

    python3 lorenz.py [STEPS] & oriel view lorenz.oriel
"""

import itertools
import sys

import numpy as np
import oriel

DT = 0.002


def main(steps: int) -> None:
    points = np.random.default_rng(1).normal((0, 0, 25), 8, size=(100_000, 3))
    with oriel.Simulation("lorenz") as sim:
        sim.declare("rho", 28, 1, 100)
        sim.declare("sigma", 10, 1, 20)
        if steps:
            sim.declare_last_step(steps)
        for step in range(1, steps + 1) if steps else itertools.count(1):
            x, y, z = points.T
            velocity = np.stack([sim["sigma"] * (y - x), x * (sim["rho"] - z) - y, x * y - 8 / 3 * z], axis=1)
            points += DT * velocity
            with sim.step(step, step * DT) as wanted:
                if wanted:
                    sim.publish_particles("cloud", points, {"velocity": velocity})
                sim.publish_scalar("mean z", float(z.mean()))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
