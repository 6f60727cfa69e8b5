# liboriel and its bindings are built as a tree that can be installed, or used where it is.
INSITU ?= build/insitu
INSITU_CFLAGS = -std=c11 -O3 -fPIC -fvisibility=hidden -pthread -Wall -Wextra $(CFLAGS)
INSITU_OBJECTS := $(patsubst insitu/oriel/%.c,$(INSITU)-objects/%.o,$(wildcard insitu/oriel/*.c))
INSITU_COPIES := \
	$(addprefix $(INSITU)/include/,oriel.h oriel_mpi.h) \
	$(addprefix $(INSITU)/share/oriel/,fortran/oriel.F90 fortran/oriel_typed.inc fortran/oriel_mpi.f90) \
	$(addprefix $(INSITU)/share/oriel/,$(wildcard python/oriel/*.*)) \
	$(INSITU)/lib/pkgconfig/oriel.pc $(INSITU)/lib/cmake/oriel/oriel-config.cmake

.PHONY: insitu insitu-catalyst install-insitu install-lammps demo-live

ifneq ($(shell command -v $(firstword $(CC))),)
build: insitu
install: install-insitu
endif

# Like the recorder, the library of `oriel lammps` needs neither LAMMPS nor MPI to build.
COUPLER ?= build/lammps
ifeq ($(shell uname),Linux)
ifneq ($(shell command -v gcc clang cc),)
install: install-lammps
endif
endif

install-lammps:
	@sh internal/preload/build.sh $(COUPLER)/liboriel-lammps.so ORIEL_LAMMPS insitu/lammps/*.c insitu/oriel/*.c
	@umask 022 && mkdir -p '$(DESTDIR)$(PREFIX)/lib/oriel'
	@install -m 644 $(COUPLER)/liboriel-lammps.so $(COUPLER)/liboriel-lammps.conf '$(DESTDIR)$(PREFIX)/lib/oriel'

insitu: $(INSITU)/lib/liboriel.so $(INSITU)/lib/liboriel.a $(INSITU_COPIES) ## Build the coupling library under build/insitu

# It is given a communicator, so unlike the library it is built for one MPI, or for none.
insitu-catalyst: $(INSITU)/lib/liboriel.a ## Build the Catalyst 2 implementation there too
	@mkdir -p $(INSITU)/lib/catalyst
	@$(WITH_MPI) sh -c 'if [ $$MPI = none ]; then set -- $(CC) "$$@"; else set -- "$$MPICC" -DORIEL_WITH_MPI "$$@"; fi; exec "$$@"' - \
		$(INSITU_CFLAGS) -shared -Iinsitu/oriel -o $(INSITU)/lib/catalyst/libcatalyst-oriel.so insitu/catalyst/*.c $< -ldl $(LDFLAGS)

install-insitu: insitu insitu-catalyst
	@umask 022 && for file in $$(cd $(INSITU) && find . -type f); do \
		mkdir -p '$(DESTDIR)$(PREFIX)'/$${file%/*} && install -m 644 $(INSITU)/$$file '$(DESTDIR)$(PREFIX)'/$$file || exit; done
	@ln -sf liboriel.so.1 '$(DESTDIR)$(PREFIX)/lib/liboriel.so'

demo-live: ## Run a reaction-diffusion simulation, to watch and steer in a browser
	@scripts/setup.sh demo
	@$(WITH_MPI) sh -c '[ $$MPI != none ] || { echo "the simulation of this demo needs MPI; install it, or load its module" >&2; exit 2; }'
	@$(MAKE) build
	@$(WITH_MPI) examples/insitu/demo.sh

$(INSITU)-objects/%.o: insitu/oriel/%.c $(wildcard insitu/oriel/*.h)
	@mkdir -p $(@D)
	@$(CC) $(INSITU_CFLAGS) -c -o $@ $<

$(INSITU)/lib/liboriel.so: $(INSITU_OBJECTS)
	@mkdir -p $(@D)
	@echo 'building liboriel'
	@$(CC) -shared -pthread $(if $(filter Linux,$(shell uname)),-Xlinker -soname=liboriel.so.1) -o $@.1 $^ -ldl $(LDFLAGS)
	@ln -sf liboriel.so.1 $@

$(INSITU)/lib/liboriel.a: $(INSITU_OBJECTS)
	@mkdir -p $(@D)
	@rm -f $@ && $(AR) rcs $@ $^

insitu_copy = @mkdir -p $(@D) && cp $< $@
$(INSITU)/include/%: insitu/oriel/% ; $(insitu_copy)
$(INSITU)/share/oriel/python/%: python/% ; $(insitu_copy)
$(INSITU)/share/oriel/%: insitu/% ; $(insitu_copy)
$(INSITU)/lib/pkgconfig/%: insitu/packaging/% ; $(insitu_copy)
$(INSITU)/lib/cmake/oriel/%: insitu/packaging/% ; $(insitu_copy)
