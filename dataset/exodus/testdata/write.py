"""Writes the tests' files into the working folder, with the NetCDF library."""

from typing import Any

import netCDF4
import numpy as np

CUBE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]], float)


def put(f: Any, name: str, dims: str, values: Any, **attributes: Any) -> None:
    values = np.asarray(values)
    if values.dtype.kind == "U":
        values, dims = values.astype("S33").view("S1").reshape(-1, 33), dims + " len_name"
    elif values.dtype.kind == "i" and f.data_model != "NETCDF4":
        values = values.astype("i4")
    for dim, length in zip(dims.split(), values.shape, strict=True):
        if dim not in f.dimensions:
            f.createDimension(dim, None if dim == "time_step" else length)
    variable = f.createVariable(name, values.dtype, dims.split())
    variable.setncatts(attributes)
    variable[...] = values


def start(name: str, xyz: Any, ids: list[int], kind: str = "NETCDF3_64BIT_OFFSET", times: tuple[float, ...] = (0.5, 1.5)) -> Any:
    f = netCDF4.Dataset(name, "w", format=kind)
    put(f, "time_whole", "time_step", np.array(times))
    if kind == "NETCDF3_CLASSIC":
        put(f, "coord", "num_dim num_nodes", xyz.T)
    else:
        f.createDimension("num_dim", 3)
        for axis, values in zip("xyz", xyz.T, strict=True):
            put(f, f"coord{axis}", "num_nodes", values)
    put(f, "eb_prop1", "num_el_blk", ids)
    return f


def block(f: Any, number: int, kind: str, nodes: Any) -> None:
    put(f, f"connect{number}", f"num_el_in_blk{number} num_nod_per_el{number}", nodes, elem_type=kind)


def side_set(f: Any, elements: list[int], sides: list[int]) -> None:
    put(f, "ss_prop1", "num_side_sets", [7])
    put(f, "elem_ss1", "num_side_ss1", elements)
    put(f, "side_ss1", "num_side_ss1", sides)


for name, kind in {"old.g": "NETCDF3_CLASSIC", "new.e": "NETCDF3_64BIT_OFFSET", "hdf5.out": "NETCDF4"}.items():
    xyz = np.r_[CUBE, [[0.5, 0.5, 2]]]
    with start(name, xyz, [10, 20], kind) as f:
        put(f, "eb_names", "num_el_blk", ["house", ""])
        block(f, 1, "HEX8", [range(1, 9)])
        block(f, 2, "pyramid", [[5, 6, 7, 8, 9]])
        # The ramp is that of the displaced nodes.
        nodal = {"disp_x": np.ones(9), "disp_y": np.zeros(9), "disp_z": np.zeros(9), "ramp": xyz @ [1, 10, 100] + 1}
        put(f, "name_nod_var", "num_nod_var", list(nodal))
        values = np.array([np.zeros((4, 9)), list(nodal.values())])
        if kind == "NETCDF3_CLASSIC":
            put(f, "vals_nod_var", "time_step num_nod_var num_nodes", values)
        else:
            for i in range(4):
                put(f, f"vals_nod_var{i + 1}", "time_step num_nodes", values[:, i])
        put(f, "name_elem_var", "num_elem_var", ["roof", "heat"])
        put(f, "elem_var_tab", "num_el_blk num_elem_var", [[0, 1], [1, 1]])
        for variable, number, value in [(1, 2, 8.0), (2, 1, 2.0), (2, 2, 4.0)]:
            put(f, f"vals_elem_var{variable}eb{number}", f"time_step num_el_in_blk{number}", [[0], [value]])
        side_set(f, [2, 1], [1, 5])
        put(f, "ns_prop1", "num_node_sets", [3])
        put(f, "ns_names", "num_node_sets", ["tip"])
        put(f, "node_ns1", "num_nod_ns1", [9, 5])

EDGES = [(0, 1), (1, 2), (2, 3), (3, 0), (0, 4), (1, 5), (2, 6), (3, 7), (4, 5), (5, 6), (6, 7), (7, 4)]
CENTRES = [[0.5, 0.5, 0.5], [0.5, 0.5, 0], [0.5, 0.5, 1], [0, 0.5, 0.5], [1, 0.5, 0.5], [0.5, 0, 0.5], [0.5, 1, 0.5]]
with start("hex27.e", np.r_[CUBE, CUBE[EDGES].mean(1), CENTRES], [1]) as f:
    block(f, 1, "HEX27", [range(1, 28)])
    side_set(f, [1], [2])

with start("shell.e", CUBE[:4], [1]) as f:
    block(f, 1, "SHELL4", [[1, 2, 3, 4]])
    side_set(f, [1, 1], [2, 4])

with start("faced.e", CUBE[[0, 1, 3, 4]], [1]) as f:
    put(f, "fa_prop1", "num_fa_blk", [1])
    put(f, "fbconn1", "num_nod_per_fa1", [1, 3, 2, 1, 2, 4, 2, 3, 4, 3, 1, 4], elem_type="nsided")
    put(f, "fbepecnt1", "num_fa_in_blk1", [3, 3, 3, 3])
    put(f, "facconn1", "num_fac_per_el1", [1, 2, 3, 4], elem_type="nfaced")
    put(f, "ebepecnt1", "num_el_in_blk1", [4])

with start("sided.e", CUBE, [1]) as f:
    put(f, "connect1", "num_nod_per_el1", [1, 2, 3, 5, 6, 7, 8], elem_type="NSIDED")
    put(f, "ebepecnt1", "num_el_in_blk1", [3, 4])

for name, kind, nodes in [("super.e", "SUPER", [1, 2, 3]), ("stray.e", "BAR2", [1, 9])]:
    with start(name, CUBE, [1]) as f:
        block(f, 1, kind, [nodes])

with start("writing.e", CUBE, [1]) as f:
    block(f, 1, "HEX", [range(1, 9)])
    f.last_written_time = 0.5

for name, rank, times in [("run.e.2.0", 0, (0.5, 1.5, 2.5)), ("run.e.2.1", 1, (0.5, 1.5)), ("lone.e.10.03", 0, (0.5,))]:
    with start(name, CUBE + [rank, 0, 0], [1, 2], times=times) as f:
        block(f, rank + 1, "HEX", [range(1, 9)])
