#!/usr/bin/env bash
# Builds for other machines: against glibc 2.28, as RHEL 8 has it, in the place of this machine's.
#
#   old-glibc.sh run COMMAND...   runs a build with the C compiler set up for that
#   old-glibc.sh check FOLDER...  says which glibc the programs and libraries there need, and fails if it is too new
#
# With GLIBC=host, or where conda-forge's copy cannot be installed, the machine's own is used.
set -euo pipefail

oldest=2.28
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/oriel/glibc

say() { echo "old-glibc: $*" >&2; }

newer() { [[ $(printf '%s\n' "$1" "$2" | sort -V | tail -n 1) != "$2" ]]; }

wanted() {
	local host
	[[ ${GLIBC:-} != host ]] && host=$(getconf GNU_LIBC_VERSION 2>/dev/null) && newer "${host#glibc }" $oldest
}

# Its own folders come first, since gcc and an MPI's flags both name the machine's. The MPI that is linked belongs to
# this machine, and may use what the old C library lacks. What is built here may not, even in a shared library.
# The last flag repeats the first half of that, since go-nvml has an --unresolved-symbols of its own.
write_compiler() {
	local sysroot=("$prefix"/*/sysroot) draft=$prefix/cc.$$
	printf '#!/usr/bin/env bash\nexec %q --sysroot=%q -B%q -L%q -L%q -Wl,--unresolved-symbols=ignore-in-shared-libs "$@" -Wl,--allow-shlib-undefined\n' \
		"$(command -v gcc || command -v clang)" "${sysroot[0]}"{,/usr/lib64,/usr/lib64,/lib64} >"$draft"
	chmod +x "$draft"
	mv "$draft" "$prefix/cc"
}

run() {
	if wanted && "$(dirname "${BASH_SOURCE[0]}")/setup.sh" glibc; then
		write_compiler
		# The last three reach the compiler behind an MPI's wrapper.
		export {CC,ORIEL_CC,OMPI_CC,MPICH_CC,I_MPI_CC}="$prefix/cc"
	fi
	exec "$@"
}

# Prints the newest version of glibc that a file's symbols name; nothing, for a file of another kind.
needs() { { readelf --version-info --wide "$1" 2>/dev/null || true; } | sed -n 's/.*Name: GLIBC_\([0-9][0-9.]*\).*/\1/p' | sort -V | tail -n 1; }

check() {
	local file version newest=0
	while IFS= read -r -d '' file; do
		version=$(needs "$file")
		if newer "${version:-0}" "$newest"; then newest=$version; fi
		if newer "${version:-0}" $oldest && wanted && [[ -f $prefix/.complete ]]; then
			say "$file needs glibc $version, though it was to be built for $oldest; with GLIBC=host, that will do"
			exit 1
		fi
	done < <(find "$@" -type f \( -perm -u+x -o -name '*.so*' \) -print0)
	[[ $newest == 0 ]] || echo "It needs glibc $newest or later." >&2
}

case ${1:-} in
run) run "${@:2}" ;;
check) check "${@:2}" ;;
*)
	say "usage: ${0##*/} run COMMAND... | check FOLDER..."
	exit 2
	;;
esac
