//go:build !linux

package memory

import (
	"errors"
	"fmt"
	"os"
)

func openDescriptor(process, descriptor int) (*os.File, error) {
	if process != os.Getpid() {
		return nil, errors.ErrUnsupported
	}
	return os.Open(fmt.Sprintf("/dev/fd/%d", descriptor))
}

func (inProcess) ReadAt([]byte, int64) (int, error) { return 0, errors.ErrUnsupported }
