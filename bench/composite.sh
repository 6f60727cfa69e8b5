#!/usr/bin/env bash
# Composites IceT's images with IceT and with oriel, launched alike under Open
# MPI, and prints the ratios. Both check their result against a serial composite.
#
# RANKS (default "2 4 8"), FRAMES (15) and BACKEND (auto) may be set.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

frames=${FRAMES:-15} width=1920 height=1080
cores=$(lscpu -p=SOCKET,CORE | grep -v '^#' | sort -u | wc -l)
cores=$((cores < $(nproc) ? cores : $(nproc)))

echo "Compositing $width×$height on $cores cores, one thread a rank, in ms. IceT's figure is its best strategy's."
echo
echo "| ranks | mode | cover | oriel | IceT | times as fast |"
echo "|--:|---|--:|--:|--:|--:|"
for ranks in ${RANKS:-2 4 8}; do
  launch=(mpirun.openmpi -n "$ranks" --stdin none)
  ((EUID != 0)) || launch+=(--allow-run-as-root)
  ((ranks <= cores)) || launch+=(--oversubscribe --bind-to none --mca mpi_yield_when_idle 1)
  for mode in z blend; do
    for cover in 1 0.25; do
      peer=$(bench/peers/render/run.sh icet "$mode" "$ranks" "$width" "$height" "$cover" "$frames")
      ours=$("${launch[@]}" bin/oriel bench composite --mode "$mode" --size "${width}x$height" --cover "$cover" \
        --frames "$frames" --threads 1 --backend "${BACKEND:-auto}" --json)
      jq -rn --arg row "$ranks | $mode | $cover" --argjson o "$ours" --argjson p "$peer" '
        [$row] + ([$o.frame_ms, $p.frame_ms, $p.frame_ms / $o.frame_ms] | map(. * 100 | round / 100)) | "| " + join(" | ") + " |"'
    done
  done
done
