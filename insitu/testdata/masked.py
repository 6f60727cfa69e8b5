"""Publishes a grid in blocks with and without masked values, and dumps what should be drawn."""

import numpy as np
import oriel

whole = np.random.default_rng(1).integers(1, 90, (12, 10, 9), np.int16)
whole[:4, :5] = -999
masked = np.ma.masked_equal(whole, -999)
np.ma.filled(masked.astype(np.float32), np.nan).T.tofile("dump_12x10x9_float32.raw")
with oriel.Simulation("masked") as sim, sim.step(1):
    grid = oriel.Grid(whole.shape)
    sim.publish_block("grid", grid, "f", masked[:2])
    sim.publish_block("grid", grid, "f", list(masked[2:6]), (2, 0, 0))
    sim.publish_block("grid", grid, "f", masked[6:], (6, 0, 0))
    positions = np.ma.masked_greater([[1, 1, 1], [2, 1e20, 2], [3, 3, 3]], 10)
    sim.publish_particles("dust", positions, {"q": [1, 50, 3]})
