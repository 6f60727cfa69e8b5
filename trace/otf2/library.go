package otf2

// #cgo linux LDFLAGS: -ldl
// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"errors"
	"math"
	"unsafe"

	"github.com/oriel-hpc/oriel/internal/dynlib"
)

// Numbers of the OTF2 standard.
const (
	undefined           = math.MaxUint32
	rootSelf            = undefined - 1 // MPI_ROOT
	modeRead, modeWrite = 0, 1
	paradigmUser        = 1
	paradigmCompiler    = 2
	paradigmMPI         = 4
	typeProcess         = 1
	typeThread          = 1
	groupLocations      = 4
	groupRanks          = 5
	groupSelf           = 6
	flagGlobalMembers   = 1
)

// batchSize is how many events cross between C and Go at once.
const batchSize = 4096

var library = dynlib.Declare(dynlib.Library{
	Name:     "OTF2",
	For:      "OTF2 traces",
	Files:    []string{"libopen-trace-format2.so.10", "libotf2.so.10", "libopen-trace-format2.so", "libotf2.so", "libotf2.dylib"},
	Variable: "ORIEL_OTF2_LIBRARY",
	Install:  "install libopen-trace-format2-10 (Debian, Ubuntu) or otf2 (Fedora, Spack)",
	Needs:    []string{"OTF2_Reader_Open"},
	Start: func(h *dynlib.Handle) (version string, err error) {
		if reason := C.shim_bind(h.Pointer); reason != nil {
			return "", errors.New(C.GoString(reason))
		}
		return "", nil
	},
})

func load() error {
	_, err := library.Load()
	return err
}

func cString(s string) (text *C.char, free func()) {
	text = C.CString(s)
	return text, func() { C.free(unsafe.Pointer(text)) }
}

func check(code C.int) error {
	if code == 0 {
		return nil
	}
	return errors.New(C.GoString(C.shim_error(code)))
}
