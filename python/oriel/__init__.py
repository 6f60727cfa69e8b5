"""See, steer and compute on a parallel simulation's data. docs/python.md is the manual.

start() runs oriel's ranks, and returns a Session that draws and computes on them. connect() joins a running simulation
or job. Simulation is the other side: it publishes from a simulation that is written in Python.
"""

from ._errors import Disconnected, Ended, Error, InputError, Missed
from ._failures import (
    Cancelled,
    OutOfMemory,
    RemoteTraceback,
    TaskError,
    TimeLimit,
    WorkerLost,
)
from ._maps import Mapped
from ._worker import empty
from .data import Data, Mesh, Particles, Volume
from .live import Run, Step, Steps, connect
from .notebook import Viewer
from .patch import GridPatch, MeshPatch, ParticlePatch, Patch
from .picture import Picture
from .session import Session, start
from .simulation import SHAPES, Grid, Simulation
from .tasks import Promise

__all__ = ["Disconnected", "Error", "InputError", "Session", "start"]
__all__ += ["Data", "Mesh", "Particles", "Picture", "Viewer", "Volume"]
__all__ += ["Ended", "Missed", "Run", "Step", "Steps", "connect"]
__all__ += ["SHAPES", "Grid", "Simulation"]
__all__ += ["Cancelled", "OutOfMemory", "Promise", "RemoteTraceback", "TaskError", "TimeLimit", "WorkerLost", "empty"]
__all__ += ["GridPatch", "Mapped", "MeshPatch", "ParticlePatch", "Patch"]
