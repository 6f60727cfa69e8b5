"""Writes HDF5 files as people do by hand, into the working folder. An array named ramp is x + 10y + 100z."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np


def write(name: str, sets: dict[str, Any], **attributes: Any) -> None:
    with h5py.File(name, "w") as file:
        file.attrs.update(attributes)
        for path, values in sets.items():
            file[path] = values


def ramp(x: Any, y: Any, z: Any) -> Any:
    return np.add.outer(np.add.outer(100.0 * np.array(z), 10 * np.array(y)), x)


GRID = ramp(range(12), range(3), range(2))
X, Y, Z = [0, 1, 3, 7], [4, 2, 1], [1, 2]
XYZ = np.arange(36.0).reshape(12, 3) % 7
RAMP = XYZ @ [1, 10, 100]

write("grids.h5", {"a/ramp": GRID, "a/vector_ramp": np.stack([GRID] * 2, -1), "b/planes_ramp": np.stack([GRID, -GRID, GRID]),
                   "flat/ramp": GRID[0], "flat/wind_ramp": np.stack([GRID[0]] * 2, -1), "note": "text"}, time=1.5)
write("axes.h5", {"fields/ramp": ramp(X, Y, Z), "grid/x": X, "grid/y": Y, "grid/z": Z})
write("indexed.h5", {"ramp": ramp(X, Y, Z).T, "x": X, "y": Y, "z": Z})
write("cube.h5", {"ramp": ramp(Z, Z, Z), "x": Z, "y": Z, "z": Z})
write("series.h5", {"ramp": np.stack([0 * GRID, GRID]), "time": [0.5, 2]})
write("columns.h5", {"p/x": XYZ[:, 0], "p/y": XYZ[:, 1].astype("f4"), "p/z": XYZ[:, 2], "p/id": range(12), "p/ramp": RAMP, "p/v": XYZ})
write("rows.h5", {"gas/velocity": XYZ + 1, "gas/pos": XYZ, "gas/ramp": RAMP, "stars/coords": XYZ.T[:, :5], "stars/ramp": RAMP[:5]})
write("nested.h5", {"e/position/x": XYZ[:, 0], "e/position/y": XYZ[:, 1], "e/ramp": XYZ[:, :2] @ [1, 10]})
write("table.h5", {"t": np.rec.fromarrays([*XYZ.T, RAMP], names="x,y,z,ramp")})
write("lists.h5", {"a": range(5), "b": 1})
write("linked.h5", {"ramp": GRID, "lost": h5py.ExternalLink("gone.h5", "/a")})
write("flash.h5", {"refine level": [1], "dens": np.zeros((4, 16, 16, 16))})
write("parthenon.phdf", {"Info/n": 1, "Levels": [0], "Locations/x": [[0, 1]], "prim": np.zeros((4, 5, 4, 4, 4))})
write("mesh.h5", {"mesh/coordinates": XYZ, "mesh/ramp": RAMP, "mesh/cells": np.zeros((99, 4), int)})
write("groups.h5", {"step_9/ramp": 0 * ramp(X, Y, Z), "step_9/t": 0.5, "step_10/ramp": ramp(X, Y, Z), "step_10/t": 2, "x": X, "y": Y, "z": Z})
write("steps.h5part", {f"Step#{step}/{name}": values[: 10 + step] for step in (0, 1, 2) for name, values in zip(["x", "y", "z", "ramp"], [*XYZ.T, RAMP], strict=True)})
for step in (0, 1):
    write(f"pluto.{step}.h5", {f"Timestep_{step}/vars/ramp": step * GRID})
write("dedalus.h5", {"tasks/ramp": [ramp(Z, [0], Z)[:, 0].T] * 3, "scales/sim_time": [0, 1, 2.5], "scales/x_hash": Z, "scales/z_hash": Z})
with h5py.File("dedalus.h5", "a") as dedalus:
    for axis, label, scale in zip(dedalus["tasks/ramp"].dims, "txz", ["sim_time", "x_hash", "z_hash"], strict=True):
        axis.label = label
        dedalus["scales"][scale].make_scale(scale.removesuffix("_hash"))
with h5py.File("axes.h5", "a") as axes:
    axes["fields/ramp"].attrs["units"], axes["grid/y"].attrs["units"] = "K", "km"
Path("short.h5").write_bytes(Path("grids.h5").read_bytes()[:3000])
Path("text.h5").write_text("no HDF5")
