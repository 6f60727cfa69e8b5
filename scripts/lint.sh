#!/usr/bin/env bash
# Runs every static check, with the tools from `setup.sh lint`, and names those that fail.
set -uo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

cache=${XDG_CACHE_HOME:-$HOME/.cache}/oriel
linters=$cache/linters/bin
failed=()

check() {
	echo "lint: ${*:1:8}"
	"$@" || failed+=("${*:1:8}")
}

files() { git ls-files --cached --others --exclude-standard -- "$@"; }

for mpi in none "${MPI:-auto}"; do
	check env MPI="$mpi" scripts/with-mpi.sh go vet ./...
	check env MPI="$mpi" scripts/with-mpi.sh "$cache/bin/golangci-lint" run
done
for platform in linux/arm64 darwin/arm64; do
	check env CGO_ENABLED=0 GOOS="${platform%/*}" GOARCH="${platform#*/}" go build ./...
done

mapfile -t shell < <(files '*.sh' '*.sbatch' .ci/run)
check "$linters/shellcheck" --external-sources --source-path=SCRIPTDIR "${shell[@]}"

check viewer/check.sh

check cc -std=c11 -fsyntax-only -Wall -Wextra -Wshadow -Werror -Iinsitu/oriel insitu/oriel/*.c insitu/catalyst/*.c
check cc -std=gnu11 -fsyntax-only -Wall -Wextra -Wno-missing-field-initializers -Werror trace/record/c/*.c
if command -v mpifort >/dev/null; then
	mkdir -p build/fortran
	check mpifort -std=f2018 -fsyntax-only -Wall -Werror -Jbuild/fortran insitu/fortran/oriel{.F90,_mpi.f90} examples/insitu/*.f90
fi

check "$linters/ruff" check --quiet --no-cache .
# Scripts import their neighbours, and names repeat between folders, so each folder is checked alone.
while read -r folder; do
	check env MYPYPATH=python "$linters/mypy" --cache-dir=build/mypy --no-error-summary "$folder"/*.py
done < <(files '*.py' ':!*/testdata/*' | xargs dirname | sort -u)

if ((${#failed[@]})); then
	printf 'lint: FAILED: %s\n' "${failed[@]}" >&2
	exit 1
fi
