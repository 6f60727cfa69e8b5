// Package server is what Python's package talks to: it runs scripts' calls on a runtime that they share.
//
// methods.go lists the calls, and each topic has a file. Whoever gets past the handshake of package rpc has the
// server's key and so is its owner, which is why no method checks anything. The viewer's link gives no way in.
package server

import (
	"context"
	"errors"
	"net"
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
	// Simulation is the address file of the one that clients attach to, if the server was started for one. Otherwise
	// Subject may have the paths of the data for calls that name none.
	Simulation string
	Subject    []string
	// HasStarter has the server end with the client that says it has started it, or if that does not come.
	HasStarter bool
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
	errNobody := errors.New("the program that started this server did not connect")
	awaited := time.AfterFunc(starterLimit, func() { stop(errNobody) })
	defer awaited.Stop()
	if !config.HasStarter {
		awaited.Stop()
	}
	listener.Serve(ctx, func(conn net.Conn) {
		c := &Client{Conn: rpc.NewConn(ctx, conn), Config: config, renderers: renderers, awaited: awaited}
		if config.Patience > 0 {
			go c.dropIfSilent()
		}
		rpc.Serve(c.Conn, c, methods)
		if config.HasStarter && c.isStarter.Load() {
			stop(nil)
		}
	})
	if errors.Is(context.Cause(ctx), errNobody) {
		return errNobody
	}
	return nil
}
