//go:build !linux

package insitu

import (
	"errors"
	"os"
)

func newMemoryFile() (*os.File, error) { return nil, errors.ErrUnsupported }
