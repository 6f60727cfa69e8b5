package dynlib

import (
	"errors"
	"fmt"
	"os"
	"time"
)

// Process is a helper that one caller has to itself, so that the library may keep state between calls, and take as long
// as it likes over one. It suits a connection to another program. Its calls come from one goroutine at a time.
type Process struct{ helper *helper }

// ErrEnded matches the error of a call that a [Process] did not survive.
var ErrEnded = errors.New("its process has ended")

// NewProcess starts a helper.
func (l *Library) NewProcess() (*Process, error) {
	if !canLoad {
		return nil, l.withoutCgo()
	}
	h, err := startHelper(l.Name, false)
	if err != nil {
		return nil, fmt.Errorf("cannot start a process for the %s library: %w", l.Name, err)
	}
	return &Process{h}, nil
}

// Kill ends the call that is under way, and may come from any goroutine.
func (p *Process) Kill() { _ = p.helper.process.Process.Kill() } // it may have ended

// Close ends the process.
func (p *Process) Close() {
	p.Kill()
	p.helper.end()
}

// GuardIn is [Guard] for a function that runs in a [Process].
func GuardIn[Request, Reply any](l *Library, serve func(*Handle, Request) (Reply, error)) func(*Process, Request) (Reply, error) {
	number := register(l, func(h *Handle, request Request, _ []byte) (Reply, error) { return serve(h, request) })
	return func(p *Process, request Request) (Reply, error) {
		reply, result, err := exchange[Reply](p.helper, header{Service: number, Unwatched: true}, request, nil)
		if err != nil {
			return reply, fmt.Errorf("the %s library gave no answer: %w", l.Name, ErrEnded)
		}
		return reply, result.err()
	}
}

// endWithProgram ends a helper whose program has gone, even within a call that would never return.
func endWithProgram(program int) {
	for os.Getppid() == program {
		time.Sleep(200 * time.Millisecond)
	}
	os.Exit(1)
}
