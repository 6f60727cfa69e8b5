#!/usr/bin/env bash
# What a task costs in oriel and in its peers, on two ranks bound to a core each, and the heat example beside
# the same loop in bare MPI. Every figure is the median of ROUNDS (default 5) interleaved runs.
#
# SLOW_PEERS (default "dask ray", whose first run installs them) are run once. As root, oriel and bare MPI
# also run between two TCP hosts.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

launch=(mpirun.openmpi -np 2 --stdin none --oversubscribe --map-by core --bind-to core:overload-allowed
	--mca pml ob1 --mca btl "self,vader" --mca oob_tcp_if_include lo)
((EUID != 0)) || launch+=(--allow-run-as-root)
MPI=openmpi scripts/with-mpi.sh go build -o build/ ./examples/heat ./examples/heat/direct

hosts=
if ((EUID == 0)); then
	hosts=$(mktemp -d)
	trap 'scripts/netns-hosts.sh down "$hosts"; rm -rf "$hosts"' EXIT
	scripts/netns-hosts.sh up "$hosts" 2 >&2
else
	echo "TCP hosts are left out, since making them needs root" >&2
fi

named() { jq -c --arg peer "$1" '.peer = $peer'; }

for round in $(seq "${ROUNDS:-5}"); do
	"${launch[@]}" bin/oriel bench latency --json
	"${launch[@]}" -x ORIEL_TRANSFER=two-sided bin/oriel bench latency --json | named "oriel, all through MPI"
	peers="starpu mpi"
	((round > 1)) || peers+=" ${SLOW_PEERS-dask ray}"
	for peer in $peers; do
		bench/peers/latency/run.sh "$peer"
	done
	"${launch[@]}" build/heat | named oriel
	"${launch[@]}" -x ORIEL_TRANSFER=two-sided build/heat | named "oriel, all through MPI"
	"${launch[@]}" build/direct | named mpi
	if [[ $hosts ]]; then
		bench/peers/latency/on-hosts.sh "$hosts" "$PWD/bin/oriel" bench latency --json | named "oriel, TCP"
		TCP_HOSTS=$hosts bench/peers/latency/run.sh mpi | named "mpi, TCP"
	fi
done | jq -rs '
	def median: sort | .[length / 2 | floor];
	def show: if . == null then "" elif . >= 100 then round else . * 100 | round / 100 end;
	def row: "| " + (map(tostring) | join(" | ")) + " |";
	. as $runs | (reduce .[].peer as $p ([]; if index([$p]) then . else . + [$p] end)) as $peers
	| def of($peer; $key): [$runs[] | select(.peer == $peer) | .[$key] | values] | median;
	def lead($peer; $key): (of("oriel"; $key)) as $ours | (of($peer; $key)) as $theirs
		| if $ours and $theirs then (if $key | endswith("_s") then $ours / $theirs else $theirs / $ours end) else null end;
	(["measure"] + $peers + ["times better than StarPU", "than bare MPI"] | row),
	("|---" + "|--:" * ($peers | length + 2) + "|"),
	(["roundtrip_p50_us", "round trip, µs"], ["roundtrip_p99_us", "round trip p99, µs"], ["hop_us", "hop, µs"],
		["chain_us", "chain, µs"], ["fanout_per_s", "fan-out, tasks/s"], ["metg_us", "METG, µs"],
		["payload_gb_s", "64 MiB payload, GB/s"], ["ms", "heat stencil, ms"]
		| .[0] as $key | [.[1]] + ([of($peers[]; $key), lead("starpu", "mpi"; $key)] | map(show)) | row)'
