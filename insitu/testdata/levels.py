"""Publishes what levels.f90 does."""

import numpy as np
import oriel

with oriel.Simulation("levels") as sim, sim.step(1):
    for level in (0, 1):
        grid = oriel.Grid([(4 << level) + 1] * 2, spacing=[0.5**level] * 2)
        sim.publish_block("plane", grid, "f", np.full((4, 4), 1 + level), [2 * level] * 2, on_cells=True, level=level)
