"""A running simulation, as a script sees and steers it. server/live.go is the other end."""

from __future__ import annotations

import itertools
import os
import weakref
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from . import _results
from ._channel import Channel, encode
from ._errors import InputError
from ._launch import Child, connect_to, find_session, launch
from .data import Data
from .picture import Picture
from .session import Session

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._launch import Ranks
    from .data import Source
    from .keys import ExtractKeys, FetchKeys, RenderKeys, TableKeys


def _scalars(about: Mapping[str, Any], buffers: Sequence[memoryview]) -> dict[str, float]:
    return dict(zip(about["names"] or (), _results.array(about["values"], buffers).tolist()))


def _names(fields: str | Sequence[str] | None) -> list[str]:
    return [fields] if isinstance(fields, str) else list(fields or ())


class Step(Data):
    """One step of a simulation. The ranks hold it, while the simulation goes on, until it is closed or dropped."""

    def __init__(self, run: Run, about: Mapping[str, Any], buffers: Sequence[memoryview]) -> None:
        super().__init__(run._channel, about["handle"])
        self.number: int = about["number"]
        self.time = float(about["time"])
        self.sets: list[str] = about["sets"]
        """The names of its data sets, which the key set chooses among."""
        self.scalars = _scalars(about, buffers)
        self._run = run

    def fetch(self, field: str | None = None, region: Any = None, **keys: Unpack[FetchKeys]) -> NDArray[Any]:
        return Session.fetch(self._run, self, field, region, **keys)

    def render(self, **keys: Unpack[RenderKeys]) -> Picture:
        return self._run.render(self, **keys)

    def table(self, **keys: Unpack[TableKeys]) -> NDArray[Any]:
        return self._run.table(self, **keys)

    def extract(self, **keys: Unpack[ExtractKeys]) -> Any:
        return self._run.extract(self, **keys)

    def __repr__(self) -> str:
        return f"<oriel.Step {self.number}, at the time {self.time:g}>"


class Steps:
    """A subscription. It ends with the simulation, at close(), or when a loop over it is left and nothing else refers to it."""

    _numbers = itertools.count(1)

    def __init__(self, run: Run, wish: Mapping[str, Any]) -> None:
        self._run, self._number = run, next(self._numbers)
        self._finalizer = weakref.finalize(self, run._channel.post, b"live.unsubscribe", encode(self._number))
        run._channel.call("live.subscribe", {"number": self._number, **wish})

    def __iter__(self) -> Steps:
        return self

    def __next__(self) -> Step:
        """Raises Missed, once for each gap, if the simulation has gone on without this script."""
        about, buffers = self._run._channel.call("live.subscribed", self._number) if self._finalizer.alive else (None, [])
        if about is None:
            self.close()
            raise StopIteration
        return Step(self._run, about, buffers)

    def __enter__(self) -> Steps:  # noqa: PYI034 (Self needs Python 3.11)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._finalizer()


class Run(Session):
    """A session that has joined something that runs. connect() makes one.

    Calls that name no data take the simulation's next step, or the one at which it stands. Those that need
    a further step raise Ended once there will be none.
    """

    def _attach(self, address: str, paused: bool, wait: float, patience: float, log: str | os.PathLike[str] | None) -> Run:
        log = log and os.path.abspath(log)
        try:
            self._channel.call("live.attach", {"address": address, "paused": paused, "wait": wait, "patience": patience, "log": log})
        except BaseException:
            self.close()
            raise
        return self

    def fetch(self, data: Source | None = None, /, field: Any = None, region: Any = None, **keys: Unpack[FetchKeys]) -> NDArray[Any]:
        """fetch("u") returns that whole field of the next step, as it was published, and fetch("u", region) a part of it."""
        if isinstance(data, str) and not isinstance(field, str):
            data, field, region = None, data, region if field is None else field
        return super().fetch(data, field, region, **keys)

    def set(self, name: str, value: float) -> int:
        """Changes a parameter on every rank, and in the steering log. It returns the step at whose end that happens."""
        try:
            number = float(value)
        except (TypeError, ValueError):
            raise InputError(f"{name} takes a number, not {value!r}") from None
        return int(self._channel.call("live.set", {"change": {"name": name, "value": number}})[0])

    def pause(self) -> int:
        """Waits until the simulation stands still, and returns at which step. The pause ends with this session."""
        return self.advance(0)

    def advance(self, steps: int = 1) -> int:
        """Lets the simulation make some steps, and pauses it there."""
        return int(self._channel.call("live.pace", steps)[0])

    def resume(self) -> None:
        """Ends the pause, whoever asked for it."""
        self._channel.call("live.pace", None)

    @property
    def status(self) -> dict[str, Any]:
        """Its name, state, step, time, ranks, clients and parameters with their ranges, as last heard."""
        return dict(self._channel.call("live.status")[0])

    @property
    def parameters(self) -> dict[str, float]:
        return {p["name"]: p["value"] if p["integer"] else float(p["value"]) for p in self.status["parameters"]}

    @property
    def scalars(self) -> dict[str, float]:
        """The newest value of each scalar."""
        return _scalars(*self._channel.call("live.scalars"))

    def history(self, scalar: str) -> NDArray[Any]:
        """Returns a scalar's last 65,536 values, as rows of step, time and value."""
        return _results.table(*self._channel.call("live.history", scalar))

    def next_step(self, fields: str | Sequence[str] | None = None) -> Step:
        """Holds the next step, so that several calls can be about the same one. If fields are named, it may lack the others."""
        return Step(self, *self._channel.call("live.next_step", _names(fields)))

    def steps(
        self, every: int | None = None, *, lockstep: bool = False, fields: str | Sequence[str] | None = None,
        first: int = 0, last: int | None = None,
    ) -> Steps:  # fmt: skip
        """Subscribes to steps, and ends this script's pause.

        Without every, a loop gets the newest step each time round, and never holds the simulation up. With it, the loop gets
        every multiple. In lockstep the simulation stands at each until the loop asks for the next, so a change acts on the very next step.
        Only the named fields are sent, and with fields=[] only the scalars.
        """
        only_scalars = fields is not None and not fields
        return Steps(self, {"every": every or 0, "first": first, "last": last, "lockstep": lockstep, "fields": _names(fields), "scalarsOnly": only_scalars})


def connect(
    target: str | int | os.PathLike[str] | None = None, *, paused: bool = False, wait: float = 60, patience: float = 60,
    log: str | os.PathLike[str] | None = None, **ranks: Unpack[Ranks],
) -> Run:  # fmt: skip
    """Joins a simulation by its NAME.oriel, an `oriel serve` by its NAME.session, or a Slurm job of either kind by its id.

    Without a target, it is the one such file in this folder. For a simulation, ranks are started as by start().
    wait bounds the seconds until it is there, and patience those that it waits for this script's subscription.
    """
    path = find_session(target, wait)
    child: Child | None = None
    if path.suffix == ".session":
        if ranks:
            raise InputError(f"that oriel has its ranks already, so leave {', '.join(ranks)} out")
        channel: Channel = connect_to(path)
    else:
        channel, child = launch(**ranks)
    run = Run(channel, child)
    simulation = channel.about["simulation"] if child is None else str(path)
    return run._attach(simulation, paused, wait, patience, log) if simulation else run
