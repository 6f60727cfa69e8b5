#!/usr/bin/env bash
# Installs what is missing: Debian packages (as root, or through sudo), and in the user's cache
# what Debian lacks. What cannot be installed is named, and is no failure, except for the linters.
#
#   setup.sh demo|test|cuda|lint
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/oriel
golangci_version=v2.16.0

compiler_packages=(gcc libc6-dev)
openmpi_packages=(openmpi-bin libopenmpi-dev)
test_packages=(
	"${compiler_packages[@]}" "${openmpi_packages[@]}" mpich libmpich-dev g++ gfortran cmake pkg-config git jq time
	slurmctld slurmd slurm-client munge libpmix-dev iproute2 procps openssh-client openssh-server
	lammps liblammps-dev libmeep-openmpi-dev
	otf2-tools libopen-trace-format2-dev eztrace scalapack-mpi-test
	python3-numpy python3-mpi4py python3-vtk9 teem-apps chromium ffmpeg environment-modules
)

say() { echo "setup: $*" >&2; }

as_root() {
	if ((EUID == 0)); then "$@"; elif [[ -t 0 ]]; then sudo "$@"; else sudo -n "$@"; fi
}

installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# Prints "NAME TARGET" for each of Debian's alternatives that choose the default MPI.
default_mpi() {
	update-alternatives --get-selections | awk '$1 ~ /^mpi(run|-.*)?$/ { print $1, $3 }'
}

# restore_default_mpi SELECTIONS: a newly installed MPI must not displace the one in use.
restore_default_mpi() {
	local name target
	while read -r name target; do
		if [[ -n $name ]] && ! default_mpi | grep -xF "$name $target" >/dev/null; then
			as_root update-alternatives --quiet --set "$name" "$target"
		fi
	done <<<"$1"
}

# Runs as root. The tests start daemons of their own, so policy-rc.d keeps the packages from
# starting theirs, which also means that no init system is needed.
# shellcheck disable=SC2016 # expanded by the inner shell
apt_install='
	policy=/usr/sbin/policy-rc.d
	if [ ! -e $policy ]; then
		trap "rm -f $policy" EXIT
		trap "exit 1" HUP INT TERM
		printf "#!/bin/sh\nexit 101\n" >$policy && chmod +x $policy
	fi
	export DEBIAN_FRONTEND=noninteractive
	apt-get -qq -o Acquire::Retries=3 update
	apt-get -qq -o Acquire::Retries=3 -o DPkg::Lock::Timeout=600 install --no-install-recommends "$@" >/dev/null'

# debian PACKAGE...
debian() {
	local package before missing=()
	command -v apt-get >/dev/null || { say "this is not Debian; install the like of: $*"; return 1; }
	for package; do installed "$package" || missing+=("$package"); done
	((${#missing[@]})) || return 0
	as_root true 2>/dev/null || { say "neither root nor sudo, so not installing: ${missing[*]}"; return 1; }
	say "installing ${missing[*]}"
	before=$(default_mpi)
	as_root sh -c "$apt_install" sh "${missing[@]}" || return
	restore_default_mpi "$before"
}

# conda NAME SPEC...: keeps an environment from conda-forge in $cache/NAME.
conda() {
	local prefix=$cache/$1
	shift
	[[ $(cat "$prefix/.complete" 2>/dev/null) != "$*" ]] || return 0
	command -v micromamba >/dev/null || { say "micromamba is not on PATH, so not installing: $*"; return 1; }
	say "installing $* in $prefix"
	rm -rf "$prefix"
	micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2 && echo "$*" >"$prefix/.complete"
}

golangci() {
	[[ $(go version -m "$cache/bin/golangci-lint" 2>/dev/null) != *"$golangci_version"* ]] || return 0
	say "building golangci-lint $golangci_version"
	GOBIN=$cache/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$golangci_version"
}

cuda_toolkit() { conda cuda cuda-nvrtc-dev=12.9 cuda-nvcc-tools=12.9 cuda-cudart-dev=12.9 cuda-nvml-dev=12.9; }

have_mpi() { [[ $("$(dirname "$0")/with-mpi.sh" printenv MPI) != none ]]; }

case ${1:-} in
demo)
	[[ ${MPI:-} == none ]] || have_mpi || debian "${compiler_packages[@]}" "${openmpi_packages[@]}" || true
	;;
test)
	complete=true
	debian "${test_packages[@]}" || complete=false
	conda openmpi5 openmpi=5 || complete=false
	conda conduit conduit || complete=false
	cuda_toolkit || complete=false
	$complete || say "tests that need what is missing will be skipped"
	;;
cuda)
	cuda_toolkit
	;;
golangci)
	golangci
	;;
lint)
	golangci
	command -v npm >/dev/null || debian nodejs npm
	conda linters python=3.12 numpy ruff=0.16 mypy=1.20 shellcheck=0.11
	;;
*)
	say "usage: ${0##*/} demo|test|cuda|lint"
	exit 2
	;;
esac
