// Package cgns reads the zones and boundaries of CGNS files, stored as HDF5 or as ADF.
package cgns

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/combine"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// Magic matches the start of ADF and of HDF5.
var Magic = regexp.MustCompile(`^(.{1,4}ADF Database|.HDF\r\n)`)

// Format reads CGNS.
var Format = &container.Format{Claims: claims, Steps: steps, Open: open}

func isADF(file stream.Source) bool {
	start, _ := file.Head(int64(len(adfMagic)))
	return string(start) == adfMagic
}

func claims(path string) bool {
	file, err := stream.File(path)
	if err != nil {
		return false
	}
	if isADF(file) || strings.EqualFold(filepath.Ext(path), ".cgns") {
		return true
	}
	root, err := h5.Open(path)
	return err == nil && root.Has("CGNSLibraryVersion")
}

// file is what is known of one version of a file.
type file struct {
	bases []*base
}

var files recent.Files[*file]

func openFile(path string) (*file, error) {
	return files.Get(path, func() (*file, error) {
		root, err := rootOf(path)
		if err != nil {
			return nil, err
		}
		w, f := &walk{}, &file{}
		bases := w.all(&node{store: root}, "CGNSBase_t")
		for _, n := range bases {
			if b := w.base(n, len(bases) > 1); len(b.zones) > 0 {
				f.bases = append(f.bases, b)
			}
		}
		if slices.SortStableFunc(f.bases, func(a, b *base) int { return b.dimension - a.dimension }); len(f.bases) == 0 {
			w.fail("it has nothing to draw: no base has a zone")
		}
		return f, w.err
	})
}

func rootOf(path string) (store, error) {
	source, err := stream.File(path)
	switch {
	case err != nil:
		return nil, err
	case isADF(source):
		return adfRoot(source)
	case !h5.Is(path):
		return nil, errors.New("the file is corrupt or not CGNS: it starts neither as HDF5 nor as ADF")
	}
	root, err := h5.Open(path)
	return inHDF5{root}, err
}

// selection is what is chosen from a file.
type selection struct {
	*base
	items  []dataset.Item
	parts  []part
	places map[string]int // of the items, by their names
}

func choose(path string, choice dataset.Choice, step int) (s selection, err error) {
	f, err := openFile(path)
	if err != nil {
		return s, err
	}
	w, places := &walk{}, map[string]int{}
	var all []part
	var counts []int
	for _, b := range f.bases {
		for _, p := range w.parts(b, min(step, max(0, len(b.times)-1))) {
			if _, known := places[p.item.Name]; !known {
				places[p.item.Name], s.items, counts = len(s.items), append(s.items, p.item), append(counts, 0)
			}
			counts[places[p.item.Name]] += p.count
			all = append(all, p)
		}
	}
	if w.err != nil {
		return s, w.err
	}
	for i, count := range counts {
		s.items[i].About = strings.Replace(s.items[i].About, "#", strconv.Itoa(count), 1)
	}
	if s.items, err = choice.Resolve(s.items); err != nil {
		return s, err
	}
	if s.parts = slices.DeleteFunc(all, func(p part) bool { return !s.items[places[p.item.Name]].Chosen }); len(s.parts) == 0 {
		return s, fmt.Errorf("step %d has no zone", step)
	}
	s.base, s.places = s.parts[0].base, places
	return s, nil
}

func steps(path string, choice dataset.Choice) ([]container.Step, error) {
	s, err := choose(path, choice, 0)
	if err != nil {
		return nil, err
	}
	listed := []container.Step{{Name: "0", HasTime: true, IsSteady: true}}
	for i, time := range s.times {
		listed = append(listed[:i], container.Step{Name: strconv.Itoa(i), Time: time, HasTime: true, TimeIsStep: s.timeIsStep})
	}
	return listed, nil
}

func open(path, name string, choice dataset.Choice) (*dataset.Data, error) {
	step, err := strconv.Atoi(name)
	if err != nil || step < 0 {
		return nil, fmt.Errorf("it has no step %s", name)
	}
	s, err := choose(path, choice, step)
	if err != nil {
		return nil, err
	}
	if step >= max(1, len(s.times)) {
		return nil, fmt.Errorf("it no longer has step %d", step)
	}
	w, pieces := &walk{}, make([]*dataset.Data, len(s.parts))
	var linked []string
	var itemOf []int
	for i, p := range s.parts {
		if pieces[i] = p.build(w); w.err != nil {
			return nil, w.err
		}
		linked, itemOf = append(linked, p.files...), append(itemOf, s.places[p.item.Name])
	}
	d, err := combine.Named(pieces, itemOf, s.items, choice)
	if err != nil {
		return nil, err
	}
	slices.Sort(linked)
	d.Files = slices.DeleteFunc(slices.Compact(linked), func(file string) bool { return file == path })
	d.LengthUnits, d.TimeUnits = [3]string{s.length, s.length, s.length}, s.timeUnits
	return d, nil
}
