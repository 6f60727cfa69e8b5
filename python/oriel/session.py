"""A session: ranks that draw and compute for this script."""

from __future__ import annotations

import logging
import os
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from . import _results
from ._arrays import Lender
from ._channel import Channel, Handle
from ._launch import Child, launch
from ._maps import Maps
from ._request import Loaded, Request
from .data import Data
from .notebook import Viewer
from .picture import Picture

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .data import Source
    from .keys import ExtractKeys, FetchKeys, RenderKeys, Slurm, TableKeys
    from .live import Run

_log = logging.getLogger("oriel")
_Self = TypeVar("_Self", bound="Session")


def _end(channel: Channel, child: Child | None) -> None:
    channel.close()
    if child is not None:
        child.stop()


class Session(Maps):
    """Ranks that draw and compute for this script. start() makes one.

    Data is an array, a dict of arrays, a Volume, Particles or a Mesh; a path, a glob or a job file; or Data that the ranks
    hold. Keys are the tables of a job file, such as camera={...}, and their keys alone, as the flags of `oriel render` are.
    """

    def __init__(self, channel: Channel, child: Child | None) -> None:
        super().__init__(channel)
        self.ranks: int = channel.about["ranks"]
        self.executors: int = channel.about["executors"]
        self._host: Session | None = None  # whose ranks these are, which must outlive this one
        self._lender = Lender(channel, child.process if child else None)
        self._finalizer = weakref.finalize(self, _end, channel, child)

    def __repr__(self) -> str:
        return f"<oriel.{type(self).__name__} of {self.ranks} rank{'s' * (self.ranks > 1)}{', closed' * self._channel.closed}>"

    def __enter__(self: _Self) -> _Self:  # noqa: PYI019 (Self needs Python 3.11)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees all that the session holds, and ends the ranks if it started them."""
        self._show_output()
        self._finalizer()

    def render(self, data: Source | None = None, /, **keys: Unpack[RenderKeys]) -> Picture:
        """Draws the picture that `oriel render` would. With an output, it also writes that, and returns the first frame."""
        about, (png, pixels) = self._call("render", data, keys)
        page = Handle(self._channel, about["page"])
        return Picture(np.frombuffer(pixels, np.uint8).reshape(about["shape"]), bytes(png), about["notes"] or [], page)

    def run(self, data: Source | None = None, /, **keys: Unpack[RenderKeys]) -> dict[str, Any]:
        """Writes a job's pictures, tables and extracts, and returns what `oriel run --json` prints."""
        return dict(self._call("run", data, keys)[0]["result"])

    def table(self, data: Source | None = None, /, **keys: Unpack[TableKeys]) -> NDArray[Any]:
        """Returns the rows of a [[table]], for every time step, as a structured array. By default it is a summary."""
        about, buffers = self._call("table", data, keys)
        return _results.table(about["columns"], buffers)

    def extract(self, data: Source | None = None, /, **keys: Unpack[ExtractKeys]) -> Any:
        """Returns one time step of the data, or of a filter's output, as a Volume, Particles or a Mesh."""
        return _results.data_set(*self._call("extract", data, keys))

    def fetch(self, data: Source | None, /, field: str | None = None, region: Any = None, **keys: Unpack[FetchKeys]) -> NDArray[Any]:
        """Returns an array or an expression of one time step, in its own type. Of a region, such as np.s_[:, :, 5], no more is read."""
        request = Request(self._lender, data, {**keys, "fields": field and [field]}, snapshot=False)
        about, buffers = self._ask("fetch", request)
        if "values" in about:
            values = _results.array(about["values"], buffers)
            return values if region is None else values[region]
        with Handle(self._channel, about["field"]):
            wanted, rest = _results.selection(region, about["dims"][: about["axes"]], about["components"])
            values = _results.array(*self._channel.call("read", {"field": about["field"], **wanted}), about["axes"])
        return cast("NDArray[Any]", values[rest])

    def info(self, data: Source | None = None, /, **keys: Unpack[ExtractKeys]) -> dict[str, Any]:
        """Returns the data's kind, size, bounds, fields and number of time steps."""
        return dict(self._call("info", data, keys)[0])

    def load(self, data: Source, /, **keys: Unpack[ExtractKeys]) -> Data:
        """Keeps data on the executors, so that further pictures of it read nothing. Arrays are copied, and the keys apply to each use."""
        request = self._describe(data, keys)
        return Loaded(self._channel, self._channel.call("load", request)[0], request)

    def view(self, data: Source | None = None, /, *, height: int = 600, **keys: Unpack[RenderKeys]) -> Viewer:
        """Starts the viewer, which shows in a notebook's cell with that height. Arrays are copied."""
        return Viewer(self._channel, self._ask("view", self._describe(data, keys))[0], self, height)

    def attach(
        self, address: str | os.PathLike[str], *, paused: bool = False, wait: float = 60, patience: float = 60,
        log: str | os.PathLike[str] | None = None,
    ) -> Run:  # fmt: skip
        """Is connect() to a simulation with this session's ranks."""
        from .live import Run

        run = Run(self._channel.another(), None)
        run._host = self
        return run._attach(os.path.abspath(os.path.expanduser(address)), paused, wait, patience, log)

    def _describe(self, data: Any, keys: Mapping[str, Any]) -> Request:
        """Returns a request that may be in use while the script goes on."""
        return Request(self._lender, data, keys, snapshot=True)

    def _call(self, method: str, data: Any, keys: Mapping[str, Any]) -> tuple[Any, list[memoryview]]:
        return self._ask(method, Request(self._lender, data, keys, snapshot=False))

    def _ask(self, method: str, request: Request) -> tuple[Any, list[memoryview]]:
        about, buffers = self._channel.call(method, request)
        for note in about.get("notes") or ():
            _log.warning("oriel: %s", note)
        return about, buffers


def start(
    ranks: int | None = None, *, launcher: str | None = None, slurm: Slurm | None = None, threads: int | None = None,
    memory: int | str | None = None, share_root: bool = False, backend: str | None = None,
) -> Session:  # fmt: skip
    """Starts ranks, which end with the session or with this process. By default there is one, on this machine.

    launcher is "mpirun" or "srun", with any flags of its own. slurm has the keys of a job's [slurm] table, and submits a job
    and waits for it to start. The others are the flags of `oriel run`.
    """
    return Session(*launch(ranks=ranks, launcher=launcher, slurm=slurm, threads=threads, memory=memory, share_root=share_root, backend=backend))
