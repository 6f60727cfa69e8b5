#!/usr/bin/env bash
# Lints and type-checks the page's script, with the tools that package-lock.json pins.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

[[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --ignore-scripts --no-audit --no-fund --silent
npm run --silent check
