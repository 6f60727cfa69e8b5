#!/usr/bin/env bash
# Times pictures of a NumPy array from Python, beside those of its file and beside VTK. Its arguments are sides of the array.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export PYTHONPATH=$PWD/python:$PWD/bench/peers/jobs
exec python3 -B -c 'import subprocess, sys, race
race.install(race.VTK, race.PACKAGES)
sys.exit(subprocess.call(race.with_vtk("from_python.py", *sys.argv[1:])))' "$@"
