"""Writes one adaptive grid in many formats and ways, and prints the names of the files: write_amr.py FOLDER

The domain is from -1 to 1 along each axis, in 8 cells and blocks of 4. The block in its highest corner is refined, and
so is the lowest of its children. The field f is 5 + x + 2y + 4z. Ghost cells hold rubbish.
"""

import itertools
import os
import sys
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import (
    vtkAMRBox,
    vtkNonOverlappingAMR,
    vtkOverlappingAMR,
    vtkUniformGrid,
)
from vtkmodules.vtkIOXML import vtkXMLUniformGridAMRWriter

SIDE, LEVELS, TIME = 4, 3, 0.25


class Block(NamedTuple):
    level: int
    place: tuple[int, ...]

    @property
    def spacing(self) -> float:
        return 0.25 / (1 << self.level)

    @property
    def is_leaf(self) -> bool:
        return (self.level, set(self.place)) not in [(0, {1}), (1, {2})]

    def first(self, ghosts: int = 0) -> list[int]:
        return [SIDE * at - ghosts for at in self.place]

    def faces(self, ghosts: int = 0) -> list[NDArray[Any]]:
        return [(first + np.arange(SIDE + 2 * ghosts + 1)) * self.spacing - 1 for first in self.first(ghosts)]

    def ghost_cells(self, ghosts: int) -> NDArray[Any]:
        return np.pad(np.zeros([SIDE] * len(self.place), np.uint8), ghosts, constant_values=1)

    def values(self, ghosts: int = 0) -> NDArray[Any]:
        centres = np.meshgrid(*[(faces[1:] + faces[:-1]) / 2 for faces in self.faces(ghosts)][::-1], indexing="ij")[::-1]
        return np.where(self.ghost_cells(ghosts), -99, 5 + sum(2**axis * along for axis, along in enumerate(centres)))


def tree(rank: int, leaves_only: bool = False) -> list[Block]:
    blocks = [Block(level, place) for level in range(LEVELS) for place in itertools.product((2 * level, 2 * level + 1), repeat=rank)]
    return [b for b in blocks if b.is_leaf or not leaves_only]


def on_level(rank: int, level: int) -> list[Block]:
    return [b for b in tree(rank) if b.level == level]


def padded(values: Any, filler: Any) -> list[Any]:
    return [*values, filler][:3]


def write_vthb(name: str, rank: int, ghosts: int, overlapping: bool) -> None:
    blocks = tree(rank, leaves_only=not overlapping)
    amr = vtkOverlappingAMR() if overlapping else vtkNonOverlappingAMR()
    amr.Initialize(LEVELS, [sum(b.level == level for b in blocks) for level in range(LEVELS)])
    origin = padded([-1] * rank, 0)
    if overlapping:
        amr.SetOrigin(origin)
    for level, same in itertools.groupby(blocks, lambda b: b.level):
        for index, b in enumerate(same):
            grid = vtkUniformGrid()
            grid.SetOrigin(padded([faces[0] for faces in b.faces(ghosts)], 0))
            grid.SetSpacing([b.spacing] * 3)
            grid.SetDimensions(padded([SIDE + 2 * ghosts + 1] * rank, 1))
            for array_name, values in {"f": b.values(ghosts), "vtkGhostType": b.ghost_cells(ghosts)}.items():
                array = numpy_to_vtk(values.ravel(), deep=True)
                array.SetName(array_name)
                grid.GetCellData().AddArray(array)
            amr.SetDataSet(level, index, grid)
            if overlapping:
                amr.SetSpacing(level, grid.GetSpacing())
                amr.SetAMRBox(level, index, vtkAMRBox(grid.GetOrigin(), grid.GetDimensions(), grid.GetSpacing(), origin, amr.GetGridDescription()))
    writer = vtkXMLUniformGridAMRWriter()
    writer.SetFileName(name)
    writer.SetInputData(amr)
    writer.Write()


