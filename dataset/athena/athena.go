// Package athena reads the .athdf files of Athena++, which hold the leaves of a tree of equal blocks.
package athena

import (
	"errors"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
	"github.com/oriel-hpc/oriel/dataset/internal/leaves"
)

// Format reads an even Cartesian run as an adaptive grid, and any other as a mesh.
var Format = &container.Format{Claims: claims, Open: open}

var claims = h5.Marked(func(root *h5.Object) bool {
	return root.HasAttr("RootGridSize") && root.HasAttr("MeshBlockSize")
})

// file is what an .athdf says of its blocks.
type file struct {
	root   *h5.Object
	blocks int
	// rootCells is the size of level 0, and stored that of a block with its ghost cells.
	rootCells, stored [3]int
	ghosts            int
	lo, hi            [3]float64
	stretched         bool
	// faces holds the positions of each block's faces along an axis, block after block.
	faces   [3][]float64
	arrays  []dataset.Array
	columns []dataset.Column
}

func open(path, _ string, _ dataset.Choice) (*dataset.Data, error) {
	root, err := h5.Open(path)
	if err != nil {
		return nil, err
	}
	f := &file{root: root}
	for _, read := range []func() error{f.readSizes, f.findArrays, f.readFaces, f.checkSum} {
		if err := read(); err != nil {
			return nil, err
		}
	}
	coordinates := root.Attr("Coordinates").Text()
	system, known := systems[coordinates]
	if !known {
		return nil, fmt.Errorf("the coordinates %.40q are not supported; Cartesian, cylindrical and spherical ones are", coordinates)
	}
	d, blocks, err := f.adaptiveGrid()
	if err != nil {
		return nil, err
	}
	if d.Time, d.HasTime = root.Attr("Time").Number(); f.stretched || system.Name != leaves.Cartesian.Name {
		return f.mesh(d, blocks, system)
	}
	return d, nil
}

func (f *file) readSizes() error {
	rootCells, stored := f.root.Attr("RootGridSize").Ints(), f.root.Attr("MeshBlockSize").Ints()
	if f.blocks, _ = f.root.Attr("NumMeshBlocks").Int(); len(rootCells) != 3 || len(stored) != 3 || f.blocks < 1 {
		return errors.New("RootGridSize and MeshBlockSize need three whole numbers each, and NumMeshBlocks one")
	}
	f.rootCells, f.stored = [3]int(rootCells), [3]int(stored)
	thick := 0
	for a := range 3 {
		name := fmt.Sprint("RootGridX", a+1)
		along := f.root.Attr(name).Numbers
		if len(along) != 3 {
			return fmt.Errorf("%s needs three numbers", name)
		}
		if f.lo[a], f.hi[a] = along[0], along[1]; !f.flat(a) {
			f.stretched, thick = f.stretched || along[2] != 1, thick+1
		}
	}
	if thick < 2 {
		return errors.New("an Athena++ file of one dimension is not supported; write it with file_type = tab")
	}
	return errors.Join(dataset.CheckDims(f.rootCells), dataset.CheckDims(f.stored))
}

// flat reports whether the run lacks an axis, or was sliced or summed along it.
func (f *file) flat(axis int) bool { return f.stored[axis] == 1 }

// findArrays makes a column for each variable, of all blocks. A data set holds several variables, one after another.
func (f *file) findArrays() error {
	sets, counts, names := f.root.Attr("DatasetNames").Strings, f.root.Attr("NumVariables").Ints(), f.root.Attr("VariableNames").Strings
	if len(sets) == 0 || len(counts) != len(sets) || len(names) > dataset.MaxArrays {
		return errors.New("DatasetNames and NumVariables do not describe its variables")
	}
	for i, name := range sets {
		set, err := f.root.Get(name)
		if err != nil {
			return err
		}
		if want := []int{counts[i], f.blocks, f.stored[2], f.stored[1], f.stored[0]}; !slices.Equal(set.Shape, want) || counts[i] > len(names) {
			return fmt.Errorf("%s has the shape %d, but the attributes call for %d and name %d more variables", name, set.Shape, want, len(names))
		}
		all, err := set.Column(1)
		if err != nil {
			return err
		}
		for k, variable := range names[:counts[i]] {
			f.arrays, f.columns = append(f.arrays, all.Describe(variable, dataset.OnCells)), append(f.columns, columns.From(all, k*set.Count()/counts[i]))
		}
		names = names[counts[i]:]
	}
	return nil
}

