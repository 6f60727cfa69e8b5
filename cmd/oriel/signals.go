package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// stoppedBy is the cause of a command's context when a signal has cancelled it.
type stoppedBy struct{ signal syscall.Signal }

func (s stoppedBy) Error() string { return "stopped by " + unix.SignalName(s.signal) }

func (s stoppedBy) Is(target error) bool { return target == context.Canceled }

// signalContext is cancelled by SIGINT, SIGTERM or SIGUSR1. A second Ctrl-C ends the process at once.
// The other two stay caught, since Slurm and the launcher may each deliver the same signal.
func signalContext() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1)
	go func() {
		select {
		case received := <-signals:
			signal.Reset(syscall.SIGINT)
			cancel(stoppedBy{received.(syscall.Signal)})
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// explainStop names the signal in an error that a cancelled context caused.
func explainStop(ctx context.Context, err error) error {
	cause := context.Cause(ctx)
	switch {
	case cause == nil || !errors.Is(err, context.Canceled) || errors.Is(err, cause):
		return err
	case err.Error() == context.Canceled.Error():
		return cause
	}
	return fmt.Errorf("%w: %w", cause, err)
}

// unlessStopped returns as soon as ctx ends, for work that only reads and that the process may leave unfinished.
func unlessStopped[R any](ctx context.Context, read func() (R, error)) (R, error) {
	var result, none R
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// ignoreBrokenPipes lets a process tidy up after the script that read its output has been killed.
func ignoreBrokenPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
