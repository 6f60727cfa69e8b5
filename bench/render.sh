#!/usr/bin/env bash
# Renders OSPRay's scenes with OSPRay and with each vector back end, on the
# same threads, and prints the ratios. Fails if a volume's picture is not within
# 40 dB of OSPRay's, or 25 dB if it is shaded, or a translucent one within 33 dB.
# peers/render/README.md says why, and how ambient occlusion is compared.
#
# THREADS (default: all cores), SIZE (1024) and FRAMES (9) may be set, and ONLY to a
# pattern that picks scenes, such as 'translucent|occluded'.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

threads=${THREADS:-$(nproc)} size=${SIZE:-1024} frames=${FRAMES:-9}
data=${XDG_CACHE_HOME:-$HOME/.cache}/oriel-peers/data
[[ -e $data/particles.xyz ]] || /usr/bin/python3 bench/peers/render/make_volumes.py 256 "$data"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

backends=()
for backend in avx512 avx2 go; do
  if [[ $backend != go || ${#backends[@]} == 0 ]] &&
    bin/oriel bench composite --size 1x1 --frames 1 --backend "$backend" >/dev/null 2>&1; then
    backends+=("$backend")
  fi
done

echo "Frames of $size×$size on $threads threads, in ms. Set-up runs from data in memory, as OSPRay's does."
echo
echo "| scene | back end | oriel | OSPRay | times as fast | set-up | OSPRay's | times as fast | set-up from the file | PSNR, dB |"
echo "|---|---|--:|--:|--:|--:|--:|--:|--:|--:|"
declare -A least_db=([volume]=40 [shaded]=25 [translucent]=33)
status=0

# ospray FRAMES OUT [RATE] and oriel FRAMES BACKEND draw the scene in hand.
ospray() { bench/peers/render/run.sh ospray "$scene" "$peer_file" "$size" "$threads" "$@" </dev/null; }
oriel() {
  bin/oriel bench render "$scene" "$data/$file" --size "$size" --threads "$threads" --frames "$1" \
    --backend "$2" --reference "$scratch/peer.ppm" --json </dev/null
}

# like_rays prints the most rays for a pixel with which OSPRay's occlusion is no nearer to the reference than oriel's.
like_rays() {
  local ours rays
  ours=$(oriel 1 "${backends[0]}" | jq .psnr_db)
  for rays in 1 2 4 8 16; do
    ospray 0 "$scratch/noisy.ppm" $((2 * rays)) >/dev/null
    /usr/bin/python3 bench/peers/render/psnr.py "$scratch"/{noisy,peer}.ppm | jq -e ". <= $ours" >/dev/null || break
  done
  echo "$rays"
}

while read -r scene file label; do
  [[ $scene =~ ${ONLY:-.} ]] || continue
  peer_file=$data/$file
  if [[ $scene == translucent || $scene == occluded-iso ]]; then
    peer_file=$scratch/surface.triangles
    /usr/bin/python3 bench/peers/render/make_triangles.py "$data/$file" "$peer_file"
  fi
  if [[ $scene == occluded-* ]]; then
    ospray 0 "$scratch/peer.ppm" 64 >/dev/null
    rays=$(like_rays)
    label+=", OSPRay at $rays rays"
    peer=$(ospray "$frames" "$scratch/noisy.ppm" "$rays")
  else
    peer=$(ospray "$frames" "$scratch/peer.ppm")
  fi
  for backend in "${backends[@]}"; do
    ours=$(oriel "$frames" "$backend")
    jq -rn --arg name "$label" --argjson o "$ours" --argjson p "$peer" '
      [$name, $o.backend] + ([$o.frame_ms, $p.frame_ms, $p.frame_ms / $o.frame_ms, $o.setup_ms, $p.setup_ms, $p.setup_ms / $o.setup_ms,
        $o.file_setup_ms, $o.psnr_db] | map(. * 10 | round / 10)) | "| " + join(" | ") + " |"'
    if ! jq -e ".psnr_db >= ${least_db[$scene]:-0}" <<<"$ours" >/dev/null; then
      echo "error: the $label on $backend is not within ${least_db[$scene]} dB of OSPRay's" >&2
      status=1
    fi
  done
done <<'END'
volume dense_256x256x256_float32.raw dense volume
volume sparse_256x256x256_float32.raw sparse volume
shaded dense_256x256x256_float32.raw dense volume, shaded
shaded sparse_256x256x256_float32.raw sparse volume, shaded
iso dense_256x256x256_float32.raw dense isosurface
iso sparse_256x256x256_float32.raw sparse isosurface
spheres particles.xyz a million spheres
translucent dense_256x256x256_float32.raw dense isosurface, translucent
translucent sparse_256x256x256_float32.raw sparse isosurface, translucent
occluded-iso dense_256x256x256_float32.raw dense isosurface, occluded
occluded-spheres particles.xyz a million spheres, occluded
END
exit "$status"
