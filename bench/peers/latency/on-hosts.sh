#!/usr/bin/env bash
# on-hosts.sh DIR PROGRAM [ARG...]: runs two ranks on the TCP hosts in DIR, one per core.
# The hosts share this machine's cores, so mpirun's own binding would put both ranks on the first.
set -euo pipefail

# shellcheck disable=SC2016 # each rank expands these
exec "$(dirname "${BASH_SOURCE[0]}")/../../../scripts/netns-hosts.sh" openmpi "$1" -np 2 --mca mpi_yield_when_idle 0 \
	sh -c 'exec taskset -c "$OMPI_COMM_WORLD_RANK" "$@"' sh "${@:2}" </dev/null
