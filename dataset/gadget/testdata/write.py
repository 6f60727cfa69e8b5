"""Writes one snapshot in each format, in two files. A particle's x is its id, and its density twice that."""

import os
import struct

import h5py
import numpy as np

# Gas, dark matter and stars. The second file has no gas, and dark matter has its mass in the header.
IDS = [{0: [1, 2, 3], 1: [4], 4: [7]}, {1: [5, 6], 4: [8]}]
TOTALS = [3, 3, 0, 0, 2, 0]
MASSES = [0, 0.5, 0, 0, 0, 0]
LABELS = {"POS ": "Coordinates", "VEL ": "Velocities", "ID  ": "ParticleIDs", "MASS": "Masses", "U   ": "InternalEnergy", "RHO ": "Density"}


def arrays(kind: int, numbers: list[int]) -> dict[str, np.ndarray]:
    ids = np.array(numbers, np.uint64)
    x = ids.astype(np.float32)
    found = {"Coordinates": np.outer(x, [1, 0.5, 1]), "Velocities": np.stack([x, -x, x], 1), "ParticleIDs": ids}
    if kind != 1:
        found["Masses"] = x / 4
    if kind == 0:
        found.update(InternalEnergy=x + 1, Density=2 * x)
    return found


def record(content: bytes, order: str, label: str = "") -> bytes:
    length = struct.pack(order + "I", len(content))
    return (record(label.encode() + struct.pack(order + "I", len(content) + 8), order) if label else b"") + length + content + length


os.mkdir("snapdir_007")
for part, kinds in enumerate(IDS):
    counts = [len(kinds.get(kind, [])) for kind in range(6)]
    by_kind = {kind: arrays(kind, numbers) for kind, numbers in kinds.items()}
    with h5py.File(f"snapdir_007/snap_007.{part}.hdf5", "w") as f:
        f.create_group("Header").attrs.update(
            NumPart_ThisFile=counts, NumPart_Total=TOTALS, MassTable=MASSES, Time=0.25, BoxSize=10.0, NumFilesPerSnapshot=2
        )
        f.create_group("Parameters").attrs.update(UnitLength_in_cm=3.085678e21, HubbleParam=0.7)
        for kind, found in by_kind.items():
            for name, values in found.items():
                f.create_dataset(f"PartType{kind}/{name}", data=values, compression="gzip")
    for version, order in ((1, "<"), (2, ">")):
        header = struct.pack(order + "6I6d2d2i6I2id", *counts, *MASSES, 0.25, 3, 0, 0, *TOTALS, 0, 2, 10).ljust(256, b"\0")
        with open(f"format{version}.{part}", "wb") as out:
            out.write(record(header, order, "HEAD" * (version - 1)))
            for label, name in LABELS.items():
                held = [found[name] for found in by_kind.values() if name in found]
                if held:
                    out.write(record(b"".join(a.astype(a.dtype.newbyteorder(order)).tobytes() for a in held), order, label * (version - 1)))
