"""A script whose ranks are elsewhere: under a launcher, or in Slurm. server/launch_test.go runs it with the arguments of start() as JSON."""

from __future__ import annotations

import json
import sys

import numpy as np
import oriel
from support import blob, rendered


def check(s: oriel.Session) -> None:
    u = blob()
    np.save("u.npy", u.T)
    assert s.render(u, size=64, value=50).png == rendered("u.npy", "--size=64", "--value=50")
    big = np.random.default_rng(1).random((130, 70, 90))[1:-1]  # it travels in several pieces
    np.testing.assert_array_equal(s.fetch(big), big)
    assert s.get(s.exec(np.sum, s.put(u))) == u.sum()


def start(arguments: str) -> None:
    with oriel.start(**json.loads(arguments)) as s:
        assert (s.ranks, s._channel.about["transport"]) == (3, "mpi"), s._channel.about
        check(s)


def join_viewer(job: str) -> None:
    with oriel.connect(job, wait=300) as s:
        assert s.info()["dims"] == [2, 2, 2]  # the job's own data
        check(s)


def join_simulation(job: str) -> None:
    with oriel.connect(job, wait=300) as run:
        assert run.fetch("u").shape == (24, 16)


if __name__ == "__main__":
    {"start": start, "join_viewer": join_viewer, "join_simulation": join_simulation}[sys.argv[1]](sys.argv[2])
