"""Writes one array in every way that HDF5 can store it, into the working folder."""

import bz2
from typing import Any

import h5py
import numpy as np

SHAPE = (7, 10, 13)
VALUES = (np.arange(np.prod(SHAPE)) * 7 % 101).reshape(SHAPE)
CHUNK = (3, 4, 5)
LAYOUTS: dict[str, dict[str, Any]] = {
    "contiguous": {},
    "big_endian": {"dtype": ">f8"},
    "half": {"dtype": "f2"},
    "long_double": {"dtype": np.longdouble},
    "short": {"dtype": ">i2", "chunks": CHUNK, "shuffle": True},
    "chunked": {"chunks": CHUNK},
    "one_chunk": {"chunks": SHAPE, "compression": "gzip"},
    "gzip": {"chunks": CHUNK, "compression": "gzip"},
    "shuffled": {"chunks": CHUNK, "compression": "gzip", "shuffle": True, "fletcher32": True},
    "shuffled_double": {"dtype": "f8", "chunks": CHUNK, "compression": "gzip", "shuffle": True},
    "checksum": {"dtype": "u1", "chunks": (3, 3, 5), "fletcher32": True},
    "lzf": {"chunks": CHUNK, "compression": "lzf"},
    "szip": {"dtype": "i4", "chunks": (4, 6, 8), "compression": "szip"},
    "scale_offset": {"dtype": "i4", "chunks": CHUNK, "scaleoffset": 0},
    "growing": {"chunks": CHUNK, "maxshape": (None, 10, 13), "compression": "gzip"},
    "widening": {"chunks": CHUNK, "maxshape": (7, None, 13), "compression": "gzip"},
    "spreading": {"chunks": CHUNK, "maxshape": (None, None, 20)},
    "tiny_chunks": {"chunks": (1, 1, 1)},
}


def write_same(group: h5py.Group, name: str) -> None:
    for layout, options in LAYOUTS.items():
        group.create_dataset(layout, data=VALUES, **{"dtype": "f4", **options})
    group.create_dataset("external", data=VALUES, dtype="f4", external=[(name + ".raw", 0, h5py.h5f.UNLIMITED)])
    compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    compact.set_layout(h5py.h5d.COMPACT)
    group.create_dataset("compact", data=VALUES, dtype="i4", dcpl=compact)
    group.create_dataset("arrays", SHAPE[:2], dtype=("f4", (13,)))[...] = VALUES
    packed = group.create_dataset("bzip2", SHAPE, "f4", chunks=SHAPE, compression=307, allow_unknown_filter=True)
    packed.id.write_direct_chunk((0, 0, 0), bz2.compress(VALUES.astype("f4").tobytes()))
    skipped = group.create_dataset("filter_skipped", SHAPE, "f4", chunks=SHAPE, compression="gzip")
    skipped.id.write_direct_chunk((0, 0, 0), VALUES.astype("f4").tobytes(), filter_mask=1)
    group["soft"] = h5py.SoftLink("/same/gzip")
    group["linked"] = h5py.ExternalLink("part.h5", "/values")
    group.create_virtual_dataset("virtual", virtual("part.h5"))


def virtual(source: str) -> h5py.VirtualLayout:
    layout = h5py.VirtualLayout(SHAPE, "f4")
    layout[...] = h5py.VirtualSource(source, "values", SHAPE)
    return layout


def write_others(file: h5py.File) -> None:
    file.create_dataset("sparse", (4, 4), "f4", chunks=(2, 2), fillvalue=9, compression="gzip")[:2, :2] = 1
    file.create_dataset("unwritten", (3,), "i2", fillvalue=5)
    file["scalar"] = 2.5
    file["names"] = ["ab", "c"]
    table = [("id", "i4"), ("position", ">f8", (2,)), ("tag", "S3")]
    file["table"] = np.array([(1, (2, 3), b"x"), (4, (5, 6), b"yz")], table)
    file["cycle"] = file["/"]
    file.attrs.update({"fixed": np.bytes_("one"), "variable": "zwölf", "list": ["a", "bc"], "flag": True})
    file.attrs.update({"matrix": np.array([[1, 2], [3, 4]], ">i2"), "empty": h5py.Empty("f4"), "reference": file.ref})
    file.attrs["box"] = np.array((1, (2, 3), b"x"), table)
    bad = file.create_group("bad")
    bad["dangling"] = h5py.SoftLink("/nowhere")
    bad["lost"] = h5py.ExternalLink("lost.h5", "/values")
    bad.create_virtual_dataset("virtual", virtual("lost.h5"))
    plugin = bad.create_dataset("plugin", (4,), "f4", chunks=(4,), compression=32013, allow_unknown_filter=True)
    plugin.id.write_direct_chunk((0,), b"sixteen bytes...")
    bad.create_dataset("checksum", (4,), "f4", chunks=(4,), fletcher32=True).id.write_direct_chunk((0,), b"x" * 20)
    bad.create_dataset("vast", (1 << 14,) * 3, "f4", chunks=(8, 8, 8))


with h5py.File("part.h5", "w") as part:
    part.create_dataset("values", data=VALUES, dtype="f4", chunks=CHUNK, compression="gzip")
for version, block in ("earliest", 0), ("latest", 0), ("earliest", 512):
    stem = f"{version}{block or ''}"
    with h5py.File(stem + ".h5", "w", libver=(version, "v110") if version == "earliest" else "latest", userblock_size=block) as out:
        write_same(out.create_group("same"), stem)
        write_others(out)
with h5py.File("small.h5", "w") as out:
    out.create_dataset("group/packed", data=VALUES[:2, :2, :4], dtype="f4", chunks=(1, 2, 3), compression="gzip", shuffle=True)
    out["plain"], out["names"], out["table"] = [1.5, 2], ["ab", "c"], np.array([(1, 2)], "i4,f8")
    out["plain"].attrs.update({"units": "m", "origin": [1.0, 2], "fixed": np.bytes_("one")})
