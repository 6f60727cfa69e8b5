package dataset

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// These fields are made of x, y and z. Adding 0 times an array puts them on its points or cells.
var flows = []Definition{
	{"linear", "vector(1 + 2*x - 3*y + 5*z, 7*x + y - z, 4*y - x - 6*z) + 0*f"},
	{"smooth", "sin(x) * cos(y) * exp(z) + 0*f"},
}

// unitGrid fills the unit cube, evenly or with spacings that grow along each axis.
func unitGrid(dims [3]int, stretched bool, on Association) *Data {
	grid := Grid{Dims: dims}
	for a, n := range dims {
		grid.Spacing[a] = 1 / float64(max(n-1, 1))
		for i := 0; i < n && stretched; i++ {
			grid.Coordinates[a] = append(grid.Coordinates[a], math.Expm1(2*float64(i)*grid.Spacing[a])/math.Expm1(2))
		}
	}
	zeros := Memory(make([]float32, grid.Samples(on).Count()), 1)
	return NewVolume(grid, []Array{zeros.Describe("f", on)}, []Column{zeros})
}

// worst returns the greatest magnitude of a field, which must be finite throughout.
func worst(t *testing.T, d *Data, name string) float64 {
	t.Helper()
	s, err := d.SummarizeField(Field{Name: name, Derived: flows})
	if err != nil || s.NaN > 0 || s.Count == 0 {
		t.Fatalf("%s gives %+v, %v", name, s, err)
	}
	return max(-s.Min, s.Max)
}

// linearErrors are all 0. The eigenvalue is from NumPy.
var linearErrors = []string{
	"grad(linear.x) - vector(2, -3, 5)", "grad(linear)[5] + 1", "div(linear) + 3", "curl(linear) - vector(5, 6, 10)",
	"qcriterion(linear) - 9.5", "lambda2(linear) + 11.098301471367803", "laplacian(linear)", "curl(curl(linear))",
}

func TestLinearFieldsAreExact(t *testing.T) {
	turned := unitGrid([3]int{5, 6, 7}, false, OnPoints)
	if err := turned.Orient([3][3]float64{{1, 0.5, 0}, {-0.3, 1, 0.2}, {0.1, 0, -2}}); err != nil {
		t.Fatal(err)
	}
	grids := []*Data{turned, unitGrid([3]int{2, 2, 2}, true, OnPoints)}
	for _, on := range []Association{OnPoints, OnCells} {
		grids = append(grids, unitGrid([3]int{21, 3, 4}, false, on), unitGrid([3]int{19, 7, 5}, true, on))
	}
	for i, d := range grids {
		for _, name := range linearErrors {
			if e := worst(t, d, name); e > 1e-10 {
				t.Errorf("grid %d: %s reaches %g", i, name, e)
			}
		}
	}
	if e := worst(t, unitGrid([3]int{9, 1, 7}, false, OnCells), "grad(linear.x) - vector(2, 0, 5)"); e > 1e-12 {
		t.Errorf("a flat grid's gradient is off by %g", e)
	}
}

func TestMiddleEigenvalue(t *testing.T) {
	d := unitGrid([3]int{2, 2, 2}, false, OnPoints)
	for name, slack := range map[string]float64{
		"lambda2(vector(-2*y, 2*x)) + 4": 1e-7, "lambda2(vector(x, 2*y, -3*z)) - 4": 1e-13, "lambda2(vector(3*x, y, z)) - 1": 1e-7,
		"lambda2(vector(x, y, z)) - 1": 1e-13, "lambda2(vector(1, 2, 3))": 0, "lambda2(vector(x, 2.9*y, 3*z)) - 8.41": 1e-12,
	} {
		if e := worst(t, d, name); e > slack {
			t.Errorf("%s is %g", name, e)
		}
	}
}

func TestSmoothFieldsConvergeAtSecondOrder(t *testing.T) {
	for _, name := range []string{
		"grad(smooth) - vector(cos(x)*cos(y), -sin(x)*sin(y), sin(x)*cos(y)) * exp(z)", "laplacian(smooth) + smooth",
	} {
		for _, on := range []Association{OnPoints, OnCells} {
			for _, stretched := range []bool{false, true} {
				coarse, fine := worst(t, unitGrid([3]int{25, 25, 25}, stretched, on), name), worst(t, unitGrid([3]int{49, 49, 49}, stretched, on), name)
				if order := math.Log2(coarse / fine); order < 1.7 {
					t.Errorf("%s on %ss, stretched %t: the error falls from %g to %g, at order %.2f", name, on, stretched, coarse, fine, order)
				}
			}
		}
	}
}

