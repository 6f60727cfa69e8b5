package run

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/plan"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// crew runs a session's operations as promise tasks, on one embedded rank for each that may run at once.
type crew struct {
	runtime *promise.Runtime
	idle    []int
	ended   chan ending
}

// ending reports a task's end to the session.
type ending struct {
	op   *plan.Operation
	rank int
	outcome
}

// assignments holds the work of the tasks in flight. A task's argument is only the key,
// since a session's files and its Queue cannot travel; embedded ranks share this process.
var (
	assignments    sync.Map
	lastAssignment atomic.Int64
)

var attemptOperation = promise.RegisterImpure("plan.operation", func(_ *promise.Context, key int64) (outcome, error) {
	work, ok := assignments.Load(key)
	if !ok {
		return outcome{}, errors.New("an operation ran outside the process that planned it")
	}
	return work.(func() outcome)(), nil
})

func startCrew(size int) (*crew, error) {
	rt, err := promise.Start(promise.Config{Ranks: size, Embedded: true, ShareRoot: true, Threads: 1})
	if err != nil {
		return nil, err
	}
	return &crew{runtime: rt, idle: append([]int(nil), rt.Executors()...), ended: make(chan ending, size)}, nil
}

// start runs work on an idle rank. The task is never cancelled: work ends its command itself, and must clear up.
func (c *crew) start(op *plan.Operation, work func() outcome) {
	rank := c.idle[len(c.idle)-1]
	c.idle = c.idle[:len(c.idle)-1]
	key := lastAssignment.Add(1)
	assignments.Store(key, work)
	task := promise.Exec(c.runtime, attemptOperation, key, promise.On(rank), promise.Uses(1))
	go func() {
		defer assignments.Delete(key)
		result, err := promise.Get(context.Background(), c.runtime, task)
		if err != nil {
			result.Failure = err.Error()
		}
		c.ended <- ending{op, rank, result}
	}()
}

// await waits for some task to end.
func (c *crew) await() ending {
	e := <-c.ended
	c.idle = append(c.idle, e.rank)
	return e
}
