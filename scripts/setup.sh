#!/usr/bin/env bash
# Installs what is missing: Debian packages (as root, or through sudo), and in the user's cache
# what Debian lacks. What cannot be installed is named, and is a failure only where nothing works without it.
#
#   setup.sh demo|slurm|test|cuda|glibc|golangci|lint
#   setup.sh debian PACKAGE...
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/oriel
golangci_version=v2.16.0

mpi_packages=(gcc libc6-dev openmpi-bin libopenmpi-dev pkg-config)
[[ ${MPI:-} != mpich ]] || mpi_packages=(gcc libc6-dev mpich libmpich-dev pkg-config)
slurm_packages=(slurmctld slurmd slurm-client munge libpmix-dev iproute2)
test_packages=(
	gcc libc6-dev openmpi-bin libopenmpi-dev mpich libmpich-dev g++ gfortran cmake pkg-config git jq time
	"${slurm_packages[@]}" libpmi0 libpmi2-0 procps openssh-client openssh-server
	lammps liblammps-dev libmeep-openmpi-dev
	otf2-tools libopen-trace-format2-dev eztrace scalapack-mpi-test
	libnetcdf-dev netcdf-bin python3-netcdf4 libcgns-dev cgns-convert
	python3-pip python3-numpy python3-cloudpickle python3-h5py python3-mpi4py python3-zarr python3-vtk9 teem-apps chromium firefox-esr ffmpeg poppler-utils environment-modules
)

say() { echo "setup: $*" >&2; }

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Only administrators are asked for a password: on a shared machine, sudo reports anyone else who tries.
may_be_root() {
	if ((EUID == 0)) || sudo -n true 2>/dev/null; then return; fi
	[[ -t 0 && " $(id -Gn) " =~ \ (sudo|wheel|admin)\  ]] && command -v sudo >/dev/null || return
	say "sudo is needed to install $*"
	sudo -v -p "Password for %p, or Ctrl-D to go on without them: "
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
	apt-get -qq -o Acquire::Retries=3 -o DPkg::Lock::Timeout=600 install --no-install-recommends "$@"'

# debian PACKAGE...
debian() {
	local package before missing=()
	command -v apt-get >/dev/null || { say "this is not Debian; install the like of $*"; return 1; }
	for package; do installed "$package" || missing+=("$package"); done
	((${#missing[@]})) || return 0
	may_be_root "${missing[@]}" || { say "neither root nor sudo, so not installing ${missing[*]}"; return 1; }
	say "installing ${missing[*]}"
	before=$(default_mpi)
	# This can take minutes, so a terminal sees it go.
	if [[ -t 1 ]]; then
		as_root sh -c "$apt_install" sh "${missing[@]}"
	else
		as_root sh -c "$apt_install" sh "${missing[@]}" >/dev/null
	fi || return
	restore_default_mpi "$before"
}

# conda NAME SPEC...: keeps an environment from conda-forge in $cache/NAME.
conda() {
	local prefix=$cache/$1
	shift
	[[ $(cat "$prefix/.complete" 2>/dev/null) != "$*" ]] || return 0
	command -v micromamba >/dev/null || { say "micromamba is not on PATH, so not installing $*"; return 1; }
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

# The C library of RHEL 8, which conda-forge has for x86-64 and for arm64.
old_glibc() {
	local machine
	machine=$(uname -m)
	conda glibc "sysroot_linux-${machine#x86_}=2.28"
}

with_mpi=$(dirname "$0")/with-mpi.sh

# Leaves alone a user who has an MPI, has named one, or wants none.
mpi() {
	[[ ${MPI:-} != none && -z ${MPICC:-}${MPI_PREFIX:-} ]] || return 0
	[[ $("$with_mpi" printenv MPI 2>/dev/null) =~ mpi ]] || debian "${mpi_packages[@]}" || true
}

slurm() {
	PATH=$PATH:/usr/sbin command -v slurmctld >/dev/null || debian "${slurm_packages[@]}"
}

MPI=none "$with_mpi" true # without Go, nothing else is worth installing

case ${1:-} in
demo)
	mpi
	;;
slurm)
	mpi
	slurm
	;;
test)
	complete=true
	debian "${test_packages[@]}" || complete=false
	conda openmpi5 openmpi=5 || complete=false
	conda conduit conduit || complete=false
	conda jupyter python=3.12 numpy jupyterlab cloudpickle || complete=false
	conda adios2 'libadios2=2.12=nompi*' || complete=false
	conda adios2-mpi 'libadios2=2.12=mpi_openmpi*' openmpi=5 || complete=false
	if [[ $(uname -m) == x86_64 ]]; then
		conda intelmpi impi_rt=2021.17 || complete=false
		conda mvapich mvapich=4.1 || complete=false
	fi
	old_glibc || complete=false
	cuda_toolkit || complete=false
	$complete || say "tests that need what is missing will be skipped"
	;;
cuda)
	cuda_toolkit
	;;
glibc)
	old_glibc
	;;
golangci)
	golangci
	;;
lint)
	golangci
	command -v npm >/dev/null || debian nodejs npm
	conda linters python=3.12 numpy ruff=0.16 mypy=1.20 shellcheck=0.11
	;;
debian)
	debian "${@:2}"
	;;
*)
	say "usage: ${0##*/} demo|slurm|test|cuda|glibc|golangci|lint|debian PACKAGE..."
	exit 2
	;;
esac
