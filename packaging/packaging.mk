PREFIX ?= $(HOME)/.local
DIST = oriel-$(or $(VERSION),dev)-$(shell go env GOOS)-$(shell go env GOARCH)

.PHONY: install install-oriel dist

install: install-oriel ## Install under PREFIX (default ~/.local); DESTDIR stages it

install-oriel: build
	packaging/install.sh '$(DESTDIR)$(PREFIX)'

dist: ## Pack what install installs into a tarball under build/
	rm -rf 'build/$(DIST)'
	$(MAKE) --no-print-directory install DESTDIR= PREFIX='$(CURDIR)/build/$(DIST)'
	tar -C build -czf 'build/$(DIST).tar.gz' '$(DIST)'
	@echo 'build/$(DIST).tar.gz'
