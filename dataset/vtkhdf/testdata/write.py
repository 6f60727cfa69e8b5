"""Writes VTKHDF files to the specification, into the working folder. An array named ramp is x + 10y + 100z."""

from typing import Any

import h5py
import numpy as np

Sets = dict[str, Any]
TET = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1.0]])
FACES = [0, 2, 1, 0, 1, 3, 1, 2, 3, 2, 0, 3]


def fill(group: h5py.Group, kind: str, sets: Sets, **attributes: Any) -> None:
    group.attrs.update({"Version": [2, 5], "Type": np.bytes_(kind), **attributes})
    for path, values in sets.items():
        group.create_dataset(path, data=values, compression="gzip")
    if "Steps/Values" in sets:
        group["Steps"].attrs["NSteps"] = len(sets["Steps/Values"])


def write(name: str, kind: str, sets: Sets, **attributes: Any) -> None:
    with h5py.File(name + ".vtkhdf", "w") as file:
        fill(file.create_group("VTKHDF"), kind, sets, **attributes)


def ramp(xyz: Any) -> Any:
    return xyz @ [1, 10, 100]


def lattice(x: Any, y: Any, z: Any) -> Any:
    return np.stack(np.meshgrid(z, y, x, indexing="ij")[::-1], -1) * 1.0


def tets(parts: int) -> Sets:
    """A tetrahedron in each partition, each further along x."""
    points = np.concatenate([TET + [2 * part, 0, 0] for part in range(parts)])
    return {
        "NumberOfPoints": [4] * parts, "NumberOfCells": [1] * parts, "NumberOfConnectivityIds": [4] * parts,
        "Points": points, "Types": np.full(parts, 10, "u1"), "Offsets": [0, 4] * parts,
        "Connectivity": np.concatenate([np.roll(range(4), -part) for part in range(parts)]),
        "PointData/ramp": ramp(points), "CellData/part": range(parts),
    }


STEPS = {"Steps/Values": [0, 0.5], "Steps/PartOffsets": [0, 2], "Steps/PointOffsets": [0, 8], "Steps/CellOffsets": [0, 2],
         "Steps/ConnectivityIdOffsets": [0, 8]}
POLYHEDRA = {
    "Types": np.full(4, 42, "u1"), "NumberOfFaces": [4] * 4, "NumberOfFaceConnectivityIds": [12] * 4, "FaceConnectivity": FACES * 4,
    "FaceOffsets": [0, 3, 6, 9, 12] * 4, "NumberOfPolyhedronToFaceIds": [4] * 4, "PolyhedronOffsets": [0, 4] * 4,
    "PolyhedronToFaces": [0, 1, 2, 3] * 3 + [3, 2, 1, 0], "Steps/FaceConnectivityOffsets": [0, 24], "Steps/FaceOffsetsOffsets": [0, 8],
    "Steps/PolyhedronToFaceIdOffsets": [0, 8],
}
IMAGE = ramp(lattice([3, 5, 7], [0, -1], [1, 2]))
PLACE = {"WholeExtent": [1, 3, 0, 1, 0, 1], "Origin": [1, 0, 1], "Spacing": [2, 1, 1], "Direction": [1, 0, 0, 0, -1, 0, 0, 0, 1]}
UNEVEN = lattice([0, 1, 4], [0, 2], [0, 3])

write("image", "ImageData", {"PointData/ramp": IMAGE, "CellData/v": np.ones((1, 1, 2, 3)), "FieldData/TimeValue": [7.0]}, **PLACE)
write("images", "ImageData", {"PointData/ramp": [0 * IMAGE, IMAGE], "Steps/Values": [1, 2]}, **PLACE)
write("misfit", "ImageData", {"PointData/ramp": IMAGE[:1]}, **PLACE)
write("rectilinear", "RectilinearGrid", {"XCoordinates": [0, 1, 4], "YCoordinates": [0, 2], "ZCoordinates": [0, 3],
                                         "PointData/ramp": ramp(UNEVEN)}, Dimensions=[3, 2, 2])
write("structured", "StructuredGrid", {"Points": UNEVEN, "PointData/ramp": ramp(UNEVEN)}, Dimensions=[3, 2, 2])
write("partitions", "UnstructuredGrid", tets(3))
write("moving", "UnstructuredGrid", tets(4) | STEPS)
write("static", "UnstructuredGrid", tets(2) | {name: [0, 0] for name in STEPS} | {
    "Steps/Values": [0, 1], "CellData/part": [0, 0, 5, 7], "Steps/CellDataOffsets/part": [0, 2]})
# VTK's own writer lists the sizes at each step, and leaves some offsets at 0. Where the mesh grows, the others are wrong.
AS_VTK = STEPS | {"Steps/PartOffsets": [0, 0], "Steps/CellOffsets": [0, 0]}
write("appended", "UnstructuredGrid", tets(2) | AS_VTK | {"Steps/PointOffsets": [0, 3], "Steps/CellDataOffsets/part": [0, 0]})
write("repeated", "UnstructuredGrid", tets(1) | AS_VTK | {name: tets(2)[name] for name in tets(2) if name.startswith("Number")} | {
    "Steps/PointOffsets": [0, 0], "Steps/ConnectivityIdOffsets": [0, 0], "CellData/part": [5, 7], "Steps/CellDataOffsets/part": [0, 1]})
write("unfinished", "UnstructuredGrid", tets(4) | STEPS | {"CellData/part": [0, 1]})
write("polyhedra", "UnstructuredGrid", tets(4) | STEPS | POLYHEDRA)
write("polygons", "PolyData", {name: tets(2)[name] for name in ("NumberOfPoints", "Points", "PointData/ramp")} | {
    "Lines/NumberOfCells": [1, 0], "Lines/NumberOfConnectivityIds": [2, 0], "Lines/Offsets": [0, 2, 0], "Lines/Connectivity": [3, 1],
    "Polygons/NumberOfCells": [1, 1], "Polygons/NumberOfConnectivityIds": [3, 4], "Polygons/Offsets": [0, 3, 0, 4],
    "Polygons/Connectivity": [0, 1, 2, 3, 2, 1, 0], "CellData/n": [1, 2, 6]})
write("cloud", "PolyData", {"NumberOfPoints": [4], "Points": TET, "PointData/ramp": ramp(TET)})
write("trees", "HyperTreeGrid", {})
write("future", "ImageData", {}, Version=[3, 0])
with h5py.File("blocks.vtkhdf", "w") as blocks:
    top = blocks.create_group("VTKHDF", track_order=True)
    fill(top, "MultiBlockDataSet", {})
    fill(top.create_group("first"), "UnstructuredGrid", tets(1))
    fill(top.create_group("second"), "ImageData", {"PointData/ramp": IMAGE}, **PLACE)
    top.create_group("empty")
    top["Assembly/solid/rod"], top["Assembly/air"] = h5py.SoftLink("/VTKHDF/first"), h5py.SoftLink("/VTKHDF/second")
