// Package fault tells errors in what the user gave from failures of the run.
// The command line exits with status 2 for the first kind and 1 for the second.
package fault

import (
	"errors"
	"fmt"
)

// ErrInput matches, through errors.Is, every error of bad usage or bad input.
var ErrInput = errors.New("bad input")

type inputError struct{ error }

func (e inputError) Is(target error) bool { return target == ErrInput }
func (e inputError) Unwrap() error        { return e.error }

// Input marks err as bad usage or bad input, and leaves its text alone. Input(nil) is nil.
func Input(err error) error {
	if err == nil {
		return nil
	}
	return inputError{err}
}

// Inputf is Input(fmt.Errorf(format, args...)).
func Inputf(format string, args ...any) error {
	return inputError{fmt.Errorf(format, args...)}
}
