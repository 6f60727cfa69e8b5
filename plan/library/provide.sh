#!/bin/sh
# Written by oriel's model library. Finds or installs a program, makes it appear in the
# folder above this script's, and tries it out. Only then does it make PROGRAM.ok.
#
#   provide.sh PROGRAM system
#   provide.sh PROGRAM conda|debian|apt PACKAGE...
#   provide.sh PROGRAM source URL_OR_FILE SHA256
#   provide.sh environment
set -eu

own=$(cd "$(dirname "$0")" && pwd)
prefix=$(dirname "$own")
multiarch=$(uname -m)-linux-gnu

fail() { echo "$*" >&2; exit 1; }
has() { command -v "$1" >/dev/null 2>&1; }
quoted() { printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"; }

# The routes. Each that installs privately sets root to the folder that has bin, include and lib.

route_system() { :; }

route_conda() {
	for conda in micromamba mamba conda ''; do has "$conda" && break; done
	[ -n "$conda" ] || fail "none of micromamba, mamba and conda is on PATH"
	root=$store
	"$conda" create --quiet --yes --prefix "$root" --override-channels --channel conda-forge "$@"
}

# Unpacks the packages, and those they need that the system lacks. This takes no privileges.
route_debian() {
	has apt-get || fail "this system has no apt-get"
	root=$store/usr
	apt-get --simulate --no-install-recommends install "$@" >wanted
	# shellcheck disable=SC2046 # package names have no spaces
	apt-get download "$@" $(awk '$1 == "Inst" { print $2 }' wanted)
	for package in *.deb; do dpkg-deb --extract "$package" "$store"; done
}

route_apt() {
	if [ "$(id -u)" != 0 ]; then sudo="sudo -n"; fi
	${sudo:-} env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 install --yes --no-install-recommends "$@"
}

route_source() {
	case $1 in
	*://*) if has curl; then curl --fail --silent --show-error --location --output archive "$1"; else wget --no-verbose -O archive "$1"; fi ;;
	*) (cd "$folder" && cat "$1") >archive ;;
	esac
	sum=$(sha256sum archive || shasum -a 256 archive)
	[ "${sum%% *}" = "$2" ] || fail "$1 has the SHA-256 ${sum%% *}, not $2; if you trust it, define $program.sha256"
	mkdir source
	tar -xf archive -C source --strip-components=1
	root=$store
	(cd source; PATH=$prefix/bin:$PATH; build_source)
}

build_source() {
	case $program in
	boost) mkdir -p "$root/include"; mv boost "$root/include"; return ;;
	mpich) ./configure --prefix="$root" CC=cc CXX=c++ --disable-fortran --with-device=ch3 ;;
	flex) ./configure --prefix="$root" CC=cc CXX=c++ CPPFLAGS=-D_GNU_SOURCE ;; # 2.6.4 crashes without it
	*) CC=cc CXX=c++ ./configure --prefix="$root" ;;
	esac
	CC=cc CXX=c++ make -j "${ORIEL_CORES:-1}"
	make install
}

# locate NAME...: the first of the programs that the route provides.
locate() {
	for name; do
		if [ -z "$root" ]; then
			command -v "$name" && return
		elif [ -x "$root/bin/$name" ]; then
			echo "$root/bin/$name" && return
		fi
	done
	fail "found none of: $*"
}

# locate_file include|lib NAME: likewise, for a header or a library.
locate_file() {
	case $1 in
	include) folders=${CPATH:-}:${CPLUS_INCLUDE_PATH:-}:${BOOST_ROOT:+$BOOST_ROOT/include} ;;
	lib) folders=${LIBRARY_PATH:-} ;;
	esac
	folders=$folders:/usr/local/$1:/usr/$1:/usr/${1}64:/usr/$1/$multiarch:/opt/homebrew/$1
	[ -z "$root" ] || folders=$root/$1
	IFS=:
	for candidate in $folders; do
		if [ -n "$candidate" ] && [ -e "$candidate/$2" ]; then echo "$candidate/$2" && return; fi
	done
	fail "found no $2"
}

# wrap NAME PROGRAM [VARIABLE=VALUE...]: makes bin/NAME run the program, with $argument if that is set.
wrap() {
	wrapper=$prefix/bin/$1 target=$2
	shift 2
	{
		echo '#!/bin/sh'
		if [ "$route" = debian ]; then
			echo "export LD_LIBRARY_PATH=$(quoted "$root/lib/$multiarch")\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}"
		fi
		[ "$program" != mpich ] || echo "export PATH=$(quoted "$prefix/bin"):\$PATH"
		for setting; do echo "export $(quoted "$setting")"; done
		echo "exec $(quoted "$target") ${argument:+$(quoted "$argument") }\"\$@\""
	} >"$wrapper"
	chmod +x "$wrapper"
}

# The programs. Each is put in place and tried, and sets proof to the file that PROGRAM.ok points at.

