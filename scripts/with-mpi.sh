#!/usr/bin/env bash
# Runs a command with Go set up for one MPI: the build tag, and cgo's flags.
#
#   [MPI=auto|openmpi|mpich|none] [MPI_PREFIX=DIR] [MPICC=WRAPPER] with-mpi.sh COMMAND...
#
# The command also finds the choice in MPI (openmpi, mpich or none) and MPICC.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

die() { echo "with-mpi: $*" >&2; exit 2; }

# Prints the command line of a compiler wrapper. Cray's cc has no -show, and links an MPI only if its module is loaded.
show() {
	local libraries
	if [[ ${1##*/} != cc ]]; then
		"$1" -show
	else
		libraries=$("$1" --cray-print-opts=libs) && [[ $libraries == *-lmpi* ]] || return 1
		# Go's linker tries flags out with every -Wl but no -L, so a library may not stay inside a -Wl.
		libraries=$(sed -E 's/,(-l[^, ]*)/ \1/g; s/( -l[^, ]*),-/\1 -Wl,-/g' <<<"$libraries")
		# Nothing calls the GPU transport library, which MPI looks for by name, so the linker must not drop it.
		echo "cc $("$1" --cray-print-opts=cflags) -Wl,--no-as-needed $libraries"
	fi
}

# Prints the family of a compiler wrapper. Intel MPI, MVAPICH and Cray's MPI count as MPICH, whose ABI they have.
family() {
	show "$1" >/dev/null 2>&1 || return 1
	if "$1" --showme:version 2>&1 | grep 'Open MPI' >/dev/null; then echo openmpi; else echo mpich; fi
}

# On a Cray, cc links the GPU transport library, which the mpicc beside it leaves out. Elsewhere the plain name
# comes first: it is the one that a loaded module puts on PATH.
candidates() {
	if [[ -n ${MPICC:-} ]]; then
		echo "$MPICC"
	elif [[ -n ${MPI_PREFIX:-} ]]; then
		echo "$MPI_PREFIX/bin/mpicc"
	else
		printf '%s\n' cc mpicc mpicc.openmpi mpicc.mpich
	fi
}

choose() {
	local wrapper found
	while read -r wrapper; do
		if found=$(family "$wrapper") && [[ $MPI == auto || $MPI == "$found" ]]; then
			MPI=$found MPICC=$(command -v "$wrapper")
			return
		fi
	done < <(candidates)
	[[ $MPI == auto && -z ${MPICC:-}${MPI_PREFIX:-} ]] ||
		die "no compiler wrapper for MPI=$MPI among: $(candidates | xargs); load its module, or set MPI_PREFIX or MPICC"
	MPI=none
}

set_go_flags() {
	local word words compile=() link=()
	read -ra words <<<"$(show "$MPICC" | xargs)"
	for word in "${words[@]:1}"; do
		case $word in
		-I* | -D*) compile+=("$word") ;;
		-L* | -l* | -Wl,* | -pthread | -Xlinker | -rpath | /* | --enable-new-dtags) link+=("$word") ;;
		esac
	done
	# gompi always asks for -lmpi, which could pull in a second MPI. An empty archive answers it.
	if [[ " ${link[*]} " != *" -lmpi "* ]]; then
		mkdir -p "$root/build/no-libmpi"
		[[ -s $root/build/no-libmpi/libmpi.a ]] || echo '!<arch>' >"$root/build/no-libmpi/libmpi.a"
		link=("'-L$root/build/no-libmpi'" "${link[@]}")
	fi
	CGO_CFLAGS="${compile[*]} $(go env CGO_CFLAGS)"
	CGO_LDFLAGS="${link[*]} $(go env CGO_LDFLAGS)"
	GOFLAGS="$(go env GOFLAGS) -tags=mpi"
	export CGO_ENABLED=1 CGO_CFLAGS CGO_LDFLAGS GOFLAGS MPICC
}

(($#)) || die "usage: ${0##*/} COMMAND..."
# A Go that knows this setting (1.21 or later) gets the version in go.mod by itself, or says why it cannot.
[[ -n $(go env GOTOOLCHAIN 2>/dev/null) ]] || die "Go 1.26 is not on PATH; install it, or load its module"
export MPI=${MPI:-auto}
[[ $MPI =~ ^(auto|openmpi|mpich|none)$ ]] || die "MPI is \"$MPI\"; use auto, openmpi, mpich or none"
[[ $MPI == none ]] || choose
[[ $MPI == none ]] || set_go_flags
exec "$@"