// readFaces also finds how many ghost cells were written, which only the faces that lie outside the domain tell.
func (f *file) readFaces() (err error) {
	for a := range f.faces {
		if f.faces[a], err = readTable[float64](f, fmt.Sprintf("x%df", a+1), f.stored[a]+1); err != nil {
			return err
		}
		if f.flat(a) {
			continue
		}
		lowest := f.facesOf(slices.Index(f.faces[a], slices.Min(f.faces[a]))/(f.stored[a]+1), a)
		for f.ghosts = 0; f.ghosts < f.stored[a] && lowest[f.ghosts]+lowest[f.ghosts+1] < 2*f.lo[a]; {
			f.ghosts++
		}
	}
	if f.own().Empty() {
		return errors.New("the faces of its blocks lie outside the root grid")
	}
	return nil
}

func (f *file) facesOf(block, axis int) []float64 {
	return f.faces[axis][block*(f.stored[axis]+1):][:f.stored[axis]+1]
}

// readTable reads a data set that has a row for each block.
func readTable[T dataset.Number](f *file, name string, width int) ([]T, error) {
	values, err := h5.ReadAt[T](f.root, name)
	if err == nil && (len(values) != f.blocks*width || slices.ContainsFunc(values, func(v T) bool { return v-v != 0 })) {
		err = fmt.Errorf("%s does not have %d finite numbers for each of the %d blocks", name, width, f.blocks)
	}
	return values, err
}

// own returns the cells of a stored block that are not ghosts.
func (f *file) own() dataset.Box {
	box := dataset.Box{Max: f.stored}
	for a := range 3 {
		if !f.flat(a) {
			box.Min[a], box.Max[a] = f.ghosts, f.stored[a]-f.ghosts
		}
	}
	return box
}

func (f *file) columnsOf(block int) []dataset.Column {
	own := make([]dataset.Column, len(f.columns))
	for i, all := range f.columns {
		own[i] = columns.From(all, block*dataset.Box{Max: f.stored}.Count())
	}
	return own
}

// middle returns where the plane of a flat axis lies. The blocks of a slice differ in thickness, and all hold it.
func (f *file) middle(axis int) float64 {
	lo, hi := f.faces[axis][0], f.faces[axis][1]
	for faces := range slices.Chunk(f.faces[axis], 2) {
		lo, hi = max(lo, faces[0]), min(hi, faces[1])
	}
	return (lo + hi) / 2
}

// checkSum refuses a sum along an axis that has several blocks, since each block then holds only its own part of it.
func (f *file) checkSum() error {
	for a, faces := range f.faces {
		if !f.flat(a) {
			continue
		}
		for i, middle := 0, f.middle(a); i < len(faces); i += 2 {
			if !(faces[i] < middle && middle < faces[i+1]) {
				return fmt.Errorf("an output with x%d_sum over several blocks is not supported; write a slice or the whole", a+1)
			}
		}
	}
	return nil
}

// adaptiveGrid also returns its blocks in the order of the file.
func (f *file) adaptiveGrid() (*dataset.Data, []dataset.StoredBlock, error) {
	levels, err := readTable[int32](f, "Levels", 1)
	if err != nil {
		return nil, nil, err
	}
	places, err := readTable[int64](f, "LogicalLocations", 3)
	if err != nil {
		return nil, nil, err
	}
	domain, own := dataset.Grid{Origin: f.lo}, f.own()
	for a, cells := range f.rootCells {
		if domain.Dims[a], domain.Spacing[a] = cells+1, (f.hi[a]-f.lo[a])/float64(cells); f.flat(a) {
			domain.Dims[a], domain.Origin[a], domain.Spacing[a] = 1, f.middle(a), (f.hi[0]-f.lo[0])/float64(f.rootCells[0])
		}
	}
	blocks := make([]dataset.StoredBlock, f.blocks)
	for i := range blocks {
		var shift [3]int
		for a, cells := range own.Dims() {
			if !f.flat(a) {
				shift[a] = int(places[3*i+a])*cells - f.ghosts
			}
		}
		points := domain.PointsOf(dataset.Box{Max: f.stored}.Shift(shift))
		blocks[i].Block = dataset.Block{Level: int(levels[i]), Cells: own.Shift(shift)}
		blocks[i].Load = func() (*dataset.Content, error) {
			return &dataset.Content{Columns: f.columnsOf(i), Extent: &points}, nil
		}
	}
	d, err := dataset.NewAMR(domain, slices.Repeat([][3]int{{2, 2, 2}}, dataset.MaxLevels), f.arrays, blocks)
	if err == nil {
		d.Verify = func() error { return nil } // the shapes of the data sets were checked
	}
	return d, blocks, err
}
