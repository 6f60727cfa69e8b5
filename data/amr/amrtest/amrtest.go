// Package amrtest makes adaptive grids for tests. Each fills the unit cube, or its side at z = 0 if it is flat.
package amrtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// The grids.
const (
	// Nested has four levels with the ratios 2, 4 and 2, whose covered cells are stored too.
	Nested = "nested"
	// Leaves is an octree of five levels that stores only its leaves, in which neighbours differ by up to three levels.
	Leaves = "leaves"
	// Deep has 25 levels round [Focus].
	Deep = "deep"
	// Flat is Nested in two dimensions.
	Flat = "flat"
)

// Solids lists the grids of three dimensions.
var Solids = []string{Nested, Leaves, Deep}

// Middle is the centre of the field "r".
var Middle = geom.Vec{0.5, 0.5, 0.5}

// Focus is a point on the contour of "r" at [Radius], round which the grids are refined.
var Focus = geom.Vec{0.5 + 0.6*Radius, 0.5 + 0.48*Radius, 0.5 + 0.64*Radius}

// Radius is that of a sphere that passes through all the levels.
const Radius = 0.35

// Covered is the value of every covered cell, which should count nowhere.
const Covered = -1000

// Linear is the field "linear".
func Linear(p geom.Vec) float64 { return 1 + 2*p[0] + 3*p[1] + 0.5*p[2] }

var grids sync.Map

// Grid returns a grid with the arrays "r", "linear" and "one" on cells, and "rp" and "linearp" on points.
func Grid(name string) *dataset.Data {
	grid, _ := grids.LoadOrStore(name, sync.OnceValue(func() *dataset.Data { return newGrid(name) }))
	return grid.(func() *dataset.Data)()
}

func newGrid(name string) *dataset.Data {
	domain := dataset.Grid{Dims: [3]int{17, 17, 17}, Spacing: [3]float64{1.0 / 16, 1.0 / 16, 1.0 / 16}}
	ratios, middle := []int{2, 4, 2}, Middle
	switch name {
	case Leaves:
		ratios = []int{2, 2, 2, 2}
	case Deep:
		ratios = slices.Repeat([]int{2}, 24)
	case Flat:
		domain.Dims[2], middle[2] = 1, 0
	}
	blocks := nest(domain, ratios)
	if name == Leaves {
		blocks = octree(len(ratios))
	}
	var perAxis [][3]int
	for _, r := range ratios {
		perAxis = append(perAxis, [3]int{r, r, r})
	}
	var arrays []dataset.Array
	for _, name := range []string{"r", "linear", "one", "rp", "linearp"} {
		arrays = append(arrays, dataset.Array{Name: name, Association: dataset.OnCells, Type: dataset.Float64, Components: 1})
	}
	arrays[3].Association, arrays[4].Association = dataset.OnPoints, dataset.OnPoints
	d, err := dataset.NewAMR(domain, perAxis, arrays, blocks)
	if err != nil {
		panic(err)
	}
	radius := func(p geom.Vec) float64 { return p.Sub(middle).Length() }
	for i := range d.Pieces {
		content := new(dataset.Content)
		for n, f := range []func(geom.Vec) float64{radius, Linear, func(geom.Vec) float64 { return 1 }, radius, Linear} {
			content.Columns = append(content.Columns, dataset.Memory(sample(d, i, arrays[n].Association, f), 1))
		}
		d.Pieces[i].Load = dataset.Ready(content)
	}
	return d
}

func sample(d *dataset.Data, block int, on dataset.Association, f func(geom.Vec) float64) (values []float64) {
	b := d.AMR.Blocks[block]
	grid, samples, isLeaf := d.LevelGrid(b.Level), b.Cells, make([]bool, b.Cells.Count())
	if d.AMR.Leaves(b.Level, b.Cells, isLeaf); on == dataset.OnPoints {
		samples = grid.PointsOf(b.Cells)
	}
	for index := range samples.All() {
		var at geom.Vec
		for axis, i := range index {
			if at[axis] = grid.Position(axis, i); on == dataset.OnCells && grid.Dims[axis] > 1 {
				at[axis] += grid.Spacing[axis] / 2
			}
		}
		if values = append(values, f(at)); on == dataset.OnCells && !isLeaf[len(values)-1] {
			values[len(values)-1] = Covered
		}
	}
	return values
}

// nest refines a box round the focus again and again, and cuts each into blocks.
func nest(domain dataset.Grid, ratios []int) (blocks []dataset.StoredBlock) {
	box, cells := domain.Samples(dataset.OnCells), 16
	for level := 0; ; level++ {
		for _, slab := range box.Slabs(1, 2) {
			for _, part := range slab.Slabs(0, 2) {
				blocks = append(blocks, dataset.StoredBlock{Block: dataset.Block{Level: level, Cells: part}})
			}
		}
		if level == len(ratios) {
			return blocks
		}
		for axis, points := range domain.Dims {
			if at := int(Focus[axis] * float64(cells)); points > 1 {
				box.Min[axis], box.Max[axis] = (at-4)*ratios[level], (at+4)*ratios[level]
			}
		}
		cells *= ratios[level]
	}
}

// octree refines the blocks of 4³ cells that hold the focus, and a few others.
func octree(depth int) (blocks []dataset.StoredBlock) {
	random := rand.New(rand.NewPCG(1, 2))
	var grow func(level int, at [3]int)
	grow = func(level int, at [3]int) {
		holds := true
		for axis, i := range at {
			holds = holds && int(Focus[axis]*float64(int(4)<<level)) == i
		}
		if level == depth || !holds && random.IntN(4+12*level) > 0 {
			first := [3]int{4 * at[0], 4 * at[1], 4 * at[2]}
			blocks = append(blocks, dataset.StoredBlock{Block: dataset.Block{Level: level, Cells: geom.Extent{Min: first, Max: first}.Grow(0, 4)}})
			return
		}
		for child := range (geom.Extent{Max: [3]int{2, 2, 2}}).All() {
			grow(level+1, [3]int{2*at[0] + child[0], 2*at[1] + child[1], 2*at[2] + child[2]})
		}
	}
	for at := range (geom.Extent{Max: [3]int{4, 4, 4}}).All() {
		grow(0, at)
	}
	return blocks
}

// Source names a grid. Like a simulation's, it refuses an executor the blocks that [data.Part.Blocks] does not list.
func Source(name string) data.Source { return data.Source{Provider: "amrtest", Key: name} }

// Read is a block that a part has read.
type Read struct{ Part, Block int }

var reads sync.Map

// TakeReads returns what the executors of this process have read since it was last called.
func TakeReads() (all []Read) {
	for read := range reads.Range {
		all = append(all, read.(Read))
	}
	reads.Clear()
	return all
}

func init() {
	data.RegisterProvider("amrtest", func(_ *promise.Context, name string, part data.Part) (*dataset.Data, error) {
		whole := Grid(name)
		allowed, err := part.Blocks(&whole.Header)
		own := &dataset.Data{Header: whole.Header, Pieces: slices.Clone(whole.Pieces)}
		for i := range own.Pieces {
			own.Pieces[i].Load = func() (*dataset.Content, error) {
				if _, listed := slices.BinarySearch(allowed, i); !listed {
					return nil, fmt.Errorf("part %v reads block %d, which is not among its own", part, i)
				}
				reads.Store(Read{part.Index, i}, true)
				return whole.Pieces[i].Load()
			}
		}
		return own, err
	})
}
