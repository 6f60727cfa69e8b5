#!/usr/bin/env bash
# Renders the generated example. `make demo` runs this under with-mpi.sh, which sets MPI and MPICC.
set -euo pipefail

ranks=3
launcher=()
# Each MPI's launcher lies beside its compiler wrapper, with the same suffix.
if [[ $MPI != none ]]; then launcher=("${MPICC%mpicc*}mpirun${MPICC##*mpicc}" -np "$ranks"); fi
if [[ $MPI == openmpi ]]; then
	launcher+=(--oversubscribe --bind-to none)
	((EUID != 0)) || launcher+=(--allow-run-as-root)
fi

bin/oriel example out/demo >/dev/null
if [[ $MPI != none ]] && command -v "${launcher[0]}" >/dev/null; then
	command=("${launcher[@]}" bin/oriel run --fresh out/demo/demo.toml)
else
	echo "No MPI here, so the ranks are embedded in one process."
	command=(bin/oriel run --fresh --ranks "$ranks" out/demo/demo.toml)
fi
echo "${command[*]}"
"${command[@]}"
echo "The picture is $PWD/out/demo/demo.png"
