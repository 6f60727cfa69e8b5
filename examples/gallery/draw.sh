#!/usr/bin/env bash
# Writes the job files of docs/gallery.md in a folder that has their data, and runs them: draw.sh ORIEL FOLDER
set -euo pipefail
oriel=$1 folder=$2

awk -v folder="$folder" '
	/^```/ { job = "" }
	/^# [a-z]+\.toml$/ { job = folder "/" $2; print job }
	job { print >job }
' "$(dirname "${BASH_SOURCE[0]}")/../../docs/gallery.md" >"$folder/jobs.txt"

while read -r job; do
	"$oriel" run --fresh "$job" </dev/null
done <"$folder/jobs.txt"
