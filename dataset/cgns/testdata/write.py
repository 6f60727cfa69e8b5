"""Writes the tests' files into the working folder, as the CGNS standard maps its nodes to HDF5."""

from typing import Any

import h5py
import numpy as np

TYPES = {"int32": "I4", "int64": "I8", "float32": "R4", "float64": "R8", "int8": "C1"}
CUBE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]], float)
HOUSE = np.r_[CUBE, [[0.5, 0.5, 2]]]


def describe(group: Any, name: str, label: str, kind: str) -> None:
    for key, text, size in [("name", name, 33), ("label", label, 33), ("type", kind, 3)]:
        group.attrs[key] = np.array(text, f"S{size}")


def node(parent: Any, name: str, label: str, data: Any = None) -> Any:
    group = parent.create_group(name, track_order=True)
    if isinstance(data, str):
        data = np.frombuffer(data.encode(), np.int8)
    if data is not None:
        group[" data"] = data = np.asarray(data)
    describe(group, name, label, "MT" if data is None else TYPES[data.dtype.name])
    return group


def start(name: str) -> tuple[Any, Any]:
    f = h5py.File(name, "w", track_order=True)
    describe(f, "HDF5 MotherNode", "Root Node of HDF5 File", "MT")
    f[" format"] = np.frombuffer(b"IEEE_LITTLE_32\0", np.int8)
    node(f, "CGNSLibraryVersion", "CGNSLibraryVersion_t", np.float32([3.4]))
    return f, node(f, "Base", "CGNSBase_t", np.int32([3, 3]))


def zone(base: Any, kind: str, sizes: Any, xyz: Any) -> Any:
    z = node(base, "flow", "Zone_t", np.int32(sizes))
    node(z, "ZoneType", "ZoneType_t", kind)
    grid = node(z, "GridCoordinates", "GridCoordinates_t")
    for axis, values in zip("XYZ", xyz, strict=True):
        node(grid, f"Coordinate{axis}", "DataArray_t", values)
    return z


def solution(z: Any, name: str, location: str, **fields: Any) -> Any:
    s = node(z, name, "FlowSolution_t")
    node(s, "GridLocation", "GridLocation_t", location)
    for field, values in fields.items():
        node(s, field, "DataArray_t", np.asarray(values, float))
    return s


def condition(z: Any, name: str, location: str, kind: str, indices: Any) -> Any:
    bc = node(z.get("ZoneBC") or node(z, "ZoneBC", "ZoneBC_t"), name, "BC_t", "BCWall")
    node(bc, "GridLocation", "GridLocation_t", location)
    node(bc, kind, "IndexRange_t" if kind.endswith("Range") else "IndexArray_t", np.int32(indices))
    return bc


def section(z: Any, name: str, kind: int, first: int, elements: list[list[int]], offsets: bool = False) -> Any:
    s = node(z, name, "Elements_t", np.int32([kind, 0]))
    node(s, "ElementRange", "IndexRange_t", np.int32([first, first + len(elements) - 1]))
    if offsets:
        node(s, "ElementStartOffset", "DataArray_t", np.cumsum([0, *map(len, elements)], dtype=np.int32))
    elif kind in (22, 23):
        elements = [[len(e), *e] for e in elements]
    node(s, "ElementConnectivity", "DataArray_t", np.concatenate(elements).astype(np.int32))
    return s


f, base = start("structured.cgns")
with f:
    k, j, i = np.mgrid[:2, :3, :4].astype(float)
    z = zone(base, "Structured", [[4, 3, 2], [3, 2, 1], [0, 0, 0]], [i, j, k])
    node(node(base, "Times", "BaseIterativeData_t", np.int32([2])), "TimeValues", "DataArray_t", [0.5, 1.5])
    solution(z, "Steady", "Vertex", ramp=i + 10 * j + 100 * k)
    for name, scale in [("Late", 1), ("Early", 0)]:
        core = np.pad(scale * np.arange(6.0).reshape(1, 2, 3), [(0, 0), (1, 1), (2, 0)], constant_values=1e9)
        node(solution(z, name, "CellCenter", VelocityX=core, VelocityY=core), "Rind", "Rind_t", np.int32([2, 0, 1, 1, 0, 0]))
    pointers = np.frombuffer(b"Early".ljust(32) + b"Late".ljust(32), np.int8).reshape(2, 32)
    node(node(z, "Steps", "ZoneIterativeData_t"), "FlowSolutionPointers", "DataArray_t", pointers)
    node(condition(z, "right", "Vertex", "PointRange", [[4, 1, 1], [4, 3, 2]]), "FamilyName", "FamilyName_t", "walls")
    condition(z, "front", "JFaceCenter", "PointRange", [[1, 1, 1], [3, 1, 1]])

FACES = [[1, 4, 3, 2], [1, 2, 6, 5], [2, 3, 7, 6], [3, 4, 8, 7], [4, 1, 5, 8], [5, 6, 7, 8], [5, 6, 9], [6, 7, 9], [7, 8, 9], [8, 5, 9]]
for name in ["mixed", "mixed_old", "polyhedra", "polyhedra_old", "parents", "short"]:
    f, base = start(f"{name}.cgns")
    with f:
        z, offsets = zone(base, "Unstructured", [[9], [2], [0]], HOUSE.T), not name.endswith("old")
        solution(z, "Nodes", "Vertex", ramp=HOUSE @ [1, 10, 100])
        solution(z, "Cells", "CellCenter", heat=[2] if name == "short" else [2, 4])
        if name.startswith(("mixed", "short")):
            section(z, "all", 20, 1, [[17, *range(1, 9)], [7, *FACES[0]], [12, 5, 6, 7, 8, 9]], offsets)
            section(z, "tiles", 5, 4, FACES[6:])
            condition(z, "roof", "FaceCenter", "PointRange", [[4], [7]])
            condition(z, "floor", "Vertex", "PointList", [[1], [2], [3], [4]])
            continue
        quads, tiles = section(z, "quads", 22, 1, FACES[:6], offsets), section(z, "tiles", 22, 7, FACES[6:], offsets)
        condition(z, "roof", "FaceCenter", "PointList", [[7], [8], [9], [10]])
        if name == "parents":
            node(quads, "ParentElements", "DataArray_t", np.int32([[1] * 6, [0] * 5 + [2]]))
            node(tiles, "ParentElements", "DataArray_t", np.int32([[2] * 4, [0] * 4]))
        else:
            section(z, "cells", 23, 11, [[1, 2, 3, 4, 5, 6], [-6, 7, 8, 9, 10]], offsets)

for name, target in [("linked", "mixed.cgns"), ("unlinked", "absent.cgns")]:
    f, base = start(f"{name}.cgns")
    with f:
        link = base.create_group("flow")
        describe(link, "flow", "", "LK")
        link[" link"] = h5py.ExternalLink(target, "/Base/flow")
