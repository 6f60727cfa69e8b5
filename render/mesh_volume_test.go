package render

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/data/amr/amrtest"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// gradedMesh is the boxes between some planes, each filled with cells of one kind and then turned to other axes.
type gradedMesh struct {
	planes [3][]float64
	kind   dataset.CellType
	axes   [3]Vec3
	// f gives the arrays "onPoints" and "onCells", from places before they are turned.
	f field
}

var (
	upright = [3]Vec3{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	tilted  = [3]Vec3{{2.0 / 3, 2.0 / 3, 1.0 / 3}, {-2.0 / 3, 1.0 / 3, 2.0 / 3}, {1.0 / 3, -2.0 / 3, 2.0 / 3}}

	solidKinds = []dataset.CellType{dataset.Tetrahedron, dataset.Hexahedron, dataset.Wedge, dataset.Polyhedron}
	cellsOfBox = map[dataset.CellType][][]int{
		dataset.Hexahedron:  {{0, 1, 3, 2, 4, 5, 7, 6}},
		dataset.Wedge:       {{0, 3, 1, 4, 7, 5}, {0, 2, 3, 4, 6, 7}},
		dataset.Tetrahedron: {{0, 1, 3, 7}, {0, 1, 5, 7}, {0, 2, 3, 7}, {0, 2, 6, 7}, {0, 4, 5, 7}, {0, 4, 6, 7}},
		dataset.Polyhedron:  {{0, 2, 3, 1, 4, 5, 7, 6, 0, 1, 5, 4, 2, 6, 7, 3, 0, 4, 6, 2, 1, 3, 7, 5}},
	}
)

func (m gradedMesh) turned(p Vec3) Vec3 {
	return m.axes[0].Scale(p[0]).Add(m.axes[1].Scale(p[1])).Add(m.axes[2].Scale(p[2]))
}

func (m gradedMesh) source(t testing.TB) Source {
	points := geom.Extent{Max: [3]int{len(m.planes[0]), len(m.planes[1]), len(m.planes[2])}}
	at := func(p [3]int) Vec3 { return Vec3{m.planes[0][p[0]], m.planes[1][p[1]], m.planes[2][p[2]]} }
	var xyz []Vec3
	var onPoints, onCells []float32
	var corners []int32
	for index := range points.All() {
		p := at(index)
		xyz, onPoints = append(xyz, m.turned(p)), append(onPoints, float32(m.f(p[0], p[1], p[2])))
	}
	for box := range points.Grow(0, -1).All() {
		corner := func(c int) [3]int { return [3]int{box[0] + c&1, box[1] + c>>1&1, box[2] + c>>2} }
		for _, cell := range cellsOfBox[m.kind] {
			var own []int32
			for i, c := range cell {
				if m.kind == dataset.Polyhedron && i%4 == 0 {
					own = append(own, 4)
				}
				own = append(own, int32(points.Index(corner(c))))
			}
			if m.kind == dataset.Polyhedron {
				own = slices.Insert(own, 0, 6)
			}
			middle := at(box).Add(at(corner(7))).Scale(0.5)
			corners, onCells = append(append(corners, int32(len(own))), own...), append(onCells, float32(m.f(middle[0], middle[1], middle[2])))
		}
	}
	text := []byte("# vtk DataFile Version 3.0\n\nBINARY\nDATASET UNSTRUCTURED_GRID")
	add := func(values any, format string, counts ...any) {
		text = must(binary.Append(fmt.Appendf(text, "\n"+format+"\n", counts...), binary.BigEndian, values))
	}
	add(xyz, "POINTS %d double", len(xyz))
	add(corners, "CELLS %d %d", len(onCells), len(corners))
	add(slices.Repeat([]int32{int32(m.kind)}, len(onCells)), "CELL_TYPES %d", len(onCells))
	add(onCells, "CELL_DATA %d\nSCALARS onCells float\nLOOKUP_TABLE default", len(onCells))
	add(onPoints, "POINT_DATA %d\nSCALARS onPoints float\nLOOKUP_TABLE default", len(onPoints))
	return file(t, "graded.vtk", string(text))
}

func evenly(from, to float64, cells int) []float64 {
	return sample([3]int{cells + 1, 1, 1}, func(x, _, _ float64) float64 { return from + (to-from)*x })
}

// around returns planes from -1 to 1, of which three are so far apart at 0.
func around(thickness float64) []float64 {
	return slices.Concat(evenly(-1, -0.25, 3), []float64{-thickness, 0, thickness}, evenly(0.25, 1, 3))
}

func TestAThinSheetHasItsOpacityAtAnyAngle(t *testing.T) {
	const half = 1e-4
	r := newRenderer(t, embedded(t, 3), "auto")
	for _, kind := range solidKinds {
		for _, axes := range [][3]Vec3{upright, tilted} {
			m := gradedMesh{[3][]float64{around(half), evenly(-1, 1, 4), evenly(-1, 1, 4)}, kind, axes, func(x, _, _ float64) float64 {
				return float64(bit(math.Abs(x) < half))
			}}
			step := open(t, r, m.source(t))
			// Rays of the first camera run along faces and edges, and the last is inside a cell.
			for _, camera := range []Camera{{Eye: Vec3{5, 0, 0}, Orthographic: true, Height: 25.0 / 16}, {Eye: Vec3{4, 2, 1}, FOV: 14}, {Eye: Vec3{0.2, 0.1, 0}, FOV: 70}} {
				camera.Eye, camera.Up = m.turned(camera.Eye), axes[2]
				for field, thickness := range map[string]float64{"onCells": 2 * half, "onPoints": half} {
					scene := sceneOf(camera, Layer{Kind: Volume, Field: field, Extinction: []ExtinctionPoint{{}, {Value: 1, Sigma: 0.5 / thickness}}})
					scene.Width, scene.Height, scene.Background = 25, 25, [4]float64{}
					picture, view := draw(t, step, scene), must(step.frame(t.Context(), &scene)).View
					for i := range 25 * 25 {
						_, way := view.Ray(i%25, i/25)
						if got, want := float64(picture.Pix[4*i+3]), -255*math.Expm1(-0.5/math.Abs(way.Unit().Dot(axes[0]))); math.Abs(got-want) > 1 {
							t.Fatalf("%s of cells of type %d, from %v: pixel %d has the alpha %v, not %.1f", field, kind, camera.Eye, i, got, want)
						}
					}
				}
			}
		}
	}
}

func TestAThinWireHasItsWidth(t *testing.T) {
	const half = 1e-4
	m := gradedMesh{[3][]float64{around(half), around(half), evenly(-1, 1, 4)}, dataset.Tetrahedron, tilted, func(x, y, _ float64) float64 {
		return float64(bit(max(math.Abs(x), math.Abs(y)) < half))
	}}
	camera := Camera{Eye: tilted[0].Scale(3), Up: tilted[2], Orthographic: true, Height: 8 * half}
	scene := sceneOf(camera, Layer{Kind: Volume, Field: "onCells", Extinction: []ExtinctionPoint{{}, {Value: 1, Sigma: 0.5 / half}}})
	scene.Width, scene.Height, scene.Background = 16, 16, [4]float64{}
	picture := draw(t, open(t, newRenderer(t, embedded(t, 2), "auto"), m.source(t)), scene)
	for i := range 16 * 16 {
		if got, want := float64(picture.Pix[4*i+3]), -255*math.Expm1(-1)*float64(bit(i%16 >= 6 && i%16 < 10)); math.Abs(got-want) > 1 {
			t.Fatalf("pixel %d has the alpha %v, not %.1f", i, got, want)
		}
	}
}

// volumeScenes returns layers of a field from 0 to 1 in [0, 20]³, which between them use every key of a volume.
func volumeScenes(field string) map[string][]Layer {
	var rainbow []ColorPoint
	for _, x := range evenly(0.05, 1, 63) {
		rainbow = append(rainbow, ColorPoint{Value: x, RGB: [3]float64{x * x, 0.5 + 0.5*math.Sin(7*x), 1 - x}})
	}
	peak := []ExtinctionPoint{{Value: 0.49}, {Value: 0.5, Sigma: 2}, {Value: 0.51}}
	scenes := map[string][]Layer{
		"plain":     {{}},
		"dense":     {{Extinction: []ExtinctionPoint{{Value: 0.2}, {Value: 1, Sigma: 9}}, Colors: rainbow, Shade: true}},
		"log":       {{Extinction: []ExtinctionPoint{{Value: 0.05}, {Value: 1, Sigma: 0.2}}, Colors: rainbow, Log: true}},
		"threshold": {{Threshold: &Threshold{Min: 0.5, Max: 0.7}, Clip: &Box{Min: Vec3{3, -1, 2}, Max: Vec3{17, 15, 30}}}},
		"two":       {{Shade: true}, {Extinction: peak, Colors: rainbow, Clip: &Box{Max: Vec3{20, 20, 13}}}},
		"slice":     {{}, {Kind: Slice, Origin: Vec3{10, 10, 10}, Normal: Vec3{1, 0.3, 2}, Colors: white, Clip: &Box{Min: Vec3{-1, -1, -1}, Max: Vec3{21, 21, 21}}}},
	}
	for _, layers := range scenes {
		for i := range layers {
			if layers[i].Field = field; layers[i].Kind == "" {
				layers[i].Kind, layers[i].Step = Volume, 0.01
			}
		}
	}
	return scenes
}

var withinCube = Camera{Eye: Vec3{5, 4, 6}, LookAt: Vec3{20, 17, 13}, Up: Vec3{0, 0, 1}, FOV: 80}

// A linear field is the same on any cells, so the marcher of grids with a tiny step gives the right picture.
func TestAGradedMeshLooksLikeAGridOfTheSameField(t *testing.T) {
	ramp := func(x, y, z float64) float64 { return 0.5*x + 0.3*y + 0.2*z }
	r, planes := newRenderer(t, embedded(t, 1), "auto"), []float64{0, 0.01, 0.1, 1, 7, 20}
	grid := open(t, r, rawFile(t, formats.Raw{Dims: [3]int{11, 11, 11}, Spacing: [3]float64{2, 2, 2}}, ramp))
	for _, kind := range solidKinds {
		m := gradedMesh{[3][]float64{planes, planes, planes}, kind, upright, func(x, y, z float64) float64 { return ramp(x, y, z) / 20 }}
		step, onGrid := open(t, r, m.source(t)), volumeScenes("value")
		for name, layers := range volumeScenes("onPoints") {
			for _, camera := range []Camera{oblique, withinCube} {
				got, want := draw(t, step, sceneOf(camera, layers...)), draw(t, grid, sceneOf(camera, onGrid[name]...))
				if d := difference(got, want); d > 3 {
					save(t, fmt.Sprint(name, kind, camera.FOV), got)
					save(t, fmt.Sprint(name, kind, camera.FOV, "-grid"), want)
					t.Errorf("%s in cells of type %d, from %v, differs by %d/255", name, kind, camera.Eye, d)
				}
			}
		}
	}
}

func TestAGradedMeshsVolumeDoesNotDependOnItsPatches(t *testing.T) {
	sources := []Source{shuffledMesh(t, 16, 5), meshFile(t, 0)}
	var steps []*Step
	for _, config := range []promise.Config{{Ranks: 1}, {Ranks: 3}, {Ranks: 19}, {Ranks: 2, Memory: 512 << 10}} {
		config.Embedded, config.ShareRoot, config.Threads = true, true, 1
		steps = append(steps, open(t, newRenderer(t, start(t, config), "auto"), sources...))
	}
	for _, field := range []string{"onPoints", "onCells"} {
		scenes := volumeScenes(field)
		scenes["two meshes"] = []Layer{{Kind: Volume, Field: field, Shade: true}, {Kind: Volume, Field: field, Source: 1, Colors: white}}
		for name, layers := range scenes {
			for _, camera := range []Camera{oblique, withinCube} {
				scene := sceneOf(camera, layers...)
				scene.Width, scene.Height = 50, 37
				want := draw(t, steps[0], scene)
				for i, step := range steps[1:] {
					if d := difference(draw(t, step, scene), want); d > 1 {
						t.Errorf("%s of %s, from %v, differs by %d/255 in arrangement %d", name, field, camera.Eye, d, i+1)
					}
				}
			}
		}
	}
}

func TestOnlyAnEvenMeshIsResampled(t *testing.T) {
	r, even := newRenderer(t, embedded(t, 2), "auto"), evenly(-1, 1, 8)
	for _, kind := range solidKinds {
		for _, planes := range [][]float64{even, around(0.03)} {
			step := open(t, r, gradedMesh{[3][]float64{even, planes, even}, kind, upright, waves}.source(t))
			d := must(step.plan(t.Context(), new(sceneOf(oblique, Layer{Kind: Volume, Field: "onPoints"}))))
			if resampled := d.Volumes[0].onGrid(); resampled != slices.Equal(planes, even) {
				t.Errorf("cells of type %d between the planes %v are resampled: %v", kind, planes, resampled)
			}
		}
	}
}

func TestAProbeFindsAThinSheet(t *testing.T) {
	const half = 1e-5
	m := gradedMesh{[3][]float64{around(half), evenly(-1, 1, 4), evenly(-1, 1, 4)}, dataset.Hexahedron, tilted, func(x, _, _ float64) float64 {
		return float64(bit(math.Abs(x) < half))
	}}
	step := open(t, newRenderer(t, embedded(t, 2), "auto"), m.source(t))
	scene := sceneOf(Camera{Eye: m.turned(Vec3{4, 2, 1}), Up: tilted[2], FOV: 14}, Layer{Kind: Volume, Field: "onCells", Extinction: []ExtinctionPoint{{}, {Value: 1, Sigma: 1 / half}}})
	for x := 20; x < 60; x += 7 {
		hit, found, err := step.Pick(t.Context(), scene, x, 30)
		check(t, err)
		if value, inside, err := step.ProbeHit(t.Context(), 0, "onCells", hit); err != nil || !found || !inside || value != 1 {
			t.Errorf("in column %d a probe finds %v at %v: %v, %v, %v", x, value, hit.At, found, inside, err)
		}
	}
}

func TestAThinSheetKeepsItsOpacityAndItsPlaceBesideAGrid(t *testing.T) {
	const half, at = 1e-4, 0.6
	planes := slices.Concat(evenly(0, 0.5, 2), []float64{at - half, at + half}, evenly(0.7, 1, 2))
	sheet := func(across []float64) Source {
		return gradedMesh{[3][]float64{across, across, planes}, dataset.Hexahedron, upright, func(_, _, z float64) float64 {
			return float64(bit(math.Abs(z-at) < half))
		}}.source(t)
	}
	grid := rawFile(t, formats.Raw{Dims: [3]int{9, 9, 9}, Spacing: [3]float64{0.125, 0.125, 0.125}}, func(_, _, _ float64) float64 { return 1 })
	step := open(t, newRenderer(t, embedded(t, 3), "auto"), sheet(evenly(0, 1, 3)), sheet(evenly(-1, 2, 3)), grid, amrtest.Source(amrtest.Solids[0]))
	camera := Camera{Eye: Vec3{0.7, 0.6, 3}, LookAt: amrtest.Middle, Up: Vec3{0, 1, 0}, FOV: 12}
	for mesh := range 2 {
		for source, field := range map[int]Field{2: "value", 3: "one"} {
			thin := Layer{Kind: Volume, Source: mesh, Field: "onCells", Colors: white, Extinction: []ExtinctionPoint{{}, {Value: 1, Sigma: 0.5 / half}}}
			soot := Layer{Kind: Volume, Source: source, Field: field, Colors: []ColorPoint{{}}, Extinction: []ExtinctionPoint{{Sigma: 1.5}}}
			eachRay(t, step, onBlack(camera, 21, soot, thin), 1, func(_, way Vec3) float64 {
				return math.Exp(1.5*(1-at)/way[2]) * -math.Expm1(1/way[2])
			})
		}
	}
}

// A linear field is the same on any cells, so two grids with a tiny step give the right picture.
func TestAGradedMeshMixesWithAGridAsAGridWould(t *testing.T) {
	ramp, planes := func(x, y, z float64) float64 { return 0.5*x + 0.3*y + 0.2*z }, []float64{0, 0.01, 1, 7, 12, 20}
	sources := []Source{
		rawFile(t, formats.Raw{Dims: [3]int{11, 11, 11}, Spacing: [3]float64{2, 2, 2}}, ramp),
		gradedMesh{[3][]float64{planes, planes, planes}, dataset.Tetrahedron, upright, func(x, y, z float64) float64 { return ramp(x, y, z) / 20 }}.source(t),
	}
	steps := []*Step{open(t, newRenderer(t, embedded(t, 1), "auto"), sources...), open(t, newRenderer(t, embedded(t, 5), "auto"), sources...), open(t, newRenderer(t, tight(t, 2), "auto"), sources...)}
	green := Layer{Kind: Volume, Field: "1 - x/20", Step: 0.05, Colors: []ColorPoint{{RGB: [3]float64{0, 1, 0}}}}
	glass := translucent(Layer{Kind: Slice, Origin: Vec3{10, 10, 10}, Normal: Vec3{1, 0.3, 2}, Colors: white}, 0.5)
	for _, others := range [][]Layer{{green}, {green, glass}} {
		sceneWith := func(source int, field Field) Scene {
			return onBlack(oblique, 31, append([]Layer{{Kind: Volume, Source: source, Field: field}}, others...)...)
		}
		want, first := draw(t, steps[0], sceneWith(0, "value")), draw(t, steps[0], sceneWith(1, "onPoints"))
		if d := difference(first, want); d > 3 {
			t.Errorf("beside %d layers, the mesh differs from the grid by %d/255", len(others), d)
		}
		for i, step := range steps[1:] {
			if d := difference(draw(t, step, sceneWith(1, "onPoints")), first); d > 1 {
				t.Errorf("beside %d layers, it differs by %d/255 in arrangement %d", len(others), d, i+1)
			}
		}
	}
}
