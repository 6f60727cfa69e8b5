package render

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

func largeGrid(t testing.TB) Source {
	return rawFile(t, formats.Raw{Dims: [3]int{141, 141, 141}, Spacing: [3]float64{1.0 / 7, 1.0 / 7, 1.0 / 7}}, waves)
}

func largeCloud(t testing.TB) Source {
	const count = 400_000
	random, xyz := rand.New(rand.NewPCG(1, 1)), make([]float32, 3*count)
	for i := range xyz {
		xyz[i] = 20 * random.Float32()
	}
	text := fmt.Appendf(nil, "# vtk DataFile Version 3.0\n\nBINARY\nDATASET POLYDATA\nPOINTS %d float\n", count)
	return file(t, "cloud.vtk", string(must(binary.Append(text, binary.BigEndian, xyz))))
}

func removeFiles(t testing.TB, s Source) { check(t, os.Remove(s.File.Paths[0])) }

func truncate(t testing.TB, s Source, size int64) { check(t, os.Truncate(s.File.Paths[0], size)) }

// shuffledMesh is n³ bent hexahedra in [0, 20]³, which grow a hundredfold from one corner to the other, with holes.
// They are in one piece and in random order, and the cells of one in every so many have points of their own.
func shuffledMesh(t testing.TB, n, every int) Source {
	random, side := rand.New(rand.NewPCG(2, 2)), n+1
	var xyz, onPoints, onCells []float32
	var corners, types []int32
	addPoint := func(i, j, k int) int32 {
		at := func(index int) float64 { return math.Expm1(4.6*float64(index)/float64(n)) / math.Expm1(4.6) }
		x, y, z := at(i), at(j), at(k)
		xyz = append(xyz, float32(16*x+4*z*z), float32(17*y+3*x*z), float32(20*z))
		onPoints = append(onPoints, float32(waves(x, y, z)))
		return int32(len(onPoints) - 1)
	}
	for i := range side * side * side {
		addPoint(i%side, i/side%side, i/side/side)
	}
	for _, cell := range random.Perm(n * n * n) {
		if i, j, k := cell%n, cell/n%n, cell/n/n; cell%53 != 0 {
			corners, types = append(corners, 8), append(types, int32(dataset.Hexahedron))
			for _, c := range [8][3]int{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 1}, {1, 1, 1}, {0, 1, 1}} {
				point := int32(((k+c[2])*side+j+c[1])*side + i + c[0])
				if every > 1 && cell%every == 0 {
					point = addPoint(i+c[0], j+c[1], k+c[2])
				}
				corners = append(corners, point)
			}
			onCells = append(onCells, float32(waves(float64(i)/float64(n), float64(j)/float64(n), float64(k)/float64(n))))
		}
	}
	text := []byte("# vtk DataFile Version 3.0\n\nBINARY\nDATASET UNSTRUCTURED_GRID")
	add := func(values any, format string, counts ...any) {
		text = must(binary.Append(fmt.Appendf(text, "\n"+format+"\n", counts...), binary.BigEndian, values))
	}
	add(xyz, "POINTS %d float", len(onPoints))
	add(corners, "CELLS %d %d", len(types), len(corners))
	add(types, "CELL_TYPES %d", len(types))
	add(onCells, "CELL_DATA %d\nSCALARS onCells float\nLOOKUP_TABLE default", len(types))
	add(onPoints, "POINT_DATA %d\nSCALARS onPoints float\nLOOKUP_TABLE default", len(onPoints))
	return file(t, "shuffled.vtk", string(text))
}

