PREFIX ?= $(HOME)/.local
# Only bash expands the tilde of `make install PREFIX=~/opt`.
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
DIST = oriel-$(or $(VERSION),dev)-$(shell go env GOOS)-$(shell go env GOARCH)

.PHONY: install install-oriel dist

install: install-oriel ## Install under PREFIX (default ~/.local); DESTDIR stages it
	@[ -e '$(DESTDIR)$(PREFIX)/include/oriel.h' ] || echo 'There is no C compiler ($(CC)), so the library for simulations and the trace recorder are left out.'
	@$(if $(DESTDIR),:,echo) 'Installed under $(PREFIX). To use it: . $(PREFIX)/share/oriel/env.sh'

install-oriel: build
	@packaging/install.sh '$(DESTDIR)$(PREFIX)'

# The libraries are built afresh, since those under build/ are for this machine's C library.
dist: ## Pack what install installs into a tarball under build/, for glibc 2.28 and later
	@rm -rf 'build/$(DIST)' build/dist
	@scripts/old-glibc.sh run $(MAKE) install DESTDIR=build/ PREFIX='$(DIST)' \
		INSITU=build/dist/insitu RECORDER=build/dist/recorder COUPLER=build/dist/lammps
	@scripts/old-glibc.sh check 'build/$(DIST)'
	@tar -C build -czf 'build/$(DIST).tar.gz' '$(DIST)'
	@rm -rf 'build/$(DIST)' build/dist
	@echo 'build/$(DIST).tar.gz'
