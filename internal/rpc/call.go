package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// Method handles a call from a client of the type C. It runs on the goroutine that reads the connection, in the order
// of the calls, so it must not wait. It replies, or returns an error, or goes on with [Call.Go].
type Method[C any] func(client C, call *Call) error

// Call is one call. It and its frame are valid until the method returns.
type Call struct {
	Frame
	conn *Conn
}

// Failure is the body of a reply that reports an error.
type Failure struct {
	Message string `json:"message"`
	// Input says that the fault is in what the user gave.
	Input bool `json:"input,omitempty"`
	// Kind, unless empty, tells a failure that a script may want to catch apart from others.
	Kind string `json:"kind,omitempty"`
}

type kindError struct {
	error
	kind string
}

func (e kindError) Unwrap() error { return e.error }

// WithKind gives an error its [Failure.Kind].
func WithKind(kind string, err error) error { return kindError{err, kind} }

// ReadBuffer reads the call's next buffer into memory of its size. Only the method itself may do so.
func (c *Call) ReadBuffer(into []byte) error { return c.conn.stream.ReadBuffer(into) }

// ReadBuffers is [Call.ReadBuffer] for all that remain, into new memory.
func (c *Call) ReadBuffers() ([][]byte, error) { return c.conn.stream.ReadBuffers() }

// Reply answers the call, and returns once the bytes are sent. Its error is nil, for a method to return.
func (c *Call) Reply(body []byte, buffers ...[]byte) error {
	c.answer(KindReply, body, buffers)
	return nil
}

// Fail answers the call with an error.
func (c *Call) Fail(err error) {
	marked, _ := errors.AsType[kindError](err)
	body, _ := json.Marshal(Failure{err.Error(), errors.Is(err, fault.ErrInput), marked.kind}) // text and a boolean cannot fail
	c.answer(KindFailure, body, nil)
}

func (c *Call) answer(kind Kind, body []byte, buffers [][]byte) {
	if c.ID != 0 && c.conn.stream.Write(Frame{Kind: kind, ID: c.ID, Body: body}, buffers...) != nil {
		c.conn.Close()
	}
}

// Go goes on with the call in a goroutine, where f replies to the call that it is given, or returns an error.
// That call has no body. ctx ends if the client cancels or goes. The error of Go is nil, for a method to return.
func (c *Call) Go(f func(ctx context.Context, call *Call) error) error {
	conn, call := c.conn, &Call{Frame{ID: c.ID}, c.conn}
	ctx, cancel := context.WithCancel(conn.ctx)
	conn.mu.Lock()
	conn.running[call.ID] = cancel
	conn.mu.Unlock()
	conn.calls.Go(func() {
		defer func() {
			if bug := recover(); bug != nil { // other clients share the process
				call.Fail(fmt.Errorf("internal error: %v\n%s", bug, debug.Stack()))
			}
			conn.mu.Lock()
			delete(conn.running, call.ID)
			conn.mu.Unlock()
			cancel()
		}()
		if err := f(ctx, call); err != nil {
			call.Fail(err)
		}
	})
	return nil
}

// Result is what a [JSON] method returns. Value is sent as JSON.
type Result struct {
	Value   any
	Buffers [][]byte
}

// ReplyJSON is [Call.Reply] for a result.
func (c *Call) ReplyJSON(result Result) error {
	body, err := json.Marshal(result.Value)
	if err != nil {
		return err
	}
	return c.Reply(body, result.Buffers...)
}

// JSON returns a method whose parameters and result are JSON. Each call has a goroutine of its own.
func JSON[C, P any](f func(client C, ctx context.Context, params P, buffers [][]byte) (Result, error)) Method[C] {
	return func(client C, call *Call) error {
		var params P
		if err := json.Unmarshal(call.Body, &params); err != nil {
			return fault.Inputf("%s: %w", call.Method, err)
		}
		buffers, err := call.ReadBuffers()
		if err != nil {
			return err
		}
		return call.Go(func(ctx context.Context, call *Call) error {
			result, err := f(client, ctx, params, buffers)
			if err != nil {
				return err
			}
			return call.ReplyJSON(result)
		})
	}
}
