package run

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/oriel-hpc/oriel/plan"
)

// lineage groups the variables that can be made from each other, such as a file and its archive.
// Dates cannot tell which of those came first. Most groups have one member.
type lineage struct {
	group  map[string]int
	makers map[int][]*plan.Operation
}

func newLineage(operations []*plan.Operation) lineage {
	// The first nodes are the operations, and the rest are variables.
	g, nodes := simple.NewDirectedGraph(), map[string]simple.Node{}
	node := func(name string) simple.Node {
		if _, known := nodes[name]; !known {
			nodes[name] = simple.Node(len(operations) + len(nodes))
		}
		return nodes[name]
	}
	for i, op := range operations {
		for _, name := range op.Inputs {
			g.SetEdge(simple.Edge{F: node(name), T: simple.Node(i)})
		}
		for _, name := range op.Outputs {
			g.SetEdge(simple.Edge{F: simple.Node(i), T: node(name)})
		}
	}
	groups := make([]int, len(operations)+len(nodes))
	for group, members := range topo.TarjanSCC(g) {
		for _, member := range members {
			groups[member.ID()] = group
		}
	}
	l := lineage{map[string]int{}, map[int][]*plan.Operation{}}
	for name, n := range nodes {
		l.group[name] = groups[n]
	}
	for _, op := range operations {
		for _, name := range op.Outputs {
			l.makers[l.group[name]] = append(l.makers[l.group[name]], op)
		}
	}
	return l
}

// datedFile is a variable with the time of its last change.
type datedFile struct {
	name     string
	modified time.Time
}

func later(a, b datedFile) datedFile {
	if b.modified.After(a.modified) {
		return b
	}
	return a
}

// whyDoubted judges an output of which the journal knows nothing, by its date. It gives "" for one that can be used.
func (s *survey) whyDoubted(name string) string {
	path := s.Path(name)
	if _, hasMaker := s.outputs[path]; !hasMaker {
		return ""
	}
	if isEmptyFolder(path) {
		return "is a link to an empty folder; delete it, and have the command make the link"
	}
	own := s.dated(name)
	for _, stat := range []func(string) (fs.FileInfo, error){os.Stat, os.Lstat} { // A folder's or a link's own date counts too.
		if info, err := stat(path); err == nil {
			own = later(own, datedFile{name, info.ModTime()})
		}
	}
	if source := s.newestSource(s.lineage().group[name]); source.modified.After(own.modified) {
		return "is older than " + source.name + ", from which it is made; delete it to have it made again, or touch it to use it as it is"
	}
	return ""
}

// newestSource finds the latest of the user's files from which a group is made, at any step before it.
// The files that oriel made do not count, since a new date on one of them need not mean a change.
func (s *survey) newestSource(group int) datedFile {
	newest, known := s.sources[group]
	if known {
		return newest
	}
	l := s.lineage()
	for _, op := range l.makers[group] {
		for _, input := range op.Inputs {
			if l.group[input] == group {
				continue
			}
			if st := s.standing(input); st == foreign || st == edited {
				newest = later(newest, s.dated(input))
			}
			newest = later(newest, s.newestSource(l.group[input]))
		}
	}
	s.sources[group] = newest
	return newest
}

// dated gives a file's date, or the latest in a folder, apart from the outputs inside it.
func (s *survey) dated(name string) datedFile {
	newest, known := s.dates[name]
	if known {
		return newest
	}
	root := s.Path(name)
	if info, err := os.Stat(root); err == nil && info.IsDir() {
		root += "/" // The slash enters a link to a folder.
	}
	_ = filepath.WalkDir(root, func(inner string, entry fs.DirEntry, err error) error {
		if err == nil && inner != root && s.standsApart(inner) {
			return skip(entry)
		}
		if info, err := os.Stat(inner); err == nil && info.Mode().IsRegular() {
			newest = later(newest, datedFile{name, info.ModTime()})
		}
		return nil
	})
	s.dates[name] = newest
	return newest
}
