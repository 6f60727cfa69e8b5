package server

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/tasks"
)

// Client is one script's connection, with what it holds.
type Client struct {
	*rpc.Conn
	Config
	renderers *renderers
	// Local says that the client and this process can open each other's memory through /proc.
	Local bool

	beginTasks sync.Once
	tasks      *tasks.Session
}

type helloParams struct {
	Process int `json:"process"`
}

// hello is a client's first call, and it waits for the answer.
func (c *Client) hello(_ context.Context, p helloParams, _ [][]byte) (rpc.Result, error) {
	c.Local = p.Process != 0 && p.Process == c.Process() // in a container, the client has another number
	return rpc.Result{Value: map[string]any{
		"local": c.Local, "process": os.Getpid(),
		"ranks": c.Runtime.Ranks(), "executors": len(c.Runtime.Executors()), "transport": c.Runtime.Transport(),
	}}, nil
}

func (c *Client) release(_ context.Context, handle rpc.Handle, _ [][]byte) (rpc.Result, error) {
	c.Release(handle)
	return rpc.Result{}, nil
}

func (c *Client) dropIfSilent() {
	for c.Silence() < c.Patience {
		select {
		case <-c.Context().Done():
			return
		case <-time.After(time.Second):
		}
	}
	c.Note(fmt.Sprintf("a client has been silent for %v, so it is dropped and what it held is freed", c.Patience))
	c.Close()
}
