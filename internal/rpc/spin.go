package rpc

import (
	"errors"
	"io"
	"net"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
)

// spinTime is how long a read polls before it sleeps. Waking a thread costs more than a short call does.
const spinTime = 150 * time.Microsecond

// spinReader reads a socket, and counts the reads that brought something.
type spinReader struct {
	conn  net.Conn
	raw   syscall.RawConn // nil unless conn is a socket
	reads atomic.Int64
}

func newSpinReader(conn net.Conn) *spinReader {
	r := &spinReader{conn: conn}
	if socket, ok := conn.(syscall.Conn); ok {
		r.raw, _ = socket.SyscallConn() // without it, reads only sleep
	}
	return r
}

func (r *spinReader) Read(p []byte) (n int, err error) {
	defer r.reads.Add(1)
	if r.raw == nil || len(p) == 0 {
		return r.conn.Read(p)
	}
	began := time.Now()
	closed := r.raw.Read(func(socket uintptr) bool {
		for {
			if n, err = syscall.Read(int(socket), p); !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EINTR) {
				return true
			}
			if errors.Is(err, syscall.EAGAIN) && time.Since(began) > spinTime {
				return false
			}
			runtime.Gosched()
			yieldProcessor()
		}
	})
	switch {
	case closed != nil:
		return 0, closed
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	}
	return n, nil
}
