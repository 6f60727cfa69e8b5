"""Pickling of functions that a worker cannot import: lambdas, closures, and those of a script or a notebook."""

from __future__ import annotations

import contextlib
import dis
import functools
import importlib
import io
import marshal
import operator
import pickle
import sys
import types
from typing import Any, NamedTuple

import numpy as np

try:
    import cloudpickle
except ImportError:
    cloudpickle = None

PROTOCOL = 5
ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
_UNSET = object()


class _Code(NamedTuple):
    names: tuple[str, ...]  # all that may be globals
    assigns: bool  # to a global, or to a variable of a closure


@functools.lru_cache(maxsize=1024)
def _scan(code: types.CodeType) -> _Code:
    inner = [_scan(constant) for constant in code.co_consts if isinstance(constant, types.CodeType)]
    names, assigns = {name for one in inner for name in one.names}, any(one.assigns for one in inner)
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL"):
            names.add(step.argval)
        assigns |= step.opname == "STORE_GLOBAL" or (step.opname == "STORE_DEREF" and step.argval in code.co_freevars)
    return _Code(tuple(sorted(names)), assigns)


def _is_importable(thing: Any) -> bool:
    """Reports whether a module, a function or a class is pickled by its name."""
    is_module = isinstance(thing, types.ModuleType)
    name = thing.__name__ if is_module else getattr(thing, "__module__", None)
    if not isinstance(name, str) or name == "__main__" or name not in sys.modules:
        return False
    if cloudpickle is not None and any(f"{name}.".startswith(f"{other}.") for other in _pickled_by_value()):
        return False
    found: Any = sys.modules[name]
    for part in () if is_module else getattr(thing, "__qualname__", "?").split("."):
        found = getattr(found, part, None)
    return found is thing


_pickled_by_value = getattr(cloudpickle, "list_registry_pickle_by_value", tuple)


def _contents(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return _UNSET


def _gather(thing: Any, parts: list[Any]) -> bool:
    """Lists the objects that a thing's pickle is made of. It returns False if any can change while it stays the same object."""
    kind = type(thing)
    if kind is types.FunctionType and any(thing is part for part in parts):
        parts.append(thing)
        return True
    parts.append(thing.__code__ if kind is types.FunctionType and len(parts) == 0 else thing)
    if kind in ATOMS or thing is _UNSET or isinstance(thing, (np.ufunc, np.number, np.dtype)):
        return True
    if kind is tuple:
        return len(thing) <= 64 and all(_gather(item, parts) for item in thing)
    if (callable(thing) or kind is types.ModuleType) and _is_importable(thing):
        parts.append(thing)
        return True
    if kind is not types.FunctionType or vars(thing) or thing.__kwdefaults__:
        return False
    names, assigns = _scan(thing.__code__)
    parts += thing.__code__, thing.__qualname__
    used = [*(thing.__globals__.get(name, _UNSET) for name in names), *map(_contents, thing.__closure__ or ()), *(thing.__defaults__ or ())]
    return not assigns and all(_gather(item, parts) for item in used)


class Functions:
    """Remembers the pickles of functions, since making one takes several times as long as all else in a short task."""

    _MOST, _LONGEST = 256, 1 << 15

    def __init__(self) -> None:
        self._known: dict[int, tuple[int, list[Any], bytes]] = {}

    def pickle_of(self, function: Any) -> bytes:
        """Returns nothing for a function that refers to something changeable, which must be pickled for each task."""
        parts: list[Any] = []
        if not _gather(function, parts):
            return b""
        # A function's pickle names the submodules that have been imported.
        modules, known_parts, data = self._known.get(id(parts[0]), (0, [], b""))
        if modules != len(sys.modules) or len(parts) != len(known_parts) or not all(map(operator.is_, parts, known_parts)):
            data = pickled(function)
            if len(data) > self._LONGEST:
                return b""
            if len(self._known) >= self._MOST:
                self._known.clear()
            self._known[id(parts[0])] = len(sys.modules), parts, data
        return data


def _new_function(code: bytes, namespace: dict[str, Any], cells: tuple[types.CellType, ...] | None) -> types.FunctionType:
    namespace.setdefault("__builtins__", __builtins__)
    return types.FunctionType(marshal.loads(code), namespace, closure=cells)


def _fill_function(function: types.FunctionType, state: tuple[dict[str, Any], dict[str, Any], list[str]]) -> None:
    used, attributes, submodules = state
    function.__globals__.update(used)
    for name, value in attributes.items():
        setattr(function, name, value)
    for name in submodules:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)


def _new_cell() -> types.CellType:
    return types.CellType()


def _fill_cell(cell: types.CellType, contents: tuple[Any, ...]) -> None:
    if contents:
        cell.cell_contents = contents[0]


def _submodules(code: types.CodeType, modules: list[str]) -> list[str]:
    """Returns those below some modules that the code may reach as attributes, as it does after `import a.b`."""
    inner = [name for constant in code.co_consts if isinstance(constant, types.CodeType) for name in _submodules(constant, modules)]
    below = [name for module in modules for attribute in code.co_names if (name := f"{module}.{attribute}") in sys.modules]
    return inner + below + (_submodules(code, below) if below else [])


class _FunctionPickler(pickle.Pickler):
    """Stands in for cloudpickle where that is not installed. It does functions and modules, but not classes."""

    def __init__(self, file: io.BytesIO, protocol: int) -> None:
        super().__init__(file, protocol)
        self._namespaces: dict[int, dict[str, Any]] = {}

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, types.ModuleType):
            return importlib.import_module, (thing.__name__,)
        if isinstance(thing, types.CellType):
            return _new_cell, (), () if _contents(thing) is _UNSET else (thing.cell_contents,), None, None, _fill_cell
        if isinstance(thing, type) and (thing.__module__ == "__main__" or "<locals>" in thing.__qualname__):
            raise pickle.PicklingError(f"the class {thing.__qualname__} cannot be imported; install cloudpickle, or define it in a module")
        if not isinstance(thing, types.FunctionType) or _is_importable(thing):
            return NotImplemented
        own = {name: thing.__globals__.get(name) for name in ("__name__", "__package__")}
        used = {name: thing.__globals__[name] for name in _scan(thing.__code__).names if name in thing.__globals__}
        attributes = {name: getattr(thing, name) for name in ("__name__", "__qualname__", "__defaults__", "__kwdefaults__", "__dict__")}
        modules = [one.__name__ for one in (*used.values(), *map(_contents, thing.__closure__ or ())) if isinstance(one, types.ModuleType)]
        creation = marshal.dumps(thing.__code__), self._namespaces.setdefault(id(thing.__globals__), own), thing.__closure__
        # What it refers to comes after the function, which may be among that.
        return _new_function, creation, (used, attributes, _submodules(thing.__code__, modules)), None, None, _fill_function


Pickler: Any = _FunctionPickler if cloudpickle is None else cloudpickle.CloudPickler


def pickled(thing: Any) -> bytes:
    file = io.BytesIO()
    Pickler(file, PROTOCOL).dump(thing)
    return file.getvalue()
