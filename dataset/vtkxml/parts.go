package vtkxml

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/parallel"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// source returns the path of a file that this one names.
func (d *document) source(name string) string { return stream.Beside(d.file.Path, name) }

// loadPiece loads a file that a parallel file lists.
func (d *document) loadPiece(path string) (*document, error) {
	piece, err := load(path)
	if err == nil && "P"+piece.kind() != d.kind() {
		err = fmt.Errorf("it is %.40q, which does not belong in %s", piece.kind(), d.kind())
	}
	return piece, err
}

// openParts describes the files that this one names. An empty name stands for an empty part.
func (d *document) openParts(names []string, load func(path string) (*document, error)) ([]*dataset.Data, error) {
	if names = slices.DeleteFunc(names, func(name string) bool { return name == "" }); len(names) == 0 {
		return nil, errors.New("it names no files")
	}
	parts := make([]*dataset.Data, len(names))
	return parts, parallel.Each(len(names), func(i int) error {
		path := d.source(names[i])
		doc, err := load(path)
		if err == nil {
			parts[i], err = doc.open()
		}
		if err == nil {
			parts[i].Files = append([]string{path}, parts[i].Files...)
		}
		return stream.Blame(path, err)
	})
}

// Entry is a file that a .pvd lists.
type Entry struct {
	Path    string
	Time    float64
	HasTime bool
}

// Collection lists the files of a .pvd, in the order written.
func Collection(path string) ([]Entry, error) {
	doc, err := parse(path)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, e := range doc.root.child("Collection").all("DataSet") {
		entry := Entry{Path: doc.source(e.word("file")), HasTime: e.word("timestep") != ""}
		if e.word("file") == "" || filepath.Ext(entry.Path) == ".pvd" {
			return nil, errors.New("every <DataSet> must name a file, and not another .pvd")
		}
		if entry.HasTime {
			time, err := text.Floats("timestep", e.word("timestep"), 1)
			if err != nil || math.IsNaN(time[0]) {
				return nil, fmt.Errorf("the timestep %.40q is not a number", e.word("timestep"))
			}
			entry.Time = time[0]
		}
		entries = append(entries, entry)
	}
	if entries == nil {
		return nil, errors.New("it lists no <DataSet> within <Collection>")
	}
	return entries, nil
}
