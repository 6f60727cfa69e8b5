#!/usr/bin/env bash
# Measures opening and playing a large trace, and what recording costs beside EZTrace.
# It needs about 1.5 GB in TMPDIR.
#
# RANKS (default 16384), EVENTS (100000000) and REPEATS (7, of LAMMPS) may be set.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

ranks=${RANKS:-16384} events=${EVENTS:-100000000} repeats=${REPEATS:-7}
root=$PWD oriel=$PWD/bin/oriel
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go test -c -o "$work/play" ./viewer/tracepanel
mpicc.openmpi -O2 bench/trace/calls.c -o "$work/calls"
cp bench/trace/melt.lmp "$work"
cd "$work"

# measure COMMAND...: leaves its output in ./output, and prints its seconds and its peak memory in MiB.
measure() {
  /usr/bin/time -o usage -f '%e %M' "$@" >output
  awk '{ printf "%s | %.0f", $1, $2 / 1024 }' usage
}

rate() { grep -o '[0-9.]* fps' output | cut -d' ' -f1; }

scale() {
  local once=(-test.run '^$' -test.benchtime 1x -test.bench)
  "$oriel" trace synth -o big --ranks "$ranks" --events "$events" --pattern balanced,slanted,serial,groups,irregular >/dev/null
  echo "A synthetic trace of $ranks ranks and $events calls ($(du -sm big | cut -f1) MiB, in the page cache), on $(nproc) cores."
  echo
  echo "| | seconds | peak MiB | frames a second |"
  echo "|---|--:|--:|--:|"
  echo "| open | $(measure "$oriel" trace info big) | |"
  export ORIEL_BENCH_TRACE=$work/big
  echo "| open, and draw and encode it all for the viewer, in 600 frames of 1920×1080 | $(measure ./play "${once[@]}" Server) | $(rate) |"
  (cd "$root" && "$work/play" "${once[@]}" Browser) >output
  echo "| play it at that size in headless Chromium, which shares the cores | | | $(rate) |"
  echo "| open and report | $(measure "$oriel" trace report big) | |"
  rm -r big
}

formats() {
  "$oriel" trace synth -o small --ranks 256 --events 5000000 >/dev/null
  "$oriel" trace export small -o archive >/dev/null
  echo "Reading 5 million calls of 256 ranks."
  echo
  echo "| reader | format | MiB on disk | seconds | peak MiB |"
  echo "|---|---|--:|--:|--:|"
  echo "| oriel | recording | $(du -sm small | cut -f1) | $(measure "$oriel" trace info small) |"
  echo "| oriel | OTF2 | $(du -sm archive | cut -f1) | $(measure "$oriel" trace info archive) |"
  echo "| otf2-print --silent | OTF2 | $(du -sm archive | cut -f1) | $(measure otf2-print --silent archive/traces.otf2) |"
}

# under TOOL RANKS PROGRAM...: runs an MPI program alone, under oriel's recorder or under EZTrace.
under() {
  local tool=$1 launch=(mpirun.openmpi -n "$2" --stdin none --oversubscribe)
  shift 2
  ((EUID != 0)) || launch+=(--allow-run-as-root)
  rm -rf ./*_trace
  case $tool in
  none) "${launch[@]}" "$@" ;;
  oriel) "$oriel" trace record -o recorded -- "${launch[@]}" "$@" ;;
  eztrace) "${launch[@]}" eztrace -t openmpi "$@" ;;
  esac 2>errors || { cat errors >&2; return 1; }
}

overhead() {
  local tool
  for ((i = 0; i < repeats; i++)); do
    for tool in none oriel eztrace; do
      ((i >= 3)) || under $tool 1 ./calls | awk -v tool=$tool '$1 == "ns_per_call" { print "call", tool, $2 }'
      under $tool 2 lmp -in melt.lmp -log none | awk -v tool=$tool '/^Loop time/ { print "lammps", tool, $4 }'
    done
  done >timings
  echo "Recording, under Open MPI. Each figure is the best of runs that alternate."
  echo "LAMMPS moves 4,000 atoms on 2 ranks, with $("$oriel" trace info recorded --json | jq '.events / .ranks | round') calls on each."
  echo
  echo "| recorder | ns a call | added | EZTrace's, as a multiple | LAMMPS's loop, s | added |"
  echo "|---|--:|--:|--:|--:|--:|"
  awk '!(($1, $2) in best) || $3 < best[$1, $2] { best[$1, $2] = $3 }
    END {
      printf "| none | %.0f | | | %.3f | |\n", best["call", "none"], best["lammps", "none"]
      split("oriel eztrace", tools)
      for (i = 1; i <= 2; i++) {
        added = best["call", tools[i]] - best["call", "none"]
        printf "| %s | %.0f | %.0f | %.2f | %.3f | %+.1f%% |\n", tools[i], best["call", tools[i]], added,
          (best["call", "eztrace"] - best["call", "none"]) / added,
          best["lammps", tools[i]], 100 * (best["lammps", tools[i]] / best["lammps", "none"] - 1)
      }
    }' timings
}

(($#)) || set -- scale formats overhead
for part in "$@"; do
  case $part in
  scale) scale ;;
  formats) formats ;;
  overhead) overhead ;;
  *) echo "usage: $0 [scale] [formats] [overhead]" >&2 && exit 2 ;;
  esac
  echo
done
