"""Writes 64^3 values of float32, which hardly compress, in many formats and ways, into the working folder."""

import itertools
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import zarr

SIDE, CHUNK = 64, 16
CHUNKS = (CHUNK,) * 3
VALUES = np.random.default_rng(1).random((SIDE,) * 3, np.float32)

for name, options in {"contiguous": {}, "chunks": {"chunks": CHUNKS}, "deflated": {"chunks": CHUNKS, "compression": "gzip"}}.items():
    with h5py.File(f"{name}.h5", "w") as file:
        file.create_dataset("v", data=VALUES, **options)

Path("heavy.h5").write_bytes(Path("deflated.h5").read_bytes())
Path("deflated.xmf").write_text(f"""<Xdmf><Domain><Grid><Topology TopologyType="3DCoRectMesh" Dimensions="{SIDE} {SIDE} {SIDE}"/>
<Geometry GeometryType="ORIGIN_DXDYDZ"><DataItem>0 0 0</DataItem><DataItem>1 1 1</DataItem></Geometry>
<Attribute Name="v"><DataItem Format="HDF">heavy.h5:/v</DataItem></Attribute></Grid></Domain></Xdmf>""")

with h5py.File("deflated.vtkhdf", "w") as file:
    file.create_dataset("VTKHDF/PointData/v", data=VALUES, chunks=CHUNKS, compression="gzip")
    file["VTKHDF"].attrs.update(Version=[1, 0], WholeExtent=[0, SIDE - 1] * 3)

with netCDF4.Dataset("classic.nc", "w", format="NETCDF3_CLASSIC") as classic, netCDF4.Dataset("deflated.nc", "w") as deflated:
    for axis in "zyx":
        classic.createDimension(axis, SIDE)
        deflated.createDimension(axis, SIDE)
    classic.createVariable("v", "f4", tuple("zyx"))[:] = VALUES
    deflated.createVariable("v", "f4", tuple("zyx"), zlib=True, chunksizes=CHUNKS)[:] = VALUES

zarr.save_array("store.zarr", VALUES, chunks=CHUNKS)

with h5py.File("blocks.athdf", "w") as file:
    places = np.array(list(itertools.product(range(SIDE // CHUNK), repeat=3)))
    file.attrs.update(Coordinates=np.bytes_("cartesian"), NumMeshBlocks=len(places), MeshBlockSize=CHUNKS, RootGridSize=[SIDE] * 3)
    file.attrs.update(NumVariables=[1], DatasetNames=np.array(["prim"], "S"), VariableNames=np.array(["v"], "S"))
    for number in range(3):
        file.attrs[f"RootGridX{number + 1}"] = [0, SIDE, 1]
        file[f"x{number + 1}f"] = np.add.outer(CHUNK * places[:, number], np.arange(CHUNK + 1.0))
    file["Levels"], file["LogicalLocations"], file["prim"] = np.zeros(len(places), int), places, VALUES.reshape(1, -1, *CHUNKS)

with netCDF4.Dataset("mesh.exo", "w", format="NETCDF3_64BIT_OFFSET") as mesh:
    sizes = {"num_dim": 1, "num_nodes": VALUES.size, "num_el_blk": 1, "num_el_in_blk1": 1, "num_nod_per_el1": 2, "num_nod_var": 1, "time_step": 1}
    for dimension, size in sizes.items():
        mesh.createDimension(dimension, size)
    mesh.createVariable("coordx", "f4", ("num_nodes",))[:] = VALUES.ravel()
    mesh.createVariable("eb_prop1", "i4", ("num_el_blk",))[:] = 1
    mesh.createVariable("connect1", "i4", ("num_el_in_blk1", "num_nod_per_el1"))[:] = [[1, 2]]
    mesh["connect1"].elem_type = "DAMPER"
    mesh.createVariable("time_whole", "f4", ("time_step",))[:] = 0
    mesh.createVariable("vals_nod_var1", "f4", ("time_step", "num_nodes"))[:] = VALUES.reshape(1, -1)
