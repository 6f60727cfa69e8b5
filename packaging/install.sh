#!/usr/bin/env bash
# Installs bin/oriel, its shell completions, the modulefile and the manual under a prefix.
# Nothing installed names the prefix, so the tree can be moved.
set -euo pipefail

prefix=${1:?usage: install.sh PREFIX}
share=$prefix/share
docs=$share/doc/oriel
umask 022

install_program() {
	# A new file takes the name, so jobs that are running the old binary go on.
	install -m 755 bin/oriel "$prefix/bin/.oriel-new"
	mv -f "$prefix/bin/.oriel-new" "$prefix/bin/oriel"
}

install_shell_support() {
	mkdir -p "$share"/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d,modulefiles,oriel}
	bin/oriel completion bash >"$share/bash-completion/completions/oriel"
	bin/oriel completion zsh >"$share/zsh/site-functions/_oriel"
	bin/oriel completion fish >"$share/fish/vendor_completions.d/oriel.fish"
	install -m 644 packaging/modulefile "$share/modulefiles/oriel"
	install -m 644 packaging/env.sh "$share/oriel/env.sh"
}

# An earlier release left a module oriel.py there.
install_python() {
	rm -f "$share/oriel/python/oriel.py"
	mkdir -p "$share/oriel/python/oriel"
	install -m 644 python/oriel/*.* "$share/oriel/python/oriel"
}

# The manual keeps the clone's layout, and takes along every file that it links to.
install_manual() {
	rm -rf "$docs"
	mkdir -p "$docs"
	{
		printf '%s\n' LICENSE licenses ./*.md docs examples/{slurm,insitu,notebook,plans,trace}
		grep -oh '](\.\./[^)#]*' docs/*.md | cut -c 6-
	} | tar -cf - --exclude=out --exclude=.oriel --exclude=__pycache__ -T - | tar -xof - -C "$docs"
	chmod -R u+w,go=rX "$docs"
}

install_licences() {
	local module folder
	go version -m bin/oriel | awk '$1 == "dep" { print $2 }' | xargs go list -m -f '{{.Path}} {{.Dir}}' |
		while read -r module folder; do
			mkdir -p "$docs/licenses/$module"
			find "$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
				-exec install -m 644 {} "$docs/licenses/$module" \;
		done
}

if ! mkdir -p "$prefix/bin" "$share" 2>/dev/null || [[ ! -w $prefix/bin || ! -w $share ]]; then
	echo "install: cannot write in $prefix; name a folder of your own, as in 'make install PREFIX=~/opt/oriel'" >&2
	exit 2
fi
install_program
install_shell_support
install_python
install_manual
install_licences
