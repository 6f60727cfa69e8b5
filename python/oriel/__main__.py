"""`python -m oriel` is the oriel command, with the binary that this package uses."""

import os
import sys

from ._launch import find_binary

if __name__ == "__main__":
    os.execv(find_binary(), ["oriel", *sys.argv[1:]])
