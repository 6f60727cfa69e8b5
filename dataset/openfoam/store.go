package openfoam

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// store is one of the ways in which a case keeps its mesh and fields: whole, or in a part for each processor.
type store struct {
	// root is the case's folder.
	root  string
	parts int
	// layouts holds the sets of folders that each cover all parts. A case whose file handler was changed has two.
	layouts [][]folder
}

// folder holds the files of some consecutive parts.
type folder struct {
	path         string
	first, count int
}

func wholeStore(root string) *store {
	return &store{root: root, parts: 1, layouts: [][]folder{{{root, 0, 1}}}}
}

var (
	processorName = regexp.MustCompile(`^processor(0|[1-9]\d{0,6})$`)
	collatedName  = regexp.MustCompile(`^processors([1-9]\d{0,6})(?:_(\d{1,7})-(\d{1,7}))?$`)
	timeName      = regexp.MustCompile(`^-?\d+\.?\d*([eE][-+]?\d+)?$`)
)

// decomposedStore returns the processors' folders, or nil if there are none. Of several decompositions it takes the one
// that got furthest.
func decomposedStore(root string) (*store, error) {
	var separate []folder
	collated := map[int][]folder{}
	for _, name := range names(root) {
		number := func(text string) int { n, _ := strconv.Atoi(text); return n } // the patterns admit only numbers
		if m := processorName.FindStringSubmatch(name); m != nil {
			separate = append(separate, folder{filepath.Join(root, name), number(m[1]), 1})
		} else if m := collatedName.FindStringSubmatch(name); m != nil {
			f := folder{filepath.Join(root, name), 0, number(m[1])}
			if m[2] != "" {
				f.first, f.count = number(m[2]), number(m[3])+1-number(m[2])
			}
			collated[number(m[1])] = append(collated[number(m[1])], f)
		}
	}
	stores := map[int]*store{}
	add := func(parts int, layout []folder) {
		slices.SortFunc(layout, func(a, b folder) int { return a.first - b.first })
		stores[parts] = cmp.Or(stores[parts], &store{root: root, parts: parts})
		stores[parts].layouts = append(stores[parts].layouts, layout)
	}
	for parts, layout := range collated {
		add(parts, layout)
	}
	if separate != nil {
		add(1+slices.MaxFunc(separate, func(a, b folder) int { return a.first - b.first }).first, separate)
	}
	var best *store
	for _, parts := range slices.Sorted(maps.Keys(stores)) {
		if best == nil || stores[parts].lastTime() > best.lastTime() {
			best = stores[parts]
		}
	}
	if best == nil {
		return nil, nil
	}
	return best, best.checkLayouts()
}

func (s *store) checkLayouts() error {
	for _, layout := range s.layouts {
		next := 0
		for _, f := range layout {
			if f.first == next && f.count > 0 {
				next += f.count
			}
		}
		if next != s.parts {
			return s.missingProcessor(next)
		}
	}
	return nil
}

func (s *store) missingProcessor(part int) error {
	return fmt.Errorf("the folder of processor %d is missing; copy the whole case, or run 'reconstructPar' where it is whole", part)
}

// names lists a folder in order. One that cannot be read has none.
func names(path string) (all []string) {
	entries, _ := os.ReadDir(path)
	for _, e := range entries {
		all = append(all, e.Name())
	}
	return all
}

// names lists a folder within the first part.
func (s *store) names(within string) (all []string) {
	for _, layout := range s.layouts {
		all = append(all, names(filepath.Join(layout[0].path, within))...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func timeOf(name string) float64 {
	time, _ := strconv.ParseFloat(name, 64) // constant counts as 0
	return time
}

func compareTimes(a, b string) int { return cmp.Compare(timeOf(a), timeOf(b)) }

// times returns the names of the time folders, in order.
func (s *store) times() []string {
	times := slices.DeleteFunc(s.names(""), func(name string) bool { return !timeName.MatchString(name) })
	slices.SortStableFunc(times, compareTimes)
	return times
}

func (s *store) lastTime() float64 {
	times := append([]string{constant}, s.times()...)
	return timeOf(times[len(times)-1])
}

// locate returns the folder in which a part has a file, and the file's path. If it has none, they are the likeliest.
func (s *store) locate(part int, name string) (in folder, path string, found bool) {
	for _, layout := range s.layouts {
		at, _ := slices.BinarySearchFunc(layout, part+1, func(f folder, part int) int { return f.first - part })
		in = layout[at-1]
		if path, found = stored(filepath.Join(in.path, name)); found {
			break
		}
	}
	return in, path, found
}

// has reports whether the first part has a file or folder.
func (s *store) has(name string) bool {
	_, _, found := s.locate(0, name)
	return found
}

// paths returns the files of that name. It looks only for the first, since a parallel file system is slow to answer.
func (s *store) paths(name string) (paths []string) {
	in, path, found := s.locate(0, name)
	for _, layout := range s.layouts {
		for i := 0; found && layout[0] == in && i < len(layout); i++ {
			paths = append(paths, layout[i].path+path[len(in.path):])
		}
	}
	return paths
}

// partFiles opens the file of one name for a part.
type partFiles func(part int) (*file, error)

// files returns the means to open the files of a name. The blocks of a collated file are looked for only once.
func (s *store) files(name string) partFiles {
	var opened recent.Memo
	return func(part int) (*file, error) {
		in, path, _ := s.locate(part, name)
		files, err := recent.Once(&opened, path, func() (partFiles, error) { return in.open(path) })
		if err != nil {
			return nil, err
		}
		return files(part)
	}
}

func (in folder) open(path string) (partFiles, error) {
	f, err := openFile(path)
	if err != nil || f.class != collatedClass {
		return func(int) (*file, error) { return f, nil }, err
	}
	blocks, first, err := f.blocks()
	if err == nil && len(blocks) != in.count {
		err = stream.Blame(path, fmt.Errorf("%w or from another run: it holds %d processors, and not %d", errTruncated, len(blocks), in.count))
	}
	return func(part int) (*file, error) { return readHeader(blocks[part-in.first], first) }, err
}

// with returns what a function reads from a part's file.
func with[T any](files partFiles, part int, read func(*file) (T, error)) (value T, err error) {
	f, err := files(part)
	if err == nil {
		value, err = read(f)
		err = f.blame(err)
	}
	return value, err
}

// length returns that of the list that a part's file is.
func (files partFiles) length(part int, of element) (int, error) {
	return with(files, part, func(f *file) (int, error) { return f.length(of) })
}

func (files partFiles) list(part int, of element) (*list, error) {
	return with(files, part, func(f *file) (*list, error) { return f.list(of) })
}

// column returns a function that finds the values of a part's file, which must be one for each of so many things.
func (files partFiles) column(part int, of element, count int, things string) func() (dataset.Column, error) {
	return sync.OnceValues(func() (dataset.Column, error) {
		values, err := files.list(part, of)
		if err != nil {
			return dataset.Column{}, err
		}
		return values.exactly(count, things)
	})
}
