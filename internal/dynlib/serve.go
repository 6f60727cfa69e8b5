package dynlib

import (
	"cmp"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// helperVariable tells a process which library it is the helper of.
const helperVariable = "ORIEL_HELPER"

// A helper has its connection as this descriptor, and ends with one of these statuses if it gives up on a call.
const (
	helperSocket = 3
	exitLooping  = 70
	exitGrowing  = 71
	exitWaiting  = 72
)

// Serve is called from the init function of the package that declares the library and its guarded functions. In the
// library's helper it does not return, so the rest of the program is never initialised there.
func (l *Library) Serve() {
	l.served = true
	if os.Getenv(helperVariable) != l.Name {
		return
	}
	// Terminals and schedulers signal all of a job's processes. A helper ends when its program does.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2)
	c := newConnection(os.NewFile(helperSocket, "program"))
	var calls watch
	var supervise sync.Once
	program := os.Getppid()
	var buffer []byte
	for {
		var h header
		if c.decoder.Decode(&h) != nil {
			os.Exit(0)
		}
		supervise.Do(func() {
			if h.Unwatched {
				go endWithProgram(program)
			} else {
				go calls.run(cmp.Or(l.Memory, callMemory))
			}
		})
		if cap(buffer) < h.Bytes {
			buffer = make([]byte, h.Bytes)
		}
		dst := buffer[:h.Bytes]
		clear(dst)
		calls.begin(h.Bytes)
		reply, result := l.answer(l.services[h.Service], c.decoder, dst)
		var err error
		if result != (outcome{}) {
			err = c.send(result)
		} else if err = c.send(result, reply); err == nil && len(dst) > 0 {
			_, err = c.socket.Write(dst)
		}
		if err != nil {
			os.Exit(1)
		}
	}
}

// One call may use this much of a core and of memory, and more if it fills a large buffer. Waiting for a slow file
// system costs neither. The memory has room for a chunk of the greatest size that HDF5 writes.
const (
	callTime   = 15 * time.Second
	callMemory = 5 << 30
)

// watch ends a helper whose call is out of hand.
type watch struct{ number, bytes atomic.Int64 }

func (w *watch) begin(bytes int) {
	w.bytes.Store(int64(bytes))
	w.number.Add(1)
}

func (w *watch) run(withoutBuffer int64) {
	const slowest = 100 * time.Nanosecond // for each byte
	var number, memoryBefore int64
	var timeBefore time.Duration
	const mostNaps = 5
	var naps int
	for range time.Tick(200 * time.Millisecond) {
		spent, memory := usage()
		switch bytes := w.bytes.Load(); {
		case w.number.Load() != number:
			number, timeBefore, memoryBefore, naps = w.number.Load(), spent, memory, 0
		case spent-timeBefore > timeLimit+time.Duration(bytes)*slowest:
			os.Exit(exitLooping)
		case memory-memoryBefore > callMemory+4*bytes, bytes == 0 && memory-memoryBefore > withoutBuffer:
			os.Exit(exitGrowing)
		case isSleeping(): // at the end of a short file, ADIOS2 waits for ever for more
			if naps++; naps == mostNaps {
				os.Exit(exitWaiting)
			}
		}
	}
}

// timeLimit is a variable for the sake of a test.
var timeLimit = callTime

// usage returns the processor time that this process has spent, and the most memory that it has held.
func usage() (spent time.Duration, memory int64) {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // it cannot fail for oneself
	if memory = u.Maxrss; runtime.GOOS != "darwin" {
		memory <<= 10
	}
	return time.Duration(u.Utime.Nano() + u.Stime.Nano()), memory
}
