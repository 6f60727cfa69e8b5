#!/usr/bin/env bash
# The messages of one replayed frame in the simulator, up to 16,384 ranks. They are counts, the same on any machine.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
bin/oriel bench scale --ranks 16384 --plot build/scale.png
