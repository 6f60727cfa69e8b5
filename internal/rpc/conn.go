package rpc

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// ErrGone is the cause with which a connection's context ends.
var ErrGone = errors.New("the client has gone")

// Conn is the server's end of one client's connection.
type Conn struct {
	stream *Stream
	ctx    context.Context
	cancel context.CancelCauseFunc
	calls  sync.WaitGroup
	silent atomic.Int64 // for so many seconds

	mu       sync.Mutex
	running  map[uint64]context.CancelFunc
	kept     map[Handle]kept
	lastKept Handle
	onClose  []func()
}

// NewConn returns a connection that is closed when ctx ends.
func NewConn(ctx context.Context, conn net.Conn) *Conn {
	c := &Conn{stream: NewStream(conn), running: map[uint64]context.CancelFunc{}, kept: map[Handle]kept{}}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	context.AfterFunc(c.ctx, func() { _ = conn.Close() })
	return c
}

// Context ends when the client goes, or the server stops.
func (c *Conn) Context() context.Context { return c.ctx }

// Close drops the client.
func (c *Conn) Close() { c.cancel(ErrGone) }

// Process returns the client's process id, or 0 if it is on another host or cannot be seen from here.
func (c *Conn) Process() int {
	process, _, _ := peerOf(c.stream.conn)
	return process
}

// Silence returns for how long nothing has come from the client, which beats once a second unless it is stalled.
func (c *Conn) Silence() time.Duration { return time.Duration(c.silent.Load()) * time.Second }

// listenForSilence counts ticks and not the clock, so that a server which was itself stopped blames nobody.
func (c *Conn) listenForSilence() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for heard := int64(0); ; {
		select {
		case <-c.ctx.Done():
			return
		case <-ticker.C:
		}
		if reads := c.stream.source.reads.Load(); reads != heard {
			heard = reads
			c.silent.Store(0)
		} else {
			c.silent.Add(1)
		}
	}
}

// OnClose has f called when the client has gone and all its calls have ended. The last to be added is called first.
func (c *Conn) OnClose(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onClose = append(c.onClose, f)
}

// Serve runs the client's calls until it goes, and then frees all that it held.
func Serve[C any](c *Conn, client C, methods map[string]Method[C]) {
	c.calls.Go(c.listenForSilence)
	call := &Call{conn: c}
	for {
		frame, err := c.stream.Read()
		if err != nil {
			break
		}
		switch frame.Kind {
		case KindCall:
			call.Frame = frame
			if method := methods[string(frame.Method)]; method == nil {
				call.Fail(fault.Inputf("this oriel has no method %q; use the Python package that came with it", frame.Method))
			} else if err := method(client, call); err != nil {
				call.Fail(err)
			}
		case KindCancel:
			c.mu.Lock()
			if cancel := c.running[frame.ID]; cancel != nil {
				cancel()
			}
			c.mu.Unlock()
		default:
		}
	}
	c.Close()
	c.calls.Wait()
	c.releaseAll()
	for _, f := range slices.Backward(c.onClose) {
		f()
	}
}
