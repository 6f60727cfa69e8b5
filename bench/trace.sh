#!/usr/bin/env bash
# Measures opening, reporting on and playing a trace of a million ranks, and what recording with call sites costs beside EZTrace.
# It needs about 2 GB in TMPDIR.
#
# RANKS (default 1048576), EVENTS (100000000) and REPEATS (5, of LAMMPS) may be set.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

ranks=${RANKS:-1048576} events=${EVENTS:-100000000} repeats=${REPEATS:-5}
root=$PWD oriel=$PWD/bin/oriel
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mpicc.openmpi -g -O2 bench/trace/calls.c -o "$work/C"
mpifort.openmpi -g -O2 bench/trace/calls.f90 -o "$work/Fortran"
cp bench/trace/melt.lmp "$work"
cd "$work"

# measure COMMAND...: leaves its output in ./output, and prints its seconds and its peak memory in MiB,
# mapped pages included.
measure() {
  /usr/bin/time -o usage -f '%e %M' "$@" >output
  awk '{ printf "%s | %.0f", $1, $2 / 1024 }' usage
}

# metric UNIT: prints that figure of a Go benchmark's output.
metric() { grep -o "[0-9.]* $1" output | cut -d' ' -f1; }

scale() {
  local once=(-test.run '^$' -test.benchtime 1x -test.bench)
  local written
  (cd "$root" && go test -c -o "$work/play" ./viewer/tracepanel)
  written=$(measure "$oriel" trace synth -o big --json --ranks "$ranks" --events "$events" --pattern balanced,slanted,serial,groups,irregular)
  sync -f big # so that writing it back does not slow what follows
  echo "A synthetic trace of $ranks ranks and $(jq .events output) calls ($(du -sm big | cut -f1) MiB in $(find big -type f | wc -l) files, in the page cache), on $(nproc) cores."
  echo
  echo "| | seconds | peak MiB | frames a second |"
  echo "|---|--:|--:|--:|"
  echo "| generate it | $written | |"
  echo "| open | $(measure "$oriel" trace info big) | |"
  echo "| open and report | $(measure "$oriel" trace report big) | |"
  export ORIEL_BENCH_TRACE=$work/big
  echo "| open, report, and draw and encode it all for the viewer, in 600 frames of 1920×1080 | $(measure ./play "${once[@]}" Server) | $(metric fps) |"
  (cd "$root" && "$work/play" "${once[@]}" Browser) >output
  echo "| open it in headless Chromium, until the first frame | $(metric s/first-frame) | | |"
  echo "| and until the report's tables | $(metric s/tables) | | |"
  echo "| play it at 1920×1080 in Chromium, which shares the cores | | | $(metric fps) |"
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

# check_sites: fails unless each call of the last recording has its line, so that no figure is of a cheaper job.
check_sites() {
  "$oriel" trace info recorded --json | jq -e '.events == ([.sites[] | select(.line) | .calls] | add)' >/dev/null
}

overhead() {
  local tool language
  for ((i = 0; i < repeats; i++)); do
    for tool in none oriel eztrace; do
      for language in C Fortran; do
        ((i < 3)) || break
        under $tool 1 ./$language | awk -v row="$language $tool" '$1 == "ns_per_call" { print row, $2 }'
        [[ $tool != oriel ]] || check_sites
      done
      under $tool 2 lmp -in melt.lmp -log none | awk -v tool=$tool '/^Loop time/ { print "lammps", tool, $4 }'
    done
  done >timings
  echo "Recording, under Open MPI. oriel notes each call's site, and EZTrace does not. Each figure is the best of runs that alternate."
  echo "LAMMPS moves 4,000 atoms on 2 ranks, with $("$oriel" trace info recorded --json | jq '.events / .ranks | round') calls on each."
  echo
  echo "| recorder | C, ns a call | added | EZTrace's, as a multiple | Fortran, ns a call | added | EZTrace's, as a multiple | LAMMPS's loop, s | added |"
  echo "|---|--:|--:|--:|--:|--:|--:|--:|--:|"
  awk 'function cells(language, tool, added) {
      added = best[language, tool] - best[language, "none"]
      return sprintf("%.0f | %.0f | %.2f", best[language, tool], added, (best[language, "eztrace"] - best[language, "none"]) / added)
    }
    !(($1, $2) in best) || $3 < best[$1, $2] { best[$1, $2] = $3 }
    END {
      printf "| none | %.0f | | | %.0f | | | %.3f | |\n", best["C", "none"], best["Fortran", "none"], best["lammps", "none"]
      split("oriel eztrace", tools)
      for (i = 1; i <= 2; i++)
        printf "| %s | %s | %s | %.3f | %+.1f%% |\n", tools[i], cells("C", tools[i]), cells("Fortran", tools[i]),
          best["lammps", tools[i]], 100 * (best["lammps", tools[i]] / best["lammps", "none"] - 1)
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
