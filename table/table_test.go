package table_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/data/amr/amrtest"
	"github.com/oriel-hpc/oriel/dataset"
	. "github.com/oriel-hpc/oriel/extract/extracttest" //nolint:staticcheck // it is these tests' vocabulary
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/table"
)

func TestMain(m *testing.M) { promise.Main(m.Run) }

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s is %v, not %v", what, got, want)
	}
}

func total(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum
}

var cubes = map[string]Cube{
	"grid":           {Dims: [3]int{41, 21, 37}},
	"stretched grid": {Dims: [3]int{41, 21, 37}, Stretched: true},
	"flat grid":      {Dims: [3]int{41, 57, 1}, Stretched: true},
	"hexahedra":      {Dims: [3]int{21, 21, 21}, Kind: dataset.Hexahedron, Warped: true},
	"shuffled":       {Dims: [3]int{31, 31, 31}, Kind: dataset.Hexahedron, Warped: true, Shuffled: true},
	"voxels":         {Dims: [3]int{11, 9, 7}, Kind: dataset.Voxel, Stretched: true},
	"wedges":         {Dims: [3]int{13, 15, 11}, Kind: dataset.Wedge, Warped: true},
	"pyramids":       {Dims: [3]int{13, 11, 11}, Kind: dataset.Pyramid, Stretched: true},
	"tetrahedra":     {Dims: [3]int{13, 13, 13}, Kind: dataset.Tetrahedron, Warped: true},
	"polyhedra":      {Dims: [3]int{13, 13, 13}, Kind: dataset.Polyhedron, Warped: true},
	"quads":          {Dims: [3]int{41, 57, 1}, Kind: dataset.Quad, Warped: true},
	"triangles":      {Dims: [3]int{41, 57, 1}, Kind: dataset.Triangle, Warped: true},
}

func sourceOf(t *testing.T, executors int, budget int64, source data.Source) table.Source {
	return table.Source{Step: Open(t, executors, budget, source)}
}

func TestLinearFieldsIntegrateExactly(t *testing.T) {
	for name, cube := range cubes {
		for _, cube.Halved = range []bool{false, true} {
			t.Run(fmt.Sprint(name, " ", cube.Halved), func(t *testing.T) {
				far := geom.Vec{1, 1, float64(min(cube.Dims[2]-1, 1))}
				if cube.Halved {
					far[0] = 0.5
				}
				fields := []string{"linear", "linear - 1e6", "place.y", "number * 0 + 1"}
				got := Must(table.Summary(t.Context(), sourceOf(t, 3, 0, File(cube.Write(t))), fields))
				mean, integral, middle := got.Column("mean").Numbers, got.Column("integral").Numbers, Linear(far.Scale(0.5))
				near(t, "the mean", mean[0], middle, 1e-15)
				near(t, "the integral", integral[0], middle*far[0], 1e-15)
				near(t, "the mean of the last digits", mean[1]+10, middle-1e6+10, 1e-9)
				near(t, "a moment", integral[2], far[0]/2, 1e-14)
				near(t, "the measure", integral[3], far[0], 1e-14)
				near(t, "the least", got.Column("min").Numbers[0], Linear(geom.Vec{0, 1, 0}), 1e-15)
				near(t, "the greatest", got.Column("max").Numbers[0], Linear(geom.Vec{far[0], 0, far[2]}), 1e-15)
			})
		}
	}
}

func TestCoveredCellsCountNowhere(t *testing.T) {
	for _, name := range append(amrtest.Solids, amrtest.Flat) {
		source, middle := sourceOf(t, 3, 0, amrtest.Source(name)), amrtest.Middle
		if name == amrtest.Flat {
			middle[2] = 0
		}
		got := Must(table.Summary(t.Context(), source, []string{"one", "linear", "linearp"}))
		for i, want := range []float64{1, amrtest.Linear(middle), amrtest.Linear(middle)} {
			near(t, fmt.Sprint("an integral over the grid ", name), got.Column("integral").Numbers[i], want, 1e-14)
		}
		counted := Must(table.Histogram(t.Context(), source, []string{"linearp"}, table.Bins{Count: 7}))
		near(t, "the count", total(counted.Column("count").Numbers), float64(amrtest.Grid(name).AMR.LeafCells()), 0)
		near(t, "the measure", total(counted.Column("measure").Numbers), 1, 1e-14)
	}
}

