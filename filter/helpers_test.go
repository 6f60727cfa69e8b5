package filter

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

func TestMain(m *testing.M) { promise.Main(m.Run) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*max(math.Abs(want), 1)) {
		t.Errorf("%s is %v, not %v", what, got, want)
	}
}

// open opens a source on executors of its own. A budget of 0 is ample.
func open(t testing.TB, executors int, budget int64, source data.Source) *data.Step {
	rt := must(promise.Start(promise.Config{Ranks: executors, Embedded: true, ShareRoot: true, Threads: 1 + executors%2, Memory: budget}))
	cluster := must(data.NewCluster(rt))
	step := must(cluster.Open(t.Context(), source))
	t.Cleanup(func() {
		check(t, step.Close())
		cluster.Close()
		check(t, rt.Close())
	})
	return step
}

func fileAt(path string) data.Source {
	return data.Source{File: must(formats.Open([]string{path}, formats.Raw{})).Steps[0]}
}

func words[T any](values ...T) string { return strings.Trim(fmt.Sprint(values), "[]") + "\n" }

func linear(p geom.Vec) float64 { return 1 + 2*p[0] - 3*p[1] + 0.5*p[2] }

// lattice describes a file of points that fill the unit cube from origin, or a side of it. Each has the arrays "linear",
// "place", "radius" and "noise" on points, and "cell", "ball" and "grain" on cells.
type lattice struct {
	dims   [3]int
	origin float64
	// kind is EmptyCell for a grid, Vertex for particles, and otherwise the type of a mesh's cells.
	kind   dataset.CellType
	hidden func(middle geom.Vec) bool
	cells  [][]int // unless nil, the corners of those in each cube
}

func (l lattice) at(p [3]int, offset float64) (v geom.Vec) {
	for axis, n := range l.dims {
		if n > 1 {
			v[axis] = (float64(p[axis]) + offset) / float64(n-1)
		}
	}
	return v
}

func (l lattice) source(t testing.TB) data.Source {
	text := []byte("# vtk DataFile Version 3.0\n\nBINARY\n")
	put := func(head string, values any) {
		text = append(must(binary.Append(append(text, head...), binary.BigEndian, values)), '\n')
	}
	var xyz []float64
	var ramp, places, radii, noise, balls, grains []float32
	var numbers []int32
	var flags []uint8
	points, radius := geom.Extent{Max: l.dims}, func(p geom.Vec) float32 { return float32(p.Sub(geom.Vec{0.5, 0.5, 0.5}).Length()) }
	scramble := func(i, levels int) float32 { return float32(uint32(i*i*31+i) * 2654435761 >> 16 % uint32(levels)) }
	for index := range points.All() {
		p := l.at(index, 0)
		xyz, places = append(xyz, l.origin+p[0], l.origin+p[1], l.origin+p[2]), append(places, float32(p[0]), float32(p[1]), float32(p[2]))
		ramp, radii, noise = append(ramp, float32(linear(p))), append(radii, radius(p)), append(noise, scramble(len(noise), 8))
	}
	var corners []int32
	if l.cells == nil {
		l.cells = cellsOfCube[l.kind]
	}
	for index := range (geom.Extent{Max: (&geom.Grid{Dims: l.dims}).Cells()}).All() {
		for _, cell := range l.cells {
			corners = append(corners, int32(len(cell)))
			for _, c := range cell {
				corners = append(corners, int32(points.Index([3]int{index[0] + c&1, index[1] + c>>1&1, index[2] + c>>2})))
			}
			middle, flag := l.at(index, 0.5), uint8(0)
			if l.hidden != nil && l.hidden(middle) {
				flag = 32
			}
			numbers, balls, grains, flags = append(numbers, int32(len(numbers))), append(balls, radius(middle)), append(grains, scramble(len(grains), 3)), append(flags, flag)
		}
	}
	switch spacing := l.at([3]int{1, 1, 1}, 0); l.kind {
	case dataset.EmptyCell:
		text = fmt.Appendf(text, "DATASET STRUCTURED_POINTS\nDIMENSIONS %sORIGIN %sSPACING %s", words(l.dims[:]...),
			words(l.origin, l.origin, l.origin), words(spacing[0], spacing[1], max(spacing[2], 1e-2)))
	case dataset.Vertex:
		put(fmt.Sprintf("DATASET POLYDATA\nPOINTS %d double\n", points.Count()), xyz)
	default:
		put(fmt.Sprintf("DATASET UNSTRUCTURED_GRID\nPOINTS %d double\n", points.Count()), xyz)
		put(fmt.Sprintf("CELLS %d %d\n", len(numbers), len(corners)), corners)
		put(fmt.Sprintf("CELL_TYPES %d\n", len(numbers)), slices.Repeat([]int32{int32(l.kind)}, len(numbers)))
	}
	put(fmt.Sprintf("POINT_DATA %d\nFIELD f 4\nlinear 1 %[1]d float\n", points.Count()), ramp)
	put(fmt.Sprintf("place 3 %d float\n", points.Count()), places)
	put(fmt.Sprintf("radius 1 %d float\n", points.Count()), radii)
	put(fmt.Sprintf("noise 1 %d float\n", points.Count()), noise)
	if l.kind != dataset.Vertex {
		put(fmt.Sprintf("CELL_DATA %d\nFIELD f 3\ncell 1 %[1]d int\n", len(numbers)), numbers)
		put(fmt.Sprintf("ball 1 %d float\n", len(numbers)), balls)
		put(fmt.Sprintf("grain 1 %d float\n", len(numbers)), grains)
	}
	if l.hidden != nil {
		put(fmt.Sprintf("FIELD g 1\nvtkGhostType 1 %d unsigned_char\n", len(numbers)), flags)
	}
	path := filepath.Join(t.TempDir(), "lattice.vtk")
	check(t, os.WriteFile(path, text, 0o600))
	return fileAt(path)
}

