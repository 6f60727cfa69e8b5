package memory

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

func openDescriptor(process, descriptor int) (*os.File, error) {
	return os.Open(fmt.Sprintf("/proc/%d/fd/%d", process, descriptor))
}

// ReadAt copies once, from the script's pages to p.
func (r inProcess) ReadAt(p []byte, offset int64) (done int, err error) {
	const mostRuns = 1024 // in one system call
	wanted := int(max(min(int64(len(p)), r.span.Size()-offset), 0))
	var runs []unix.RemoteIovec
	for done < wanted {
		end := done
		for runs = runs[:0]; end < wanted && len(runs) < mostRuns; {
			address, length := r.span.addressOf(offset + int64(end))
			run := unix.RemoteIovec{Base: uintptr(address), Len: min(int(length), wanted-end)}
			runs, end = append(runs, run), end+run.Len
		}
		into := []unix.Iovec{{Base: &p[done]}}
		into[0].SetLen(end - done)
		n, err := unix.ProcessVMReadv(r.process, into, runs, 0)
		if err != nil {
			return done, fmt.Errorf("cannot read the script's memory: %w", err)
		}
		done += n
	}
	if done < len(p) {
		return done, io.EOF
	}
	return done, nil
}
