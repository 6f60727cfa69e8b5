package h5

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// Layout describes a new file. Each group comes after the one that it is in.
type Layout struct {
	Groups     []string
	Attributes []NewAttribute
	DataSets   []NewDataSet
}

// NewAttribute is an attribute of a group. It holds Ints, or else Numbers, or else Text.
type NewAttribute struct {
	Of, Name string
	Ints     []int64
	Numbers  []float64
	Text     string
}

// NewDataSet is a contiguous data set.
type NewDataSet struct {
	Path  string
	Type  dataset.Type
	Shape []int
}

func (d *NewDataSet) bytes() int64 {
	size := int64(d.Type.Size())
	for _, length := range d.Shape {
		size *= int64(length)
	}
	return size
}

// Available reports why the library cannot be loaded, if it cannot.
func Available() error {
	_, err := library.Find()
	return err
}

// Write writes a file from start to end. The library lays it out in a temporary file, with holes for the values. That is
// copied to w, and fill writes each data set's values in their place, so they never pass through the library.
func (l *Layout) Write(w io.Writer, fill func(w io.Writer, set int) error) (err error) {
	skeleton, err := os.CreateTemp("", "oriel-*.h5")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, skeleton.Close()) }()
	places, err := layOut(creation{skeleton.Name(), *l})
	if err = errors.Join(err, os.Remove(skeleton.Name())); err != nil {
		return fmt.Errorf("cannot lay out an HDF5 file in %s: %w", os.TempDir(), err)
	}
	var order []int
	for set := range l.DataSets {
		if l.DataSets[set].bytes() > 0 {
			order = append(order, set)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(places[a], places[b]) })
	var at int64
	for _, set := range order {
		if _, err := io.CopyN(w, skeleton, places[set]-at); err != nil {
			return err
		}
		if err := fill(w, set); err != nil {
			return err
		}
		if at, err = skeleton.Seek(places[set]+l.DataSets[set].bytes(), io.SeekStart); err != nil {
			return err
		}
	}
	_, err = io.Copy(w, skeleton)
	return err
}
