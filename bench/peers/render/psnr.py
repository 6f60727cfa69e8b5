#!/usr/bin/env python3
"""Print the peak signal-to-noise ratio, in decibels, between two binary PPM files of one size."""

import sys
from pathlib import Path

import numpy as np

a, b = (
    np.frombuffer(Path(path).read_bytes().split(b"\n", 3)[3], np.uint8).astype(float)
    for path in sys.argv[1:3]
)
print(min(10 * np.log10(255**2 / max(np.mean((a - b) ** 2), 1e-9)), 99))