def write_vtkhdf(name: str, rank: int, plural: str | None, flat: tuple[int, int]) -> None:
    """With the plural of a version, the grid is the second step, after one of a single block."""
    with h5py.File(name, "w") as file:
        top = file.create_group("VTKHDF")
        top.attrs.update(Type=np.bytes_("OverlappingAMR"), Version=[2, 3], Origin=padded([-1.0] * rank, 0))
        for level in range(LEVELS):
            earlier = [Block(0, (0,) * rank)] if plural is not None and level == 0 else []
            blocks, group = earlier + on_level(rank, level), top.create_group(f"Level{level}")
            group.attrs["Spacing"] = [blocks[0].spacing] * 3
            group["AMRBox"] = [np.ravel(padded([(first, first + SIDE - 1) for first in b.first()], flat)) for b in blocks]
            group.create_dataset("CellData/f", data=np.ravel([b.values() for b in blocks]), compression="gzip")
            group["PointData/p"] = np.ones((len(blocks) * (SIDE + 1) ** rank * (2 if rank == 2 and flat == (0, 0) else 1), 3))
            if plural is not None:
                steps = top.create_group(f"Steps/Level{level}")
                steps["NumberOfAMRBox" + plural.replace("s", "es")] = [len(earlier), 2**rank]
                steps[f"AMRBoxOffset{plural}"] = [0, len(earlier)]
                steps[f"CellDataOffset{plural}/f"] = [0, len(earlier) * SIDE**rank]
                steps[f"PointDataOffset{plural}/p"] = [0, 0]
        if plural is not None:
            top["Steps/Values"] = [0, TIME]
            top["Steps"].attrs["NSteps"] = 2


def write_athena(name: str, rank: int, ghosts: int, coordinates: str = "cartesian", sliced: bool = False) -> None:
    """Other coordinates are the Cartesian ones moved to lie from 1 to 3."""
    blocks, shift = tree(rank, leaves_only=True), 0 if coordinates == "cartesian" else 2
    size = padded([SIDE + 2 * ghosts] * rank, 1)
    with h5py.File(name, "w") as file:
        file.attrs.update(Coordinates=np.bytes_(coordinates), NumMeshBlocks=len(blocks), MeshBlockSize=size, Time=TIME)
        file.attrs.update(RootGridSize=padded([8] * rank, 8 if sliced else 1), NumVariables=[2, 1])
        file.attrs.update(DatasetNames=np.array(["prim", "B"], "S21"), VariableNames=np.array(["rho", "f", "Bcc1"], "S21"))
        for axis in range(3):
            file.attrs[f"RootGridX{axis + 1}"] = [shift - 1, shift + 1, 1]
            file[f"x{axis + 1}f"] = np.array([padded(b.faces(ghosts), [-b.spacing, b.spacing])[axis] for b in blocks], "f4") + shift
        file["Levels"] = np.array([b.level for b in blocks], ">i4")
        file["LogicalLocations"] = np.array([padded(b.place, 1 if sliced else 0) for b in blocks], ">i8")
        values = np.array([b.values(ghosts).reshape(size[::-1]) for b in blocks], "f4")
        file["prim"], file["B"] = [-values, values], [0 * values]


def write_enzo(name: str, rank: int, ghosts: int, packed: bool) -> None:
    def line(key: str, values: Any) -> str:
        return f"{key} = {' '.join(map(str, np.ravel(values)))}\n"

    with open(name, "w") as file:
        settings = {"InitialTime": TIME, "TopGridRank": rank, "TopGridDimensions": [8] * rank, "RefineBy": 2}
        file.writelines(itertools.starmap(line, {**settings, "DomainLeftEdge": [-1] * rank, "DomainRightEdge": [1] * rank}.items()))
    blocks = tree(rank)
    with open(name + ".hierarchy", "w") as hierarchy:
        for number, b in enumerate(blocks, 1):
            data = f"{name}.cpu000{number % 2}" if packed else f"{name}.grid{number:04}"
            about = {"Grid": number, "GridDimension": [SIDE + 6] * rank, "GridStartIndex": [3] * rank, "GridEndIndex": [SIDE + 2] * rank}
            about |= {"GridLeftEdge": [f[0] for f in b.faces()], "GridRightEdge": [f[-1] for f in b.faces()], "NumberOfParticles": b.level}
            about |= {"BaryonFileName": f"/scratch/{data}", "ParticleFileName": f"/scratch/{data}"}
            following = (number + 1) % (len(blocks) + 1)
            about |= {f"Pointer: Grid[{number}]->NextGridThisLevel": following, f"Pointer: Grid[{number}]->NextGridNextLevel": 0}
            hierarchy.writelines(["\n", *itertools.starmap(line, about.items())])
            with h5py.File(data, "a") as file:
                group = file.create_group(f"Grid{number:08}") if packed else file
                group["f"], group["BxF"] = b.values(ghosts), np.zeros([SIDE] * (rank - 1) + [SIDE + 1])
                for key in ["mass", *(f"position_{axis}" for axis in "xyz"[:rank])]:
                    group[f"particle_{key}"] = np.full(b.level, 0.5)


