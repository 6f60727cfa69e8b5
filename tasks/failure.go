package tasks

import (
	"errors"
	"fmt"
	"strings"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Only an error's text travels between ranks, so it ends in what Python needs to choose an exception: a zero byte, the
// cause, another zero byte, and a pickle if the task raised.

// cause is a key of _FAILURES in python/oriel/_failures.py.
type cause string

const (
	cancelled   cause = "cancelled"
	badInput    cause = "input"
	workerLost  cause = "lost"
	outOfMemory cause = "memory"
	outOfTime   cause = "time"
	otherCause  cause = "other"
)

func (c cause) errorf(format string, args ...any) error {
	return errors.New(strings.ReplaceAll(fmt.Sprintf(format, args...), "\x00", "") + "\x00" + string(c) + "\x00")
}

// explain returns a failure as Python takes it.
func explain(err error) string {
	switch {
	case strings.Contains(err.Error(), "\x00"):
	case errors.Is(err, promise.ErrCancelled):
		err = cancelled.errorf("the task was cancelled")
	case errors.Is(err, promise.ErrLost):
		err = workerLost.errorf("%v", err)
	case errors.Is(err, fault.ErrInput):
		err = badInput.errorf("%v", err)
	default:
		err = otherCause.errorf("%v", err)
	}
	return err.Error()
}

// Plain returns the error of a Python task with only the text that is for people.
func Plain(err error) error {
	if message, rest, found := strings.Cut(err.Error(), "\x00"); found && strings.HasPrefix(rest, string(badInput)) {
		return fault.Inputf("%s", message)
	} else if found {
		return errors.New(message)
	}
	return err
}
