package data

import (
	"context"
	"sync"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Cluster is the executors of a runtime, and the graphs that have been recorded on them. It is safe for concurrent use.
type Cluster struct {
	Runtime *promise.Runtime
	// Budget is the memory of the poorest executor, and Room the part of that which is for patches.
	Budget, Room int64
	threads      int

	mu     sync.Mutex
	graphs map[any]interface{ Close() }
}

// NewCluster asks the executors of a runtime what they have.
func NewCluster(rt *promise.Runtime) (*Cluster, error) {
	c := &Cluster{Runtime: rt, graphs: map[any]interface{ Close() }{}}
	least, err := findCapacity.Run(context.Background(), c, None{})
	if err != nil {
		c.Close()
		return nil, err
	}
	c.Budget, c.Room, c.threads = least.Memory, roomOf(least.Memory), least.Threads
	return c, nil
}

type capacity struct {
	Memory  int64
	Threads int
}

var findCapacity = NewReduction("data.capacity", func(ctx *promise.Context, _ Part, _ None) (capacity, error) {
	return capacity{ctx.Memory(), ctx.Threads()}, nil
}, func(a, b capacity) capacity { return capacity{min(a.Memory, b.Memory), max(a.Threads, b.Threads)} })

// Parts returns the number of executors, which falls when one is lost.
func (c *Cluster) Parts() int { return len(c.Runtime.Executors()) }

// Close removes the graphs from the executors. Close the steps first.
func (c *Cluster) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, graph := range c.graphs {
		graph.Close()
	}
	clear(c.graphs)
}

// Record returns the graph that key names, which is built when it is first wanted.
func Record[P, R any](c *Cluster, key any, build func(*promise.Graph, promise.Promise[P]) promise.Promise[R]) (*promise.Recording[P, R], error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// After the loss of an executor, all graphs are recorded afresh, so that they agree on the parts.
	key = [2]any{key, c.Parts()}
	if graph, ok := c.graphs[key]; ok {
		return graph.(*promise.Recording[P, R]), nil
	}
	graph, err := promise.Record(c.Runtime, build)
	if err == nil {
		c.graphs[key] = graph
	}
	return graph, err
}

// Replay runs the graph that key names, and calls use with the promise of its result.
// If use fails, as when its context ends, what is left of the graph is cancelled.
func Replay[P, R any](c *Cluster, key any, build func(*promise.Graph, promise.Promise[P]) promise.Promise[R], params P, use func(promise.Promise[R]) error) error {
	graph, err := Record(c, key, build)
	if err != nil {
		return err
	}
	result := graph.Replay(params)
	defer c.Runtime.Release(result)
	if err := use(result); err != nil {
		c.Runtime.Cancel(result)
		return err
	}
	return nil
}

// evaluate is Replay for a result that rank 0 wants a copy of.
func evaluate[P, R any](ctx context.Context, c *Cluster, key any, build func(*promise.Graph, promise.Promise[P]) promise.Promise[R], params P) (value R, err error) {
	err = Replay(c, key, build, params, func(result promise.Promise[R]) error {
		value, err = promise.Get(ctx, c.Runtime, result)
		return err
	})
	return value, err
}
