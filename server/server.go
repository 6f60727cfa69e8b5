// Package server is what Python's package talks to: it runs scripts' calls on a runtime that they share.
//
// methods.go lists the calls, and each topic has a file. Whoever gets past the handshake of package rpc has the
// server's key and so is its owner, which is why no method checks anything. The viewer's link gives no way in.
package server

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// starterLimit is how long a server waits for the program that started it.
const starterLimit = time.Minute

// Config says what a server offers, and for how long.
type Config struct {
	Runtime *promise.Runtime
	// Backend is the one for clients that name none.
	Backend string
	// EndsWithFirst makes the server its first client's own, which it ends with.
	EndsWithFirst bool
	// Patience is the silence after which any other client is dropped; 0 is never.
	Patience time.Duration
	// Note is told what the job's log should say.
	Note func(string)
}

// Serve runs clients' calls until ctx ends. It returns once all that they held is freed.
func Serve(ctx context.Context, listener *rpc.Listener, config Config) (err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	renderers := &renderers{config: &config, byName: map[string]*render.Renderer{}}
	defer renderers.close()
	var clients atomic.Int64
	errNobody := errors.New("the program that started this server did not connect")
	if config.EndsWithFirst {
		defer time.AfterFunc(starterLimit, func() {
			if clients.Load() == 0 {
				stop(errNobody)
			}
		}).Stop()
	}
	listener.Serve(ctx, func(conn net.Conn) {
		c := &Client{Conn: rpc.NewConn(ctx, conn), Config: config, renderers: renderers}
		if clients.Add(1) == 1 && config.EndsWithFirst {
			defer stop(nil)
		} else if config.Patience > 0 {
			go c.dropIfSilent()
		}
		rpc.Serve(c.Conn, c, methods)
	})
	if errors.Is(context.Cause(ctx), errNobody) {
		return errNobody
	}
	return nil
}
