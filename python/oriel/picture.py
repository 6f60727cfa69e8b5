"""A finished picture."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._channel import Handle
from ._errors import Disconnected


class Picture:
    """What render returns. A notebook shows it, and np.asarray and matplotlib's imshow take it."""

    def __init__(self, pixels: NDArray[np.uint8], png: bytes, notes: list[str], page: Handle) -> None:
        self.pixels = pixels
        """Of the shape (height, width, channels), with the top row first. There are 3 channels, or 4 if any pixel is not opaque."""
        self.png = png
        """The bytes of the file."""
        self.notes = notes
        """What oriel has said of it, such as what it chose or left out."""
        self._page: Handle | None = page

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes .png at any time, and .jpg, .pdf or .svg while the session is open."""
        path = Path(path).expanduser()
        content: bytes | memoryview = self.png
        if path.suffix.lower() != ".png":
            if self._page is None or self._page._channel.closed:
                raise Disconnected(f"the session is closed, so this picture can be saved only as .png, and not as {path.name}")
            content = self._page._channel.call("encode", {"page": self._page._number, "path": path})[1][0]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.pixels, dtype) if copy else np.asarray(self.pixels, dtype)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_page": None}

    def __repr__(self) -> str:
        return f"<oriel.Picture of {self.pixels.shape[1]} x {self.pixels.shape[0]}>"

    def _repr_png_(self) -> bytes:
        return self.png
