//go:build mpi

package mpi

/*
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include "glue.h"

static bool open_mpi_has_cuda_off(void) {
	bool *on = dlsym(RTLD_DEFAULT, "opal_cuda_support");
	return on && !*on;
}

// Returns 1012001 for version 1.12.1, or 0 if UCX is not loaded.
static unsigned ucx_version(void) {
	void *ucx = dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD);
	void (*get)(unsigned *, unsigned *, unsigned *) = ucx ? dlsym(ucx, "ucp_get_version") : 0;
	unsigned major = 0, minor = 0, release = 0;
	if (get) get(&major, &minor, &release);
	return (major * 1000 + minor) * 1000 + release;
}

static bool ucx_has_cuda(void) { return dlopen("libuct_cuda.so.0", RTLD_LAZY | RTLD_NOLOAD); }
*/
import "C"

import (
	"os"
	"strings"
)

// layers is what lies beneath a running MPI. MPI's own query tells only how MPI itself was built,
// and a layer that takes a device address for the host's crashes.
type layers struct {
	switchedOff bool // by Open MPI's opal_cuda_support, which version 4 does not report
	ucxVersion  int  // 0 if MPI is known not to use UCX
	ucxHasCUDA  bool
	getenv      func(string) string
}

func loadedLayers() layers {
	l := layers{bool(C.open_mpi_has_cuda_off()), int(C.ucx_version()), bool(C.ucx_has_cuda()), os.Getenv}
	if C.oriel_is_open_mpi() != 0 && os.Getenv("OMPI_MCA_pml") == "ob1" {
		l.ucxVersion = 0
	}
	return l
}

// leastUCX is 1.12.1. Before it, UCX overlooked memory from a driver that was loaded with dlopen.
const leastUCX = 1_012_001

// reachDevice reports whether no layer is known to fail on device addresses.
func (l layers) reachDevice() bool {
	switch {
	case l.switchedOff || slurmBindsGPUs(l.getenv):
		return false
	case l.getenv("PSM2_CUDA") != "":
		// Open MPI sets it on Omni-Path, which wants its GPU chosen before MPI starts. The back end is not known then.
		return false
	case l.ucxVersion == 0:
		return true
	}
	return l.ucxVersion >= leastUCX && l.ucxHasCUDA && allowsCUDA(l.getenv("UCX_TLS"))
}

// allowsCUDA reads UCX's list of transports, which ^ turns into those to leave out.
func allowsCUDA(transports string) bool {
	names, excluded := strings.CutPrefix(transports, "^")
	for name := range strings.SplitSeq(names, ",") {
		if name == "cuda" || name == "cuda_copy" {
			return !excluded
		}
	}
	return excluded || names == "" || names == "all"
}