func TestParticlesAreSummed(t *testing.T) {
	source := sourceOf(t, 2, 0, File(Cube{Dims: [3]int{11, 11, 11}, Kind: dataset.Vertex}.Write(t)))
	got := Must(table.Summary(t.Context(), source, []string{"x", "x > 0.45 ? nan : 2", "nan"}))
	if want := "field,min,max,mean,integral\nx,0,1,0.5,665.5\nx > 0.45 ? nan : 2,2,2,2,1210\nnan,nan,nan,nan,0\n"; string(got.CSV()) != want {
		t.Errorf("the summary is\n%s", got.CSV())
	}
}

func TestBinsHoldEachSampleOnce(t *testing.T) {
	for name, cube := range cubes {
		t.Run(name, func(t *testing.T) {
			source, points := sourceOf(t, 2, 0, File(cube.Write(t))), geom.Extent{Max: cube.Dims}
			counted := Must(table.Histogram(t.Context(), source, []string{"radius", "middle"}, table.Bins{Count: 9}))
			near(t, "the count of points", total(counted.Column("count").Numbers[:9]), float64(points.Count()), 0)
			near(t, "the measure", total(counted.Column("measure").Numbers), 2, 1e-14)
			if cells := source.Step.Header(0).Total().Cells; cube.Kind != dataset.EmptyCell {
				near(t, "the count of cells", total(counted.Column("count").Numbers[9:]), float64(cells), 0)
			}
			// With a field on cells, each half has the cells whose middles are in it.
			halves := Must(table.Profile(t.Context(), source, "x", table.Bins{Count: 2, Range: &[2]float64{0, 1}}, []string{"place.x", "number"}, ""))
			for i, want := range []float64{0.25, 0.75} {
				near(t, "a half's measure", halves.Column("measure").Numbers[i], 0.5, 1e-14)
				near(t, "a half's mean", halves.Column("place.x").Numbers[i], want, 1e-14)
			}
			weighed := Must(table.Profile(t.Context(), source, "1", table.Bins{Count: 1, Log: true}, []string{"1 / (1 + x)"}, "1 + x"))
			near(t, "a weighted mean", weighed.Columns[4].Numbers[0], 1/1.5, 1e-14)
		})
	}
}

func TestTablesAreTheSameOnAnyExecutors(t *testing.T) {
	sources := map[string]data.Source{"adaptive": amrtest.Source(amrtest.Nested), "particles": File(Cube{Dims: [3]int{31, 31, 31}, Kind: dataset.Vertex}.Write(t))}
	for _, name := range []string{"stretched grid", "shuffled", "tetrahedra"} {
		cube := cubes[name]
		cube.Halved = true
		sources[name] = File(cube.Write(t))
	}
	for name, source := range sources {
		fields := []string{"linear", "sin(1000 * x * y) * exp(30 * z)", "value"}
		all := func(s table.Source) []byte {
			line, _, err := table.Line(t.Context(), s, fields, geom.Vec{}, geom.Vec{1, 1, 1}, 21)
			return slices.Concat(Must(table.Summary(t.Context(), s, fields)).CSV(), Must(table.Histogram(t.Context(), s, fields, table.Bins{Count: 16})).CSV(),
				Must(table.Profile(t.Context(), s, "x + y", table.Bins{Count: 8, Log: true}, fields, "z")).CSV(), Must(line, err).CSV())
		}
		want := all(sourceOf(t, 1, 0, source))
		for executors, budget := range map[int]int64{3: 1 << 20, 8: 0} {
			if got := all(sourceOf(t, executors, budget, source)); !bytes.Equal(got, want) {
				t.Errorf("the tables of the %s differ on %d executors:\n%s\nnot\n%s", name, executors, got, want)
			}
		}
	}
}

