//go:build mpi

package mpi

import (
	"runtime"
	"sync"
)

var mainThread = sync.OnceValue(func() chan<- func() {
	calls := make(chan func())
	go func() {
		runtime.LockOSThread()
		for call := range calls {
			call()
		}
	}()
	return calls
})

// onMainThread makes a call on what MPI takes for the main thread. The standard wants MPI_Finalize
// on the thread that called MPI_Init, and goroutines move between threads.
func onMainThread(call func()) {
	done := make(chan struct{})
	mainThread() <- func() {
		defer close(done)
		call()
	}
	<-done
}