// A cell that lacked a ghost would show as a face that is not outer, or as another normal.
func TestAMeshDoesNotDependOnItsPatches(t *testing.T) {
	source := shuffledMesh(t, 12, 5) // small enough to be one patch on one executor
	near := Camera{Eye: Vec3{-5, -4, -3}, LookAt: Vec3{2, 2, 2}, Up: Vec3{0, 0, 1}, FOV: 60}
	clip := &Box{Min: Vec3{0.5, -1, -1}, Max: Vec3{30, 30, 30}}
	layers := map[string]Layer{
		"surface":   {Kind: Surface, Field: "onCells", Shade: true, Threshold: &Threshold{Min: 0.4, Max: 1}},
		"clipped":   {Kind: Surface, Field: "onPoints", Shade: true, Clip: clip},
		"of points": {Kind: Isosurface, Field: "onPoints", Value: 0.8, Shade: true},
		"of cells":  {Kind: Isosurface, Field: "onCells", ColorBy: "onPoints", Value: 0.5, Shade: true},
		"slice":     {Kind: Slice, Field: "onCells", Origin: Vec3{2, 2, 2}, Normal: Vec3{1, 0.4, 0.1}},
	}
	whole := open(t, newRenderer(t, start(t, promise.Config{Ranks: 1, Embedded: true, ShareRoot: true, Threads: 1}), "auto"), source)
	draw(t, whole, sceneOf(oblique, layers["surface"]))
	for _, executors := range []int{2, 7, 19, 70} { // past the radix of an exchange, and past 64 neighbours
		r := newRenderer(t, embedded(t, executors), "auto")
		explored := open(t, r, source)
		for name, layer := range layers {
			fresh := open(t, r, source) // which is dealt only the cells that this layer needs
			for _, camera := range []Camera{oblique, near} {
				scene := sceneOf(camera, layer)
				scene.Width, scene.Height = 200, 150
				want := draw(t, whole, scene)
				save(t, name, want)
				if d := max(difference(draw(t, explored, scene), want), difference(draw(t, fresh, scene), want)); d > 0 {
					t.Errorf("%s on %d executors differs by %d/255", name, executors, d)
				}
			}
		}
	}
}

func TestFlaggedCellsAreNeitherDrawnNorCounted(t *testing.T) {
	r := newRenderer(t, embedded(t, 3), "auto")
	t.Run("a hidden layer one cell thick", func(t *testing.T) {
		flags := sample([3]int{20, 20, 20}, func(x, _, _ float64) float64 { return float64(32 * bit(math.Round(19*x) == 10)) })
		step := open(t, r, file(t, "hidden.vti", `<VTKFile type="ImageData"><ImageData WholeExtent="0 20 0 20 0 20"><Piece Extent="0 20 0 20 0 20">
			<PointData><DataArray type="Float32" Name="f" format="ascii">`+words(sample([3]int{21, 21, 21}, func(_, _, z float64) float64 { return z }))+`</DataArray></PointData>
			<CellData><DataArray type="UInt8" Name="vtkGhostType" format="ascii">`+words(flags)+`</DataArray></CellData></Piece></ImageData></VTKFile>`))
		for _, layer := range []Layer{{Kind: Volume}, {Kind: Surface}, {Kind: Isosurface, Value: 0.52}, {Kind: Slice, Origin: Vec3{0, 0, 5}, Normal: Vec3{0, 0, 1}}} {
			layer.Field = "f"
			scene := sceneOf(Camera{Eye: Vec3{10, 10, 50}, LookAt: Vec3{10, 10, 0}, Up: Vec3{0, 1, 0}, Orthographic: true, Height: 20}, layer)
			scene.Width, scene.Height, scene.Background = 20, 20, [4]float64{}
			picture := draw(t, step, scene)
			for x := range 20 {
				if shown := picture.NRGBAAt(x, 7).A > 0; shown != (x != 10) {
					t.Errorf("in a %s, column %d shows: %v", layer.Kind, x, shown)
				}
			}
		}
	})
	t.Run("ghost levels", func(t *testing.T) {
		step := open(t, r, file(t, "levels.vtk", "# vtk DataFile Version 3.0\n\nASCII\nDATASET POLYDATA\nPOINTS 4 float\n0 0 3 20 0 3 20 20 3 0 20 3\n"+
			"POLYGONS 2 8\n3 0 1 2\n3 0 2 3\nCELL_DATA 2\nSCALARS c float\nLOOKUP_TABLE default\n5 600\nSCALARS vtkGhostLevels unsigned_char\nLOOKUP_TABLE default\n0 2\n"))
		if stats := must(step.Stats(t.Context(), 0, "c")); stats.Count != 1 || stats.Max != 5 {
			t.Errorf("%d cells count, up to %v", stats.Count, stats.Max)
		}
	})
}
