#!/usr/bin/env bash
# Times whole jobs, from files to PNGs, beside VTK. Its arguments are those of peers/jobs/race.py.
set -euo pipefail
exec python3 "$(dirname "${BASH_SOURCE[0]}")/peers/jobs/race.py" "$@"
