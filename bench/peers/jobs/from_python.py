"""From an array in a running script to a PNG file, in oriel and in VTK: from_python.py [SIDE...]

Each program has been started and has drawn once, and keeps its ranks or its window. Neither keeps anything of the data. VTK gets
the array in the order that it reads in place. Oriel gets that, NumPy's usual order, and the file of each from the page cache.
"""

import math
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import compare
import numpy as np
import oriel
import settings
import vtk_peer
from make_data import field
from numpy.typing import NDArray
from settings import LEAST_OVERLAP, MOST_HUE_ERROR
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkSMPTools
from vtkmodules.vtkCommonDataModel import vtkImageData

LAYERS: dict[str, dict[str, Any]] = {
    "isosurface": {"value": settings.ISOVALUE},
    "volume": {"extinction": [[settings.CLEAR_BELOW, 0], [1, settings.EXTINCTION]], "shade": True},
}


def with_vtk(kind: str, u: NDArray[Any], rounds: int, prefix: Path) -> float:
    times = []

    def props() -> Iterator[Any]:
        for _ in range(1 + rounds):
            began, image = time.perf_counter(), vtkImageData()
            image.SetDimensions(*u.shape)
            image.SetSpacing(*[1 / (len(u) - 1)] * 3)
            image.GetPointData().SetScalars(numpy_to_vtk(u.ravel("F")))
            yield vtk_peer.volume(image, 1) if kind == "volume" else vtk_peer.surface(kind, image)
            times.append(time.perf_counter() - began)

    vtk_peer.draw(props(), str(prefix))
    return statistics.median(times[1:])


def in_turn(ways: list[Callable[[int], object]], rounds: int) -> list[float]:
    """Returns the median time of each, leaving out a first round. They take turns, so that they share the machine's moods."""
    times = np.zeros((1 + rounds, len(ways)))
    for n, way in np.ndindex(times.shape):
        began = time.perf_counter()
        ways[way](n)
        times[n, way] = time.perf_counter() - began
    return list(np.median(times[1:], axis=0))


def race(s: oriel.Session, kind: str, side: int, folder: Path) -> bool:
    x_fastest, small = field(side, 1).T, side < 128
    arrays, files = [x_fastest, np.ascontiguousarray(x_fastest)], [folder / "x.npy", folder / "z.npy"]
    for array, file in zip(arrays, files, strict=True):
        np.save(file, array.T)
    settings.SIZE[:] = [640, 480] if small else [1920, 1080]
    keys: dict[str, Any] = {"kind": kind, "colors": settings.COLORS, **LAYERS[kind], "size": settings.SIZE, "annotate": False, "antialias": 1}

    def drawing(data: Any, **more: Any) -> Callable[[int], object]:
        def draw(n: int) -> None:
            turn, (x, y, z) = math.radians(n * settings.ORBIT), np.subtract(settings.EYE, settings.MIDDLE)
            eye = np.add(settings.MIDDLE, [x * math.cos(turn) - y * math.sin(turn), x * math.sin(turn) + y * math.cos(turn), z])
            picture = s.render(data, eye=eye, look_at=settings.MIDDLE, up=(0, 0, 1), fov=settings.VIEW_ANGLE, **keys, **more)
            picture.save(folder / f"oriel-{n:04}.png")

        return draw

    spacing = 1 / (side - 1)
    with s.load(arrays[1], spacing=spacing) as loaded:
        *times, again = in_turn([*(drawing(data, spacing=spacing) for data in (*arrays, *files)), drawing(loaded)], 25 if small else 7)
    peer = with_vtk(kind, x_fastest, 9 if small else 3, folder / "vtk")
    ratios = [times[2] / times[0], times[3] / times[1], peer / max(times[:2])]
    print(f"| {kind}, {side}³ | " + " | ".join([*(f"{1000 * t:.1f}" for t in (*times, again, peer)), *(f"{r:.2f}" for r in ratios)]) + " |", flush=True)
    overlap, hue_error = compare.compare(*(compare.read(str(folder / f"{name}-0001.png")) for name in ("oriel", "vtk")))
    if not (agree := overlap >= LEAST_OVERLAP and hue_error <= MOST_HUE_ERROR):
        print(f"the pictures differ: overlap {overlap:.3f}, hue error {hue_error:.3f}", file=sys.stderr)
    return agree


def main(sides: list[int]) -> None:
    vtkSMPTools.SetBackend("STDThread")
    print("Milliseconds from float32 values to a PNG file, of 640×480 below 128³ and otherwise of 1920×1080.\n")
    names = ["array, x fastest", "array, z fastest", "file, x fastest", "file, z fastest", "loaded", "VTK"]
    print("| picture | " + " | ".join([*names, "file ÷ array, x fastest", "file ÷ array, z fastest", "VTK ÷ the slower array"]) + " |\n|---" + "|--:" * 9 + "|")
    with oriel.start() as s, tempfile.TemporaryDirectory() as folder:
        agreements = [race(s, kind, side, Path(folder)) for side in sides for kind in LAYERS]
    sys.exit(0 if all(agreements) else 1)


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [32, 256, 448])
