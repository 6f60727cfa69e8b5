#!/usr/bin/env bash
# Peak memory against the data's size, on 1 and 12 ranks and under a small budget, and what placement by cost gains.
# It writes about 1.5 GiB into the cache folder while it runs. Give "memory" or "placement" for one table.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
exec /usr/bin/python3 -B bench/patches/measure.py bin/oriel "$@"
