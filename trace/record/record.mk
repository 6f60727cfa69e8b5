# The recorder needs no MPI, so an installation carries it, and `oriel trace record` then needs no compiler.
RECORDER ?= build/recorder

.PHONY: recorder install-recorder

ifeq ($(shell uname),Linux)
ifneq ($(shell command -v gcc clang cc),)
install: install-recorder
endif
endif

recorder: ## Build the library of `oriel trace record` under build/recorder
	@sh internal/preload/build.sh $(RECORDER)/liboriel-record.so ORIEL_TRACE trace/record/c/*.c

install-recorder: recorder
	@umask 022 && mkdir -p '$(DESTDIR)$(PREFIX)/lib/oriel'
	@install -m 644 $(RECORDER)/liboriel-record.so $(RECORDER)/liboriel-record.conf '$(DESTDIR)$(PREFIX)/lib/oriel'
