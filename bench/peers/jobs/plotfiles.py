"""The jobs on an AMReX plotfile, whose peer is yt."""

from settings import CLEAR_BELOW, EXTINCTION, EYE, SLICE_AT, SLICE_EYE

NAME = "plt00000"
PACKAGES = ["python=3.13", "yt"]

# For each kind of layer: its keys in a job file, the eye, and which way is up. yt's rays are parallel, and it does not shade.
VIEWS = {
    "slice": (f'normal = "z"\norigin = [0.5, 0.5, {SLICE_AT}]\nshade = false', SLICE_EYE, [0, 1, 0]),
    "volume": (f"extinction = [[{CLEAR_BELOW}, 0], [1, {EXTINCTION}]]\nshade = false", EYE, [0, 0, 1]),
}
