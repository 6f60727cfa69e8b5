package trace

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// ErrNotStarted is the error for a folder in which no rank has begun to record.
var ErrNotStarted = errors.New("no rank has recorded anything there")

// Mapping a file lets the ranks of a node share it, and a trace be larger than memory.
const (
	leastMapped = 32 << 10
	mostMapped  = 40_000 // Linux allows a process 65,530 mappings
)

// ReadRecording reads the recording in a folder, or as much of it as is there.
func ReadRecording(dir string) (*Trace, error) {
	f := Follow(dir)
	f.mapFiles = true
	return f.Snapshot()
}

// A Follower reads a recording while it grows. It is not safe for concurrent use; its snapshots are.
type Follower struct {
	dir      string
	run      uint64
	mapFiles bool
	catalog  Catalog
	files    map[streamID]*streamFile
}

var runs atomic.Uint64

// Follow returns a Follower of the recording in dir, which need not exist yet.
func Follow(dir string) *Follower {
	return &Follower{dir: dir, run: runs.Add(1), files: map[streamID]*streamFile{}}
}

// Replaced tells whether the folder of a finished recording no longer holds it. It is false for other formats.
func (t *Trace) Replaced() bool {
	if t.firstFile == nil {
		return false
	}
	now, err := os.Stat(filepath.Join(t.Path, t.firstFile.Name()))
	return err != nil || !os.SameFile(now, t.firstFile) || !now.ModTime().Equal(t.firstFile.ModTime())
}

// Snapshot returns the recording as it is now, reading only what is new. Functions and communicators keep
// their indices from one snapshot to the next.
func (f *Follower) Snapshot() (*Trace, error) {
	files, err := f.list()
	if err != nil {
		return nil, err
	}
	Parallel(len(files), func(i int) { files[i].update(f.dir, f.mapFiles && i < mostMapped) })
	if slices.ContainsFunc(files, func(s *streamFile) bool { return s.replaced }) {
		*f = *Follow(f.dir)
		return f.Snapshot()
	}
	maps.DeleteFunc(f.files, func(_ streamID, s *streamFile) bool { return s.gone })
	files = slices.DeleteFunc(files, func(s *streamFile) bool { return s.gone })
	t := &Trace{Path: f.dir, Format: "oriel", Run: f.run, Ranks: commonestSize(files)}
	for _, file := range files {
		if file.mapping != nil {
			t.mappings = append(t.mappings, file.mapping)
		}
	}
	if err := f.refuse(t, files); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	for _, file := range files {
		if file.scanner != nil && file.scanner.ranks == t.Ranks {
			t.Streams = append(t.Streams, file.stream(&f.catalog))
			t.Synthetic = t.Synthetic || file.header.Flags&flagSynthetic != 0
			t.firstFile = cmp.Or(t.firstFile, file.info)
		}
	}
	f.catalog.Site(Site{})
	t.Names = f.catalog.Names
	t.setOrigin()
	t.describeLosses(files)
	return t, nil
}

func (f *Follower) list() ([]*streamFile, error) {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return nil, fault.Input(err)
	}
	for _, entry := range entries {
		if id, ok := parseFileName(entry.Name()); ok && f.files[id] == nil {
			f.files[id] = &streamFile{id: id}
		}
	}
	return slices.SortedFunc(maps.Values(f.files), func(a, b *streamFile) int { return slices.Compare(a.id[:], b.id[:]) }), nil
}

func (f *Follower) refuse(t *Trace, files []*streamFile) error {
	for _, file := range files {
		if file.header.Magic == magic && file.header.Version > Version && t.Ranks == 0 {
			return fault.Inputf("%s is a recording of version %d, and this oriel reads up to version %d; use a newer oriel",
				f.dir, file.header.Version, Version)
		}
	}
	switch {
	case !slices.ContainsFunc(files, func(s *streamFile) bool { return !s.blank() }):
		return fault.Inputf("%s is no trace: %w", f.dir, ErrNotStarted)
	case t.Ranks == 0:
		return fault.Inputf("%s is no trace: %s %s", f.dir, files[0].id.fileName(), files[0].trouble)
	}
	return nil
}

// commonestSize is the size of the world by majority, so that one damaged header cannot change it.
func commonestSize(files []*streamFile) (ranks int) {
	votes := map[int]int{}
	for _, file := range files {
		if s := file.scanner; s != nil {
			if votes[s.ranks]++; votes[s.ranks] > votes[ranks] {
				ranks = s.ranks
			}
		}
	}
	return ranks
}
