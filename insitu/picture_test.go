//go:build cgo && linux

package insitu

import (
	"bytes"
	"context"
	stdflag "flag"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/insitu/oriel"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

func init() {
	_ = stdflag.Set("rapid.seed", "1")
	_ = stdflag.Set("rapid.checks", "40")
	_ = stdflag.Set("rapid.nofailfile", "true")
}

// stage is oriel with some number of executors.
type stage struct {
	rt       *promise.Runtime
	renderer *render.Renderer
}

func newStage(t *testing.T, executors int) stage { return stageOn(t, "go", executors) }

func stageOn(t *testing.T, backend string, executors int) stage {
	rt := startRuntime(t, executors)
	renderer := must(render.New(rt, backend))
	t.Cleanup(renderer.Close)
	return stage{rt, renderer}
}

// compare draws each layer from one published step, and from a legacy VTK file of the same data.
func (s stage) compare(t *testing.T, f failer, ranks int, publish func(rank) error, vtk string, scene render.Scene) {
	address := newAddress()
	run := attachFirst(t, s.rt, Options{Address: address, Every: 1})
	errs := make([]error, ranks)
	stop := simulate(address, ranks, func(r rank) {
		r.BeginStep(1, 0)
		errs[r.rank] = publish(r)
		r.EndStep()
	})
	step, err := run.Next(context.Background())
	stop()
	for _, err := range append(errs, run.Close(), err) {
		check(f, err)
	}
	defer step.Release()

	file := fileOf(t, f, vtk)
	for _, layer := range scene.Layers {
		one := scene
		one.Layers = []render.Layer{layer}
		live, dumped := draw(f, s.renderer, step.Sets[0].Source, one), draw(f, s.renderer, file, one)
		if !bytes.Equal(live.Pix, dumped.Pix) {
			f.Fatal(fmt.Sprintf("the live %s of %s differs from the file's", layer.Kind, layer.Field))
		}
		if slices.Max(live.Pix) == 0 {
			f.Fatal(fmt.Sprintf("the %s of %s shows nothing", layer.Kind, layer.Field))
		}
	}
}

func fileOf(t *testing.T, f failer, vtk string) render.Source {
	path := filepath.Join(t.TempDir(), "dump.vtk")
	check(f, os.WriteFile(path, []byte("# vtk DataFile Version 3.0\ndump\nASCII\n"+vtk), 0o600))
	return render.Source{File: must(formats.Open([]string{path}, formats.Raw{})).Steps[0]}
}

func sceneOf(size float64, layers ...render.Layer) render.Scene {
	for i := range layers {
		layers[i].Colors = []render.ColorPoint{{Value: 0, RGB: [3]float64{0, 0.3, 1}}, {Value: 100, RGB: [3]float64{1, 0.8, 0}}}
		layers[i].Extinction, layers[i].Shade = []render.ExtinctionPoint{{Value: 0, Sigma: 0.1}, {Value: 100, Sigma: 0.5}}, true
	}
	middle := render.Vec3{size / 2, size / 2, size / 2}
	return render.Scene{
		Layers: layers, Width: 72, Height: 64,
		Camera: render.Camera{Eye: render.Vec3{2.3 * size, 1.9 * size, 1.7 * size}, LookAt: middle, Up: render.Vec3{0, 0, 1}, FOV: 40},
	}
}

// valueAt gives neighbouring samples unlike values, which every type holds.
func valueAt(p [3]int, component int) int {
	return (p[0]*37 + p[1]*p[1]*11 + p[2]*53 + component*29) % 97
}

func points(box dataset.Box) (all [][3]int) {
	for z := box.Min[2]; z < box.Max[2]; z++ {
		for y := box.Min[1]; y < box.Max[1]; y++ {
			for x := box.Min[0]; x < box.Max[0]; x++ {
				all = append(all, [3]int{x, y, z})
			}
		}
	}
	return all
}

// layout is how one block lies in a rank's memory.
type layout struct {
	box           dataset.Box
	rank          int
	before, after [3]int
	order         []int // of the components (0) and the axes (1 to 3), fastest first
	gap           int   // values from one to the next
	ownGrid       bool
	move          func([]byte) []byte // unless nil, returns a copy of the values in other memory
}

func drawLayouts(t *rapid.T, box dataset.Box, ranks, depth int) []layout {
	axis := rapid.IntRange(0, 2).Draw(t, "axis")
	if depth > 0 && box.Dims()[axis] > 1 {
		low, high := box, box
		low.Max[axis] = rapid.IntRange(box.Min[axis]+1, box.Max[axis]-1).Draw(t, "cut")
		high.Min[axis] = low.Max[axis]
		return append(drawLayouts(t, low, ranks, depth-1), drawLayouts(t, high, ranks, depth-1)...)
	}
	ghosts := rapid.SliceOfN(rapid.IntRange(0, 2), 3, 3)
	return []layout{{
		box: box, rank: rapid.IntRange(0, ranks-1).Draw(t, "rank"),
		before: [3]int(ghosts.Draw(t, "before")), after: [3]int(ghosts.Draw(t, "after")),
		order: rapid.Permutation([]int{0, 1, 2, 3}).Draw(t, "order"), gap: rapid.IntRange(1, 2).Draw(t, "gap"),
		ownGrid: rapid.Bool().Draw(t, "own grid"),
	}}
}

// arrange fills all that is not the block's own with a value that would show.
func arrange[T oriel.Number](l layout, components int) oriel.Array {
	size, stride, next := [4]int{components}, [4]int{}, l.gap
	for axis, n := range l.box.Dims() {
		size[axis+1] = l.before[axis] + n + l.after[axis]
	}
	for _, axis := range l.order {
		stride[axis], next = next, next*size[axis]
	}
	values := slices.Repeat([]T{127}, next)
	for _, p := range points(l.box) {
		for c := range components {
			at := c * stride[0]
			for axis := range p {
				at += (p[axis] - l.box.Min[axis] + l.before[axis]) * stride[axis+1]
			}
			values[at] = T(valueAt(p, c))
		}
	}
	if l.move != nil {
		values = slicex.View[T](l.move(slicex.View[byte](values)))
	}
	a := oriel.Vectors("f", values, components)
	a.ComponentStride, a.Stride = stride[0], [3]int(stride[1:])
	return a
}

// place returns the block in the whole grid, or as all of a grid of its own.
func (l layout) place(whole oriel.Grid, onCells bool) (oriel.Grid, oriel.Block) {
	block := oriel.Block{Start: l.box.Min, Size: l.box.Dims(), GhostsBefore: l.before, GhostsAfter: l.after}
	for axis := 0; l.ownGrid && axis < 3; axis++ {
		first, count := block.Start[axis], block.Size[axis]+int(flag(onCells))
		whole.Points[axis], whole.Origin[axis], block.Start[axis] = count, whole.Origin[axis]+float64(first)*whole.Spacing[axis], 0
		if along := whole.Coordinates[axis]; along != nil {
			whole.Coordinates[axis] = along[first : first+count]
		}
	}
	return whole, block
}

func numbers[T any](values ...T) string { return strings.Trim(fmt.Sprint(values), "[]") + "\n" }

func gridFile(g oriel.Grid, samples dataset.Box, onCells bool, components int) string {
	text := "DATASET STRUCTURED_POINTS\nDIMENSIONS " + numbers(g.Points[:]...) + "ORIGIN " + numbers(g.Origin[:]...) + "SPACING " + numbers(g.Spacing[:]...)
	if g.Coordinates[0] != nil {
		text = "DATASET RECTILINEAR_GRID\nDIMENSIONS " + numbers(g.Points[:]...)
		for axis, along := range g.Coordinates {
			text += fmt.Sprintf("%c_COORDINATES %d double\n%s", "XYZ"[axis], len(along), numbers(along...))
		}
	}
	var values []int
	for _, p := range points(samples) {
		for c := range components {
			values = append(values, valueAt(p, c))
		}
	}
	return text + fieldText(map[bool]string{false: "POINT_DATA", true: "CELL_DATA"}[onCells], "f", components, values)
}

func fieldText[T any](on, name string, components int, values []T) string {
	count := len(values) / components
	return fmt.Sprintf("%s %d\nFIELD fields 1\n%s %d %d double\n%s", on, count, name, components, count, numbers(values...))
}

func TestBlocksInAnyLayoutLookLikeTheFile(t *testing.T) {
	t.Parallel()
	stages := []stage{newStage(t, 1), newStage(t, 3), newStage(t, 4)}
	rapid.Check(t, func(r *rapid.T) {
		grid := oriel.Grid{Origin: [3]float64{-0.5, 0.25, 0}, Spacing: [3]float64{1, 0.75, 1.25}}
		onCells, rectilinear := rapid.Bool().Draw(r, "on cells"), rapid.Bool().Draw(r, "rectilinear")
		var samples dataset.Box
		for axis := range 3 {
			grid.Points[axis] = rapid.IntRange(4, 14).Draw(r, "points")
			samples.Max[axis] = grid.Points[axis] - int(flag(onCells))
			for i := 0; rectilinear && i < grid.Points[axis]; i++ {
				grid.Coordinates[axis] = append(grid.Coordinates[axis], float64(i*(i+16))/32)
			}
		}
		ranks, components := rapid.IntRange(1, 5).Draw(r, "ranks"), rapid.IntRange(1, 3).Draw(r, "components")
		layouts := drawLayouts(r, samples, ranks, rapid.IntRange(0, 5).Draw(r, "depth"))
		arranger := arrangers[rapid.IntRange(0, len(arrangers)-1).Draw(r, "type")]
		publish := func(sim rank) (err error) {
			for _, l := range layouts {
				if l.rank == sim.rank && err == nil {
					field := arranger(l, components)
					field.OnCells = onCells
					g, block := l.place(grid, onCells)
					err = sim.PublishBlock("grid", g, block, field)
				}
			}
			return err
		}
		last := dataset.Component("f", components-1)
		scene := sceneOf(10, render.Layer{Kind: render.Volume, Field: "f"}, render.Layer{Kind: render.Surface, Field: last})
		stages[rapid.IntRange(0, 2).Draw(r, "stage")].compare(t, r, ranks, publish, gridFile(grid, samples, onCells, components), scene)
	})
}

func TestParticlesLookLikeTheFile(t *testing.T) {
	t.Parallel()
	const count = 500
	var xyz, charge []float64
	for i := range count {
		x := float64(i)
		xyz, charge = append(xyz, 5+4*math.Sin(x), 5+4*math.Sin(1.7*x), 5+4*math.Cos(0.3*x)), append(charge, float64(i%100))
	}
	cuts := []int{0, 130, 130, 131, count} // one rank has none
	publish := func(r rank) error {
		from, to := cuts[r.rank], cuts[r.rank+1]
		return r.PublishParticles("dust", to-from, oriel.Vectors("", xyz[3*from:3*to], 3), oriel.Values("q", charge[from:to]))
	}
	vtk := fmt.Sprintf("DATASET POLYDATA\nPOINTS %d double\n", count) + numbers(xyz...) + fieldText("POINT_DATA", "q", 1, charge)
	newStage(t, 3).compare(t, t, 4, publish, vtk, sceneOf(10, render.Layer{Kind: render.Particles, Field: "q", Radius: 0.5}))
}

// hexahedra is some layers of a warped block of cells, with points of its own.
type hexahedra struct {
	xyz, onPoints, onCells []float64
	corners                []int32
}

func newHexahedra(side, from, to int) (h hexahedra) {
	for _, p := range points(dataset.Box{Min: [3]int{0, 0, from}, Max: [3]int{side + 1, side + 1, to + 1}}) {
		x, y, z := float64(p[0]), float64(p[1]), float64(p[2])
		h.xyz = append(h.xyz, x+0.3*math.Sin(z), y+0.2*math.Sin(x), z+0.1*math.Sin(y))
		h.onPoints = append(h.onPoints, 50+45*math.Sin(0.9*x)*math.Cos(0.7*y+0.5*z))
	}
	row, plane := side+1, (side+1)*(side+1)
	for _, p := range points(dataset.Box{Min: [3]int{0, 0, from}, Max: [3]int{side, side, to}}) {
		for _, offset := range []int{0, 1, row + 1, row, plane, plane + 1, plane + row + 1, plane + row} {
			h.corners = append(h.corners, int32((p[2]-from)*plane+p[1]*row+p[0]+offset))
		}
		h.onCells = append(h.onCells, float64(valueAt(p, 0)))
	}
	return h
}

// file returns the cells as a legacy VTK file has them.
func (h hexahedra) file() string {
	cells := len(h.onCells)
	vtk := fmt.Sprintf("DATASET UNSTRUCTURED_GRID\nPOINTS %d double\n%sCELLS %d %d\n", len(h.onPoints), numbers(h.xyz...), cells, 9*cells)
	for corners := range slices.Chunk(h.corners, 8) {
		vtk += "8 " + numbers(corners...)
	}
	return vtk + fmt.Sprintf("CELL_TYPES %d\n%s", cells, strings.Repeat("12\n", cells))
}

func TestAMeshInPiecesLooksLikeTheFile(t *testing.T) {
	t.Parallel()
	const side, ranks = 10, 5
	publish := func(r rank) (err error) {
		for layer := 2 * r.rank; layer < 2*r.rank+2 && err == nil; layer++ {
			h := newHexahedra(side, layer, layer+1)
			cells := oriel.Values("c", h.onCells)
			cells.OnCells = true
			mesh := oriel.Mesh{Points: len(h.onPoints), Cells: len(h.onCells), Positions: oriel.Vectors("", h.xyz, 3), Connectivity: h.corners, Shapes: []uint8{12}}
			for cell := 0; r.rank%2 == 1 && cell <= mesh.Cells; cell++ {
				mesh.Offsets, mesh.Shapes = append(mesh.Offsets, int32(8*cell)), slices.Repeat([]uint8{12}, mesh.Cells)
			}
			err = r.PublishMesh("block", mesh, oriel.Values("p", h.onPoints), cells)
		}
		return err
	}
	h := newHexahedra(side, 0, side)
	vtk := h.file() + fieldText("POINT_DATA", "p", 1, h.onPoints) + fieldText("CELL_DATA", "c", 1, h.onCells)
	newStage(t, 3).compare(t, t, ranks, publish, vtk, sceneOf(side,
		render.Layer{Kind: render.Surface, Field: "c"},
		render.Layer{Kind: render.Isosurface, Field: "p", ColorBy: "p", Value: 60},
		render.Layer{Kind: render.Isosurface, Field: "c", Value: 48},
		render.Layer{Kind: render.Slice, Field: "p", Origin: render.Vec3{5, 5, 5}, Normal: render.Vec3{1, 1, 0.2}},
		render.Layer{Kind: render.Volume, Field: "p", Step: 4},
		render.Layer{Kind: render.Isosurface, Field: "grad(p)", ColorBy: "laplacian(c) + p", Value: 20},
		render.Layer{Kind: render.Projection, Field: "div(c * grad(p))"},
	))
}

func TestPiecesMayLackAFieldAndEmptyOnesHaveAnyType(t *testing.T) {
	t.Parallel()
	publish := func(r rank) error {
		x := float64(3 + r.rank)
		switch where := oriel.Vectors("", []float64{x, 5, 5}, 3); r.rank {
		case 0:
			return r.PublishParticles("dust", 0, where, oriel.Values("q", []int8{}))
		case 1:
			return r.PublishParticles("dust", 1, where)
		default:
			return r.PublishParticles("dust", 1, where, oriel.Values("q", []int32{int32(20 * x)}))
		}
	}
	vtk := "DATASET POLYDATA\nPOINTS 3 double\n4 5 5 5 5 5 6 5 5\n" + fieldText("POINT_DATA", "q", 1, []string{"nan", "100", "120"})
	newStage(t, 2).compare(t, t, 4, publish, vtk, sceneOf(10, render.Layer{Kind: render.Particles, Field: "q", Radius: 0.5}))
}

func TestAMeshIsAVolumeBesideAGridAndBothCanBeFiltered(t *testing.T) {
	t.Parallel()
	const side = 6
	s, h, address := newStage(t, 3), newHexahedra(side, 0, side), newAddress()
	grid, all := oriel.Grid{Points: [3]int{12, 12, 12}, Spacing: [3]float64{1, 1, 1}}, dataset.Box{Max: [3]int{12, 12, 12}}
	onVoxels := newHexahedra(11, 0, 11).onCells
	run := attachFirst(t, s.rt, Options{Address: address, Every: 1})
	stop := simulate(address, 1, func(r rank) {
		r.BeginStep(1, 0)
		mesh := oriel.Mesh{Points: len(h.onPoints), Cells: len(h.onCells), Positions: oriel.Vectors("", h.xyz, 3), Connectivity: h.corners, Shapes: []uint8{12}}
		ofMesh, ofGrid := oriel.Values("c", h.onCells), oriel.Values("c", onVoxels)
		ofMesh.OnCells, ofGrid.OnCells = true, true
		must(0, r.PublishMesh("block", mesh, oriel.Values("f", h.onPoints), ofMesh))
		must(0, r.PublishBlock("grid", grid, oriel.Block{Size: [3]int{11, 11, 11}}, ofGrid))
		must(0, r.PublishBlock("grid", grid, oriel.Block{Size: grid.Points}, arrange[float32](layout{box: all, order: []int{0, 1, 2, 3}, gap: 1}, 1)))
		r.EndStep()
	})
	live := must(run.Next(t.Context()))
	defer live.Release()
	stop()
	check(t, run.Close())
	files := []render.Source{
		fileOf(t, t, h.file()+fieldText("POINT_DATA", "f", 1, h.onPoints)+fieldText("CELL_DATA", "c", 1, h.onCells)),
		fileOf(t, t, gridFile(grid, all, false, 1)+fieldText("CELL_DATA", "c", 1, onVoxels)),
	}
	scene := sceneOf(12, render.Layer{Kind: render.Volume, Field: "f", Step: 4}, render.Layer{Kind: render.Volume, Field: "f", Source: 1, Step: 4})
	// An isosurface of values on cells, and then a surface, need two rings of ghosts, which is all that an executor fetches.
	chain := []filter.Filter{{Kind: filter.Isosurface, Field: dataset.Field{Name: "c"}, Value: 50}, {Kind: filter.Surface}}
	results := func(sources ...render.Source) (pixels []byte, ids []int64) {
		step := must(s.renderer.Open(t.Context(), sources...))
		defer step.Close()
		picture := image.NewNRGBA(image.Rect(0, 0, scene.Width, scene.Height))
		check(t, step.Render(t.Context(), scene, picture))
		for source := range sources {
			ids = append(ids, must(filter.Run(t.Context(), step.Step, filter.Request{Source: source, Chain: chain, Fields: []string{"f"}})).IDs...)
		}
		return picture.Pix, ids
	}
	pixels, ids := results(live.Sets[0].Source, live.Sets[1].Source)
	wantPixels, wantIDs := results(files...)
	if !bytes.Equal(pixels, wantPixels) || slices.Max(pixels) == 0 {
		t.Error("the live volumes show nothing, or differ from the files'")
	}
	if !slices.Equal(ids, wantIDs) || len(ids) == 0 {
		t.Errorf("the live isosurfaces have %d cells, and the files' %d", len(ids), len(wantIDs))
	}
}
