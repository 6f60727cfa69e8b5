"""Writes the stores that the tests read. Each array's value is i + 100 j + 10000 k."""

import gzip
import json
import os
import struct
from typing import Any

import numcodecs
import numpy as np
import zarr

k, j, i = np.indices((9, 40, 70))
RAMP = (i + 100 * j + 10000 * k).astype("<f4")

codecs = zarr.open_group("codecs.zarr", "w")
compressors = {"none": None, "zlib": numcodecs.Zlib(), "gzip": numcodecs.GZip(), "bz2": numcodecs.BZ2(), "zstd": numcodecs.Zstd()}
for name in ("blosclz", "lz4", "zlib", "zstd"):
    for shuffle in range(3):
        compressors[f"blosc_{name}_{shuffle}"] = numcodecs.Blosc(name, shuffle=shuffle, blocksize=4096 * shuffle)
for name, compressor in compressors.items():
    codecs.array(name, RAMP, chunks=(5, 32, 61), compressor=compressor)
codecs.array("turned", RAMP.astype(">i8"), chunks=(4, 7, 9), order="F", filters=[numcodecs.Shuffle(8)], compressor=numcodecs.LZ4())
zarr.open_group("delta.zarr", "w").array("a", RAMP, filters=[numcodecs.Delta("f4")])

# As xarray writes: packed, with a step that was never written.
climate = zarr.open_group("climate.zarr", "w")
climate.array("time", [0, 6, 12], fill_value=None).attrs.update(_ARRAY_DIMENSIONS=["time"], units="hours since 2000-01-01")
climate.array("x", np.arange(70) / 2, fill_value=None).attrs.update(_ARRAY_DIMENSIONS=["x"], units="km")
packed = climate.full("T", -1, shape=(3, 40, 70), chunks=(1, 16, 16), dtype="i2")
packed[0] = packed[1] = 2 * RAMP[0] + 8
packed.attrs.update(_ARRAY_DIMENSIONS=["time", "y", "x"], scale_factor=0.5, add_offset=-4, missing_value=np.nan)

image = zarr.open_group("image.zarr", "w")
image.array("0", RAMP[None], dimension_separator="/")
level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1, 4, 2, 0.5]}]}
image.attrs["multiscales"] = [{"axes": [{"name": name, "unit": "nanometer"} for name in "czyx"], "datasets": [level]}]


def stage(name: str, **settings: Any) -> dict[str, Any]:
    return {"name": name, "configuration": settings}


# Version 3 follows the specification, since Debian's library is older: one shard, of which the last chunk was not written.
os.makedirs("shards.zarr/c/0/0")
inner = [stage("transpose", order=[2, 0, 1]), stage("bytes", endian="big"), stage("gzip")]
with open("shards.zarr/zarr.json", "w") as metadata:
    sharding = stage("sharding_indexed", chunk_shape=[3, 40, 70], codecs=inner, index_codecs=[stage("bytes")], index_location="start")
    array = {"zarr_format": 3, "shape": RAMP.shape, "data_type": "float32", "fill_value": "0x40000000", "codecs": [sharding]}
    json.dump(array | {"chunk_grid": stage("regular", chunk_shape=RAMP.shape), "chunk_key_encoding": {"name": "default"}}, metadata)
with open("shards.zarr/c/0/0/0", "wb") as shard:
    first, second = (gzip.compress(RAMP[z : z + 3].transpose(2, 0, 1).astype(">f4").tobytes()) for z in (0, 3))
    shard.write(struct.pack("<6q", 48 + len(second), len(first), 48, len(second), -1, -1) + second + first)