def write_chombo(name: str, rank: int, ghosts: int, geometry: int = 1, start: float = -1) -> None:
    def boxes(corners: list[list[int]]) -> NDArray[Any]:
        return np.array([tuple(c) for c in corners], [(f"{end}_{axis}", "i4") for end in ("lo", "hi") for axis in "ijk"[:rank]])

    with h5py.File(name, "w") as file:
        file.attrs.update(num_levels=LEVELS, num_components=2, component_0=np.bytes_("rho"), component_1=np.bytes_("f"), time=TIME)
        file.create_group("Chombo_global").attrs["SpaceDim"] = rank
        for level in range(LEVELS):
            blocks, group = on_level(rank, level), file.create_group(f"level_{level}")
            group.attrs.update(dx=blocks[0].spacing, geometry=geometry, prob_domain=boxes([[0] * rank + [(8 << level) - 1] * rank])[0])
            group.attrs.update({f"domBeg{axis + 1}": float(start) for axis in range(rank)})
            group["boxes"] = boxes([b.first() + b.first(1 - SIDE) for b in blocks])
            group["data:datatype=0"] = np.ravel([[-b.values(ghosts), b.values(ghosts)] for b in blocks])
            widths = np.array((ghosts,) * rank, [(f"intvect{axis}", "i4") for axis in "ijk"[:rank]])
            group.create_group("data_attributes").attrs["outputGhost"] = widths


def write_amrex_hdf5(name: str, rank: int, apart: bool) -> None:
    """AMReX has Chombo's layout with attributes of its own, and may keep each component in an array apart."""
    write_chombo(name, rank, 0)
    with h5py.File(name, "a") as file:
        for level in range(LEVELS):
            group = file[f"level_{level}"]
            group.attrs.update(Vec_dx=[group.attrs.pop("dx")] * rank, prob_lo=[group.attrs.pop(f"domBeg{axis + 1}") for axis in range(rank)])
            del group["data_attributes"]
            if apart:
                values = group.pop("data:datatype=0")[:].reshape(-1, 2, SIDE**rank)
                group["data:datatype=0"], group["data:datatype=1"] = values[:, 0].ravel(), values[:, 1].ravel()


def write_flash(name: str, rank: int, geometry: str = "cartesian", shift: float = 0) -> None:
    blocks = tree(rank)
    with h5py.File(name, "w") as file:
        file["real scalars"] = np.array([("time".ljust(80), TIME)], [("name", "S80"), ("value", "f8")])
        file["string scalars"] = np.array([("geometry".ljust(80), geometry.ljust(80))], [("name", "S80"), ("value", "S80")])
        file["unknown names"] = np.array([["f   "]], "S4")
        file["refine level"] = [b.level + 1 for b in blocks]
        file["bounding box"] = np.array([padded([faces[[0, -1]] + shift for faces in b.faces()], [0, 0]) for b in blocks], "f4")
        file["f   "] = np.array([b.values().reshape(-1, SIDE, SIDE) for b in blocks], "f4")


def main() -> None:
    os.chdir(sys.argv[1])
    for rank in (2, 3):
        ways: dict[str, tuple[Any, ...]] = {
            "plain.vthb": (write_vthb, 0, True),
            "ghosts.vthb": (write_vthb, 2, True),
            "leaves.vthb": (write_vthb, 0, False),
            "ghosts-leaves.vthb": (write_vthb, 1, False),
            "plain.vtkhdf": (write_vtkhdf, None, (0, -1)),
            "steps.vtkhdf": (write_vtkhdf, "s", (0, 0)),
            "old-steps.vtkhdf": (write_vtkhdf, "", (0, -1)),
            "plain.athdf": (write_athena, 0),
            "ghosts.athdf": (write_athena, 2, "cartesian", True),
            "packed0000": (write_enzo, 0, True),
            "ghosts0000": (write_enzo, 3, False),
            "plain.hdf5": (write_chombo, 0),
            "ghosts.hdf5": (write_chombo, 1),
            "amrex.h5": (write_amrex_hdf5, False),
            "amrex-apart.h5": (write_amrex_hdf5, True),
            "hdf5_plt_cnt_0000": (write_flash,),
        }
        for name, (write, *how) in ways.items():
            write(f"{rank}-{name}", rank, *how)
            print(f"{rank}-{name}")
    write_athena("spherical.athdf", 3, 1, "spherical_polar")
    write_athena("cylindrical.athdf", 2, 0, "cylindrical")
    write_athena("tilted.athdf", 3, 0, "tilted")
    write_chombo("polar.hdf5", 2, 1, geometry=3, start=1)
    write_flash("spherical_hdf5_chk_0000", 2, "spherical", shift=2)


if __name__ == "__main__":
    main()
