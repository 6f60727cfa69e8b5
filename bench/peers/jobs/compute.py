"""The jobs of the race that compute something, or make a figure. A job is a row here, and a function in its peer's script."""

import csv
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from settings import (
    ARROW_SCALE,
    BALL,
    CLIP_NORMAL,
    COLORS,
    CUTOFF,
    EYE,
    ISOVALUE,
    LINE_LENGTH,
    MIDDLE,
    Q_VALUE,
    RESAMPLED,
    SEEDS_ALONG,
    SEEDS_WIDTH,
    SIZE,
    SLICE_EYE,
    SPEED,
    STICK,
    TOP_SPEED,
    TUBE,
    VIEW_ANGLE,
)

# A check takes oriel's result and the peer's. It returns whether they agree, and a few words on how well.
Check = Callable[[Path, Path], tuple[bool, str]]


class ComputeJob(NamedTuple):
    file: str  # an input of make_data.py
    text: str  # oriel's job file, less its [data]; OUT stands for the start of its result's name
    peer: str  # the name of the job in the script
    ending: str = "-0000.png"  # of each program's result
    check: Check | str | None = None  # None compares pictures; a string names a script that prints what a check returns
    script: str = "compute_peer.py"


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

ENERGY = """
[[table]]
kind = "summary"
fields = ["mag(velocity)^2 / 2"]
path = "OUT.csv"
"""

CONTOUR = f"""
[source.shell]
filter = "isosurface"
field = "mag(velocity)"
value = {SPEED}
[[extract]]
source = "shell"
path = "OUT.vtp"
"""


def same_integral(ours: Path, theirs: Path) -> tuple[bool, str]:
    a, b = (float(next(csv.DictReader(path.read_text().splitlines()))["integral"]) for path in (ours, theirs))
    return abs(a / b - 1) < 1e-4, f"integrals differ by {abs(a / b - 1):.0e}"


def same_contour(ours: Path, theirs: Path) -> tuple[bool, str]:
    """Compares the numbers of points and of triangles, and sees that both files carry the velocity."""
    heads = []
    for path in (ours, theirs):
        with path.open("rb") as file:
            heads.append(file.read(4096))
    (points, triangles), wanted = ([int(n) for n in re.findall(rb'NumberOf(?:Points|Polys)="(\d+)', head)] for head in heads)
    error = max(abs(points / wanted[0] - 1), abs(triangles / wanted[1] - 1))
    return error < 0.01 and all(b'Name="velocity"' in head for head in heads), f"{triangles:,} triangles; counts differ by {error:.0e}"


STREAMLINES = f"""
[source.lines]
filter = "streamlines"
seeds = {{ normal = "z", origin = {MIDDLE}, width = {SEEDS_WIDTH}, count = {SEEDS_ALONG**2} }}
direction = "forward"
length = {LINE_LENGTH}
"""


def layer(*keys: str) -> str:
    return "\n".join(["[[layer]]", f"colors = {COLORS}", *keys, PICTURE])


DRAWN_LINES, TUBES = (STREAMLINES + layer('source = "lines"', 'field = "velocity.x"', look) for look in ("shade = false\nline_width = 1", f"radius = {TUBE}"))
EDGES = 'edges = true\nedge_color = "black"'
BALLS_AND_STICKS = f'kind = "particles"\nradius = {BALL}\nbond_radius = {STICK}'

EXPORTED_LINES = f"""{STREAMLINES}
[[extract]]
source = "lines"
path = "OUT.vtp"
"""

BY_SPEED = f"""
field = "velocity"
colors = {[[value * TOP_SPEED, *rgb] for value, *rgb in COLORS]}
"""

PROJECTION = f"""
[[layer]]
kind = "projection"
method = "max"
{BY_SPEED}{PICTURE}"""

CLIP = f"""
[source.half]
filter = "clip"
origin = {MIDDLE}
normal = {CLIP_NORMAL}
[[layer]]
source = "half"
kind = "surface"
matte = true
{BY_SPEED}{PICTURE}"""

ARROWS = f"""
[source.arrows]
filter = "glyphs"
seeds = {{ normal = "z", origin = {MIDDLE}, width = {SEEDS_WIDTH}, count = {SEEDS_ALONG**2} }}
scale = {ARROW_SCALE}
[[layer]]
source = "arrows"
matte = true
{BY_SPEED}{PICTURE}"""

RESAMPLE = f"""
[source.even]
filter = "resample"
dims = {[RESAMPLED] * 3}
[[extract]]
source = "even"
path = "OUT.vti"
"""

