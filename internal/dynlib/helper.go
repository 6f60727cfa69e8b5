package dynlib

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// connection is either end of the socket between a program and its helper.
type connection struct {
	socket  *os.File
	in      *bufio.Reader
	out     *bufio.Writer
	decoder *gob.Decoder
	encoder *gob.Encoder
}

func newConnection(socket *os.File) connection {
	c := connection{socket: socket, in: bufio.NewReader(socket), out: bufio.NewWriter(socket)}
	c.decoder, c.encoder = gob.NewDecoder(c.in), gob.NewEncoder(c.out)
	return c
}

func (c connection) send(values ...any) error {
	for _, v := range values {
		if err := c.encoder.Encode(v); err != nil {
			return err
		}
	}
	return c.out.Flush()
}

// helper is the program's side of a helper process.
type helper struct {
	connection
	process *exec.Cmd
	// expiry ends it when it has been idle for long.
	expiry *time.Timer
	// newest says that it was started after [Library.UseNewest].
	newest bool
}

func startHelper(name string, newest bool) (*helper, error) {
	self := "/proc/self/exe" // which still works when the binary has been replaced during a long job
	if _, err := os.Stat(self); err != nil {
		if self, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	process := &exec.Cmd{Path: self, Args: []string{"oriel", "(helper for " + name + ")"}, ExtraFiles: []*os.File{theirs}}
	// HDF5, also as a part of other libraries, would lock the file against the simulation that writes it.
	process.Env = append(os.Environ(), helperVariable+"="+name, "HDF5_USE_FILE_LOCKING=FALSE", "GOMAXPROCS=2", "GOTRACEBACK=none")
	if newest {
		process.Env = append(process.Env, newestVariable+"=1")
	}
	if err := process.Start(); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	return &helper{connection: newConnection(ours), process: process, newest: newest}, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	for _, end := range ends {
		syscall.CloseOnExec(end)
		_ = syscall.SetsockoptInt(end, syscall.SOL_SOCKET, syscall.SO_SNDBUF, 4<<20) // a smaller buffer is only slower
	}
	return os.NewFile(uintptr(ends[0]), "helper"), os.NewFile(uintptr(ends[1]), "program"), nil
}

// end hangs up, and returns the status with which the helper ends.
func (p *helper) end() int {
	_ = p.socket.Close()
	_ = p.process.Wait() // the status says it all
	return p.process.ProcessState.ExitCode()
}

// pool holds a library's helpers.
type pool struct {
	name string
	// free has a place for each helper that calls have been seen to need, and spare for each further one.
	free, spare chan struct{}
	newest      atomic.Bool

	mutex sync.Mutex
	idle  []*helper
}

const (
	maxHelpers = 16
	// patience is about what starting a helper costs, and so how long a call waits for a busy one.
	patience = 40 * time.Millisecond
	// lifetime is how long a helper, and the files that it holds open, outlast its last call.
	lifetime = 20 * time.Second
)

func newPool(name string) pool {
	free, spare := make(chan struct{}, maxHelpers), make(chan struct{}, maxHelpers)
	free <- struct{}{}
	for range min(maxHelpers, runtime.GOMAXPROCS(0)) - 1 {
		spare <- struct{}{}
	}
	return pool{name: name, free: free, spare: spare}
}

// ErrCrashed matches the error of a call that a library did not survive.
var ErrCrashed = errors.New("the file is corrupt")

// use runs an exchange with a helper. An error of the exchange means that the helper is lost.
func (p *pool) use(exchange func(*helper) error) error {
	p.await()
	defer func() { p.free <- struct{}{} }()
	for h := p.take(); ; h = nil {
		isNew := h == nil
		var err error
		if isNew {
			if h, err = startHelper(p.name, p.newest.Load()); err != nil {
				return fmt.Errorf("cannot start a process for the %s library: %w", p.name, err)
			}
		}
		if err = exchange(h); err == nil {
			p.keep(h)
			return nil
		}
		switch status := h.end(); {
		case status == exitLooping:
			return fmt.Errorf("%w: the %s library goes round in circles on it", ErrCrashed, p.name)
		case status == exitWaiting:
			return fmt.Errorf("%w or truncated: the %s library waits for more of it", ErrCrashed, p.name)
		case status == exitGrowing:
			return fmt.Errorf("%w: the %s library takes ever more memory for it", ErrCrashed, p.name)
		case status == 0 || status == 1:
			return fmt.Errorf("the process of the %s library gave no answer: %w", p.name, err)
		case isNew: // otherwise an earlier file may have done the damage
			return fmt.Errorf("%w: the %s library crashes on it", ErrCrashed, p.name)
		}
	}
}

func (p *pool) await() {
	select {
	case <-p.free:
	case <-time.After(patience):
		select {
		case <-p.free:
		case <-p.spare:
		}
	}
}

// take returns the idle helper that was used last, and so most likely has the file open, or nil.
func (p *pool) take() *helper {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for at, h := range slices.Backward(p.idle) {
		if h.newest == p.newest.Load() {
			p.idle = slices.Delete(p.idle, at, at+1)
			return h
		}
	}
	return nil
}

func (p *pool) keep(h *helper) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.idle = append(p.idle, h); h.expiry != nil {
		h.expiry.Reset(lifetime)
		return
	}
	h.expiry = time.AfterFunc(lifetime, func() { p.retire(h) })
}

// retire ends a helper, unless it is at work.
func (p *pool) retire(h *helper) {
	p.mutex.Lock()
	at := slices.Index(p.idle, h)
	if at >= 0 {
		p.idle = slices.Delete(p.idle, at, at+1)
	}
	p.mutex.Unlock()
	if at >= 0 {
		h.end()
	}
}
