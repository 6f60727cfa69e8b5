#!/usr/bin/env bash
# Draws every step of an ADIOS2 stream, beside a Python reader with VTK. Its arguments are those of peers/jobs/stream_race.py.
set -euo pipefail
exec python3 "$(dirname "${BASH_SOURCE[0]}")/peers/jobs/stream_race.py" "$@"
