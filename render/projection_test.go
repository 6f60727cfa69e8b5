package render

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/data/amr/amrtest"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/scene"
)

// cubeOfCells is a mesh that fills [0, 20]³ with one hexahedron beside a very thin one.
func cubeOfCells(t *testing.T) Source {
	text := new(strings.Builder)
	text.WriteString("# vtk DataFile Version 3.0\n\nASCII\nDATASET STRUCTURED_GRID\nDIMENSIONS 3 2 2\nPOINTS 12 float\n")
	for i := range 12 {
		fmt.Fprintln(text, []float64{0, 0.0009765625, 20}[i%3], 20*(i/3%2), 20*(i/6))
	}
	return file(t, "cube.vtk", text.String()+"CELL_DATA 2\nSCALARS wall float\nLOOKUP_TABLE default\n1024 0\n")
}

func project(t *testing.T, step *Step, camera Camera, l Layer) []float64 {
	t.Helper()
	l.Kind = Projection
	values, err := step.Project(t.Context(), sceneOf(camera, l), 0)
	check(t, err)
	return values
}

// chordOf returns the ends of a pixel's way through a box, or false.
func chordOf(view *kernels.View, pixel int, box Box) (in, out Vec3, meets bool) {
	origin, way := view.Ray(pixel%view.Width, pixel/view.Width)
	from, to := 0.0, math.Inf(1)
	for axis := range 3 {
		a, b := (box.Min[axis]-origin[axis])/way[axis], (box.Max[axis]-origin[axis])/way[axis]
		from, to = max(from, min(a, b)), min(to, max(a, b))
	}
	return origin.Add(way.Scale(from)), origin.Add(way.Scale(to)), from < to
}

func TestProjectionsOfALinearFieldAreExact(t *testing.T) {
	r := newRenderer(t, embedded(t, 3), "")
	linear := func(p Vec3) float64 { return 1e9 + 2*p[0] - 3*p[1] + p[2] }
	inside := Camera{Eye: Vec3{12, 9, 8}, LookAt: Vec3{1, 2, 3}, Up: Vec3{0, 0, 1}, FOV: 70}
	along := Camera{Eye: Vec3{10.1, 10.1, 50}, LookAt: Vec3{10.1, 10.1, 0}, Up: Vec3{0, 1, 0}, Orthographic: true, Height: 25}
	for _, source := range []Source{stretchedFile(t), cubeOfCells(t), rawFile(t, formats.Raw{Dims: [3]int{21, 21, 21}}, waves)} {
		step := open(t, r, source)
		for i, camera := range []Camera{oblique, inside, along, oblique} {
			box, view := Box{Max: Vec3{20, 20, 20}}, must(kernels.NewView(camera, 83, 61))
			l := Layer{Field: "1e9 + 2*x - 3*y + z"}
			if i == 3 {
				box = Box{Min: Vec3{3, 0, 5}, Max: Vec3{17, 11, 20}}
				l.Clip = &box
			}
			for _, l.Method = range scene.Methods {
				for pixel, got := range project(t, step, camera, l) {
					in, out, meets := chordOf(&view, pixel, box)
					want, length := (linear(in)+linear(out))/2, out.Sub(in).Length()
					if l.Method == scene.Max {
						want = max(linear(in), linear(out))
					}
					slack := 1e-3
					if l.Method == scene.Sum {
						want, slack = want*length, 1e9*1e-4 // a cell is cut off just before the eye
					}
					if meets == math.IsNaN(got) || meets && math.Abs(got-want) > slack {
						t.Fatalf("%s data, camera %d, %s: pixel %d is %v, not %v (%t)", step.Header(0).Kind, i, l.Method, pixel, got, want, meets)
					}
				}
			}
		}
	}
}

func TestAThinCellCountsInAProjection(t *testing.T) {
	across := Camera{Eye: Vec3{50, 10, 10}, LookAt: Vec3{0, 10, 10}, Up: Vec3{0, 0, 1}, Orthographic: true, Height: 10}
	step := open(t, newRenderer(t, embedded(t, 1), ""), cubeOfCells(t))
	if sums := project(t, step, across, Layer{Field: "wall"}); math.Abs(slices.Min(sums)-1) > 1e-9 || math.Abs(slices.Max(sums)-1) > 1e-9 {
		t.Errorf("the sums run from %v to %v, and should all be 1", slices.Min(sums), slices.Max(sums))
	}
}

