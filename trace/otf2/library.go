package otf2

// #cgo linux LDFLAGS: -ldl
// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"sync"
	"unsafe"
)

// Numbers of the OTF2 standard.
const (
	undefined           = math.MaxUint32
	rootSelf            = undefined - 1 // MPI_ROOT
	modeRead, modeWrite = 0, 1
	paradigmUser        = 1
	paradigmMPI         = 4
	typeProcess         = 1
	typeThread          = 1
	groupLocations      = 4
	groupRanks          = 5
	groupSelf           = 6
	flagGlobalMembers   = 1
)

const libraryVariable = "ORIEL_OTF2_LIBRARY"

// batchSize is how many events cross between C and Go at once.
const batchSize = 4096

var load = sync.OnceValue(func() error {
	names := []string{"libopen-trace-format2.so.10", "libotf2.so.10", "libopen-trace-format2.so", "libotf2.so", "libotf2.dylib"}
	if name := os.Getenv(libraryVariable); name != "" {
		names = []string{name}
	}
	runtime.LockOSThread() // dlerror's text belongs to the thread
	defer runtime.UnlockOSThread()
	var reasons []string
	for _, name := range names {
		cName, free := cString(name)
		reason := C.shim_load(cName)
		free()
		if reason == nil {
			return nil
		}
		reasons = append(reasons, C.GoString(reason))
	}
	return fmt.Errorf("OTF2 needs the OTF2 library (%s); install libopen-trace-format2-10 (Debian, Ubuntu) or otf2 (Fedora, Spack), or set %s to its path",
		reasons[0], libraryVariable)
})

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
