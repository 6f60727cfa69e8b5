// Package enzo reads the outputs of Enzo: a file of parameters, a hierarchy in text, and HDF5 files of the grids.
package enzo

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/combine"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// Format reads an output that is named by its parameter file, its hierarchy or its folder.
var Format = &container.Format{Claims: func(path string) bool { return parameterFile(path) != "" }, Open: open}

const (
	hierarchy = ".hierarchy"
	positions = "particle_position_"
)

// parameterFile returns that of the output which a path names, or "".
func parameterFile(path string) string {
	if stem, named := strings.CutSuffix(path, hierarchy); named {
		return stem
	}
	for _, companion := range []string{hierarchy, ".boundary"} { // either may be the one that is missing
		if _, err := os.Stat(path + companion); err == nil {
			return path
		}
	}
	entries, _ := os.ReadDir(path) // a file has none
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) != hierarchy })
	if len(entries) != 1 {
		return ""
	}
	return filepath.Join(path, strings.TrimSuffix(entries[0].Name(), hierarchy))
}

func open(path, _ string, choice dataset.Choice) (*dataset.Data, error) {
	d, err := readDump(parameterFile(path))
	if err != nil {
		return nil, err
	}
	var items []dataset.Item
	var sets []*dataset.Data
	for _, part := range []struct {
		name, about string
		open        func() (*dataset.Data, error)
	}{{"grid", "adaptive grid", d.openGrid}, {"io", "all particles", d.openParticles}} {
		set, err := part.open()
		if err != nil {
			return nil, err
		}
		if set == nil {
			continue
		}
		item := dataset.Item{Name: part.name, Kind: set.Kind, About: part.about}
		for _, a := range set.Arrays {
			item.Arrays = append(item.Arrays, a.Name)
		}
		items, sets = append(items, item), append(sets, set)
	}
	if items, err = choice.Resolve(items); err != nil || len(items) == 0 {
		return nil, cmp.Or(err, errors.New("the output has neither fields nor particles"))
	}
	set := sets[dataset.Chosen(items)[0]]
	set.Contents, set.Time, set.HasTime = items, d.time, true
	set.Files = append([]string{d.path, d.path + hierarchy}, set.Files...)
	return set, nil
}

// stored is the data sets of one grid that have some shape.
type stored struct {
	arrays  []dataset.Array
	columns []dataset.Column
}

// find returns a grid's data sets of a shape. They are in a group of their own, or in a file of their own.
func (g *grid) find(path string, on dataset.Association, shape []int) (s stored, err error) {
	defer func() { err = stream.Blame(path, err) }()
	group, err := h5.Open(path)
	if err != nil {
		return s, err
	}
	if !strings.Contains(filepath.Ext(path), "grid") {
		if group, err = group.Get(fmt.Sprintf("Grid%08d", g.id)); err != nil {
			return s, err
		}
	}
	children, err := group.Children()
	for _, child := range children {
		if err = cmp.Or(err, child.Err()); err == nil && child.Type != "" && slices.Equal(child.Shape, shape) && len(s.arrays) < dataset.MaxArrays {
			var column dataset.Column
			column, err = child.Column(1)
			s.arrays, s.columns = append(s.arrays, column.Describe(child.Name(), on)), append(s.columns, column)
		}
	}
	return s, err
}

// fields finds a grid's fields, and the points that they cover.
func (d *dump) fields(g *grid) (stored, *dataset.Box, error) {
	if g.fieldFile == "" {
		return stored{}, nil, fmt.Errorf("%s: grid %d has no BaryonFileName", d.path+hierarchy, g.id)
	}
	for _, cells := range []dataset.Box{g.withGhosts, g.Cells} {
		size := cells.Dims()
		s, err := g.find(g.fieldFile, dataset.OnCells, []int{size[2], size[1], size[0]}[3-d.rank:])
		if err != nil || len(s.arrays) > 0 {
			return s, new(d.domain.PointsOf(cells)), err
		}
	}
	return stored{}, nil, fmt.Errorf("%s: grid %d has no field of the size %d, which the hierarchy gives it", g.fieldFile, g.id, g.Cells.Dims())
}

