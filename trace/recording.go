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
	"github.com/oriel-hpc/oriel/internal/parallel"
)

// ErrNotStarted is the error for a folder in which no rank has begun to record.
var ErrNotStarted = errors.New("no rank has recorded anything there")

// ReadRecording reads the recording in a folder, or as much of it as is there.
func ReadRecording(dir string) (*Trace, error) { return ReadShare(dir, 0, MaxRanks) }

// ReadShare reads only the ranks [first, end) of a recording, and a few headers of other files. So an empty share
// is a cheap way to learn the number of ranks. Adopt makes shares agree on times and indices.
func ReadShare(dir string, first, end int) (*Trace, error) {
	f := Follow(dir)
	f.first, f.end = first, max(first, end)
	t, err := f.Snapshot()
	if err == nil {
		t.ownsImages = true
	}
	return t, err
}

// A Follower reads a recording while it grows. It is not safe for concurrent use; its snapshots are.
type Follower struct {
	dir        string
	first, end int // the ranks that it reads
	number     uint64
	run        runID
	files      map[fileID]*nodeFile
	catalog    Catalog
	totals     totals
}

var followers atomic.Uint64

// Follow returns a Follower of the recording in dir, which need not exist yet.
func Follow(dir string) *Follower {
	return &Follower{dir: dir, end: MaxRanks, number: followers.Add(1), files: map[fileID]*nodeFile{}}
}

// Replaced tells whether the folder of a finished recording no longer holds it. It is false for other formats.
func (t *Trace) Replaced() bool {
	if t.firstFile == nil {
		return false
	}
	now, err := os.Stat(filepath.Join(t.Path, t.firstFile.Name()))
	return err != nil || !os.SameFile(now, t.firstFile) || !now.ModTime().Equal(t.firstFile.ModTime())
}

// Snapshot returns the recording as it is now, reading only what is new. Functions, communicators and sites keep
// their indices from one snapshot to the next.
func (f *Follower) Snapshot() (*Trace, error) {
	files, run, err := f.refresh()
	if f.run != (runID{}) && (run != f.run || slices.ContainsFunc(files, func(file *nodeFile) bool { return file.replaced })) {
		return f.startAgain()
	}
	if err != nil {
		return nil, err
	}
	f.run = run
	t := &Trace{Path: f.dir, Format: "oriel", Run: f.number, Ranks: int(run.ranks)}
	ofRun := slices.DeleteFunc(slices.Clone(files), func(file *nodeFile) bool { return file.run() != run })
	read, scanners := f.readRanks(ofRun)
	if slices.ContainsFunc(read, func(s *Stream) bool { return s.state == overwritten }) {
		return f.startAgain()
	}
	t.Streams = slices.DeleteFunc(slices.Clone(read), func(s *Stream) bool { return s.image == nil })
	for _, file := range ofRun {
		t.Synthetic = t.Synthetic || file.header.Flags&flagSynthetic != 0
		t.images = append(t.images, file.image)
	}
	if len(ofRun) > 0 {
		t.firstFile = ofRun[0].latestInfo()
	}
	nameAddresses(f.dir, scanners)
	t.complete(&f.catalog, &f.totals, scanners)
	t.describeLosses(f, files, read)
	return t, nil
}

func (f *Follower) startAgain() (*Trace, error) {
	*f = Follower{dir: f.dir, first: f.first, end: f.end, number: followers.Add(1), files: map[fileID]*nodeFile{}}
	return f.Snapshot()
}

// refresh returns the files that may hold the follower's ranks, and which run the recording is.
func (f *Follower) refresh() (files []*nodeFile, run runID, err error) {
	all, err := f.list()
	if err != nil {
		return nil, run, err
	}
	isOwn := func(file *nodeFile) bool { return file.id.first < f.end && file.id.last >= f.first }
	files = slices.DeleteFunc(slices.Clone(all), func(file *nodeFile) bool { return !isOwn(file) })
	parallel.Each(len(files), func(i int) { files[i].refresh(i < mostMapped) })
	voters := all
	if len(files) < len(all) {
		voters = electorate(all, isOwn)
	}
	maps.DeleteFunc(f.files, func(_ fileID, file *nodeFile) bool { return file.gone })
	files = slices.DeleteFunc(files, func(file *nodeFile) bool { return file.gone && !file.replaced })
	if run = commonestRun(voters); run == (runID{}) {
		err = f.refuse(voters)
	}
	return files, run, err
}

