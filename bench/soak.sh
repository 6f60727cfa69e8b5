#!/usr/bin/env bash
# Memory over ten million tasks, from a program that never waits for them, processor time when idle,
# and the first frame after ten idle seconds.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

launch=(mpirun.openmpi -np 2 --stdin none --oversubscribe --bind-to none)
((EUID != 0)) || launch+=(--allow-run-as-root)
MPI=openmpi scripts/with-mpi.sh go build -o build/ ./bench/soak
"${launch[@]}" build/soak
printf '\nWith every message through MPI:\n\n'
"${launch[@]}" -x ORIEL_TRANSFER=two-sided build/soak

((EUID == 0)) || { echo "TCP hosts are left out, since making them needs root" >&2 && exit 0; }
hosts=$(mktemp -d)
trap 'scripts/netns-hosts.sh down "$hosts"; rm -rf "$hosts"' EXIT
scripts/netns-hosts.sh up "$hosts" 2 >&2
printf '\nOn two TCP hosts:\n\n'
scripts/netns-hosts.sh openmpi "$hosts" -np 2 "$PWD/build/soak" </dev/null

printf '\nFrames over TCP:\n\n| hosts | ranks | frame, ms | first after ten idle seconds | slowest of seven |\n|--:|--:|--:|--:|--:|\n'
for layout in "2 3" "12 12"; do
	read -r count ranks <<<"$layout"
	scripts/netns-hosts.sh down "$hosts"
	scripts/netns-hosts.sh up "$hosts" "$count" >&2
	printf '| %d ' "$count"
	scripts/netns-hosts.sh openmpi "$hosts" -np "$ranks" "$PWD/build/soak" -wake </dev/null
done
