"""Heat that spreads through a plate from a source which can be steered. It runs until Ctrl-C."""

import itertools
import time

import numpy as np
import oriel

x, y = np.meshgrid(np.linspace(-1.5, 1.5, 60), np.linspace(-1, 1, 40), indexing="ij")
heater = np.exp(-12 * ((x + 0.6) ** 2 + y**2)) + 0.6 * np.exp(-20 * ((x - 0.7) ** 2 + (y - 0.3) ** 2))
grid = oriel.Grid(x.shape, origin=(-1.5, -1), spacing=(3 / 59, 2 / 39))
u = np.zeros(x.shape)

with oriel.Simulation("plate") as sim:
    sim.declare("source", 1.0, 0.0, 10.0)
    for n in itertools.count():
        neighbors = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
        u[1:-1, 1:-1] = 0.24 * neighbors + 0.1 * sim["source"] * heater[1:-1, 1:-1]
        with sim.step(n, n / 100) as wanted:
            if wanted:
                sim.publish_block("plate", grid, "u", u)
            sim.publish_scalar("peak", u.max())
        time.sleep(0.005)
