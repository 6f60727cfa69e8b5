"""The part of a session that maps functions over patches. server/patches.go is the other end."""

from __future__ import annotations

import struct
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

from ._channel import Handle
from .data import Data
from .patch import Patch, as_piece
from .tasks import Promise, Tasks

if TYPE_CHECKING:
    from .data import Source

T = TypeVar("T")


class Mapped(Sequence[Promise[T]]):
    """The promises of a function's results, one for each patch. If those are arrays like their patches, it is also data that can be drawn."""

    def __init__(self, session: Maps, patches: Handle, promises: list[Promise[T]]) -> None:
        self._session, self._patches, self._promises = session, patches, promises
        self._data: Data | None = None

    def __len__(self) -> int:
        return len(self._promises)

    @overload
    def __getitem__(self, index: int) -> Promise[T]: ...
    @overload
    def __getitem__(self, index: slice) -> list[Promise[T]]: ...
    def __getitem__(self, index: int | slice) -> Promise[T] | list[Promise[T]]:
        return self._promises[index]

    def __repr__(self) -> str:
        return f"<oriel.Mapped over {len(self)} patches>"

    def _as_data(self) -> Data:
        if self._data is None:
            session = self._session
            pieces = [session.exec(as_piece, session._read(self._patches, i, outline=True), result) for i, result in enumerate(self)]
            session.wait(pieces)
            stored = session._channel.call("patches.store", {"patches": self._patches._number, "pieces": [piece._handle for piece in pieces]})
            self._data = Data(session._channel, stored[0])
        return self._data


def _apply(call: tuple[Callable[..., T], tuple[Any, ...]], patch: Patch) -> T:
    function, args = call
    return function(patch, *args)


class Maps(Tasks):
    def _describe(self, data: Any, keys: Mapping[str, Any]) -> Mapping[str, Any]:
        raise NotImplementedError

    def map(
        self, function: Callable[..., T], data: Source | None = None, /, *args: Any,
        fields: str | Sequence[str] | None = None, ghosts: float = 0, patch_size: int | None = None,
        time_limit: float | None = None, memory_limit: int | None = None, **keys: Any,
    ) -> Mapped[T]:  # fmt: skip
        """Has function(patch, *args) called for each Patch of one time step, where the data is.

        fields names arrays or expressions; by default a patch has all arrays. ghosts counts layers of a grid or rings of a
        mesh, and for particles is a distance. The patches depend on the data and on patch_size alone, never on the ranks.
        Other keys choose the data, as for extract().
        """
        fields = keys.pop("field", fields)
        names = [fields] if isinstance(fields, str) else None if fields is None else list(fields)
        options = self._options(function, time_limit, memory_limit, None)
        call = self.put((function, args))
        request = self._describe(data, {**keys, "fields": names} if names else keys)
        about, _ = self._channel.call("patches.open", {"data": request, "fields": names, "ghosts": ghosts, "size": patch_size or 0})
        patches = Handle(self._channel, about["handle"])
        return Mapped(self, patches, [self._exec(_apply, (call, self._read(patches, i)), {}, options) for i in range(about["count"])])

    def _read(self, patches: Handle, index: int, outline: bool = False) -> Promise[Patch]:
        promise = self._new_promise()
        self._channel.send(b"patches.read", struct.pack("<qqq?", promise._handle, patches._number, index, outline), flush=False)
        return promise
