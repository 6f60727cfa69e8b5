"""The part of a session that runs tasks."""

from __future__ import annotations

from ._channel import Channel


class Tasks:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
