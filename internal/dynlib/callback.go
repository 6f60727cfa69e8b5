package dynlib

/*
#include <stdint.h>
extern int dynlibCallback(uintptr_t, uintptr_t, uintptr_t, uintptr_t);
*/
import "C"

import "sync"

// calling holds the one callback that C may be calling.
var calling struct {
	sync.Mutex
	callback Callback
}

//export dynlibCallback
func dynlibCallback(a, b, c, d C.uintptr_t) C.int {
	return C.int(calling.callback(uintptr(a), uintptr(b), uintptr(c), uintptr(d)))
}

// offer returns a C function that runs the callback, until it is withdrawn.
func offer(callback Callback) (function uintptr, withdraw func()) {
	calling.Lock()
	calling.callback = callback
	return uintptr(C.dynlibCallback), calling.Unlock
}
