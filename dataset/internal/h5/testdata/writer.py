"""Holds a file open for writing, and appends a value for each line of its input."""

import sys

import h5py

path, mode = sys.argv[1:]
with h5py.File(path, "w", libver="earliest" if mode == "earliest" else "latest") as file:
    values = file.create_dataset("values", (0,), "i4", maxshape=(None,), chunks=(2,), compression="gzip")
    if mode == "swmr":
        file.swmr_mode = True
    for line in sys.stdin:
        values.resize((len(values) + 1,))
        values[-1] = int(line)
        file.flush()
        print(flush=True)
