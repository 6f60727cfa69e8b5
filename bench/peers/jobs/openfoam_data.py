"""Writes a block of hexahedra as an OpenFOAM case, numbered as blockMesh and decomposePar would."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

PARTS_A_SIDE = 3


def write_file(path: Path, kind: str, binary: bool, *body: bytes, note: str = "") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    keys = f'version 2.0;\nformat {"binary" if binary else "ascii"};\narch "LSB;label=32;scalar=64";\nnote "{note}";\nclass {kind};\n'
    with path.open("wb") as file:
        file.writelines([f"FoamFile\n{{\n{keys}object {path.name};\n}}\n".encode(), *body])


def as_list(values: Array, binary: bool, row: str = "") -> bytes:
    """In text, each item is printed by the pattern of a row."""
    if binary:
        return b"\n%d\n(%b)" % (len(values), values.astype("<i4" if values.dtype.kind == "i" else "<f8").tobytes())
    runs = np.array_split(values, 1 + len(values) // 100_000)
    return b"\n%d\n(\n%b)\n" % (len(values), b"".join(((row + "\n") * len(run) % tuple(run.ravel().tolist())).encode() for run in runs))


def faces_across(points: Array, axis: int) -> Array:
    """The corners of the faces across an axis of an array indexed z, y, x. They point along the axis, which comes first."""
    p = points.transpose(axis, (axis + 1) % 3, (axis + 2) % 3)
    return np.stack([p[:, :-1, :-1], p[:, :-1, 1:], p[:, 1:, 1:], p[:, 1:, :-1]], -1)


def write_part(folder: Path, xyz: Array, values: Array, binary: bool, beyond: dict[tuple[int, int], str]) -> None:
    """Beyond holds the entries of the processor patch at each side, by its axis and its end, 0 or -1."""
    points = np.arange(xyz.size // 3, dtype=np.int32).reshape(xyz.shape[:3])
    cells = np.arange(values.size, dtype=np.int32).reshape(values.shape)
    inner, sides = [], {}
    for axis in (2, 1, 0):
        corners, c = faces_across(points, axis), cells.transpose(axis, (axis + 1) % 3, (axis + 2) % 3)
        inner.append((corners[1:-1].reshape(-1, 4), c[:-1].ravel(), c[1:].ravel()))
        sides[axis, 0] = corners[0][..., [0, 3, 2, 1]].reshape(-1, 4), c[0].ravel()
        sides[axis, -1] = corners[-1].reshape(-1, 4), c[-1].ravel()
    faces, owner, neighbour = (np.concatenate(lists) for lists in zip(*inner, strict=True))
    order = np.argsort(owner, kind="stable")
    walls = [side for side in sides if side not in beyond]
    faces = np.concatenate([faces[order], *(sides[side][0] for side in [*walls, *beyond])])
    owner = np.concatenate([owner[order], *(sides[side][1] for side in [*walls, *beyond])])
    patches = [("walls", "type wall;", sum(len(sides[side][1]) for side in walls))]
    patches += [(f"procBoundary{i}", entries, len(sides[side][1])) for i, (side, entries) in enumerate(beyond.items())]
    starts = np.cumsum([len(neighbour), *(count for _, _, count in patches)])
    boundary = "".join(f"{name} {{ {keys} nFaces {count}; startFace {start}; }}\n" for (name, keys, count), start in zip(patches, starts, strict=False))

    mesh, note = folder / "constant/polyMesh", f"nPoints:{points.size} nCells:{cells.size} nFaces:{len(faces)} nInternalFaces:{len(neighbour)}"
    write_file(mesh / "points", "vectorField", binary, as_list(xyz.reshape(-1, 3), binary, "(%g %g %g)"))
    if binary:
        write_file(mesh / "faces", "faceCompactList", True, as_list(4 * np.arange(len(faces) + 1), True), as_list(faces.ravel(), True))
    else:
        write_file(mesh / "faces", "faceList", False, as_list(faces, False, "4(%d %d %d %d)"))
    write_file(mesh / "owner", "labelList", binary, as_list(owner, binary, "%d"), note=note)
    write_file(mesh / "neighbour", "labelList", binary, as_list(neighbour[order], binary, "%d"), note=note)
    write_file(mesh / "boundary", "polyBoundaryMesh", False, f"{len(patches)}\n(\n{boundary})\n".encode())
    conditions = "".join(f"{name} {{ type zeroGradient; }}\n" for name, _, _ in patches)
    start, end = b"dimensions [0 0 0 0 0 0 0];\ninternalField nonuniform List<scalar>", f";\nboundaryField {{\n{conditions}}}\n".encode()
    write_file(folder / "1/f", "volScalarField", binary, start, as_list(values.ravel(), binary, "%g"), end)


def write_case(folder: Path, xyz: Array, values: Array, binary: bool = True, decomposed: bool = False) -> None:
    """The points and the cells' values are indexed z, y, x."""
    write_file(folder / "system/controlDict", "dictionary", False, b"startTime 0; endTime 1; deltaT 1; writeControl timeStep; writeInterval 1;\n")
    (folder / "case.foam").touch()
    if not decomposed:
        write_part(folder, xyz, values, binary, {})
        return
    cuts = np.linspace(0, len(values), PARTS_A_SIDE + 1).astype(int)
    for part, at in enumerate(itertools.product(range(PARTS_A_SIDE), repeat=3)):
        beyond = {
            (axis, end): f"type processor; myProcNo {part}; neighbProcNo {part + step * PARTS_A_SIDE ** (2 - axis)};"
            for axis in range(3)
            for end, step in ((0, -1), (-1, 1))
            if 0 <= at[axis] + step < PARTS_A_SIDE
        }
        points, cells = (tuple(slice(cuts[i], cuts[i + 1] + more) for i in at) for more in (1, 0))
        write_part(folder / f"processor{part}", xyz[points], values[cells], binary, beyond)
