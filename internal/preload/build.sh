#!/bin/sh
# Builds a library to preload, and the file that has Open MPI pass it on: build.sh LIBRARY.so VARIABLE SOURCE...
set -eu
library=$1 variable=$2
shift 2

# Not CC, and cc last: on clusters those are often MPI wrappers, which would link their MPI into every process.
compiler=${ORIEL_CC:-$(command -v gcc || command -v clang || echo cc)}
if ! command -v "$compiler" >/dev/null; then
	echo "there is no C compiler; put gcc or clang on PATH, name one in ORIEL_CC, or run this once on a host that has one and shares this folder" >&2
	exit 1
fi
mkdir -p "$(dirname "$library")"
printf -- '-x LD_PRELOAD\n-x %s\n' "$variable" >"${library%.so}.conf"
# The program's C++ exceptions may pass through the library's functions.
"$compiler" -std=gnu11 -O2 -fPIC -shared -fvisibility=hidden -fexceptions -DORIEL_API= -pthread -o "$library" "$@" -ldl