adopt_cxx() {
	cxx=$(locate "${CXX:-c++}" g++ clang++)
	cc=$(locate "${CC:-cc}" gcc clang)
	wrap c++ "$cxx"
	wrap cc "$cc"
	printf '#include <iostream>\n#include <optional>\nint main() { std::cout << *std::optional<int>(17); }\n' >try.cpp
	"$prefix/bin/c++" -std=c++17 try.cpp -o try
	[ "$(./try)" = 17 ]
	echo 'int main(void) { return 0; }' >try.c
	"$prefix/bin/cc" try.c -o try
	proof=$prefix/bin/c++
}

adopt_go() {
	go=$(locate go)
	wrap go "$go"
	[ -n "$("$prefix/bin/go" env GOTOOLCHAIN)" ] || fail "$go is older than 1.21"
	proof=$prefix/bin/go
}

adopt_mpich() {
	mpicc=$(locate mpicc.mpich mpicc)
	mpicxx=$(locate mpicxx.mpich mpicxx)
	mpirun=$(locate mpirun.mpich mpiexec.hydra mpirun)
	wrap mpirun "$mpirun"
	argument=${root:+-Wl,-rpath,$root/lib}
	# MPICH's wrappers split the compiler's path at spaces, so they get its name, and find it on PATH.
	wrap mpicc "$mpicc" MPICH_CC=cc
	wrap mpicxx "$mpicxx" MPICH_CXX=c++
	cat >try.c <<-'END'
		#include <mpi.h>
		#ifndef MPICH_VERSION
		#error this MPI is not MPICH
		#endif
		int main(int argc, char **argv) {
			int size;
			MPI_Init(&argc, &argv);
			MPI_Comm_size(MPI_COMM_WORLD, &size);
			MPI_Finalize();
			return size != 2;
		}
	END
	"$prefix/bin/mpicc" try.c -o try
	HYDRA_LAUNCHER=fork MPIEXEC_TIMEOUT=120 "$prefix/bin/mpirun" -n 2 ./try
	proof=$prefix/bin/mpicc
}

adopt_boost() {
	version=$(locate_file include boost/version.hpp)
	ln -s "$(dirname "$version")" "$prefix/include/boost"
	printf '#include <boost/core/noncopyable.hpp>\nstruct S : boost::noncopyable {};\n' >try.cpp
	"$prefix/bin/c++" -I"$prefix/include" -c try.cpp
	proof=$prefix/include/boost/version.hpp
}

adopt_dyncall() {
	header=$(locate_file include dyncall.h)
	archive=$(locate_file lib libdyncall_s.a)
	mkdir "$prefix/dyncall" "$prefix/dyncall/include" "$prefix/dyncall/lib"
	cp "$(dirname "$header")"/dyncall*.h "$(dirname "$header")/dynload.h" "$prefix/dyncall/include"
	cp "$(dirname "$archive")"/libdyn*_s.a "$prefix/dyncall/lib"
	cat >try.c <<-'END'
		#include <dyncall.h>
		static int twice(int n) { return 2 * n; }
		int main(void) {
			DCCallVM *vm = dcNewCallVM(4096);
			dcArgInt(vm, 21);
			return dcCallInt(vm, (DCpointer)twice) != 42;
		}
	END
	"$prefix/bin/cc" -I"$prefix/dyncall/include" try.c -L"$prefix/dyncall/lib" -ldyncall_s -o try
	./try
	proof=$prefix/dyncall/lib/libdyncall_s.a
}

locate_m4() { (locate m4) 2>/dev/null || command -v m4 || fail "found no m4"; }

adopt_bison() {
	bison=$(locate bison)
	m4=$(locate_m4)
	wrap bison "$bison" "M4=$m4" ${root:+"BISON_PKGDATADIR=$root/share/bison"}
	printf '%%%%\nstart: %%empty;\n' >try.y
	"$prefix/bin/bison" try.y
	grep -q yyparse try.tab.c
	proof=$prefix/bin/bison
}

adopt_flex() {
	flex=$(locate flex)
	m4=$(locate_m4)
	header=$(locate_file include FlexLexer.h)
	wrap flex "$flex" "M4=$m4"
	ln -s "$header" "$prefix/include/FlexLexer.h"
	printf '%%%%\n. ;\n' >try.l
	"$prefix/bin/flex" try.l
	grep -q yylex lex.yy.c
	proof=$prefix/bin/flex
}

if [ "$1" = environment ]; then
	p=$(quoted "$prefix")
	echo "export PATH=$p/bin:\$PATH CC=cc CXX=c++"
	echo "export CPATH=$p/include:$p/dyncall/include\${CPATH:+:\$CPATH}"
	echo "export LIBRARY_PATH=$p/dyncall/lib\${LIBRARY_PATH:+:\$LIBRARY_PATH}"
	exit
fi

program=$1 route=$2 root='' argument='' folder=$PWD
shift 2
store=$own/$program-$route
work=$store.work
rm -rf "$store" "$work"
mkdir "$work"
cd "$work"
"route_$route" "$@"
"adopt_$program"
cd "$folder"
rm -rf "$work"
# A link, so that the variable stops being given if the prefix is deleted.
ln -s "$proof" "$program.ok"
