"""The jobs of the race that compute on a flow. A job is a row here, and a function in compute_peer.py."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from settings import COLORS, EYE, MIDDLE, Q_VALUE, SIZE, VIEW_ANGLE

# A check takes oriel's result and the peer's. It returns whether they agree, and a few words on how well.
Check = Callable[[Path, Path], tuple[bool, str]]


class ComputeJob(NamedTuple):
    file: str  # an input of make_data.py
    text: str  # oriel's job file, less its [data]; OUT stands for the start of its result's name
    peer: str  # a key of compute_peer.JOBS
    ending: str = "-0000.png"  # of each program's result
    check: Check | None = None  # None compares pictures


PICTURE = f"""
[camera]
eye = {EYE}
look_at = {MIDDLE}
fov = {VIEW_ANGLE}
up = [0, 0, 1]
[image]
path = "OUT-{{frame}}.png"
size = {SIZE}
annotate = false
antialias = 1
"""

Q_ISOSURFACE = f"""
[[layer]]
kind = "isosurface"
field = "qcriterion(velocity)"
value = {Q_VALUE}
colors = {COLORS}
matte = true
{PICTURE}"""

COMPUTE_JOBS = {
    "flow-grid-q": ComputeJob("flow.vti", Q_ISOSURFACE, "q"),
    "flow-hexes-q": ComputeJob("flow.vtu", Q_ISOSURFACE, "q"),
}
