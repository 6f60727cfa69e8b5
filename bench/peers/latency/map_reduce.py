"""A map and a reduce over a file, with the same NumPy code on oriel and on Dask. Start it with run.sh.

The file is a .npy of 384³ float32, in the page cache. One job takes its moments. The other takes a histogram of the length
of its gradient, which needs ghosts. Dask runs on its threads and on its workers, each with its best size of chunk.
"""

from __future__ import annotations

import functools
import operator
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import dask_peer
import numpy as np
import oriel
from numpy.typing import NDArray

import bench

SIDE = 384
CHUNKS = (96, (8, SIDE, SIDE), (32, 64, SIDE))
BINS = 64


def moments(u: NDArray[Any]) -> NDArray[Any]:
    return np.array([u.size, u.sum(dtype=float), np.square(u).sum(dtype=float)])


def steepness(u: NDArray[Any]) -> NDArray[Any]:
    """Counts the samples of u, less its outer layer, by the length of their gradient."""
    inner = slice(1, -1)
    squares = np.square(u[2:, inner, inner] - u[:-2, inner, inner])
    squares += np.square(u[inner, 2:, inner] - u[inner, :-2, inner])
    squares += np.square(u[inner, inner, 2:] - u[inner, inner, :-2])
    return np.bincount(np.minimum(np.sqrt(squares) * (BINS / 2), BINS - 1).astype(np.intp).ravel("K"), minlength=BINS)


JOBS = {"moments": (moments, 0), "steepness": (steepness, 1)}


def on_oriel(session: oriel.Session, path: Path, function: Callable[[Any], Any], ghosts: int) -> Any:
    parts = session.map(lambda patch: function(patch.values.T), path, ghosts=ghosts)  # the file's axes are z, y, x
    return session.get(session.reduce(operator.add, parts))


def read_chunk(path: Path, function: Callable[[Any], Any], ghosts: int, sides: list[tuple[int, int]]) -> Any:
    """Each task maps the file and takes its own ghosts, so that Dask moves no arrays."""
    box = tuple(slice(max(start - ghosts, 0), end + ghosts) for start, end in sides)
    return function(np.load(path, mmap_mode="r")[box])


def on_dask(scheduler: Any, chunks: Any, path: Path, function: Callable[[Any], Any], ghosts: int) -> Any:
    boxes = da.core.slices_from_chunks(da.core.normalize_chunks(chunks, (SIDE,) * 3))
    parts = [dask.delayed(read_chunk)(path, function, ghosts, [(side.start, side.stop) for side in box]) for box in boxes]
    return dask.delayed(sum)(parts).compute(scheduler=scheduler, num_workers=bench.WIDTH)


def milliseconds(job: Callable[[], Any], expected: Any) -> float:
    bench.require(np.allclose(job(), expected, rtol=1e-9), "the job's result")
    return 1e3 * bench.median_seconds(job)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, values = Path(folder) / "u.npy", np.random.default_rng(1).random((SIDE,) * 3, np.float32)
        np.save(path, values)
        expected = {name: function(values) for name, (function, _) in JOBS.items()}
        with oriel.start(ranks=1 + bench.WIDTH) as session:
            ours = {f"{name}_ms": milliseconds(functools.partial(on_oriel, session, path, *job), expected[name]) for name, job in JOBS.items()}
        bench.print_report("python", **ours)
        with dask_peer.local_client() as client:
            for peer, scheduler in (("dask", client), ("dask, threads", "threads")):
                theirs = {
                    f"{name}_ms": min(milliseconds(functools.partial(on_dask, scheduler, chunks, path, *job), expected[name]) for chunks in CHUNKS)
                    for name, job in JOBS.items()
                }
                bench.print_report(peer, **theirs)


if __name__ == "__main__":
    main()
