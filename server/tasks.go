package server

import (
	"context"

	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/tasks"
)

// ofTasks returns a method of the client's [tasks.Session].
func ofTasks(method func(*tasks.Session, *rpc.Call) error) rpc.Method[*Client] {
	return func(c *Client, call *rpc.Call) error { return method(c.taskSession(), call) }
}

func (c *Client) taskSession() *tasks.Session {
	c.beginTasks.Do(func() {
		process := 0
		if c.Local {
			process = c.Process()
		}
		c.tasks = tasks.NewSession(c.Runtime, process)
		// The client's other calls may be waiting behind its tasks, so those are cancelled first.
		context.AfterFunc(c.Context(), c.tasks.Close)
		c.OnClose(c.tasks.Close)
	})
	return c.tasks
}
