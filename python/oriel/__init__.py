"""See, steer and compute on a parallel simulation's data. docs/python.md is the manual.

start() runs oriel's ranks, and returns a Session that draws and computes on them. Simulation is the other side:
it publishes from a simulation that is written in Python.
"""

from ._errors import Disconnected, Error, InputError
from .session import Session, start
from .simulation import SHAPES, Grid, Simulation

__all__ = ["SHAPES", "Disconnected", "Error", "Grid", "InputError", "Session", "Simulation", "start"]
