"""The viewer, in a notebook's cell or in a browser's tab.

A cell's output holds no token and no address. Its script, notebook.js, talks to the kernel through Jupyter's own login and
port, and this module passes that on to server/notebook.go.
"""

from __future__ import annotations

import contextlib
import html
import os
import re
import sys
import threading
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ._channel import Channel, Handle, encode
from ._errors import Disconnected, Error

_SILENCE_SECONDS = 30  # after which a page counts as gone


class _Secret(str):
    """Text that a notebook does not store unless it is printed."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "<a link with the viewer's token; print() it to see it>"


class Viewer(Handle):
    """The interactive viewer. As a cell's last value it shows itself. It runs until it or its session is closed."""

    def __init__(self, channel: Channel, about: Mapping[str, Any], session: object, height: int) -> None:
        super().__init__(channel, about["handle"])
        self.url: str = _Secret(about["url"])
        """The link, for a browser on the ranks' machine or behind the ssh line. Whoever has it can see and steer, but cannot run code."""
        self.ssh: str = about["ssh"]
        self._session, self._height, self._name = session, int(height), os.urandom(8).hex()
        for name, other in list(_viewers.items()):
            if other._channel.closed:
                del _viewers[name]
        _viewers[self._name] = self

    def open(self) -> None:
        """Opens the link in this machine's browser."""
        import tempfile
        import webbrowser

        # Other users can read a browser's arguments, so it is given a private file that leads on.
        descriptor, path = tempfile.mkstemp(".html", "oriel-link-")
        weakref.finalize(self, os.remove, path)
        with os.fdopen(descriptor, "w") as file:
            file.write(f'<meta http-equiv="refresh" content="0; url={html.escape(self.url)}">')
        if not webbrowser.open(Path(path).as_uri()):
            raise Error(f"there is no browser here; run {self.ssh!r} on your computer, and open the viewer's url there")

    def close(self) -> None:
        _viewers.pop(self._name, None)
        super().close()

    def __repr__(self) -> str:
        return "<oriel.Viewer>"

    def _repr_html_(self) -> str | None:
        if (kernel := _listen()) is None:
            return None
        return (
            f'<div class="oriel-viewer" data-kernel="{html.escape(kernel)}" data-viewer="{self._name}" data-height="{self._height}">'
            f"oriel's viewer shows here when this cell is run in Jupyter.</div><script>(() => {{{Path(__file__).with_suffix('.js').read_text('utf-8')}}})()</script>"
        )


_viewers: dict[str, Viewer] = {}
_pages: dict[str, _Page] = {}
_kernel_id: str | None = None


def _listen() -> str | None:
    """Has the kernel pass the pages' messages on, and returns its id. Outside a kernel it returns None."""
    global _kernel_id
    kernel = getattr(sys.modules["IPython"].get_ipython(), "kernel", None) if "IPython" in sys.modules else None
    if _kernel_id is not None or kernel is None or getattr(kernel, "control_stream", None) is None:
        return _kernel_id
    stream, session = kernel.control_stream, kernel.session

    # A handler of the kernel's own would announce that it is busy and then idle, even in the middle of a cell.
    def receive(parts: list[Any]) -> Any:
        identities, rest = session.feed_identities(parts, copy=False)
        if b'"oriel_request"' not in rest[1].bytes:
            return kernel.dispatch_control(parts)
        request = session.deserialize(rest, copy=False)

        def reply(content: dict[str, bool], buffers: list[memoryview]) -> None:
            stream.io_loop.add_callback(session.send, stream, "oriel_reply", content, parent=request, ident=identities, buffers=buffers)

        return _hear(request["content"], reply)

    stream.io_loop.add_callback(stream.on_recv, receive, copy=False)
    _kernel_id = re.sub(r"^kernel-", "", Path(sys.modules["ipykernel"].get_connection_file()).stem)
    return _kernel_id


def _hear(content: Mapping[str, Any], reply: Callable[[dict[str, bool], list[memoryview]], None]) -> None:
    viewer, name = _viewers.get(content["viewer"]), content["page"]
    if viewer is None or viewer._channel.closed:
        reply({"ended": True}, [])
    elif content.get("begins"):
        _pages[name] = _Page(viewer, name, reply, content["more"])
    elif page := _pages.get(name):
        page.hear(content)
    else:
        reply({"lapsed": True}, [])


class _Page:
    """One showing of a viewer. It gets a batch of messages for each that it has asked for, so a slow browser holds them back."""

    def __init__(self, viewer: Viewer, name: str, reply: Callable[[dict[str, bool], list[memoryview]], None], wanted: int) -> None:
        self._channel, self._reply, self._names = viewer._channel, reply, {"viewer": viewer._number, "page": name}
        self._wanted, self._ends = threading.Semaphore(wanted), False
        threading.Thread(target=self._pump, name="oriel viewer", daemon=True).start()

    def hear(self, content: Mapping[str, Any]) -> None:
        if "message" in content:
            self._tell(message=content["message"])
        else:
            self._ends = self._ends or "ends" in content
            self._wanted.release()

    def _tell(self, **about: Any) -> None:
        with contextlib.suppress(Disconnected):
            self._channel.send(b"view.from_page", encode({**self._names, **about}))

    def _pump(self) -> None:
        last = {"lapsed": True}
        try:
            while self._wanted.acquire(timeout=_SILENCE_SECONDS) and not self._ends:
                self._reply({}, self._channel.call("view.to_page", self._names)[1])
        except Error:
            last = {"ended": True}
        _pages.pop(str(self._names["page"]), None)
        self._tell(ends=True)
        self._reply(last, [])