// noisyGrid has a vector v on points and a scalar c on cells, with some of each missing or hidden.
func noisyGrid(random *rand.Rand, dims [3]int) *Data {
	d := unitGrid(dims, true, OnPoints)
	v, c := make([]float32, 3*d.Grid.Samples(OnPoints).Count()), make([]float64, d.Grid.Samples(OnCells).Count())
	flags := make([]uint8, len(c))
	for i := range v {
		v[i] = random.Float32()
	}
	for i := range c {
		c[i] = random.NormFloat64()
	}
	for range len(c) / 20 {
		v[random.IntN(len(v))], flags[random.IntN(len(c))] = nan, 32
	}
	columns := []Column{Memory(v, 3), Memory(c, 1), Memory(flags, 1)}
	return NewVolume(d.Grid, []Array{columns[0].Describe("v", OnPoints), columns[1].Describe("c", OnCells), columns[2].Describe("vtkGhostType", OnCells)}, columns)
}

func read64(t *testing.T, d *Data, name string, box Box) []float64 {
	t.Helper()
	values := make([]float64, box.Count())
	if err := d.ReadBox64(Field{Name: name}, box, values); err != nil {
		t.Fatal(err)
	}
	return values
}

func TestDerivativesDoNotDependOnTheBox(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	d := noisyGrid(random, [3]int{45, 40, 38})
	for _, name := range []string{"lambda2(v)", "laplacian(c) + grad(c).y", "div(c * curl(v)) * x", "laplacian(laplacian(v.x))"} {
		array, _ := d.Resolve(Field{Name: name})
		whole := d.Grid.Samples(array.Association)
		all := read64(t, d, name, whole)
		for range 30 {
			var box Box
			for a, n := range whole.Max {
				box.Min[a] = min(max(random.IntN(n+20)-10, 0), n-1)
				box.Max[a] = min(box.Min[a]+1+random.IntN(12), n)
			}
			some := read64(t, d, name, box)
			for p := range box.All() {
				if got, want := some[box.Index(p)], all[whole.Index(p)]; got != want && !(math.IsNaN(got) && math.IsNaN(want)) {
					t.Fatalf("%s at %v is %v in the box %v, and %v in the whole", name, p, got, box, want)
				}
			}
		}
	}
}

func TestHiddenCellsAreNotNeighbors(t *testing.T) {
	cells, flags := Memory([]float32{0, 2, 4, 1e30, 8, 10, 12, nan, 16}, 1), Memory([]uint8{0, 0, 0, 32, 0, 0, 0, 0, 0}, 1)
	d := NewVolume(Grid{Dims: [3]int{10, 1, 1}, Spacing: [3]float64{1, 1, 1}}, []Array{cells.Describe("c", OnCells), flags.Describe("vtkGhostType", OnCells)}, []Column{cells, flags})
	if got := read(t, d, Field{Name: "grad(c).x"}, d.Grid.Samples(OnCells)); !equal(got, []float32{2, 2, 2, nan, 2, 2, 2, nan, 0}) {
		t.Errorf("the slopes are %v", got)
	}
}

func TestPointsAndCellsMix(t *testing.T) {
	points, cells := Memory([]float32{0, 2, 6}, 1), Memory([]float32{10, 100}, 1)
	d := NewVolume(Grid{Dims: [3]int{3, 1, 1}, Spacing: [3]float64{1, 1, 1}}, []Array{points.Describe("p", OnPoints), cells.Describe("c", OnCells)}, []Column{points, cells})
	for name, want := range map[string][]float32{"p*p*c": {10, 1600}, "c*p*p": {10, 1600}, "grad(p).x + c": {12, 104}, "vector(p, c).x": {1, 4}} {
		if got := read(t, d, Field{Name: name}, d.Grid.Samples(OnCells)); !equal(got, want) {
			t.Errorf("%s is %v, not %v", name, got, want)
		}
	}
}

