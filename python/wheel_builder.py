"""The build backend of pyproject.toml. It needs nothing that pip would have to download.

The wheel holds the package, and with it the binary and the library for simulations, which it first has make build. If
ORIEL_BINARY names a binary, that one is taken. Without Go, the package will look for oriel on PATH.
"""

from __future__ import annotations

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import sysconfig
import zipfile
from pathlib import Path
from typing import Any

CLONE = Path(__file__).resolve().parent.parent
PACKAGE = CLONE / "python/oriel"


def _project(key: str) -> Any:
    """Reads a key of [project]. Python has a parser of TOML only from 3.11, and these values are also JSON."""
    found = re.search(rf"^{key} = (.*)$", (CLONE / "pyproject.toml").read_text("utf-8"), re.MULTILINE)
    assert found
    return json.loads(found[1])


def _programs() -> dict[str, Path]:
    binary = os.environ.get("ORIEL_BINARY")
    if not binary and shutil.which("go") and shutil.which("make"):
        subprocess.run(["make", "-C", CLONE, "build"], check=True)
    paths = {
        "oriel/bin/oriel": Path(shutil.which(binary) or binary) if binary else CLONE / "bin/oriel",
        "oriel/lib/liboriel.so.1": Path(os.environ.get("ORIEL_LIBRARY") or CLONE / "build/insitu/lib/liboriel.so.1"),
    }
    return {name: path for name, path in paths.items() if path.exists()}


def _write(folder: str, files: dict[str, bytes], tag: str) -> str:
    stem = f"{_project('name')}-{_project('version')}"
    about = {"Metadata-Version": "2.1", "Name": _project("name"), "Version": _project("version"), "Summary": _project("description")}
    lines = [*about.items(), ("Requires-Python", _project("requires-python")), *(("Requires-Dist", need) for need in _project("dependencies"))]
    files[f"{stem}.dist-info/METADATA"] = "".join(f"{key}: {value}\n" for key, value in lines).encode()
    files[f"{stem}.dist-info/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: oriel\nRoot-Is-Purelib: {str(tag == 'any').lower()}\nTag: py3-none-{tag}\n".encode()
    for notice in (CLONE / "LICENSE", CLONE / "THIRD_PARTY.md"):
        files[f"{stem}.dist-info/{notice.name}"] = notice.read_bytes()
    digests = {name: base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=") for name, content in files.items()}
    record = "".join(f"{name},sha256={digests[name]},{len(content)}\n" for name, content in files.items())
    files[f"{stem}.dist-info/RECORD"] = f"{record}{stem}.dist-info/RECORD,,\n".encode()
    wheel = f"{stem}-py3-none-{tag}.whl"
    with zipfile.ZipFile(Path(folder, wheel), "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if "/bin/" in name else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return wheel


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    programs = _programs()
    paths = {**{f"oriel/{path.name}": path for path in sorted(PACKAGE.glob("*.*"))}, **programs}
    tag = re.sub(r"\W", "_", sysconfig.get_platform()) if programs else "any"
    return _write(wheel_directory, {name: path.read_bytes() for name, path in paths.items()}, tag)


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    _programs()  # the package finds them in the clone
    return _write(wheel_directory, {"oriel.pth": f"{PACKAGE.parent}\n".encode()}, "any")


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    stem = f"{_project('name')}-{_project('version')}"
    subprocess.run(["git", "-C", CLONE, "archive", f"--prefix={stem}/", "-o", Path(sdist_directory, f"{stem}.tar.gz").resolve(), "HEAD"], check=True)
    return f"{stem}.tar.gz"