// electorate reads a few files from all over a recording, the same for each share, so that all agree on its run.
func electorate(all []*nodeFile, isRead func(*nodeFile) bool) (voters []*nodeFile) {
	const enough = 5
	stride := (len(all) + enough - 1) / enough
	for start := 0; start < stride && commonestRun(voters) == (runID{}); start++ {
		for i := start; i < len(all); i += stride {
			if voters = append(voters, all[i]); !isRead(all[i]) {
				all[i].refresh(true)
			}
		}
	}
	return voters
}

func (f *Follower) list() ([]*nodeFile, error) {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return nil, fault.Input(err)
	}
	for _, entry := range entries {
		if id, ok := parseFileName(entry.Name()); ok && f.files[id] == nil {
			f.files[id] = &nodeFile{id: id, path: filepath.Join(f.dir, entry.Name())}
		}
	}
	return slices.SortedFunc(maps.Values(f.files), func(a, b *nodeFile) int {
		return cmp.Or(a.id.first-b.id.first, a.id.last-b.id.last, a.id.lane-b.id.lane)
	}), nil
}

// refuse says why none of the files is any good.
func (f *Follower) refuse(files []*nodeFile) error {
	for _, file := range files {
		if file.header.Magic == magic && file.header.Version > Version {
			return fault.Inputf("%s is a recording of version %d, and this oriel reads up to version %d; use a newer oriel",
				f.dir, file.header.Version, Version)
		}
	}
	if i := slices.IndexFunc(files, func(file *nodeFile) bool { return !file.blank && !file.gone }); i >= 0 {
		return fault.Inputf("%s is no trace: %s %s", f.dir, files[i].id.name(), files[i].trouble)
	}
	return fault.Inputf("%s is no trace: %w", f.dir, ErrNotStarted)
}

// commonestRun goes by majority, so that one damaged header or stray file cannot change the recording.
func commonestRun(files []*nodeFile) (commonest runID) {
	votes := map[runID]int{}
	for _, file := range files {
		if run := file.run(); run != (runID{}) {
			if votes[run]++; votes[run] > votes[commonest] {
				commonest = run
			}
		}
	}
	return commonest
}

// readRanks scans what is new in the files. It returns their streams by rank and lane, even those that have no data.
func (f *Follower) readRanks(files []*nodeFile) ([]*Stream, []*scanner) {
	parallel.Each(len(files), func(i int) {
		files[i].openStreams(f.first, f.end)
		files[i].image.evict()
	})
	type place struct{ file, stream int32 }
	var places []place
	taken := make([]bool, f.run.ranks)
	for i, file := range files {
		for j := range file.streams {
			// An entry may be damaged. Its rank then counts as missing.
			if s := &file.streams[j]; s.Rank >= max(file.id.first, f.first) && s.Rank <= min(file.id.last, f.end-1) && (s.Lane > 0 || !taken[s.Rank]) {
				places, taken[s.Rank] = append(places, place{int32(i), int32(j)}), taken[s.Rank] || s.Lane == 0
			}
		}
	}
	scanners := scanInParallel(len(places), int(f.run.ranks), func(scanner *scanner, i int) {
		file := files[places[i].file]
		file.readRank(scanner, int(places[i].stream))
		scanner.limitResident(file.image)
	})
	streams := make([]*Stream, 0, len(places))
	for _, p := range places {
		for s := &files[p.file].streams[p.stream]; s != nil; s = s.nextLane {
			streams = append(streams, s)
		}
	}
	slices.SortFunc(streams, func(a, b *Stream) int { return cmp.Or(a.Rank-b.Rank, a.Lane-b.Lane) })
	return streams, scanners
}