// Summed over the picture's area, a projection gives the integral over the data.
func TestProjectionsConserveTheirField(t *testing.T) {
	r, charge := newRenderer(t, embedded(t, 2), ""), 0.0
	for _, atom := range atoms() {
		charge += atom[4]
	}
	integral := func(step *Step, camera Camera, field string) (sum float64) {
		for _, v := range slices.DeleteFunc(project(t, step, camera, Layer{Field: field}), math.IsNaN) {
			sum += v * camera.Height * camera.Height / (61 * 61)
		}
		return sum
	}
	camera := oblique
	camera.Orthographic, camera.Height = true, 50
	if got := integral(open(t, r, dumpFile(t, atoms())), camera, "q"); math.Abs(got/charge-1) > 1e-6 {
		t.Errorf("the particles add up to %v, not %v", got, charge)
	}
	step := open(t, r, amrtest.Source(amrtest.Nested))
	bounds := must(step.Bounds(t.Context(), 0))
	size := bounds.Size()
	camera = Camera{Eye: bounds.Middle().Add(Vec3{3, 2, 4}.Scale(bounds.Diagonal())), LookAt: bounds.Middle(), Up: Vec3{0, 0, 1}, Orthographic: true, Height: bounds.Diagonal()}
	if got, want := integral(step, camera, "one"), size[0]*size[1]*size[2]; math.Abs(got/want-1) > 2e-3 {
		t.Errorf("the leaves fill %v, not %v", got, want)
	}
}

func TestProjectionsHaveTheSameBitsEverywhere(t *testing.T) {
	renderers := []*Renderer{
		newRenderer(t, embedded(t, 1), ""), newRenderer(t, embedded(t, 5), ""),
		newRenderer(t, start(t, promise.Config{Ranks: 2, Embedded: true, ShareRoot: true, Memory: 1 << 20}), ""),
	}
	for field, source := range map[string]Source{
		"curl(vector(value, x*y))": rawFile(t, formats.Raw{Dims: [3]int{90, 80, 70}}, waves), "onCells": stretchedFile(t),
		"laplacian(onPoints)": meshFile(t, 0), "q": dumpFile(t, atoms()), "laplacian(r)": amrtest.Source(amrtest.Nested),
	} {
		var want string
		for i, r := range renderers {
			step := open(t, r, source)
			bounds := must(step.Bounds(t.Context(), 0))
			camera := Camera{Eye: bounds.Middle().Add(Vec3{1, 0.8, 0.6}.Scale(bounds.Diagonal())), LookAt: bounds.Middle(), Up: Vec3{0, 0, 1}, FOV: 40}
			sums := project(t, step, camera, Layer{Field: field})
			got := fmt.Sprint(sums, project(t, step, camera, Layer{Field: field, Method: scene.Max, Threshold: &Threshold{Field: "z", Min: bounds.Middle()[2], Max: math.Inf(1)}}))
			if i == 0 {
				want = got
			}
			if got != want || !slices.ContainsFunc(sums, func(v float64) bool { return v > 0 }) {
				t.Errorf("%s is blank, or differs on renderer %d", field, i)
			}
		}
	}
}

func TestAProjectionLiesBehindOtherLayers(t *testing.T) {
	step := open(t, newRenderer(t, embedded(t, 2), ""), stretchedFile(t))
	projection, contour := Layer{Kind: Projection, Field: "onPoints", Method: scene.Mean}, Layer{Kind: Isosurface, Field: "onPoints", Value: 0.8, Colors: white}
	both, back, front := draw(t, step, sceneOf(oblique, contour, projection)), draw(t, step, sceneOf(oblique, projection)), draw(t, step, sceneOf(oblique, contour))
	empty := draw(t, step, sceneOf(oblique))
	if difference(back, empty) == 0 || difference(front, empty) == 0 || back.NRGBAAt(0, 0) != empty.NRGBAAt(0, 0) {
		t.Fatal("a layer is blank, or the background is wrong")
	}
	for i := range 83 * 61 {
		want := front.NRGBAAt(i%83, i/83)
		if want == empty.NRGBAAt(0, 0) {
			want = back.NRGBAAt(i%83, i/83)
		}
		if got := both.NRGBAAt(i%83, i/83); got != want {
			t.Fatalf("pixel %d is %v, not %v", i, got, want)
		}
	}
}

// The rays pass through the corners and along the edges of the sheets' cells.
func TestSheetsCountOnceWhereRaysCrossThem(t *testing.T) {
	text := new(strings.Builder)
	text.WriteString("# vtk DataFile Version 3.0\n\nASCII\nDATASET POLYDATA\nPOINTS 18 float\n")
	for i := range 18 {
		fmt.Fprintln(text, 100*(i%3-1), 100*(i/3%3-1), 2+3*(i/9))
	}
	text.WriteString("POLYGONS 8 40\n")
	for i := range 8 {
		first := i%2 + 3*(i/2%2) + 9*(i/4)
		fmt.Fprintln(text, 4, first, first+1, first+4, first+3)
	}
	step := open(t, newRenderer(t, embedded(t, 3), ""), file(t, "sheets.vtk", text.String()))
	above := Camera{Eye: Vec3{0, 0, 50}, Up: Vec3{0, 1, 0}, Orthographic: true, Height: 61}
	for method, want := range map[string]float64{scene.Sum: 7, scene.Mean: 3.5, scene.Max: 5} {
		for pixel, got := range project(t, step, above, Layer{Field: "z + x", Method: method}) {
			x := float64(pixel%83 - 41)
			if method == scene.Sum {
				x *= 2
			}
			if !(math.Abs(got-want-x) < 1e-4) {
				t.Fatalf("%s: pixel %d is %v, not %v", method, pixel, got, want+x)
			}
		}
	}
}
