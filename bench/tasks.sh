#!/usr/bin/env bash
# What a task costs from Python, beside Dask and Ray, and a map and a reduce over a file beside Dask.
# The tasks' figures are medians of ROUNDS (default 3) interleaved runs. The first run installs the peers.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

{
	for _ in $(seq "${ROUNDS:-3}"); do
		for peer in python dask ray; do
			bench/peers/latency/run.sh "$peer"
		done
	done
	bench/peers/latency/run.sh map
} | jq -rs '
	def median: sort | .[length / 2 | floor];
	def show: if . == null then "" elif . >= 100 then round else . * 100 | round / 100 end;
	def row: "| " + (map(tostring) | join(" | ")) + " |";
	. as $runs | ["dask", "dask, threads", "ray"] as $peers
	| def of($peer; $key): [$runs[] | select(.peer == $peer) | .[$key] | values] | median;
	def lead($key): of("python"; $key) as $ours | [of($peers[]; $key) | values]
		| if $ours then (if $key | endswith("_s") then $ours / max else min / $ours end) else null end;
	(["measure", "oriel"] + $peers + ["times better than the best"] | row),
	("|---" + "|--:" * 5 + "|"),
	(["roundtrip_p50_us", "round trip, µs"], ["roundtrip_p99_us", "round trip p99, µs"], ["hop_us", "hop, µs"],
		["chain_us", "chain, µs"], ["fanout_per_s", "fan-out, tasks/s"], ["metg_us", "METG, µs"],
		["put_gb_s", "64 MiB from the script to a task, GB/s"], ["payload_gb_s", "64 MiB from task to task, GB/s"],
		["moments_ms", "moments of a file, ms"], ["steepness_ms", "histogram of its gradient, ms"]
		| .[0] as $key | [.[1]] + ([of("python", $peers[]; $key), lead($key)] | map(show)) | row)'
