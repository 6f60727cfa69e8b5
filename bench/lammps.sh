#!/usr/bin/env bash
# What 'oriel lammps' costs LAMMPS, as the processor time of its whole process, the library's thread included.
# Arguments: lattice cells along each axis, steps, and rounds, of which the best counts.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
oriel=$root/bin/oriel cells=${1:-16} steps=${2:-500} rounds=${3:-3}
command -v lmp >/dev/null || { echo "This benchmark needs LAMMPS's lmp." >&2; exit 1; }

work=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null; wait; rm -rf "$work"' EXIT
cd "$work"
lmp=(lmp -in "$root/examples/insitu/in.melt" -var cells "$cells" -var steps "$steps" -screen none -log none)
"$oriel" lammps -- true 2>/dev/null # builds the library, if need be

seconds() {
	local TIMEFORMAT='%U %S'
	{ time "$@" 2>lammps.log; } 2>&1 | awk '{ print $1 + $2 }'
}

# beside_job EVERY: oriel fetches the due steps, and draws none.
beside_job() {
	printf '[data]\npath = "melt.oriel"\n[live]\nevery = %s\nwhen = "false"\n' "$1" >job.toml
	"$oriel" run job.toml >oriel.log 2>&1 &
	seconds env ORIEL_WAIT=60 "$oriel" lammps -- "${lmp[@]}"
	wait $! || { cat oriel.log >&2; exit 1; }
}

for ((round = 0; round < rounds; round++)); do
	seconds "${lmp[@]}" >>plain
	seconds "$oriel" lammps -- "${lmp[@]}" >>unwatched
	beside_job 100 >>hundredth
	beside_job 1 >>every
done

best() { sort -g "$1" | head -1; }
row() { awk -v name="$1" -v took="$(best "$2")" -v plain="$(best plain)" 'BEGIN { printf "| %s | %.3f | %.3f |\n", name, took, took / plain }'; }
echo "$((4 * cells ** 3)) Lennard-Jones atoms on one rank, for $steps steps."
echo
echo "| LAMMPS | processor time (s) | ratio |"
echo "|---|---|---|"
row "without oriel" plain
row "with nobody watching" unwatched
row "with a job that takes every 100th step" hundredth
row "with a job that takes every step" every
