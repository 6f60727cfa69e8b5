# `make help` lists the targets. A feature adds its own in a *.mk file in its folder.

# Which MPI: auto, openmpi, mpich or none. MPI_PREFIX or MPICC names one that is not on PATH.
MPI ?= auto
export MPI MPI_PREFIX MPICC
MAKEFLAGS += --no-print-directory

# On a Cray, cc would link MPI and the GPU's libraries into liboriel, which is to need neither.
ifeq ($(origin CC)$(if $(CRAYPE_VERSION), on a Cray),default on a Cray)
CC := gcc
endif

WITH_MPI := scripts/with-mpi.sh
GO := $(WITH_MPI) go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)

# Most tests wait on other processes, so more run at once than a small machine has cores. Twice as many starve the builds.
TESTFLAGS ?= -count=1 -p 2 -parallel 4 -timeout 50m
PACKAGES ?= ./...
BENCH ?= $(basename $(notdir $(wildcard bench/*.sh)))

.PHONY: build demo demo-slurm test test-setup lint bench clean help

# Without the checkout's path in it, the binary is the same from every clone, and clones share Go's build cache.
build: ## Build bin/oriel, with MPI where it is installed
	@$(WITH_MPI) sh -c 'echo "building bin/oriel with MPI=$$MPI$${MPICC:+ ($$MPICC)}"'
	@$(GO) build -trimpath $(if $(VERSION),-ldflags '-X main.version=$(VERSION)') -o bin/oriel ./cmd/oriel

demo: ## Install MPI if it is missing, build, and render an example
	@scripts/setup.sh demo
	@$(MAKE) build
	@$(WITH_MPI) scripts/demo.sh

demo-slurm: ## Submit the example to a private Slurm on this machine, and open a shell there
	@scripts/setup.sh slurm
	@$(MAKE) build
	@scripts/demo-slurm.sh

test: test-setup ## Install what the tests need, and run them all
	@$(WITH_MPI) scripts/test.sh $(TESTFLAGS) $(PACKAGES)

test-setup: ## Only install what the tests need
	@scripts/setup.sh test

lint: ## Run the linters, the type checkers and the cross-builds
	@scripts/setup.sh lint
	@scripts/lint.sh

# A section is printed whole, so that what the programs say meanwhile does not break its tables.
bench: build ## Run every bench/*.sh beside its peers; BENCH=NAME picks some
	@failed=; for name in $(BENCH); do \
		printf '\n## %s\n' $$name; tables=$$(bench/$$name.sh) || failed="$$failed $$name"; \
		printf '\n%s\n' "$$tables"; \
	done; [ -z "$$failed" ] || { echo "failed:$$failed" >&2; exit 1; }

clean: ## Remove what was built, and the demos' output
	rm -rf bin build out/demo out/demo-live out/demo-slurm

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

include $(wildcard */*.mk */*/*.mk)
