"""Writes one series in each encoding, in HDF5 and in BP. Fields are linear in space, so any sample shows where it lies."""

from typing import Any

import h5py
import numpy as np
from bp_writer import Writer

# Each path has its values, or None if it is a group, and its attributes.
Tree = dict[str, tuple[Any, dict[str, Any]]]
SPACING, OFFSET = {"x": 1.0, "y": 2.0, "z": 4.0, "r": 1.0}, {"x": 8.0, "y": -4.0, "z": 2.0, "r": 0.0}
WEIGHTS = {"x": 1, "y": 100, "z": 10000, "r": 1}


def grid(axes: str, **more: Any) -> dict[str, Any]:
    spacing, offset = [2 * SPACING[a] for a in axes], [2 * OFFSET[a] for a in axes]
    return {"axisLabels": list(axes), "gridSpacing": spacing, "gridGlobalOffset": offset, "gridUnitSI": 0.5, "geometry": "cartesian"} | more


def ramp(axes: str, shape: tuple[int, ...], position: list[float]) -> np.ndarray:
    """Returns x + 100 y + 10000 z at the samples."""
    terms = [WEIGHTS[a] * (OFFSET[a] + SPACING[a] * (i + p)) for a, i, p in zip(axes, np.indices(shape), position)]
    return np.asarray(sum(terms))


def iteration(number: int) -> Tree:
    middle, plane = [0.5] * 3, ramp("rz", (3, 4), [0, 0])
    tree: Tree = {
        "": (None, {"time": np.longdouble(number), "timeUnitSI": 0.25}),
        "/meshes/a_rho": (ramp("zyx", (4, 5, 6), middle) / 2, grid("zyx", position=middle, unitSI=2.0, unitDimension=[-3.0, 0, 1, 1, 0, 0, 0])),
        "/meshes/turned": (ramp("xyz", (4, 5, 6), middle), grid("xyz", position=middle)),
        "/meshes/fortran": (ramp("zx", (4, 6), [0.5, 0]), grid("xz", position=[0, 0.5], dataOrder="F")),
        "/meshes/modes": (np.stack([plane / 2, plane / 4, plane + 9, plane / 4, plane + 7]), grid("rz", geometry="thetaMode")),
        "/meshes/ball": (ramp("zyx", (2, 2, 2), middle), grid("zyx", geometry="spherical", axisLabels=["r", "t", "p"])),
        "/meshes/B": (None, grid("zyx")),
        "/meshes/B/x": (None, {"value": 3.0, "shape": [4, 5, 6], "position": middle, "unitSI": 2.0}),
        "/meshes/B/z": (ramp("zyx", (4, 5, 6), middle), {"position": middle}),
        "/meshes/E": (None, grid("zyx", unitDimension=[1.0, 1, -3, -1, 0, 0, 0])),
    }
    for axis in "xyz":
        position = [0.5 * (a == axis) for a in "zyx"]
        shape = tuple(n + (p == 0) for n, p in zip((4, 5, 6), position))
        tree["/meshes/E/" + axis] = (ramp("zyx", shape, position), {"position": position})
    if number != 20:
        count = 1 + number // 10
        tree |= {
            "/particles/ions/position/x": (np.arange(count, dtype=np.float32), {"unitSI": 0.5}),
            "/particles/ions/position/z": (None, {"value": 1.0, "shape": [count]}),
            "/particles/ions/positionOffset/x": (np.arange(count, dtype=np.int32), {"unitSI": 10.0}),
            "/particles/ions/positionOffset/z": (None, {"value": 2.0, "shape": [count], "unitSI": 3.0}),
            "/particles/ions/charge": (None, {"value": -2.0, "shape": [count]}),
            "/particles/ions/weighting": (np.full(count, number), {}),
        }
    return tree


def series(encoding: str) -> dict[str, Any]:
    return {"openPMD": "1.1.0", "meshesPath": "meshes/", "particlesPath": "particles/", "iterationEncoding": encoding}


def write_hdf5(path: str, encoding: str, numbers: list[int]) -> None:
    with h5py.File(path, "w") as f:
        f.attrs.update(series(encoding))
        for number in numbers:
            for name, (values, attributes) in iteration(number).items():
                at = f"/data/{number}{name}"
                (f.require_group(at) if values is None else f.create_dataset(at, data=values)).attrs.update(attributes)


def write_bp(path: str, encoding: str, numbers: list[int], engine: str = "BP5") -> None:
    w = Writer(path, engine)
    for key, value in series(encoding).items():
        w.attribute("/" + key, value)
    for step, number in enumerate(numbers):
        with w.step():
            for name, (values, attributes) in iteration(number).items():
                at = "/data" + ("" if encoding == "variableBased" else f"/{number}") + name
                if values is not None:
                    w.put_blocks(at, values, 3)
                elif encoding == "variableBased":
                    w.attribute("__openPMD_groups" + at, np.uint64(step))
                for key, value in attributes.items():
                    w.attribute(f"{at}/{key}", value)
    w.close()


NUMBERS = [5, 20, 100]
write_hdf5("groups.h5", "groupBased", NUMBERS)
write_bp("groups.bp", "groupBased", NUMBERS, "BP4")
write_bp("variables.bp5", "variableBased", NUMBERS)
for n in NUMBERS:
    write_hdf5(f"file_{n}.h5", "fileBased", [n])
    write_bp(f"file_{n:06}.bp", "fileBased", [n])
with open("paraview.pmd", "w") as pointer:
    pointer.write("file_%06T.bp\n")
