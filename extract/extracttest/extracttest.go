// Package extracttest writes files whose integrals are known, and opens data for the tests of tables and extracts.
package extracttest

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Must returns a value, or panics.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Open opens a source on executors of its own. A budget of 0 is ample.
func Open(t testing.TB, executors int, budget int64, source data.Source) *data.Step {
	rt := Must(promise.Start(promise.Config{Ranks: executors, Embedded: true, ShareRoot: true, Threads: 1 + executors%2, Memory: budget}))
	cluster := Must(data.NewCluster(rt))
	step := Must(cluster.Open(t.Context(), source))
	t.Cleanup(func() {
		if err := step.Close(); err != nil {
			t.Error(err)
		}
		cluster.Close()
		if err := rt.Close(); err != nil {
			t.Error(err)
		}
	})
	return step
}

// File returns the first step of a file.
func File(path string) data.Source {
	return data.Source{File: Must(formats.Open([]string{path}, formats.Raw{})).Steps[0]}
}

// Linear is the array "linear", whose digits float32 could not hold.
func Linear(p geom.Vec) float64 { return 1e6 + 2*p[0] - 3*p[1] + 0.5*p[2] }

// Cube is some points that fill the unit cube, or its side at z = 0. It has the arrays "linear", "place" and "radius" on
// points, and "number" and "middle" on cells. The last is "linear" at the mean of a cell's corners.
type Cube struct {
	Dims [3]int
	// Kind is EmptyCell for a grid, Vertex for particles, and otherwise the type of a mesh's cells.
	Kind dataset.CellType
	// Stretched makes the spacing uneven, though it leaves a plane at x = 1/2 if the points are odd in number.
	Stretched bool
	// Warped moves a mesh's inner points at random, and Shuffled numbers them so.
	Warped, Shuffled bool
	// Halved flags the cells beyond x = 1/2 as ghosts.
	Halved bool
	// IDs adds "point_index", the [IDs] of that as "point_id" and "point_pair", and the same for cells.
	IDs bool
}

// IDs returns whole numbers that float64 could not hold. Some lie close together, some far apart, and some at their types' ends.
func IDs(index int) (id uint64, pair [2]int64) {
	return math.MaxUint64 - uint64(index), [2]int64{math.MinInt64 + int64(index), math.MaxInt64 - int64(index)*0x1e3779b97f4a7c15}
}

func (c Cube) ids(on dataset.Association, count int) []export.Array {
	if !c.IDs {
		return nil
	}
	indexes, ids, pairs := make([]float32, count), make([]uint64, count), make([][2]int64, count)
	for i := range count {
		indexes[i] = float32(i)
		ids[i], pairs[i] = IDs(i)
	}
	return []export.Array{
		export.ArrayOf(string(on)+"_index", on, 1, indexes), export.ArrayOf(string(on)+"_id", on, 1, ids), export.ArrayOf(string(on)+"_pair", on, 2, slicex.View[int64](pairs)),
	}
}

// cellsOfCube lists the corners of the cells that fill a cube. Half of the tetrahedra are mirrored, and so is one face of the polyhedron.
var cellsOfCube = map[dataset.CellType][][]int{
	dataset.Hexahedron:  {{0, 1, 3, 2, 4, 5, 7, 6}},
	dataset.Voxel:       {{0, 1, 2, 3, 4, 5, 6, 7}},
	dataset.Wedge:       {{0, 3, 1, 4, 7, 5}, {0, 2, 3, 4, 6, 7}},
	dataset.Pyramid:     {{0, 1, 3, 2, 7}, {0, 4, 5, 1, 7}, {0, 2, 6, 4, 7}},
	dataset.Tetrahedron: {{0, 1, 3, 7}, {0, 1, 5, 7}, {0, 2, 3, 7}, {0, 2, 6, 7}, {0, 4, 5, 7}, {0, 4, 6, 7}},
	dataset.Polyhedron:  {{0, 2, 3, 1, 0, 4, 5, 7, 6, 4, 0, 1, 5, 4, 0, 2, 6, 7, 3, 2, 0, 4, 6, 2, 0, 1, 5, 7, 3, 1}},
	dataset.Quad:        {{0, 1, 3, 2}},
	dataset.Triangle:    {{0, 1, 3}, {0, 2, 3}},
}

