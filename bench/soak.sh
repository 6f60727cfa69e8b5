#!/usr/bin/env bash
# Memory over ten million tasks, from a program that never waits for them, and processor time when idle.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

launch=(mpirun.openmpi -np 2 --stdin none --oversubscribe --bind-to none)
((EUID != 0)) || launch+=(--allow-run-as-root)
MPI=openmpi scripts/with-mpi.sh go build -o build/ ./bench/soak
"${launch[@]}" build/soak
printf '\nWith every message through MPI:\n\n'
"${launch[@]}" -x ORIEL_TRANSFER=two-sided build/soak
