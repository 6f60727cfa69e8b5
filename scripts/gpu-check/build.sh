#!/usr/bin/env bash
# Builds a folder that checks oriel on a GPU machine which has no Go, MPI or network.
#
#   build.sh FOLDER
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

folder=${1:?usage: ${0##*/} FOLDER}
most_mib=60
flags=(-ldflags "-s -w -X main.version=$(git describe --tags --always --dirty 2>/dev/null || echo unknown)")

programs=$(mktemp -d)
trap 'rm -rf "$programs"' EXIT
mkdir -p "$folder"
export CGO_ENABLED=1
scripts/old-glibc.sh run go build "${flags[@]}" -o "$programs/oriel" ./cmd/oriel
scripts/old-glibc.sh run go test -c -vet=off "${flags[@]}" -o "$programs/" ./cuda ./kernels/gpu ./render ./insitu
scripts/old-glibc.sh check "$programs"
tar -czf "$folder/programs.tar.gz" -C "$programs" .
cp scripts/gpu-check/check.sh "$folder/"

mib=$(du -sm --apparent-size "$folder" | cut -f1)
((mib < most_mib)) || { echo "$folder takes $mib MiB, and must stay under $most_mib" >&2; exit 1; }
echo "$folder takes $mib MiB. Copy it to a GPU machine and run check.sh there."
