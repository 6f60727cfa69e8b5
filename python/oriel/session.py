"""A session: ranks that draw and compute for this script."""

from __future__ import annotations

import socket
import weakref
from typing import TypeVar

from ._channel import Channel
from ._launch import Child
from .tasks import Tasks

_Self = TypeVar("_Self", bound="Session")


def _end(channel: Channel, child: Child | None) -> None:
    channel.close()
    if child is not None:
        child.stop()


class Session(Tasks):
    """Ranks that draw and compute for this script. start() makes one."""

    def __init__(self, channel: Channel, child: Child | None) -> None:
        super().__init__(channel)
        self.ranks: int = channel.about["ranks"]
        self.executors: int = channel.about["executors"]
        self._finalizer = weakref.finalize(self, _end, channel, child)

    def __enter__(self: _Self) -> _Self:  # noqa: PYI019 (Self needs Python 3.11)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees all that the session holds, and ends the ranks if it started them."""
        self._show_output()
        self._finalizer()


def start(ranks: int = 1, *, threads: int | None = None, memory: int | str | None = None, share_root: bool = False) -> Session:
    """Starts ranks on this machine. They end with the session, or with this process."""
    flags = {"ranks": ranks, "threads": threads, "memory": memory, "share-root": share_root or None}
    child = Child(["serve", f"--child-of={socket.gethostname()}", *(f"--{name}={value}" for name, value in flags.items() if value is not None)])
    address = child.result()
    try:
        return Session(Channel(address, child.explain), child)
    except BaseException:
        child.stop(patience=0)
        raise