func TestLinesInterpolate(t *testing.T) {
	source := sourceOf(t, 2, 0, File(cubes["hexahedra"].Write(t)))
	got, inside, err := table.Line(t.Context(), source, []string{"place.y"}, geom.Vec{0.1, 0.1, 0.1}, geom.Vec{0.1, 1.3, 0.1}, 4)
	if err != nil || inside != 3 || !slices.Equal(got.Names(), []string{"distance", "x", "y", "z", "place.y"}) || !math.IsNaN(got.Columns[4].Numbers[3]) {
		t.Fatalf("%d places are inside of\n%s%v", inside, got.CSV(), err)
	}
	for i, y := range got.Columns[4].Numbers[:3] {
		near(t, "y", y, 0.1+got.Columns[0].Numbers[i], 1e-5)
	}
}

func TestNamesStayText(t *testing.T) {
	names := []string{"-u", "=cmd|'/c calc'!A1", " +1", "@a", "a;=b", "'=quoted", `say "so", then`, "two\nlines", "a-b", "field"}
	written := table.Row(names, make([]float64, len(names))).At(3, 0.5).CSV()
	if want := `step,time,'-u,'=cmd|'/c calc'!A1,' +1,'@a,"a;'=b",''=quoted,"say ""so"", then",two lines,a-b,field` + "\n3,0.5,0,0,0,0,0,0,0,0,0,0\n"; string(written) != want {
		t.Errorf("the file is\n%s", written)
	}
	if back := Must(table.ReadCSV(written)); strings.Join(back.Names()[2:], "|") != table.AsWritten(strings.Join(names, "|")) || !bytes.Equal(back.CSV(), written) {
		t.Errorf("the names come back as %q", back.Names())
	}
}

// VTK cuts hexahedra into tetrahedra, whose warped faces do not match, so its integrals over those differ a little.
func TestIntegralsAgreeWithVTK(t *testing.T) {
	python := testenv.Python(t, "vtkmodules", "numpy")
	for path, tolerance := range map[string]float64{
		testenv.Data(t, "meshes", "post_tets.vtu"): 1e-12, testenv.Data(t, "meshes", "can.vtu"): 5e-2,
		testenv.Data(t, "volumes", "carotid_lz4.vti"): 1e-12, testenv.Data(t, "volumes", "cth.vtr"): 1e-6,
	} {
		var want map[string][3]float64
		if err := json.Unmarshal([]byte(testenv.Output(t, testenv.Command(t, python, "testdata/vtk_integrals.py", path))), &want); err != nil || len(want) == 0 {
			t.Fatal(want, err)
		}
		source := sourceOf(t, 3, 0, File(path))
		for field, numbers := range want {
			got := Must(table.Summary(t.Context(), source, []string{field}))
			near(t, "the least of "+field+" in "+path, got.Column("min").Numbers[0], numbers[0], 0)
			near(t, "the greatest of "+field+" in "+path, got.Column("max").Numbers[0], numbers[1], 0)
			near(t, "the integral of "+field+" in "+path, got.Column("integral").Numbers[0], numbers[2], tolerance)
		}
	}
	const byGaussianStrategy = 37.27189267207779 // of VTK 9.6, which integrates hexahedra as they are
	crushed := Must(table.Summary(t.Context(), sourceOf(t, 3, 0, File(testenv.Data(t, "meshes", "can.vtu"))), []string{"cells.EQPS"}))
	near(t, "the integral over warped hexahedra", crushed.Column("integral").Numbers[0], byGaussianStrategy, 1e-12)
}