// cellsOfCube lists the corners of the cells that fill a cube. Half of the tetrahedra are mirrored.
var cellsOfCube = map[dataset.CellType][][]int{
	dataset.EmptyCell:   {{}},
	dataset.Hexahedron:  {{0, 1, 3, 2, 4, 5, 7, 6}},
	dataset.Wedge:       {{0, 3, 1, 4, 7, 5}, {0, 2, 3, 4, 6, 7}},
	dataset.Tetrahedron: {{0, 1, 3, 7}, {0, 1, 5, 7}, {0, 2, 3, 7}, {0, 2, 6, 7}, {0, 4, 5, 7}, {0, 4, 6, 7}},
}

// output is a result, read back through the methods that any data set has.
type output struct {
	dataset.Cells
	Points [][3]float64
	IDs    []int64
	Arrays []dataset.Array
	Values [][]float64
}

func run(t *testing.T, step *data.Step, chain []Filter, fields ...string) output {
	t.Helper()
	return runRequest(t, step, Request{Chain: chain, Fields: fields})
}

func runRequest(t *testing.T, step *data.Step, request Request) output {
	t.Helper()
	result, err := Run(t.Context(), step, request)
	check(t, err)
	out := output{Cells: must(result.ReadCells(0, 0, result.Total().Cells)), Points: pointsOf(t, result), IDs: result.IDs, Arrays: result.Arrays}
	for i, column := range must(result.Pieces[0].Load()).Columns {
		out.Values = append(out.Values, must(dataset.ReadColumn[float64](column, result.Sizes[0].Of(result.Arrays[i].Association))))
	}
	return out
}

func pointsOf(t *testing.T, result *Result) (points [][3]float64) {
	check(t, result.ReadPoints(0, 0, result.Total().Points, func(_ int, xyz []float64) {
		for p := range slices.Chunk(xyz, 3) {
			points = append(points, [3]float64(p))
		}
	}))
	return points
}

func (o output) bytes() (all []byte) {
	for _, some := range []any{o.Points, o.Types, o.Offsets, o.Connectivity, o.IDs, slices.Concat(o.Values...)} {
		all = must(binary.Append(all, binary.LittleEndian, some))
	}
	return all
}

func (o output) measure() (sum float64) {
	m := mesh.Mesh{Cells: o.Cells}
	for _, p := range o.Points {
		from := geom.Vec(p).Sub(o.Points[0])
		m.Points = append(m.Points, float32(from[0]), float32(from[1]), float32(from[2]))
	}
	for cell := range o.Types {
		sum += m.Measure(cell)
	}
	return sum
}

// cracks counts the edges of polygons that no other runs back along, or the ends of lines where no other begins.
func (o output) cracks() (count int) {
	balance := map[[2][3]float64]int{}
	for cell, kind := range o.Types {
		corners := o.Corners(cell)
		for i, corner := range corners {
			if from, to := o.Points[corner], o.Points[corners[(i+1)%len(corners)]]; kind == dataset.Line {
				balance[[2][3]float64{from}] += 1 - 2*i
			} else {
				balance[[2][3]float64{from, to}]++
				balance[[2][3]float64{to, from}]--
			}
		}
	}
	for _, n := range balance {
		count += max(n, 0)
	}
	return count
}

// enclosed returns the volume within a closed surface, which is negative if that faces inwards.
func (o output) enclosed() (volume float64) {
	for cell := range o.Types {
		corners := o.Corners(cell)
		at := func(i int) geom.Vec { return geom.Vec(o.Points[corners[i]]).Sub(o.Points[0]) }
		for i := 2; i < len(corners); i++ {
			volume += at(0).Dot(at(i-1).Cross(at(i))) / 6
		}
	}
	return volume
}

func field(name string) dataset.Field { return dataset.Field{Name: name} }

func contour(name string, value float64) Filter {
	return Filter{Kind: Isosurface, Field: field(name), Value: value}
}

func between(name string, lo, hi float64) Filter {
	return Filter{Kind: Threshold, Field: field(name), Min: lo, Max: hi}
}

func plane(origin, normal geom.Vec) Filter {
	return Filter{Kind: Slice, Origin: origin, Normal: normal}
}

func box(lo, hi geom.Vec) Filter { return Filter{Kind: Clip, Box: geom.Box{Min: lo, Max: hi}} }

var outer = Filter{Kind: Surface}
