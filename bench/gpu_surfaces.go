package bench

import (
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/scene"
)

// This file has the layers and the data of those [gpuScenes] that show meshes, lines, adaptive grids and effects.
// Each data set is made from the number of points along the dense volume's side, and fills the same box.

var (
	ramp    = renderLayers["volume"].Colors
	cutAway = render.Layer{Kind: render.Surface, Field: "value", Colors: ramp, Shade: true, Threshold: &scene.Threshold{Min: 0.5, Max: 1}}
)

func translucent(l render.Layer) render.Layer {
	l.Transparency = renderLayers["translucent"].Transparency
	return l
}

func withEdges(l render.Layer) render.Layer {
	l.Edges = new(scene.Edges)
	return l
}

func occluded(l render.Layer) func(GPU, *render.Scene) {
	return func(_ GPU, s *render.Scene) { s.Layers, s.AmbientOcclusion, s.Shadows = []render.Layer{l}, true, true }
}

func sliced(b GPU, s *render.Scene) {
	s.Layers = []render.Layer{{Kind: render.Slice, Field: "value", Colors: ramp, Origin: b.centre(), Normal: render.Vec3{1, 0.5, 0.3}}}
}

func contours(_ GPU, s *render.Scene) {
	for _, value := range []float64{0.42, 0.46, 0.5, 0.54, 0.58} {
		s.Layers = append(s.Layers, render.Layer{Kind: render.Isosurface, Field: "value", Value: value, Colors: ramp})
	}
}

const hexahedra, helices, flatGrid, adaptiveGrid = "bench.hexahedra", "bench.helices", "bench.flatGrid", "bench.adaptiveGrid"

func provided(name string) func(GPU) render.Source {
	return func(b GPU) render.Source { return render.Source{Provider: name, Key: strconv.Itoa(b.Points)} }
}

func init() {
	for name, provide := range map[string]func(points int, part render.Part) (*dataset.Data, error){
		hexahedra: makeHexahedra, helices: makeHelices, flatGrid: makeFlatGrid, adaptiveGrid: makeAdaptiveGrid,
	} {
		render.RegisterProvider(name, func(_ *promise.Context, key string, part render.Part) (*dataset.Data, error) {
			points, err := strconv.Atoi(key)
			if err != nil {
				return nil, err
			}
			return provide(points, part)
		})
	}
}

// meshOf returns a mesh of cells of one type, with a value at each point.
func meshOf(xyz, values []float32, kind dataset.CellType, corners []int32, perCell int) *dataset.Data {
	column := dataset.Memory(values, 1)
	content := &dataset.Content{Points: dataset.Memory(xyz, 3), Columns: []dataset.Column{column}, Cells: func(from, to int) (dataset.Cells, error) {
		cells := dataset.NewCells(to-from, (to-from)*perCell)
		cells.Connectivity = append(cells.Connectivity, corners[from*perCell:to*perCell]...)
		for i := range to - from {
			cells.Types, cells.Offsets = append(cells.Types, kind), append(cells.Offsets, int64((i+1)*perCell))
		}
		return cells, nil
	}}
	return dataset.NewPointSet(dataset.Size{Points: len(values), Cells: len(corners) / perCell}, []dataset.Array{column.Describe("value", dataset.OnPoints)}, content)
}

// makeHexahedra returns the dense volume as a mesh, with a quarter of its points along each side.
func makeHexahedra(points int, _ render.Part) (*dataset.Data, error) {
	n := max(points/4, 2)
	all, spacing := geom.Extent{Max: [3]int{n, n, n}}, float32(points-1)/float32(n-1)
	var xyz []float32
	var corners []int32
	for p := range all.All() {
		first := len(xyz) / 3
		if xyz = append(xyz, float32(p[0])*spacing, float32(p[1])*spacing, float32(p[2])*spacing); max(p[0], p[1], p[2]) == n-1 {
			continue
		}
		for _, offset := range [8]int{0, 1, n + 1, n, n * n, n*n + 1, n*n + n + 1, n*n + n} {
			corners = append(corners, int32(first+offset))
		}
	}
	return meshOf(xyz, marschnerLobb(n, all), dataset.Hexahedron, corners, 8), nil
}