func (c Cube) grid() (g dataset.Grid) {
	g.Dims = c.Dims
	for axis, n := range c.Dims {
		g.Spacing[axis] = 1 / float64(max(n-1, 1))
		for i := 0; i < n && c.Stretched; i++ {
			x := 2*float64(i)/float64(max(n-1, 1)) - 1
			g.Coordinates[axis] = append(g.Coordinates[axis], (1+x*(1+x*x)/2)/2)
		}
	}
	return g
}

func (c Cube) mesh() *export.Mesh {
	grid, random := c.grid(), rand.New(rand.NewPCG(1, 2))
	points := grid.Samples(dataset.OnPoints)
	numbers, places := random.Perm(points.Count()), make([]geom.Vec, points.Count())
	for index := range points.All() {
		i := points.Index(index)
		if !c.Shuffled {
			numbers[i] = i
		}
		for axis, at := range index {
			if places[numbers[i]][axis] = grid.Position(axis, at); c.Warped && at > 0 && at < c.Dims[axis]-1 && 2*at != c.Dims[axis]-1 {
				places[numbers[i]][axis] += 0.2 * (random.Float64() - 0.5) * grid.Spacing[axis]
			}
		}
	}
	var xyz, linear, middles []float64
	var radii []float32
	for _, p := range places {
		xyz, linear, radii = append(xyz, p[:]...), append(linear, Linear(p)), append(radii, float32(p.Sub(geom.Vec{0.5, 0.5, 0.5}).Length()))
	}
	m := &export.Mesh{Points: export.ArrayOf("", dataset.OnPoints, 3, xyz), Arrays: []export.Array{
		export.ArrayOf("linear", dataset.OnPoints, 1, linear), export.ArrayOf("place", dataset.OnPoints, 3, xyz), export.ArrayOf("radius", dataset.OnPoints, 1, radii),
	}}
	m.Arrays = append(m.Arrays, c.ids(dataset.OnPoints, len(places))...)
	if c.Kind == dataset.Vertex {
		for i := range places {
			m.Append(dataset.Vertex, []int32{int32(i)})
		}
		return m
	}
	var counted []int64
	var flags []uint8
	for index := range points.Cells().All() {
		for _, cell := range cellsOfCube[cmp.Or(c.Kind, dataset.Voxel)] {
			var corners []int32
			var middle float64
			for _, k := range cell {
				point := numbers[points.Index([3]int{index[0] + k&1, index[1] + k>>1&1, min(index[2]+k>>2, c.Dims[2]-1)})]
				corners, middle = append(corners, int32(point)), middle+linear[point]/float64(len(cell))
			}
			m.Append(c.Kind, corners)
			middles, counted, flags = append(middles, middle), append(counted, math.MaxInt32+int64(len(counted))), append(flags, uint8(min(2*index[0]/(c.Dims[0]-1), 1)))
		}
	}
	m.Arrays = append(m.Arrays, export.ArrayOf("number", dataset.OnCells, 1, counted), export.ArrayOf("middle", dataset.OnCells, 1, middles))
	m.Arrays = append(m.Arrays, c.ids(dataset.OnCells, len(counted))...)
	if c.Halved {
		m.Arrays = append(m.Arrays, export.ArrayOf("vtkGhostType", dataset.OnCells, 1, flags))
	}
	return m
}

// Write writes the cube to a temporary file, and returns its path.
func (c Cube) Write(t testing.TB) string {
	m, path := c.mesh(), filepath.Join(t.TempDir(), "cube.vtu")
	var content bytes.Buffer
	var err error
	if c.Kind != dataset.EmptyCell {
		err = Must(export.FormatOf(path)).WriteMesh(&content, m)
	} else {
		grid := export.Grid{Grid: c.grid(), Directions: dataset.Identity, Points: geom.Extent{Max: c.Dims}}
		for _, a := range m.Arrays {
			grid.Arrays = append(grid.Arrays, a.Array)
		}
		grid.Write = func(w io.Writer, array int) error {
			_, err := w.Write(m.Arrays[array].Bytes)
			return err
		}
		path = path[:len(path)-1] + map[bool]string{false: "i", true: "r"}[c.Stretched]
		err = Must(export.FormatOf(path)).WriteGrid(&content, &grid)
	}
	if err == nil {
		err = os.WriteFile(path, content.Bytes(), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}
