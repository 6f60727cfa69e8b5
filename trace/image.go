package trace

import (
	"errors"
	"io"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

// Mapping a file lets the processes of a node share it, and a trace be larger than memory.
const (
	leastMapped = 32 << 10
	mostMapped  = 40_000 // Linux allows a process 65,530 mappings
)

// An image is the bytes of a file. A mapped one is released by close, or when nothing refers to it any more, as
// happens to those of a growing recording. So whatever keeps a part of the bytes keeps the image too.
type image struct {
	bytes []byte
	unmap func() error // nil if the bytes are a copy
}

func loadImage(file *os.File, size int, mayMap bool) (*image, error) {
	if !mayMap || size < leastMapped {
		bytes := make([]byte, size)
		n, err := file.ReadAt(bytes, 0)
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return &image{bytes: bytes[:n]}, err
	}
	bytes, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	m := &image{bytes, sync.OnceValue(func() error { return unix.Munmap(bytes) })}
	runtime.AddCleanup(m, func(unmap func() error) { _ = unmap() }, m.unmap)
	return m, nil
}

func (m *image) isMapped() bool { return m != nil && m.unmap != nil }

// evict is only a hint: the pages stay cached, and count against this process again when it uses them.
func (m *image) evict() {
	if m.isMapped() {
		_ = unix.Madvise(m.bytes, unix.MADV_DONTNEED)
		runtime.KeepAlive(m)
	}
}

func (m *image) close() error {
	if m.isMapped() {
		return m.unmap()
	}
	return nil
}
