"""A wave equation on a GPU, with CuPy. Its field is drawn there, and never comes to the host.

    python waves.py [STEPS] &
    oriel view waves.oriel
"""

import math
import sys

import cupy as cp
import oriel

steps, n = int(sys.argv[1]) if sys.argv[1:] else 100_000, 256
u, speed = cp.zeros((2, n + 2, n + 2, n + 2), cp.float32)  # with a layer of ghosts, which stay 0
inner = (slice(1, -1),) * 3

with oriel.Simulation("waves") as sim:
    sim.declare("frequency", 0.1, 0.02, 0.3)
    sim.declare_last_step(steps)
    phase = 0.0
    for step in range(1, steps + 1):
        neighbors = sum(cp.roll(u, way, axis)[inner] for axis in range(3) for way in (-1, 1))
        speed[inner] = 0.999 * speed[inner] + 0.3 * (neighbors - 6 * u[inner])
        u += speed
        phase += sim["frequency"]
        u[n // 3, n // 2, n // 2] = u[2 * n // 3, n // 2, n // 2] = math.sin(phase)
        with sim.step(step, step) as wanted:
            if wanted:
                sim.publish_block("box", oriel.Grid((n, n, n)), "u", u[inner])
