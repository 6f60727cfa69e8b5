"""Draws a plotfile with yt, and prints the seconds and CPU seconds that it took after the imports: yt_peer.py KIND PNG PLOTFILE

It takes yt's fastest ways: no Matplotlib figure, parallel rays, one sample a cell, and no ghost zones.
"""

import math
import sys
import time
from typing import Any

import numpy as np
import yt
from numpy.typing import NDArray
from PIL import Image
from settings import (
    CLEAR_BELOW,
    COLORS,
    EXTINCTION,
    EYE,
    MIDDLE,
    SIZE,
    SLICE_AT,
    SLICE_EYE,
    VIEW_ANGLE,
)
from yt.frontends.amrex.api import AMReXDataset
from yt.visualization.volume_rendering.api import Scene, create_volume_source

FIELD = ("boxlib", "density")
VALUES = np.linspace(0, 1, 256)
TABLE = np.column_stack([np.interp(VALUES, [row[0] for row in COLORS], [row[k] for row in COLORS]) for k in (1, 2, 3)])


def view_height(eye: list[float]) -> float:
    return 2 * math.dist(eye, MIDDLE) * math.tan(math.radians(VIEW_ANGLE / 2))


def draw_slice(data: Any) -> NDArray[Any]:
    side = round(SIZE[1] / view_height(SLICE_EYE))
    values = data.slice("z", SLICE_AT).to_frb(1.0, side, center=MIDDLE)[FIELD].d
    picture, top, left = np.zeros((SIZE[1], SIZE[0], 3), np.uint8), (SIZE[1] - side) // 2, (SIZE[0] - side) // 2
    picture[top : top + side, left : left + side] = (TABLE * 255).round().astype(np.uint8)[(values[::-1] * 255).round().astype(np.uint8)]
    return picture


def draw_volume(data: Any) -> NDArray[Any]:
    depth, height = 2.0, view_height(EYE)
    transfer = yt.ColorTransferFunction((0, 1), nbins=len(VALUES), grey_opacity=True)
    transfer.red.y, transfer.green.y, transfer.blue.y = np.ascontiguousarray(TABLE.T)
    transfer.alpha.y = np.interp(VALUES, [CLEAR_BELOW, 1], [0, EXTINCTION * depth])  # yt measures a ray in its whole length
    source = create_volume_source(data.all_data(), FIELD)
    source.set_log(False)
    source.set_transfer_function(transfer)
    source.num_samples = 1
    scene = Scene()
    scene.add_source(source)
    camera = scene.add_camera(data, lens_type="plane-parallel")
    camera.resolution = SIZE
    camera.set_width(data.arr([height * SIZE[0] / SIZE[1], height, depth], "code_length"))
    camera.focus = data.arr(MIDDLE, "code_length")
    # With parallel rays, yt puts in front what is farthest from the camera, so it looks from the other side and is mirrored.
    camera.set_position(data.arr(2 * np.array(MIDDLE) - EYE, "code_length"), north_vector=[0, 0, 1])
    camera.lens.setup_box_properties(camera)
    colors = np.asarray(scene.composite(camera=camera))[:, :, :3]  # Scene.save would scale them to the brightest
    return np.asarray((colors.clip(0, 1) * 255).round().astype(np.uint8).swapaxes(0, 1)[:, ::-1])


def main() -> None:
    kind, png, plotfile = sys.argv[1:]
    yt.set_log_level("error")
    start, cpu_start = time.perf_counter(), time.process_time()
    picture = {"slice": draw_slice, "volume": draw_volume}[kind](AMReXDataset(plotfile))
    Image.fromarray(picture).save(png, compress_level=1)
    print(time.perf_counter() - start, time.process_time() - cpu_start)


if __name__ == "__main__":
    main()
