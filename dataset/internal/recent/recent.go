// Package recent remembers what was learnt from the files that were opened last, for as long as they do not change.
package recent

import (
	"cmp"
	"os"
	"slices"
	"sync"
	"time"
)

// Files holds a value for each of some files. Its zero value is empty.
type Files[T any] struct {
	// Most, unless 0, is how many files are remembered. Large values need a small one.
	Most    int
	mutex   sync.Mutex
	entries []entry[T] // the latest last
}

type entry[T any] struct {
	path string
	info os.FileInfo
	get  func() (T, error)
}

// maxFiles has room for the files that the ranks of a large run write for one step.
const maxFiles = 4096

// Get returns what load makes of a file, and calls it only if the file is new or has changed. Failures are not kept.
func (f *Files[T]) Get(path string, load func() (T, error)) (T, error) {
	info, err := os.Stat(path)
	if err != nil || isFresh(info) {
		return load()
	}
	f.mutex.Lock()
	e := f.take(path)
	if e.get == nil || !os.SameFile(e.info, info) || e.info.Size() != info.Size() || !e.info.ModTime().Equal(info.ModTime()) {
		e = entry[T]{path, info, sync.OnceValues(load)}
	}
	f.entries = append(slices.Delete(f.entries, 0, max(0, len(f.entries)+1-cmp.Or(f.Most, maxFiles))), e)
	f.mutex.Unlock()
	value, err := e.get()
	if err != nil {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		f.take(path)
	}
	return value, err
}

func (f *Files[T]) take(path string) (e entry[T]) {
	if at := slices.IndexFunc(f.entries, func(e entry[T]) bool { return e.path == path }); at >= 0 {
		e = f.entries[at]
		f.entries = slices.Delete(f.entries, at, at+1)
	}
	return e
}

// isFresh reports whether a file could change again and keep its time, since the file system's clock has not moved on.
func isFresh(info os.FileInfo) bool {
	tick := 20 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 { // Lustre, for one, counts whole seconds
		tick = time.Second
	}
	return time.Since(info.ModTime()).Abs() < tick
}

// Memo remembers the results of costly work on one version of a file. Its zero value is empty.
type Memo struct{ results sync.Map }

// Once returns the result of the first successful work for a key. Each type of key must have one type of result.
func Once[T any](m *Memo, key any, work func() (T, error)) (T, error) {
	get, _ := m.results.LoadOrStore(key, sync.OnceValues(work))
	value, err := get.(func() (T, error))()
	if err != nil {
		m.results.Delete(key)
	}
	return value, err
}
