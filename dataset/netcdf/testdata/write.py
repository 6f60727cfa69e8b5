"""Writes the tests' files into the working folder, with the NetCDF library.

A variable named "ramp" is x + 10y + 100z where it is drawn, so that a test can tell whether each value lies in its place.
"""

from typing import Any

import netCDF4
import numpy as np

FORMATS = {"classic": "NETCDF3_CLASSIC", "offset": "NETCDF3_64BIT_OFFSET", "cdf5": "NETCDF3_64BIT_DATA", "hdf5": "NETCDF4"}
EAST, NORTH = {"units": "degrees_east"}, {"units": "degrees_north"}


def put(group: Any, name: str, dims: str, values: Any, options: dict[str, Any] | None = None, **attributes: Any) -> None:
    """Defines the dimensions that are new, and stores the values as they are. Time is unlimited where it comes first."""
    values = np.asarray(values)
    for place, (dim, length) in enumerate(zip(dims.split(), values.shape, strict=True)):
        if dim not in group.dimensions and dim not in getattr(group.parent, "dimensions", ()):
            group.createDimension(dim, None if dim.lower() == "time" and place == 0 else length)
    fill = attributes.pop("_FillValue", None)
    variable = group.createVariable(name, values.dtype, dims.split(), fill_value=fill, **(options or {}))
    variable.set_auto_maskandscale(False)
    variable.setncatts(attributes)
    variable[...] = values


def ramp(x: Any, y: Any, z: Any = (0,)) -> Any:
    return np.add.outer(np.add.outer(100.0 * np.array(z), 10.0 * np.array(y)), x)


def new(name: str, kind: str = "hdf5") -> Any:
    return netCDF4.Dataset(name, "w", format=FORMATS[kind])


for kind in FORMATS:
    with new(f"{kind}.nc", kind) as f:
        lon, lat, depth = [0.0, 10, 20], [5.0, 0, -5], [0.0, 100, 1000]
        put(f, "time", "time", [15.0, 45], units="days since 2001-1-1", calendar="360_day")
        put(f, "lon", "lon", lon, bounds="edges", **EAST)
        put(f, "edges", "lon two", np.zeros((3, 2)))
        put(f, "lat", "lat", lat, **NORTH)
        put(f, "depth", "depth", depth, units="m", positive="down")
        put(f, "odd", "time lat lon", np.arange(18, dtype="i1").reshape(2, 3, 3))
        put(f, "ramp", "time depth lat lon", np.stack([np.zeros((3, 3, 3)), ramp(lon, lat, [0, -1, -10])]).astype("f4"), units="K")

with new("record.nc", "classic") as f:
    put(f, "odd", "time y x", np.arange(27, dtype="i1").reshape(3, 3, 3))

with new("packed.nc", "classic") as f:
    row = np.array([[0, 2, 4], [6, -1, -32767]])
    put(f, "scaled", "y x", row.astype("i2"), scale_factor=np.float32(0.5), add_offset=np.float32(10), missing_value=np.int16(-1))
    put(f, "unsigned", "y x", np.array([[0, 2, 4], [6, -2, -1]], "i1"), _Unsigned="true", _FillValue=np.int8(-1))
    put(f, "valid", "y x", row.astype("f4"), valid_range=np.float32([0, 4]))
    put(f, "inverted", "y x", row.astype("f8"), valid_min=1e20, valid_max=-1e20, missing_value=[-1.0, -32767, 6])
    put(f, "unwritten", "y x", np.where(row < 0, netCDF4.default_fillvals["f4"], row).astype("f4"))
    put(f, "unpacked_range", "y x", np.abs(row).clip(0, 6).astype("i2"), scale_factor=0.5, valid_range=[0.0, 3])

with new("chunks.nc") as f:
    x, y, z = range(50), range(40), range(9)
    put(f, "time", "time", [0.0, 1, 2])
    put(f, "ramp", "time z y x", [ramp(x, y, z)] * 3, {"zlib": True, "chunksizes": (2, 4, 16, 16)})
    put(f, "big_ramp", "time z y x", np.array([ramp(x, y, z)] * 3, ">f8"), {"endian": "big"})
    put(f, "short", "time z y x", np.ones((2, 9, 40, 50)))

with new("groups.h5") as f:
    put(f, "x", "x", [1.0, 2, 4])
    put(f, "T", "y x", np.ones((2, 3)))
    put(f.createGroup("later"), "T", "y x", np.full((2, 3), 2.0))
    put(f.createGroup("runs"), "U", "member k j i", np.arange(2.0).repeat(24).reshape(2, 2, 3, 4))

with new("transposed.nc") as f:
    put(f, "lon", "lon", [350.0, 0, 10], **EAST)
    put(f, "lat", "lat", [1.0, 2], **NORTH)
    put(f, "ramp", "lon lat time", np.stack([np.zeros((3, 2)), ramp([350, 360, 370], [1, 2])[0].T], -1))

for name, east in {"dateline": [170.0, 179, -172, -163], "globe": [90.0, 135, 180, -135, -90, -45, 0, 45]}.items():
    with new(f"{name}.nc") as f:
        lon2, lat2 = np.meshgrid(east, [0.0, 10])
        put(f, "v", "y x", np.ones_like(lon2))
        put(f, "nav_lon", "y x", lon2, **EAST)
        put(f, "nav_lat", "y x", lat2, **NORTH)

