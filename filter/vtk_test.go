package filter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

// Warped faces, and contours in voxels, can be split in several ways, so their measures differ a little.
func TestMeasuresAgreeWithVTK(t *testing.T) {
	python := testenv.Python(t, "vtkmodules")
	chains := [][]Kind{{Isosurface}, {Slice}, {Threshold}, {Clip}, {Surface}, {Slice, Isosurface}, {Threshold, Surface}, {Threshold, Clip}, {Isosurface, Clip}}
	for _, c := range []struct {
		folder, file string
		settings     Filter
		tolerance    float64
	}{
		{"meshes", "post_tets.vtu", Filter{
			Field: field("Pressure"), Value: 0.8, Min: 0.5, Max: 0.9, Origin: geom.Vec{0.1, 0.2, 0.5}, Normal: geom.Vec{1, 2, 3},
			Box: geom.Box{Min: geom.Vec{-1.1, -2, 0.2}, Max: geom.Vec{2, 1.3, 0.9}},
		}, 1e-5},
		{"volumes", "carotid_lz4.vti", Filter{
			Field: field("speed"), Value: 150.5, Min: 60, Max: 1000, Origin: geom.Vec{9.2, 22.1, 30.3}, Normal: geom.Vec{1, 2, 3},
			Box: geom.Box{Min: geom.Vec{-5.3, 8.6, 7.7}, Max: geom.Vec{22.1, 35.9, 50.2}},
		}, 1e-2},
	} {
		t.Run(c.file, func(t *testing.T) {
			path := testenv.Data(t, c.folder, c.file)
			settings := must(json.Marshal(struct {
				Filter
				Chains [][]Kind
			}{c.settings, chains}))
			var want []float64
			printed := testenv.Output(t, testenv.Command(t, python, "testdata/vtk_filters.py", path, c.settings.Field.Name, string(settings)))
			check(t, json.Unmarshal([]byte(printed), &want))
			step := open(t, 3, 0, fileAt(path))
			for i, kinds := range chains {
				var chain []Filter
				for _, c.settings.Kind = range kinds {
					chain = append(chain, c.settings)
				}
				ratio := run(t, step, chain).measure() / want[i]
				t.Log(kinds, want[i], ratio)
				near(t, fmt.Sprint("the measure of ", kinds, " over VTK's"), ratio, 1, c.tolerance)
			}
		})
	}
}

// fromVTK is what testdata/vtk_sources.py prints. Seeds that are outside have no sample, and lines that leave have no end.
type fromVTK struct {
	Clips   [2]float64
	Warped  float64
	Samples []*float64
	Ends    []*geom.Vec
}

func TestSourcesAgreeWithVTK(t *testing.T) {
	python := testenv.Python(t, "vtkmodules", "numpy")
	for _, c := range []struct {
		folder, file, scalar, vector string
		settings                     Filter
		seeds                        int
	}{
		{"volumes", "carotid_ascii_extent.vti", "scalars", "vectors", Filter{Value: 150.5, Radius: 7, Scale: 0.05, Length: 2}, 200},
		{"meshes", "can.vtu", "", "VEL", Filter{Radius: 6, Scale: 1e-4, Length: 0.2}, 900},
	} {
		t.Run(c.file, func(t *testing.T) {
			path, f := testenv.Data(t, c.folder, c.file), c.settings
			root, random := made{Step: open(t, 3, 0, fileAt(path))}, rand.New(rand.NewPCG(5, 6))
			bounds := must(root.Bounds(t.Context(), 0))
			for size := bounds.Size(); len(f.Seeds) < c.seeds; {
				f.Seeds = append(f.Seeds, bounds.Min.Add(geom.Vec{size[0] * random.Float64(), size[1] * random.Float64(), size[2] * random.Float64()}))
			}
			f.Origin, f.Step, f.Direction, f.SeedsMayMiss = bounds.Middle(), 1, Forward, true
			var want fromVTK
			printed := testenv.Output(t, testenv.Command(t, python, "testdata/vtk_sources.py", path, cmp.Or(c.scalar, c.vector), c.vector, string(must(json.Marshal(f)))))
			check(t, json.Unmarshal([]byte(printed), &want))
			as := func(kind Kind, name string) Filter {
				f.Kind, f.Field = kind, field(name)
				return f
			}
			if c.scalar != "" {
				near(t, "a clip by a field, over VTK's", root.then(t, as(ClipField, c.scalar)).gather(t).measure()/want.Clips[0], 1, 0.03)
			}
			near(t, "a clip by a sphere, over the right one", root.then(t, as(ClipSphere, "")).gather(t).measure()/want.Clips[1], 1, 0.005)
			near(t, "a warped surface, over VTK's", root.then(t, outer, as(Warp, c.vector)).gather(t).measure()/want.Warped, 1, 0.01)
			want.compareSamples(t, root, c.vector, f.Seeds)
			want.compareEnds(t, root.then(t, as(Streamlines, c.vector)).gather(t), f.Length)
		})
	}
}

func (want *fromVTK) compareSamples(t *testing.T, root made, vector string, points []geom.Vec) {
	values, inside, err := root.Sample(t.Context(), 0, []string{vector + ".y"}, points)
	check(t, err)
	for i, value := range want.Samples {
		if inside[i] != (value != nil) {
			t.Errorf("%v is inside: %v, but not so for VTK", points[i], inside[i])
		} else if value != nil {
			near(t, fmt.Sprint("the value at ", points[i]), values[0][i], *value, 1e-4)
		}
	}
}

// A line that passes near a place of rest may go another way in each program, so this goes by the usual gap.
func (want *fromVTK) compareEnds(t *testing.T, lines output, length float64) {
	var gaps []float64
	for line, seed := range lines.IDs {
		if points := lines.Corners(line); want.Ends[seed] != nil {
			gaps = append(gaps, want.Ends[seed].Sub(lines.Points[points[len(points)-1]]).Length()/length)
		}
	}
	if slices.Sort(gaps); len(gaps) < 10 || gaps[len(gaps)*3/4] > 5e-3 {
		t.Errorf("the gaps between the lines' ends and VTK's are these shares of their length: %.2g", gaps)
	}
}
