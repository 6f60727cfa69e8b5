"""Publishes one step of every kind of data on MPI ranks, in views of many sorts, and dumps the grid."""

import numpy as np
import oriel
from mpi4py import MPI

with oriel.Simulation("numpy", MPI.COMM_WORLD, split=True) as sim:
    rank, ranks = sim.comm.rank, sim.comm.size
    whole = np.random.default_rng(1).random((9, 10, 12), np.float32)  # [z, y, x]
    if rank == 0:
        whole.tofile("dump_12x10x9_float32.raw")
    first, end = 10 * rank // ranks, 10 * (rank + 1) // ranks
    padded = np.pad(whole[:, first:end, ::-1], 2, constant_values=9)
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]) * 4.0 + 3 * rank
    grid = oriel.Grid((12, 10, 9))
    sim.declare("sweeps", 2, 1, 5, integer=True)
    with sim.step(1) as wanted:
        assert wanted
        sim.publish_block("grid", grid, "f", padded[2:-2, 2:-2, 2:-2].T[::-1], (0, first, 0))
        sim.publish_particles("dust", corners[:, :2], {"hot": np.broadcast_to(True, 4)})
        sim.publish_mesh("tets", corners, "tetrahedron", [[0, 1, 2, 3]], {"v": corners}, {"owner": [rank]})
        faces = [[0, 1, 2], [0, 1, 3], [1, 2, 3], [2, 0, 3]]
        sim.publish_mesh("tets", corners + 1, "polyhedron", [faces], {"v": corners}, {"owner": [rank]})
        sim.publish_mesh("tets", corners + 2, "lagrange line", [[0, 1, 2, 3]], {"v": corners}, {"owner": [rank]})
        for bad in (
            lambda: sim.publish_block("grid", grid, "f", whole),
            lambda: sim.publish_block("grid", grid, "f", whole[0]),
            lambda: sim.publish_block("grid", grid, "f", whole.T * 1j),
            lambda: sim.publish_particles("dust", corners, {"hot": [1]}),
            lambda: sim.declare("wide", 2**33, 0, 2**34, integer=True),
            lambda: sim.publish_mesh("tets", corners, "hexahedron", [[0, 1, 2, 3]]),
        ):
            try:
                bad()
            except ValueError:
                continue
            raise AssertionError("a bad shape was taken")
    assert sim.changed and sim["sweeps"] == 4