// makeHelices returns four lines for each point along a side, which wind round the box's axis in half as many segments as that.
func makeHelices(points int, _ render.Part) (*dataset.Data, error) {
	random, side, length := rand.New(rand.NewPCG(3, 0)), float64(points-1), points/2+1
	var xyz, values []float32
	var corners []int32
	for range 4 * points {
		radius, start := math.Sqrt(random.Float64())/2, 2*math.Pi*random.Float64()
		for i := range length {
			height := float64(i) / float64(length-1)
			sin, cos := math.Sincos(start + height/(0.1+radius))
			xyz = append(xyz, float32(side*(0.5+radius*cos)), float32(side*(0.5+radius*sin)), float32(side*height))
			corners, values = append(corners, int32(len(values))), append(values, float32(radius+height/2))
		}
	}
	return meshOf(xyz, values, dataset.PolyLine, corners, length), nil
}

// makeFlatGrid returns the middle plane of the dense volume, with four times its points along each side.
func makeFlatGrid(points int, part render.Part) (*dataset.Data, error) {
	n, side := 4*points, float64(points-1)
	grid := dataset.Grid{Dims: [3]int{n, n, 1}, Origin: [3]float64{2: side / 2}, Spacing: [3]float64{side / float64(n-1), side / float64(n-1), 1}}
	column := dataset.Memory(marschnerLobb(n, part.Points(grid).Shift([3]int{2: n / 2})), 1)
	d := dataset.NewVolume(grid, []dataset.Array{column.Describe("value", dataset.OnPoints)}, []dataset.Column{column})
	d.Pieces[0].Extent = part.Points(grid)
	return d, nil
}

// makeAdaptiveGrid returns the dense volume as the leaves of an octree of three levels, whose finest cells are about
// the volume's own. Blocks are split in a checkered way, so that few can be drawn as one.
func makeAdaptiveGrid(points int, _ render.Part) (*dataset.Data, error) {
	const finest = 2
	roots := min(points/32+1, 8)
	size := max(points/(roots<<finest)&^1, 2)
	var blocks []dataset.StoredBlock
	var add func(level int, at [3]int)
	add = func(level int, at [3]int) {
		middle := roots << level / 2
		if offMiddle := max(at[2]-middle, middle-1-at[2]); level == finest || offMiddle > 2 || (at[0]+at[1]+at[2])%3 == 0 {
			cells := geom.Extent{Max: [3]int{size, size, size}}.Shift([3]int{at[0] * size, at[1] * size, at[2] * size})
			blocks = append(blocks, dataset.StoredBlock{Block: dataset.Block{Level: level, Cells: cells}})
			return
		}
		for child := range 8 {
			add(level+1, [3]int{2*at[0] + child&1, 2*at[1] + child>>1&1, 2*at[2] + child>>2})
		}
	}
	for at := range (geom.Extent{Max: [3]int{roots, roots, roots}}).All() {
		add(0, at)
	}
	n, spacing := roots*size+1, float64(points-1)/float64(roots*size)
	domain := dataset.Grid{Dims: [3]int{n, n, n}, Spacing: [3]float64{spacing, spacing, spacing}}
	arrays := []dataset.Array{{Name: "value", Association: dataset.OnCells, Type: dataset.Float32, Components: 1}}
	d, err := dataset.NewAMR(domain, [][3]int{{2, 2, 2}, {2, 2, 2}}, arrays, blocks)
	for i := 0; err == nil && i < len(d.Pieces); i++ {
		b := d.AMR.Blocks[i]
		d.Pieces[i].Load = dataset.Ready(&dataset.Content{Columns: []dataset.Column{dataset.Memory(marschnerLobb(roots*size<<b.Level, b.Cells), 1)}})
	}
	return d, err
}
