"""Says which data a call is about. server/data.go is the other end."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ._arrays import Lender, as_data_set
from ._channel import Channel
from ._errors import InputError
from .data import Data

_SOURCE_KEYS = ("filter", "from", "from_", "path", "select", "set")  # a dict with one of these is a table, and not fields


class Loaded(Data):
    """Data that stays on the executors between calls."""

    def __init__(self, channel: Channel, number: int, request: Request) -> None:
        super().__init__(channel, number)
        self._request = request

    def close(self) -> None:
        super().close()
        self._request.close()


class Request(dict[str, Any]):
    """The parameters of a call. It keeps the arrays that it has lent until it is closed or dropped."""

    def __init__(self, lender: Lender, data: Any, keys: Mapping[str, Any], *, snapshot: bool) -> None:
        super().__init__(paths=[], given={}, keys=dict(keys), folder=os.getcwd())
        self._lender, self._snapshot = lender, snapshot
        self._used: list[Data] = []
        self._lent: list[Data] = []
        if isinstance(data, Loaded):
            self._use(data)
            first = data._request
            self.update(paths=first["paths"], given=dict(first["given"]), loaded=data._number, keys={**first["keys"], **keys})
        elif data is not None:
            self["paths"] = [os.path.join(self["folder"], os.path.expanduser(path)) for path in self._add("data", data, keys)]
        for name in ("source", "sources"):
            if isinstance(sources := keys.get(name), Mapping):
                self["keys"][name] = {source: self._table(source, value) for source, value in sources.items()}

    def _table(self, name: str, source: Any) -> dict[str, Any]:
        is_table = isinstance(source, Mapping) and any(key in source for key in _SOURCE_KEYS)
        table = dict(source) if is_table else {"path": source}
        if (data := table.pop("path", None)) is not None and (paths := self._add(name, data, {})):
            table["path"] = paths
        return table

    def _add(self, name: str, data: Any, keys: Mapping[str, Any]) -> list[str]:
        """Returns the paths of data in files. Any other is given by a handle."""
        if hasattr(data, "_as_data"):
            data = data._as_data()
        if isinstance(data, (str, bytes, os.PathLike)):
            return [os.fsdecode(data)]
        if isinstance(data, (list, tuple)) and data and all(isinstance(path, (str, os.PathLike)) for path in data):
            return [os.fsdecode(path) for path in data]
        if isinstance(data, Loaded):
            self._use(data)
            if "data" in data._request["given"]:
                self["given"][name] = data._request["given"]["data"]
            return list(data._request["paths"])
        if not isinstance(data, Data):
            data = self._lender.lend(as_data_set(data, as_particles=keys.get("kind") == "particles"), snapshot=self._snapshot)
            self._lent.append(data)
        self["given"][name] = self._use(data)
        return []

    def _use(self, data: Data) -> int:
        if data._channel is not self._lender._channel:
            raise InputError("that data is another session's; use it there, or fetch it first")
        self._used.append(data)
        return data._number

    def close(self) -> None:
        for data in self._lent:
            data.close()