func TestLinearFieldsAreExactAcrossLevels(t *testing.T) {
	for seed := range uint64(6) {
		domain := Grid{Dims: [3]int{13, 9, 3}, Origin: [3]float64{-1, 0, 2}, Spacing: [3]float64{0.5, 1, 2}}
		ratios, depth, names := [][3]int{{2, 2, 2}, {4, 2, 1}}, 2, []string{linearErrors[3], linearErrors[6]}
		if seed >= 4 {
			domain.Dims[2], ratios, depth, names = 1, [][3]int{{2, 2, 1}, {4, 2, 1}, {2, 2, 1}}, 1, []string{"grad(linear.x) - vector(2, -3)"}
		}
		blocks := randomTree(rand.New(rand.NewPCG(seed, 0)), depth, ratios, seed%2 == 0)
		d, err := SampleAMR(domain, ratios, blocks, "f", func([3]float64) float64 { return 0 })
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range names {
			s, err := d.SummarizeBlocksField(Field{Name: name, Derived: flows})
			if err != nil || s.Leaves.Count != d.AMR.LeafCells() || s.Leaves.Max > 1e-9 {
				t.Errorf("seed %d: %s gives %+v, %v", seed, name, s.Leaves, err)
			}
		}
	}
}

// A coarse leaf between two finer ones has no neighbour on its own level, and a covered cell may hold anything.
func TestLevelsSeeEachOther(t *testing.T) {
	block := func(level, from int, values ...float64) StoredBlock {
		return StoredBlock{Block{level, cellsFrom(from, 0, 0, len(values), 1, 1)}, Ready(&Content{Columns: []Column{Memory(values, 1)}})}
	}
	d, err := NewAMR(Grid{Dims: [3]int{4, 2, 1}, Spacing: [3]float64{4, 1, 1}}, [][3]int{{2, 1, 1}}, []Array{{Name: "f", Association: OnCells, Type: Float64, Components: 1}},
		[]StoredBlock{block(0, 0, -99, 36, -99), block(1, 0, 1, 9), block(1, 4, 81, 121)}) // x² at the centres
	if err != nil {
		t.Fatal(err)
	}
	for level, want := range [][]float32{{nan, 12, nan}, {4, 6, nan, nan, 18, 20}} {
		got := make([]float32, len(want))
		if _, err := d.ReadCellsOf(Field{Name: "grad(f).x"}, level, cellsFrom(0, 0, 0, len(want), 1, 1), got); err != nil || !equal(got, want) {
			t.Errorf("level %d has the slopes %v, %v", level, got, err)
		}
	}
}

func TestComponentsOfFields(t *testing.T) {
	d := onePoint()
	for name, want := range map[string][]float32{"v": {3, 4, 12}, "half": {1.5, 2, 6}, "pair": {1, 2, 0}, "vector(x, type, 1) * 2": {14, 12, 2}} {
		names, err := d.Vector(Field{Name: name, Derived: derived})
		got := make([]float32, 3)
		for k := 0; k < len(names) && err == nil; k++ {
			_, err = d.ReadRange(Field{Name: names[k], Derived: derived}, 0, 0, got[k:k+1])
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s has the components %v, %v", name, got, err)
		}
	}
	if _, err := d.Vector(Field{Name: "mag(v)"}); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), `"mag(v)" is a scalar`) {
		t.Errorf("a scalar gives %v", err)
	}
}

func TestParticlesHaveNoDerivatives(t *testing.T) {
	d := NewPointSet(Size{Points: 1}, nil, &Content{Points: Memory([]float64{7, 8, 9}, 3)})
	if _, err := d.Resolve(Field{Name: "grad(x)"}); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "deposit") {
		t.Errorf("the message is %v", err)
	}
}

func BenchmarkDerivatives(b *testing.B) {
	grid := Grid{Dims: [3]int{400, 200, 100}, Spacing: [3]float64{1, 1, 1}}
	box := grid.Samples(OnPoints)
	values, dst := make([]float32, 3*box.Count()), make([]float32, box.Count())
	for i := range values {
		values[i] = float32(i * i % 1009)
	}
	d := NewVolume(grid, []Array{Memory(values, 3).Describe("v", OnPoints)}, []Column{Memory(values, 3)})
	d.Threads = 1
	for _, name := range []string{"mag(v)", "qcriterion(v)", "lambda2(v)", "laplacian(v.x)"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := d.ReadBox(Field{Name: name}, box, dst); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(dst)), "ns/sample")
		})
	}
}
