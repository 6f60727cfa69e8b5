#!/usr/bin/env bash
# Installs bin/oriel, its shell completions, the modulefile and the manual under a prefix.
# Nothing installed names the prefix, so the tree can be moved.
set -euo pipefail

prefix=${1:?usage: install.sh PREFIX}
share=$prefix/share
umask 022

mkdir -p "$prefix/bin" "$share"/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d} \
	"$share"/{modulefiles,doc/oriel/examples}
# A new file takes the name, so jobs that are running the old binary go on.
install -m 755 bin/oriel "$prefix/bin/.oriel-new"
mv -f "$prefix/bin/.oriel-new" "$prefix/bin/oriel"
bin/oriel completion bash >"$share/bash-completion/completions/oriel"
bin/oriel completion zsh >"$share/zsh/site-functions/_oriel"
bin/oriel completion fish >"$share/fish/vendor_completions.d/oriel.fish"
install -m 644 packaging/modulefile "$share/modulefiles/oriel"
cp -R LICENSE licenses ./*.md docs "$share/doc/oriel/"
cp -R examples/{slurm,insitu,plans,trace} "$share/doc/oriel/examples/"
go version -m bin/oriel | awk '$1 == "dep" { print $2 }' | xargs go list -m -f '{{.Path}} {{.Dir}}' |
	while read -r module folder; do
		mkdir -p "$share/doc/oriel/licenses/$module"
		find "$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
			-exec install -m 644 {} "$share/doc/oriel/licenses/$module" \;
	done
echo "installed $prefix/bin/oriel"
