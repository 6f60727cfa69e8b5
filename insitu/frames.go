package insitu

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/sst"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

const (
	streamProvider = "sst"
	framePattern   = ".oriel-frame-*"
)

func init() {
	data.RegisterProvider(streamProvider, func(_ *promise.Context, key string, _ data.Part) (*dataset.Data, error) {
		var set sst.Set
		if err := json.Unmarshal([]byte(key), &set); err != nil {
			return nil, err
		}
		return set.Open()
	})
}

// frames makes the files that hold a stream's steps, of which each executor reads its own part. They are in memory if all
// executors can see that, and otherwise beside the contact file, which all hosts share.
type frames struct {
	folder string // empty for memory

	mu     sync.Mutex
	spare  []*os.File // in memory, kept for their pages
	closed bool
}

type frame struct {
	*os.File
	of      *frames
	holders atomic.Int32
}

// sample is the start of a file, by which an executor tells whether a path leads it to the same file.
type sample struct{ Path, Text string }

var seesSample = promise.RegisterImpure("insitu.sees", func(_ *promise.Context, s sample) (bool, error) {
	info, err := os.Stat(s.Path)
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(s.Text)) {
		return false, nil //nolint:nilerr // that is the answer
	}
	text, _ := os.ReadFile(s.Path)
	return string(text) == s.Text, nil
})

func newFrames(ctx context.Context, rt *promise.Runtime, folder string) *frames {
	if file, err := newMemoryFile(); err == nil {
		s := sample{file.Name(), rand.Text()}
		_, _ = io.WriteString(file, s.Text) // without it, nobody sees the file
		seen, err := onEach(ctx, rt, rt.Executors(), seesSample, func(data.Part) sample { return s })
		if err == nil && !slices.Contains(seen, false) {
			return &frames{spare: []*os.File{file}}
		}
		_ = file.Close()
	}
	removeDeadFrames(folder)
	return &frames{folder: folder}
}

// removeDeadFrames clears what a killed oriel has left. A living one holds a lock on each of its frames.
func removeDeadFrames(folder string) {
	entries, _ := os.ReadDir(folder) // a folder that cannot be listed is left as it is
	for _, entry := range entries {
		if isFrame, _ := filepath.Match(framePattern, entry.Name()); !isFrame || !entry.Type().IsRegular() {
			continue
		}
		if file, err := os.OpenFile(filepath.Join(folder, entry.Name()), os.O_RDWR, 0); err == nil {
			if info, err := file.Stat(); err == nil && info.Size() > 0 && unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
				_ = os.Remove(file.Name())
			}
			_ = file.Close()
		}
	}
}

func (s *frames) inMemory() bool { return s.folder == "" }

func (s *frames) take() (f *frame, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f = (&frame{of: s}).hold()
	switch n := len(s.spare); {
	case n > 0:
		f.File, s.spare = s.spare[n-1], s.spare[:n-1]
	case s.inMemory():
		f.File, err = newMemoryFile()
	default:
		if f.File, err = os.CreateTemp(s.folder, framePattern); err == nil {
			_ = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) // where there are no locks, nothing is removed
		}
	}
	return f, err
}

func (f *frame) hold() *frame {
	if f != nil {
		f.holders.Add(1)
	}
	return f
}

func (f *frame) release() {
	if f == nil || f.holders.Add(-1) > 0 {
		return
	}
	f.of.mu.Lock()
	defer f.of.mu.Unlock()
	if f.of.inMemory() && !f.of.closed {
		f.of.spare = append(f.of.spare, f.File)
		return
	}
	if !f.of.inMemory() {
		_ = os.Remove(f.Name()) // the next run there tries again
	}
	_ = f.Close()
}

// close frees the spare frames. Those that are held go when they are released.
func (s *frames) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.spare {
		_ = file.Close()
	}
	s.spare, s.closed = nil, true
}
