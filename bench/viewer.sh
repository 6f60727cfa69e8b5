#!/usr/bin/env bash
# Drags a 256^3 volume, and a cloud of particles, in headless Chromium, and times input to picture.
# Chromium draws in software, on the same cores as oriel; a user's browser has a computer of its own.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

data=${XDG_CACHE_HOME:-$HOME/.cache}/oriel-peers/data
[[ -e $data/sparse_256x256x256_float32.raw ]] || /usr/bin/python3 bench/peers/render/make_volumes.py 256 "$data" >&2
mkdir -p build
go test -c -o build/viewer.test ./viewer

row() {
	local name=$1 output
	shift
	output=$(ORIEL_VIEW=$(printf '%s\n' "$PWD/bin/oriel" view --json "$@") build/viewer.test -test.run '^$' -test.bench Drag -test.benchtime 1x) ||
		{ echo "$output" >&2; return 1; }
	echo "| $name $(grep '^|' <<<"$output")"
}

echo "A window of 1280 by 800, the viewer's own choices, and 5 s of dragging with 60 events a second."
echo
echo '| data | input to picture, median (ms) | share of the 50 ms limit | 95th percentile (ms) | pictures a second | release to full picture (ms) |'
echo '|---|---|---|---|---|---|'
row 'dense 256³' "$data/dense_256x256x256_float32.raw"
row 'sparse 256³' "$data/sparse_256x256x256_float32.raw"
row 'dense 256³, isosurface' "$data/dense_256x256x256_float32.raw" --kind isosurface
row 'dense 256³, translucent isosurface' "$data/dense_256x256x256_float32.raw" --kind isosurface --opacity 0.4
row 'particles' "$data/particles.xyz"
row 'particles, occlusion and shadows' "$data/particles.xyz" --ambient-occlusion --shadows
