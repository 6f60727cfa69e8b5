"""Writes the values that the test's XDMF files name, into the working folder."""

import gzip
from pathlib import Path

import h5py
import numpy as np

Z, Y, X = np.mgrid[:2, :2, :3] * 1.0
RAMP = X + 10 * Y + 100 * Z
with h5py.File("heavy.h5", "w") as file:
    file.update({"x": X, "y": Y, "z": Z, "ramp": RAMP, "times": [3, 4]})
    file.create_dataset("all", data=np.stack([X, Y, Z, RAMP], -1), compression="gzip")
Path("ramp.bin").write_bytes(b"head" + RAMP.astype(">f8").tobytes())
Path("ramp.gz").write_bytes(gzip.compress(RAMP.astype("<i2").tobytes()))