with new("terrain.nc", "classic") as f:
    lon2, lat2 = np.meshgrid([0.0, 1, 2], [0.0, 1])
    put(f, "lev", "lev", [1000.0, 500], units="hPa")
    put(f, "ramp", "lev y x", np.add.outer([-100.0, -50], lon2 + lat2 + 10 * lat2), coordinates="lon lat")
    put(f, "lon", "y x", lon2 + lat2, **EAST)
    put(f, "lat", "y x", lat2, **NORTH)

for day in (1, 2):
    with new(f"day{day}.nc") as f:
        put(f, "time", "time", [0.0, 12], units=f"hours since 2020-03-0{day} 00:00:00")
        put(f, "v", "time y x", np.ones((2, 2, 2)))

with new("wrfout_d01_2005-08-28_01:00:00", "offset") as f:
    f.setncatts({"SIMULATION_START_DATE": "2005-08-28_00:00:00", "MAP_PROJ": np.int32(0), "DX": 100.0, "DY": 100.0})
    put(f, "Times", "Time DateStrLen", np.array([list("2005-08-28_01:00:00")], "S1"))
    put(f, "U", "Time bottom_top south_north west_east_stag", np.broadcast_to([0.0, 2, 6], (1, 2, 2, 3)))
    put(f, "V", "Time bottom_top south_north_stag west_east", np.ones((1, 2, 3, 2)))
    put(f, "PHB", "Time bottom_top_stag south_north west_east", np.array([0, 981.0, 1962]).repeat(4).reshape(1, 3, 2, 2))
    put(f, "PH", "Time bottom_top_stag south_north west_east", np.full((1, 3, 2, 2), 98.1))
    put(f, "ramp", "Time bottom_top south_north west_east", [ramp([50, 150], [50, 150], [60, 160])])

with new("ugrid.nc", "classic") as f:
    put(f, "net", "", np.int32(0), cf_role="mesh_topology", topology_dimension=2, node_coordinates="nx ny", face_node_connectivity="faces")
    put(f, "nx", "node", [0.0, 1, 1, 0, 2])
    put(f, "ny", "node", [0.0, 0, 1, 1, 0])
    put(f, "faces", "face most", np.int32([[1, 2, 3, 4], [2, 5, 3, -9]]), start_index=1, _FillValue=np.int32(-9))
    put(f, "level", "time face", [[1.0, 2]])
    put(f, "salt", "time face layer", [[[1.0, 5], [2, 7]]])

with new("icon.nc", "classic") as f:
    put(f, "v", "cell", [3.0, 5], coordinates="clon clat")
    put(f, "clon", "cell", [np.pi, 0], units="radian", bounds="clon_bnds", standard_name="longitude")
    put(f, "clat", "cell", [0.0, 0], units="radian", bounds="clat_bnds", standard_name="latitude")
    put(f, "clon_bnds", "cell nv", np.radians([[170, -170, 180], [-10, 10, 0]]))
    put(f, "clat_bnds", "cell nv", np.radians([[0, 0, 10]] * 2))

with new("stations.nc", "classic") as f:
    put(f, "rain", "time station", [[1.0, 2, 6]])
    put(f, "lon", "station", [1.0, 2, 3], **EAST)
    put(f, "lat", "station", [4.0, 5, 6], **NORTH)

with new("amber.nc", "offset") as f:
    put(f, "time", "frame", [0.0, 2], units="picosecond")
    put(f, "coordinates", "frame atom spatial", [np.zeros((2, 3)), [[1, 2, 3], [4, 5, 6]]], units="angstrom")
    put(f, "ramp", "frame atom", [[0.0, 0], [321, 654]])
    put(f, "velocities", "frame atom spatial", np.ones((2, 2, 3)))

with new("drifters.nc") as f:
    f.featureType = "trajectory"
    put(f, "ramp", "trajectory obs", [[0.0, 0, 21], [0, 0, 43]])
    put(f, "lon", "trajectory obs", [[0.0, 0, 1], [0, 0, 3]], **EAST)
    put(f, "lat", "trajectory obs", [[0.0, 0, 2], [0, 0, 4]], **NORTH)

with new("fvcom.nc", "classic") as f:
    f.CoordinateSystem = "Cartesian"
    put(f, "x", "node", [0.0, 1, 1, 0])
    put(f, "y", "node", [0.0, 0, 1, 1])
    put(f, "nv", "three nele", np.int32([[1, 1], [2, 3], [3, 4]]))
    put(f, "ua", "time nele", [[1.0, 2]])

with new("cubed.nc") as f:
    put(f, "v", "time nf Ydim Xdim", np.ones((1, 2, 2, 2)), coordinates="lons lats")
    put(f, "lons", "nf Ydim Xdim", [[[0.0, 10]] * 2, [[20, 30]] * 2], **EAST)
    put(f, "lats", "nf Ydim Xdim", [[[0.0, 0], [5, 5]]] * 2, **NORTH)

with new("list.nc") as f:
    put(f, "v", "time", [1.0, 2])