// openGrid returns nil for a run of particles alone.
func (d *dump) openGrid() (*dataset.Data, error) {
	if d.grids[0].fieldFile == "" {
		return nil, nil
	}
	first, _, err := d.fields(&d.grids[0])
	if err != nil {
		return nil, err
	}
	// The first field is the one that is shown by default.
	arrays := slices.Clone(first.arrays)
	if at := slices.IndexFunc(arrays, func(a dataset.Array) bool { return a.Name == "Density" }); at > 0 {
		arrays = slices.Insert(slices.Delete(arrays, at, at+1), 0, first.arrays[at])
	}
	blocks, files := make([]dataset.StoredBlock, len(d.grids)), fileSizes{}
	for i := range d.grids {
		g := &d.grids[i]
		files.add(g.fieldFile, g.Cells.Count())
		blocks[i] = dataset.StoredBlock{Block: g.Block, Load: sync.OnceValues(func() (*dataset.Content, error) {
			s, points, err := d.fields(g)
			picked, _ := combine.Columns(s.columns, s.arrays, arrays) // a field that a grid lacks is NaN there
			return &dataset.Content{Columns: picked, Extent: points}, err
		})}
	}
	set, err := dataset.NewAMR(d.domain, slices.Repeat([][3]int{{d.refineBy, d.refineBy, d.refineBy}}, dataset.MaxLevels), arrays, blocks)
	if err != nil {
		return nil, err
	}
	set.Files, set.Verify = files.paths(), files.verify
	return set, nil
}

// particles finds the positions of a grid's particles, and their other arrays.
func (d *dump) particles(g *grid) (points dataset.Column, others stored, err error) {
	s, err := g.find(cmp.Or(g.particlesFile, g.fieldFile, d.path+hierarchy), dataset.OnPoints, []int{g.particles})
	if err != nil {
		return points, others, err
	}
	var axes [3]dataset.Column
	for i, a := range s.arrays {
		if axis := slices.Index([]string{positions + "x", positions + "y", positions + "z"}, a.Name); axis >= 0 {
			axes[axis] = s.columns[i]
		} else {
			others.arrays, others.columns = append(others.arrays, a), append(others.columns, s.columns[i])
		}
	}
	if slices.ContainsFunc(axes[:d.rank], func(c dataset.Column) bool { return c.Open == nil }) {
		return points, others, fmt.Errorf("%s: grid %d lacks the positions of its %d particles, as numbers of up to 64 bits", g.particlesFile, g.id, g.particles)
	}
	return columns.Vector(g.particles, axes[:]...), others, nil
}

// openParticles returns nil if there are none.
func (d *dump) openParticles() (*dataset.Data, error) {
	grids := slices.DeleteFunc(slices.Clone(d.grids), func(g grid) bool { return g.particles == 0 })
	if len(grids) == 0 {
		return nil, nil
	}
	_, first, err := d.particles(&grids[0])
	if err != nil {
		return nil, err
	}
	set, files := &dataset.Data{Header: dataset.Header{Kind: dataset.KindParticles, Arrays: first.arrays, Cell: new(dataset.BoxCell(d.domain.Bounds()))}}, fileSizes{}
	for _, g := range grids {
		files.add(g.particlesFile, g.particles)
		set.Sizes = append(set.Sizes, dataset.Size{Points: g.particles})
		set.Pieces = append(set.Pieces, dataset.Piece{Load: sync.OnceValues(func() (*dataset.Content, error) {
			points, s, err := d.particles(&g)
			picked, _ := combine.Columns(s.columns, s.arrays, first.arrays) // an array that a grid lacks is NaN there
			return &dataset.Content{Points: points, Columns: picked}, err
		})})
	}
	set.Files, set.Verify = files.paths(), files.verify
	return set, nil
}
