"""Writes the files that the tests read. A grid's value is i + 100 j + 10000 k + step / 2."""

import shutil

import numpy as np
from bp_writer import Writer

k, j, i = np.indices((9, 30, 70))
RAMP = (i + 100 * j + 10000 * k).astype(np.float64)


def plain(path: str, engine: str, operator: str = "") -> None:
    w = Writer(path, engine, operator=operator)
    w.attribute("T/unit", "K")
    for step in range(3):
        with w.step():
            w.put("time", step / 4)
            w.put_blocks("T", RAMP + step / 2, 25)
            w.put_blocks("U", (RAMP + step / 2).astype(np.float32), 70)
            if step != 1:
                w.put_blocks("rare", RAMP[0] + step / 2, 40)
        if step == 1 and engine != "BP3" and not operator:
            shutil.copytree(path, "running_" + path)
    w.close()


for engine in ("BP3", "BP4", "BP5"):
    plain(f"{engine}.bp", engine)
    plain(f"{engine}_bzip2.bp", engine, "bzip2")
    w = Writer(f"{engine}_shapes.bp", engine)
    with w.step():
        w.put_blocks("last", np.stack([RAMP, -RAMP], 3), 25)
        w.put_blocks("first", np.stack([RAMP, -RAMP]), 25)
        w.put("local", RAMP)
        w.put("gap", RAMP[0, :10], RAMP[0].shape)
    w.close()
    w = Writer(f"{engine}_fortran.bp", engine, fortran=True)
    with w.step():
        for first in (0, 3, 6):
            w.put("T", RAMP[first : first + 3].reshape(70, 30, 3), (70, 30, 9), (0, 0, first))
    w.close()

w = Writer("complex.bp")
with w.step():
    w.put_blocks("psi", RAMP.astype(np.complex64), 70)
w.close()

w = Writer("atoms.bp")
w.attribute("columns", ["id", "xs", "ys", "zs"])
w.attribute("columnstr", "id xs ys zs ")
for step in range(2):
    with w.step():
        w.put("ntimestep", 50 * step)
        for axis in "xyz":
            w.put(f"box{axis}lo", -1.0)
            w.put(f"box{axis}hi", 3.0)
        w.put_blocks("atoms", np.array([[n + 1, n / 4, 0, 1] for n in range(2 + step)]), 2)
w.close()

w = Writer("image.bp")
w.attribute(
    "vtk.xml",
    """<VTKFile type="ImageData"><ImageData WholeExtent="0 9 0 30 0 70" Origin="1 2 3" Spacing="0.5 1 2"><Piece><CellData>
    <DataArray Name="T"/><DataArray Name="v" NumberOfComponents="2"> T minus </DataArray><DataArray Name="TIME"> t </DataArray>
    </CellData></Piece></ImageData></VTKFile>""",
)
with w.step():
    w.put("t", 7.5)
    w.put_blocks("T", RAMP, 25)
    w.put_blocks("minus", -RAMP, 40)
w.close()

# Two ranks have a square of two triangles each, and one between them has nothing. The mesh is written once.
for engine in ("BP4", "BP5"):
    w = Writer(f"{engine}_mesh.bp", engine)
    w.attribute(
        "vtk.xml",
        """<VTKFile type="UnstructuredGrid"><UnstructuredGrid><Piece><Points><DataArray Name="vertices"/></Points>
        <PointData><DataArray Name="vtkGhostType"/><DataArray Name="p"/><DataArray Name="TIME">t</DataArray></PointData>
        <CellData><DataArray Name="c"/></CellData></Piece></UnstructuredGrid></VTKFile>""",
    )
    for step in range(3):
        with w.step():
            w.put("t", step / 4)
            for rank, squares in enumerate((1, 0, 1)):
                xy = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])[: 4 * squares] + [rank / 2, 0]
                if step == 0:
                    w.put("types", np.uint32(5))
                    w.put("vertices", xy)
                    w.put("connectivity", np.array([[3, 0, 1, 2], [3, 0, 2, 3]])[: 2 * squares])
                    w.put("vtkGhostType", (xy[:, :1] == rank / 2).astype(np.uint8) * np.uint8(rank > 0))
                w.put("p", xy[:, 0] + step)
                w.put("c", np.full((2 * squares, 3), rank + step, np.float32))
    w.close()
