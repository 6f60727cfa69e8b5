"""Compares two pictures by the means of squares of pixels, since VTK blends edges into their faces: compare_blurred.py A.png B.png"""

import sys

from compare import compare, read
from settings import LEAST_OVERLAP, MOST_HUE_ERROR, SIZE

SIDE = 8

if __name__ == "__main__":
    a, b = (read(path).reshape(-1, SIDE, SIZE[0] // SIDE, SIDE, 3).mean((1, 3)).reshape(-1, 3) for path in sys.argv[1:])
    overlap, hue_error = compare(a, b)
    print(overlap >= LEAST_OVERLAP and hue_error <= MOST_HUE_ERROR, f"blurred: overlap {overlap:.3f}, hue error {hue_error:.3f}")
