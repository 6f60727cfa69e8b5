"""The patterns on oriel's Python package: a script, rank 0 and two executors with a worker each. Start it with run.sh."""

from __future__ import annotations

import numpy as np
import oriel
from numpy.typing import NDArray

import bench


def successor(value: int) -> int:
    return value + 1


def produce() -> NDArray[np.uint64]:
    array = oriel.empty(bench.PAYLOAD_WORDS, np.uint64)
    array.fill(1)
    return array


def consume(array: NDArray[np.uint64]) -> int:
    return int(array.sum())


def stencil_task(iterations: int, left: int, right: int) -> int:
    bench.kernel(iterations)
    return (left + right) // 2 + 1


class Patterns:
    def __init__(self, session: oriel.Session) -> None:
        self.session, self.ranks = session, range(1, 1 + bench.WIDTH)
        self.array = np.ones(bench.PAYLOAD_WORDS, np.uint64)
        self.hop(bench.WIDTH)  # waits until both are up

    def roundtrip(self) -> None:
        bench.require(self.session.get(self.session.exec(successor, 0)) == 1, "roundtrip result")

    def chain(self, tasks: int, alternate: bool = False) -> None:
        value = self.session.put(0)
        for i in range(tasks):
            value = self.session.exec(successor, value, on_rank=self.ranks[i % 2] if alternate else None)
        bench.require(self.session.get(value) == tasks, "chain result")

    def hop(self, tasks: int) -> None:
        self.chain(tasks, alternate=True)

    def fanout(self, tasks: int) -> None:
        promises = [self.session.exec(successor, 0) for _ in range(tasks)]
        bench.require(sum(self.session.get(promises)) == tasks, "fanout results")

    def payload(self) -> None:
        total = self.session.exec(consume, self.session.exec(produce, on_rank=self.ranks[0]), on_rank=self.ranks[1])
        bench.require(self.session.get(total) == bench.PAYLOAD_WORDS, "payload sum")

    def put(self) -> None:
        total = self.session.exec(consume, self.session.put(self.array), on_rank=self.ranks[1])
        bench.require(self.session.get(total) == bench.PAYLOAD_WORDS, "put sum")

    def stencil(self, steps: int, iterations: int) -> None:
        row = [self.session.put(0)] * bench.WIDTH
        for _ in range(steps):
            row = [self.session.exec(stencil_task, iterations, *row, on_rank=rank) for rank in self.ranks]
        bench.require(self.session.get(row) == [steps] * bench.WIDTH, "stencil result")


def main() -> None:
    with oriel.start(ranks=1 + bench.WIDTH) as session:
        run = Patterns(session)
        bench.print_report(
            "python",
            **bench.roundtrip_us(run.roundtrip, 2000),
            chain_us=1e6 * bench.seconds_per_task(run.chain, 1000),
            hop_us=1e6 * bench.seconds_per_task(run.hop, 1000),
            fanout_per_s=1 / bench.seconds_per_task(run.fanout, 1000),
            payload_gb_s=bench.payload_gb_s(run.payload),
            put_gb_s=bench.payload_gb_s(run.put),
            metg_us=bench.metg_us(run.stencil, guess=1e-4),
        )


if __name__ == "__main__":
    main()
