package server

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/tasks"
)

// Client is one script's connection, with what it holds.
type Client struct {
	*rpc.Conn
	Config
	renderers *renderers
	awaited   *time.Timer // ends a server whose starter does not come
	// Local says that the client and this process can open each other's memory through /proc.
	Local bool

	beginTasks sync.Once
	tasks      *tasks.Session
	live       attachment
	// isStarter says that the server ends with the client.
	isStarter atomic.Bool
}

type helloParams struct {
	Process int  `json:"process"`
	Starter bool `json:"starter"`
}

// hello is a client's first call, and it waits for the answer.
func (c *Client) hello(_ context.Context, p helloParams, _ [][]byte) (rpc.Result, error) {
	c.Local = p.Process != 0 && p.Process == c.Process() // in a container, the client has another number
	if p.Starter {
		c.isStarter.Store(true)
		c.awaited.Stop()
	}
	return rpc.Result{Value: map[string]any{
		"local": c.Local, "process": os.Getpid(), "simulation": c.Simulation,
		"ranks": c.Runtime.Ranks(), "executors": len(c.Runtime.Executors()), "transport": c.Runtime.Transport(),
	}}, nil
}

func (c *Client) release(_ context.Context, handle rpc.Handle, _ [][]byte) (rpc.Result, error) {
	c.Release(handle)
	return rpc.Result{}, nil
}

func (c *Client) dropIfSilent() {
	for c.Silence() < c.Patience || c.isStarter.Load() {
		select {
		case <-c.Context().Done():
			return
		case <-time.After(time.Second):
		}
	}
	c.Note(fmt.Sprintf("a client has been silent for %v, so it is dropped and what it held is freed", c.Patience))
	c.Close()
}
