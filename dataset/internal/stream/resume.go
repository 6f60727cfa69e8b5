package stream

import (
	"bytes"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
)

const (
	// lookBack exceeds what a scanner reads ahead, so the next frame's start is still at hand.
	lookBack = 256 << 10
	// maxIdle is enough for a frame being read, one being prefetched, and as many in a second file.
	maxIdle = 4
)

// idle keeps decompressors where their readers left them. Without it, each frame of a gzip file would be
// decoded from the file's start, and a series would take quadratic time.
var idle struct {
	sync.Mutex
	inflaters []*inflater
}

// Text returns the bytes of a text file, which may be compressed with gzip. Reading it on from about where
// an earlier reader stopped does not decode it again.
func Text(path string) (Source, error) {
	file, err := File(path)
	if err != nil {
		return file, err
	}
	if magic, _ := file.Head(2); !bytes.Equal(magic, GzipMagic) {
		return file, nil
	}
	info, err := os.Stat(path)
	inflated := file.Inflate(Gzip)
	inflated.Open = func() (dataset.Bytes, error) { return &resumer{path: path, info: info}, nil }
	return inflated, err
}

// reopener reads a file without keeping it open.
type reopener string

func (path reopener) ReadAt(p []byte, offset int64) (n int, err error) {
	f, err := os.Open(string(path))
	if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }() // only read from
	return f.ReadAt(p, offset)
}

// inflater is a decompressor that remembers the bytes it gave last.
type inflater struct {
	path   string
	info   os.FileInfo
	stream io.ReaderAt
	recent []byte
	start  int64 // the offset of recent
}

func (f *inflater) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < f.start || offset > f.start+int64(len(f.recent)) {
		f.recent, f.start = f.recent[:0], offset
	}
	if n = copy(p, f.recent[offset-f.start:]); n == len(p) {
		return n, nil
	}
	more, err := f.stream.ReadAt(p[n:], offset+int64(n))
	f.recent = append(f.recent, p[n:n+more]...)
	if old := len(f.recent) - lookBack; old > lookBack {
		f.recent, f.start = slices.Delete(f.recent, 0, old), f.start+int64(old)
	}
	return n + more, err
}

// resumer borrows the idle inflater that is nearest before its first read.
type resumer struct {
	path string
	info os.FileInfo
	held *inflater
}

func (r *resumer) ReadAt(p []byte, offset int64) (int, error) {
	if r.held == nil {
		r.held = r.borrow(offset)
	}
	return r.held.ReadAt(p, offset)
}

func (r *resumer) borrow(offset int64) *inflater {
	idle.Lock()
	defer idle.Unlock()
	best := -1
	for i, f := range idle.inflaters {
		same := f.path == r.path && os.SameFile(f.info, r.info) && f.info.Size() == r.info.Size() && f.info.ModTime().Equal(r.info.ModTime())
		if same && f.start <= offset && (best < 0 || f.start > idle.inflaters[best].start) {
			best = i
		}
	}
	if best < 0 {
		return &inflater{path: r.path, info: r.info, stream: Gzip.Reader(io.NewSectionReader(reopener(r.path), 0, r.info.Size()))}
	}
	f := idle.inflaters[best]
	idle.inflaters = slices.Delete(idle.inflaters, best, best+1)
	return f
}

func (r *resumer) Close() error {
	idle.Lock()
	defer idle.Unlock()
	if r.held != nil {
		idle.inflaters = append(idle.inflaters, r.held)
		idle.inflaters, r.held = slices.Delete(idle.inflaters, 0, max(0, len(idle.inflaters)-maxIdle)), nil
	}
	return nil
}
