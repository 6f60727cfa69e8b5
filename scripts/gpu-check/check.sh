#!/usr/bin/env bash
# Compares oriel's GPU kernels with the Go ones on this machine, renders on 1 to 8 ranks, and prints
# frame times beside the CPU's. Arguments go to `oriel bench gpu`. The status is 0 only if all is right.
set -uo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")" || exit

failed=()
programs=$(mktemp -d) || exit
trap 'rm -rf "$programs"' EXIT
tar -xzf programs.tar.gz -C "$programs" || exit
oriel=$programs/oriel

# in_time COMMAND...: stops it when the whole check has had its time. Arguments of the user's own lift that limit.
most_seconds=$(($# ? 86400 : 590))
in_time() {
	local status=124
	((SECONDS >= most_seconds)) || { timeout -k 5 $((most_seconds - SECONDS)) "$@"; status=$?; }
	((status != 124)) || echo "out of time after $SECONDS s"
	return "$status"
}

# suite PROGRAM TITLE: a suite must run some tests, and skip none.
suite() {
	local output
	printf '\n## %s\n\n' "$2"
	if output=$(in_time env ORIEL_TEST_GPU=real "$programs/$1" -test.v -test.run '^TestGPU' 2>&1) &&
		[[ $output == *'--- PASS'* && $output != *'--- SKIP'* ]]; then
		grep -e '--- PASS' <<<"$output"
	else
		echo "$output"
		failed+=("$2")
	fi
}

printf '## Machine\n\n'
"$oriel" --version
gpus=$(in_time "$oriel" doctor | grep -E '^[a-z]+ +gpu ')
echo "$gpus"
if [[ $gpus != *'the start-up check'* ]]; then
	printf '\nFAILED: there is no GPU to check\n'
	exit 1
fi

suite cuda.test 'The driver, and arrays as payloads'
suite gpu.test 'Each kernel beside its Go twin'
suite render.test 'The picture suite on 1 to 8 and 19 ranks'
suite insitu.test 'Simulations that publish device memory'

printf '\n## Frame times\n\n'
in_time "$oriel" bench gpu --scratch "$programs" "$@" || failed+=('frames on one rank')
for ranks in 2 4 8; do
	echo
	in_time "$oriel" bench gpu --ranks "$ranks" --scenes volume,iso,spheres "$@" || failed+=("frames on $ranks ranks")
done

echo
if ((${#failed[@]})); then
	printf 'FAILED: %s\n' "${failed[@]}"
	exit 1
elif [[ $gpus == *'not a GPU'* ]]; then
	echo 'FAILED: all agrees, but this was the test driver, so nothing has run on a GPU'
	exit 1
fi
echo PASSED
