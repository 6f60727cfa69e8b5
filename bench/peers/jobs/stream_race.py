#!/usr/bin/env python3
"""Times a picture of every step of an ADIOS2 stream, on oriel and on a Python reader with VTK, and prints a Markdown table."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from race import (
    CACHE,
    HERE,
    PACKAGES,
    VTK,
    Job,
    install,
    measure,
    same_picture,
    with_vtk,
    write_job,
)

ROOT = HERE.parents[2]
ADIOS2 = CACHE.parent / "oriel/adios2"


def beside_writer(arguments: argparse.Namespace, *reader: object) -> tuple[float, str]:
    """Returns the seconds and the output of a reader, for which the writer is already waiting."""
    with subprocess.Popen(["./stream", str(arguments.points), str(arguments.steps)]) as writer:
        while not Path("waves.sst").exists() and writer.poll() is None:
            time.sleep(0.01)
        try:
            run, output = measure(*reader)
        finally:
            writer.kill()
            Path("waves.sst").unlink(missing_ok=True)
    return run.seconds, output


def race(arguments: argparse.Namespace, kind: str) -> str:
    here = Path.cwd()
    job = write_job(Job(kind, "waves.sst"), here, here / f"{kind}-oriel")
    peer = with_vtk("stream_peer.py", ADIOS2 / "lib/libadios2_c.so", "waves", arguments.points, kind, f"{kind}-peer")
    ours, theirs = [], []
    for _ in range(arguments.rounds):
        for picture in here.glob(f"{kind}-oriel-*.png"):
            picture.unlink()
        ours.append(beside_writer(arguments, ROOT / "bin/oriel", "run", job)[0])
        theirs.append(float(beside_writer(arguments, *peer)[1].split()[-1]))
    agree, how = same_picture(here / f"{kind}-oriel-0000.png", here / f"{kind}-peer-0000.png")
    if not agree or len(list(here.glob(f"{kind}-*.png"))) != 2 * arguments.steps:
        sys.exit(f"the two did not draw the same {kind}: {how}")
    return f"| {kind} | {min(ours):.2f} | {min(theirs):.2f} | {min(theirs) / min(ours):.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=256, help="along each axis")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("kinds", nargs="*", default=["isosurface", "volume"])
    arguments = parser.parse_args()
    install(VTK, PACKAGES)
    install(ADIOS2, ["libadios2=2.12=nompi*"])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        library = [f"-I{ADIOS2}/include", f"-L{ADIOS2}/lib", f"-Wl,-rpath,{ADIOS2}/lib", "-ladios2_c", "-lm"]
        measure("cc", "-O3", ROOT / "examples/insitu/stream.c", *library, "-o", "stream")
        print(f"{arguments.steps} steps of {arguments.points}³ floats from one writer, on the same cores. Python's imports are not counted.\n")
        print("| layer | oriel (s) | Python and VTK (s) | times as fast |\n|---|---|---|---|")
        for kind in arguments.kinds:
            print(race(arguments, kind), flush=True)


if __name__ == "__main__":
    main()
