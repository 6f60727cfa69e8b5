package tasks

import (
	"bytes"
	"errors"
	"sync"
	"time"

	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file is an executor's side of a task.

// call is a Python function with its arguments.
type call struct {
	Session sessionID
	// Setting is JSON that says how to start a worker, and gives the script's folder and module path.
	Setting []byte
	// Function is a pickle that many calls share. If it is empty, the function is among the arguments.
	Function []byte
	// Arguments is their pickle, unless they have arrays and so are in Stored.
	Arguments []byte
	Stored    Promise
	Inputs    []Promise
	Limits    limits
}

// limits are 0 for none, or for the default.
type limits struct {
	Time   time.Duration
	Memory int64
}

// A Python function may do anything, so it is never run twice.
var callPython = promise.RegisterImpure("tasks.call", func(ctx *promise.Context, c call) (Value, error) {
	arguments := Value{Pickle: c.Arguments}
	if !c.Stored.IsZero() {
		arguments = c.Stored.Value()
	}
	arguments.Inner = valuesOf(c.Inputs)
	for {
		w, isNew, err := workerFor(ctx, c.Session, c.Setting)
		if err != nil {
			return Value{}, err
		}
		// A worker that was killed while it was idle has not begun the task, so its successor may.
		if result, reached, err := w.run(ctx, &c, arguments); reached || isNew {
			return result, err
		}
	}
})

// join is a value in which promises stood.
var join = promise.Register("tasks.join", func(_ *promise.Context, promises []Promise) (Value, error) {
	joined := promises[0].Value()
	joined.Inner = valuesOf(promises[1:])
	return joined, nil
})

// workers has, by workerKey, the *worker of each of this process's executors. Only that executor's tasks use it.
var workers sync.Map

type workerKey struct {
	session sessionID
	rank    int
}

func workerFor(ctx *promise.Context, session sessionID, setting []byte) (w *worker, isNew bool, err error) {
	key := workerKey{session, ctx.Rank()}
	if known, found := workers.Load(key); found {
		return known.(*worker), false, nil
	}
	if w, err = startWorker(ctx, key, setting); err != nil {
		return nil, false, workerLost.errorf("rank %d cannot start a Python worker: %v; the script's Python must be at the same path on every host", key.rank, err)
	}
	workers.Store(key, w)
	return w, true, nil
}

// retire ends a script's worker.
var retire = promise.RegisterImpure("tasks.retire", func(ctx *promise.Context, session sessionID) (struct{}, error) {
	if w, found := workers.Load(workerKey{session, ctx.Rank()}); found {
		w.(*worker).end(grace)
	}
	return struct{}{}, nil
})

// run has the worker carry out a call, and reports whether that reached it. The result is valid until the next call.
func (w *worker) run(ctx *promise.Context, c *call, arguments Value) (result Value, reached bool, err error) {
	var answer rpc.Frame
	var buffers [][]byte
	w.watch.begin(ctx, c.Limits)
	if err = w.send(c, arguments); err == nil {
		reached = true
		answer, buffers, err = w.await(ctx)
	}
	killed, verdict := w.watch.end()
	if w.output.catchUp(); err != nil || killed {
		err = w.lose()
	}
	switch {
	case verdict != nil:
		return result, true, verdict
	case err != nil:
		return result, reached, err
	case answer.Kind == rpc.KindFailure:
		return result, true, errors.New(string(answer.Body))
	}
	in := reader{body: answer.Body, buffers: buffers, loans: w.loans}
	result = in.value()
	return result, true, in.err
}

func (w *worker) send(c *call, arguments Value) error {
	w.loans = w.loans[:0]
	out := writer{body: w.body[:0]}
	if sharesMemory {
		out.loans = &w.loans
	}
	if bytes.Equal(c.Setting, w.setting) {
		out.bytes(nil)
	} else {
		w.setting = bytes.Clone(c.Setting)
		out.bytes(c.Setting)
	}
	out.bytes(c.Function)
	out.value(arguments)
	if cap(out.body) <= 4*longestPickle {
		w.body = out.body
	}
	return w.stream.Write(rpc.Frame{Kind: rpc.KindCall, Body: out.body}, out.buffers...)
}

// await returns the worker's answer to a call. Meanwhile it lends the memory that the worker asks for.
func (w *worker) await(ctx *promise.Context) (answer rpc.Frame, buffers [][]byte, err error) {
	for {
		if answer, err = w.stream.Read(); err != nil {
			return answer, nil, err
		}
		if answer.Kind == rpc.KindBeat {
			w.watch.noteReady()
			continue
		}
		if answer.Kind != rpc.KindCall {
			buffers, err = w.stream.ReadBuffers()
			return answer, buffers, err
		}
		in := reader{body: answer.Body}
		if err := w.stream.Write(w.lendRoom(ctx, in.int64())); err != nil {
			return answer, nil, err
		}
	}
}

func (w *worker) lendRoom(ctx *promise.Context, size int64) rpc.Frame {
	err := w.watch.charge(size)
	var room []byte
	if err == nil {
		room, err = promise.AllocToFill[byte](ctx, int(size), int(size))
	}
	if err != nil {
		return rpc.Frame{Kind: rpc.KindFailure, Body: []byte(err.Error())}
	}
	lent, _ := w.loans.lend(room)
	return rpc.Frame{Kind: rpc.KindReply, Body: lent.appendTo(nil)}
}