FIGURE = f"""
[[panel]]
title = "Isosurface"
layer = {{ value = {ISOVALUE}, colors = {COLORS}, colorbar = false }}
camera = {{ eye = {EYE}, look_at = {MIDDLE}, fov = {VIEW_ANGLE} }}
[[panel]]
title = "Slice"
layer = {{ normal = "z", origin = {MIDDLE}, colors = {COLORS} }}
camera = {{ eye = {SLICE_EYE}, look_at = {MIDDLE}, fov = {VIEW_ANGLE} }}
[image]
size = {SIZE}
background = "black"
axes = "none"
time_label = ""
antialias = 1
"""

COMPUTE_JOBS = {
    "figure-movie": ComputeJob("series_*.vti", FIGURE + 'path = "OUT.mp4"', "movie", ".mp4", script="figure_peer.py"),
    "figure-grid-pdf": ComputeJob("grid.vti", FIGURE + 'path = "OUT.pdf"', "pdf", ".pdf", script="figure_peer.py"),
    "figure-tets-pdf": ComputeJob("tets.vtu", FIGURE + 'path = "OUT.pdf"', "pdf", ".pdf", script="figure_peer.py"),
    "flow-grid-lines": ComputeJob("flow.vti", DRAWN_LINES, "lines"),
    "flow-hexes-lines": ComputeJob("flow.vtu", DRAWN_LINES, "lines"),
    "flow-tets-lines": ComputeJob("flow_tets.vtu", DRAWN_LINES, "lines"),
    "flow-grid-tubes": ComputeJob("flow.vti", TUBES, "tubes"),
    "flow-grid-traces": ComputeJob("flow.vti", EXPORTED_LINES, "traces", ".vtp", "compare_lines.py"),
    "flow-hexes-traces": ComputeJob("flow.vtu", EXPORTED_LINES, "traces", ".vtp", "compare_lines.py"),
    "flow-tets-traces": ComputeJob("flow_tets.vtu", EXPORTED_LINES, "traces", ".vtp", "compare_lines.py"),
    "flow-grid-q": ComputeJob("flow.vti", Q_ISOSURFACE, "q"),
    "flow-hexes-q": ComputeJob("flow.vtu", Q_ISOSURFACE, "q"),
    "flow-tets-q": ComputeJob("flow_tets.vtu", Q_ISOSURFACE, "q"),
    "flow-grid-integral": ComputeJob("flow.vti", ENERGY, "integral", ".csv", same_integral),
    "flow-hexes-integral": ComputeJob("flow.vtu", ENERGY, "integral", ".csv", same_integral),
    "flow-tets-integral": ComputeJob("flow_tets.vtu", ENERGY, "integral", ".csv", same_integral),
    "flow-grid-export": ComputeJob("flow.vti", CONTOUR, "export", ".vtp", same_contour),
    "flow-hexes-export": ComputeJob("flow.vtu", CONTOUR, "export", ".vtp", same_contour),
    "flow-tets-export": ComputeJob("flow_tets.vtu", CONTOUR, "export", ".vtp", same_contour),
    "flow-grid-projection": ComputeJob("flow.vti", PROJECTION, "projection"),
    "flow-grid-clip": ComputeJob("flow.vti", CLIP, "clip"),
    "flow-hexes-clip": ComputeJob("flow.vtu", CLIP, "clip"),
    "flow-grid-arrows": ComputeJob("flow.vti", ARROWS, "arrows"),
    "flow-hexes-arrows": ComputeJob("flow.vtu", ARROWS, "arrows"),
    "flow-grid-resample": ComputeJob("flow.vti", RESAMPLE, "resample", ".vti", "compare_grids.py"),
    "flow-hexes-resample": ComputeJob("flow.vtu", RESAMPLE, "resample", ".vti", "compare_grids.py"),
    "crystal-listed-bonds": ComputeJob("crystal.vtp", layer(BALLS_AND_STICKS, "bonds = true"), "listed-bonds"),
    "crystal-found-bonds": ComputeJob("crystal.lammpstrj", layer(BALLS_AND_STICKS, 'field = "vx"', f"bonds = {CUTOFF}"), "found-bonds"),
    "hexes-edges": ComputeJob("hexes.vtu", layer('kind = "surface"', EDGES), "edges", check="compare_blurred.py"),
    "hexes-feature-edges": ComputeJob("hexes.vtu", layer('kind = "surface"', 'edges = "feature"'), "feature-edges"),
    "tets-slice-edges": ComputeJob("tets.vtu", layer('normal = "z"', f"origin = {MIDDLE}", EDGES), "slice-edges", check="compare_blurred.py"),
}
