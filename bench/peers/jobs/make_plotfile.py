"""Writes an AMReX plotfile of four levels in the unit cube, unless it is there: make_plotfile.py FOLDER SEED SCALE

The field is a number of rippled clumps of many sizes. Each level refines the parts of the last where it is greatest.
"""

import itertools
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Corner = tuple[int, ...]

# Level 0 has this many boxes along each axis, and the finer levels have these numbers in all.
BASE, BOXES = 4, [192, 256, 256]
FILES_A_LEVEL, CLUMPS = 8, 12
NUMBER = "((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1)))"


def density(clumps: Array, level: int, corner: Corner, side: int) -> Array:
    """Returns values from 0 to 1 on a box of side^3 cells, with x fastest. The corner counts boxes."""
    x, y, z = ((at + (np.arange(side) + 0.5) / side) / (BASE << level) for at in corner)

    def product(along_x: Array, along_y: Array, along_z: Array) -> Array:
        return np.asarray(along_z[:, None, None] * along_y[:, None] * along_x)

    total = sum(product(*(np.exp(-(((v - c) / width) ** 2)) for v, c in zip((x, y, z), centre, strict=True))) for *centre, width in clumps)
    return np.asarray(np.tanh(total * (1 + 0.25 * product(np.sin(70 * x), np.sin(60 * y), np.sin(50 * z)))))


def choose_boxes(clumps: Array) -> list[list[Corner]]:
    levels = [list(itertools.product(range(BASE), repeat=3))]
    for level, count in enumerate(BOXES, 1):
        children = [tuple(2 * at + half for at, half in zip(box, halves, strict=True)) for box in levels[-1] for halves in np.ndindex(2, 2, 2)]
        levels.append(sorted(sorted(children, key=lambda box: -density(clumps, level, box, 2).mean())[:count]))
    return levels


def box_text(corner: Corner, side: int) -> str:
    return f"(({','.join(str(at * side) for at in corner)}) ({','.join(str(at * side + side - 1) for at in corner)}) (0,0,0))"


def write_level(folder: Path, clumps: Array, level: int, boxes: list[Corner], side: int) -> None:
    folder.mkdir()
    places, least, greatest = [], [], []
    for number, box in enumerate(boxes):
        values, name = density(clumps, level, box, side), f"Cell_D_{number * FILES_A_LEVEL // len(boxes):05}"
        fields = np.stack([values, 1 / (0.1 + values)])
        with (folder / name).open("ab") as file:
            places.append(f"FabOnDisk: {name} {file.tell()}")
            file.write(f"FAB {NUMBER}{box_text(box, side)} 2\n".encode() + fields.astype("<f8").tobytes())
        least.append("".join(f"{field.min()}," for field in fields))
        greatest.append("".join(f"{field.max()}," for field in fields))
    count = len(boxes)
    lines = [1, 1, 2, 0, f"({count} 0", *(box_text(box, side) for box in boxes), ")", count, *places]
    lines += ["", f"{count},2", *least, "", f"{count},2", *greatest, ""]
    (folder / "Cell_H").write_text("".join(f"{line}\n" for line in lines))


def write_plotfile(folder: Path, seed: int, side: int) -> None:
    random = np.random.default_rng(seed)
    clumps = np.column_stack([random.uniform(0.2, 0.8, (CLUMPS, 3)), np.geomspace(0.2, 0.06, CLUMPS)])
    levels = choose_boxes(clumps)
    cells = [side * BASE << level for level in range(len(levels))]
    lines = ["HyperCLaw-V1.1", 2, "density", "temperature", 3, 0, len(levels) - 1, "0 0 0", "1 1 1", "2 " * len(BOXES)]
    lines += [" ".join(box_text((0, 0, 0), n) for n in cells), "0 " * len(levels), *(f"{1 / n} " * 3 for n in cells), 0, 0]
    folder.mkdir()
    for level, boxes in enumerate(levels):
        edges = [f"{at / (BASE << level)} {(at + 1) / (BASE << level)}" for box in boxes for at in box]
        lines += [f"{level} {len(boxes)} 0", 0, *edges, f"Level_{level}/Cell"]
        write_level(folder / f"Level_{level}", clumps, level, boxes, side)
    (folder / "Header").write_text("".join(f"{line}\n" for line in lines))


def main() -> None:
    folder = Path(sys.argv[1])
    if folder.exists():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        write_plotfile(Path(scratch, "plt"), int(sys.argv[2]), 2 * max(2, round(16 * float(sys.argv[3]))))
        Path(scratch, "plt").rename(folder)


if __name__ == "__main__":
    main()
