package dataset

import (
	"flag"
	"math"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var nan = float32(math.NaN())

func equal(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return x == y || isNaN(x) && isNaN(y) })
}

// samples lists a box's samples, x fastest.
func samples(b Box) [][3]int { return slices.Collect(b.All()) }

func read(t interface{ Fatal(...any) }, d *Data, f Field, box Box) []float32 {
	dst := slices.Repeat([]float32{-7}, box.Count()+1)
	if _, err := d.ReadBox(f, box, dst); err != nil || dst[box.Count()] != -7 {
		t.Fatal(err, dst[box.Count()])
	}
	return dst[:box.Count()]
}

func drawBox(t *rapid.T, within Box) (b Box) {
	for a := range 3 {
		b.Min[a] = rapid.IntRange(within.Min[a], within.Max[a]-1).Draw(t, "min")
		b.Max[a] = rapid.IntRange(b.Min[a]+1, within.Max[a]).Draw(t, "max")
	}
	return b
}

// positions stores the world position of each sample of a piece as a vector, in the layout of c.
func positions(c Column, held Box, world func([3]int) [3]float64) Column {
	values, dims := make([]float32, 3*held.Count()), held.Dims()
	for i, p := range samples(held) {
		if c.Transposed {
			i = ((p[0]-held.Min[0])*dims[1]+p[1]-held.Min[1])*dims[2] + p[2] - held.Min[2]
		}
		for k, v := range world(p) {
			if c.Plane > 0 {
				values[k*held.Count()+i] = float32(v)
			} else {
				values[3*i+k] = float32(v)
			}
		}
	}
	out := Memory(values, 3)
	out.Transposed, out.Plane = c.Transposed, c.Plane*held.Count()
	return out
}

// However a volume is turned, cut and laid out, each sample of any box lands where it is in the world.
func TestSamplesLandInPlace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		on := rapid.SampledFrom([]Association{OnPoints, OnCells}).Draw(t, "on")
		layout := Column{Transposed: rapid.Bool().Draw(t, "transposed"), Plane: rapid.IntRange(0, 1).Draw(t, "planar")}
		grid := Grid{Origin: [3]float64{5, -3, 1}, Spacing: [3]float64{0.5, -2, 1}}
		grid.Dims = rapid.SampledFrom([][3]int{{4, 5, 6}, {2, 2, 2}, {37, 3, 19}, {3, 2, 2100}, {2100, 3, 2}}).Draw(t, "dims")
		directions := drawDirections(t)
		world := func(p [3]int) [3]float64 {
			at := grid.Origin
			for i := range 9 {
				at[i%3] += directions[i/3][i%3] * grid.Spacing[i/3] * (float64(p[i/3]) + map[Association]float64{OnCells: 0.5}[on])
			}
			return at
		}
		d := NewVolume(grid, []Array{{Name: "p", Association: on, Type: Float32, Components: 3}}, nil)
		d.Pieces = nil
		for _, extent := range grid.Samples(OnCells).Slabs(rapid.IntRange(0, 2).Draw(t, "cut"), rapid.IntRange(1, 3).Draw(t, "pieces")) {
			extent = neighbours(extent, 0)
			d.Pieces = append(d.Pieces, Piece{extent, Ready(&Content{Columns: []Column{positions(layout, on.Samples(extent), world)}})})
		}
		if err := d.Orient(directions); err != nil {
			t.Fatal(err)
		}
		box := drawBox(t, d.Grid.Samples(on))
		for k, axis := range []string{"x", "y", "z"} {
			got, computed := read(t, d, Field{Name: Component("p", k)}, box), read(t, d, Field{Name: axis + " + 0*p.x"}, box)
			for i, p := range samples(box) {
				want := d.Grid.Position(k, p[k]) + map[Association]float64{OnCells: d.Grid.Spacing[k] / 2}[on]
				if got[i] != float32(want) || computed[i] != got[i] {
					t.Fatalf("%s at %v is stored as %v and computed as %v, want %v", axis, p, got[i], computed[i], want)
				}
			}
		}
		ijk := drawBox(t, grid.Samples(on)).Min
		if got, ok, err := d.Probe(0, ijk); got != world(ijk)[0] || !ok || err != nil {
			t.Fatalf("the probe at %v gives %v, %v, %v", ijk, got, ok, err)
		}
	})
}

func ramp(dims [3]int) (*Data, []float32) {
	values := make([]float32, Box{Max: dims}.Count())
	for i := range values {
		values[i] = float32(i)
	}
	c := Memory(values, 1)
	return NewVolume(Grid{Dims: dims, Spacing: [3]float64{1, 1, 1}}, []Array{c.Describe("v", OnPoints)}, []Column{c}), values
}

type counted struct {
	Bytes
	bytes, largest *int
}

func (c counted) ReadAt(p []byte, offset int64) (int, error) {
	*c.bytes, *c.largest = *c.bytes+len(p), max(*c.largest, len(p))
	return c.Bytes.ReadAt(p, offset)
}

func TestOnlyTheBoxIsRead(t *testing.T) {
	d, _ := ramp([3]int{100000, 4, 4})
	content, _ := d.Pieces[0].Load()
	open, bytes, largest := content.Columns[0].Open, 0, 0
	content.Columns[0].Open = func() (Bytes, error) {
		b, err := open()
		return counted{b, &bytes, &largest}, err
	}
	d.Threads = 1
	box := Box{Min: [3]int{10, 1, 1}, Max: [3]int{90000, 3, 3}}
	got := read(t, d, Field{}, box)
	if bytes != 4*box.Count() || largest > chunkBytes || got[0] != 500010 || got[len(got)-1] != 1089999 {
		t.Errorf("%d samples took %d bytes, up to %d at once, and run from %v to %v", box.Count(), bytes, largest, got[0], got[len(got)-1])
	}
}

func TestThreadsShareABox(t *testing.T) {
	d, want := ramp([3]int{101, 103, 107})
	d.Threads = 5
	for _, name := range []string{"v", "x + 101*(y + 103*z)"} {
		if !equal(read(t, d, Field{Name: name}, d.Grid.Samples(OnPoints)), want) {
			t.Errorf("%s differs", name)
		}
	}
}

// row returns a piece of a grid along x, with values and flags on cells and on points.
func row(first int, cells []float32, cellFlags []uint8, points []float32, pointFlags []uint8) Piece {
	columns := []Column{Memory(cells, 1), Memory(cellFlags, 1), Memory(points, 1), Memory(pointFlags, 1)}
	return Piece{Box{Min: [3]int{first, 0, 0}, Max: [3]int{first + len(points), 1, 1}}, Ready(&Content{Columns: columns})}
}

func TestGhosts(t *testing.T) {
	const junk = 99
	left := row(0, []float32{0, 1, junk}, []uint8{0, 0, duplicate}, []float32{0, 1, 2, junk}, []uint8{0, 0, 0, duplicate})
	right := row(1, []float32{junk, 2, 3}, []uint8{duplicate, 0, 0}, []float32{junk, junk, 3, 4}, []uint8{duplicate, duplicate, 0, 0})
	five := []float32{0, 1, 2, 3, 4}
	for name, c := range map[string]struct {
		pieces        []Piece
		cells, points []float32
	}{
		"owners win":           {[]Piece{left, right}, five[:4], five},
		"in either order":      {[]Piece{right, left}, five[:4], five},
		"a piece alone":        {[]Piece{left}, []float32{0, 1, nan, nan}, []float32{0, 1, 2, nan, nan}},
		"a hidden point":       {[]Piece{row(0, five[:4], make([]uint8, 4), five, []uint8{0, hiddenPoint, 0, 0, 0})}, []float32{nan, nan, 2, 3}, []float32{0, nan, 2, 3, 4}},
		"hidden and refined":   {[]Piece{row(0, five[:4], []uint8{0, 32, 8, 0}, five, make([]uint8, 5))}, []float32{0, nan, nan, 3}, []float32{0, 1, nan, 3, 4}},
		"duplicates on a face": {[]Piece{row(0, five[:4], make([]uint8, 4), five, []uint8{duplicate, 0, 0, 0, 0})}, five[:4], five},
	} {
		d := NewVolume(Grid{Dims: [3]int{5, 1, 1}}, []Array{
			{Name: "c", Association: OnCells, Type: Float32, Components: 1}, {Name: "vtkGhostType", Association: OnCells, Type: Uint8, Components: 1},
			{Name: "p", Association: OnPoints, Type: Float32, Components: 1}, {Name: "vtkGhostType", Association: OnPoints, Type: Uint8, Components: 1},
		}, nil)
		d.Pieces = c.pieces
		cells, points := read(t, d, Field{Name: "c"}, d.Grid.Samples(OnCells)), read(t, d, Field{Name: "p"}, d.Grid.Samples(OnPoints))
		if !equal(cells, c.cells) || !equal(points, c.points) {
			t.Errorf("%s: the cells are %v and the points %v", name, cells, points)
		}
	}
}

func TestWideValuesStayApart(t *testing.T) {
	for _, c := range []struct {
		lo, step float64
		rescaled bool
	}{{0, 0.25, false}, {273, 1, false}, {1e9, 0.25, true}, {-101325, 1e-6, true}, {0, 1e-60, true}, {0, 5e-324, true}, {-1e308, 0.8e308, true}, {1e200, 1e190, true}} {
		values := []float64{c.lo, c.lo + c.step, c.lo + 2*c.step, math.Inf(1), math.NaN()}
		column := Memory(values, 1)
		d := NewVolume(Grid{Dims: [3]int{5, 1, 1}}, []Array{column.Describe("v", OnPoints)}, []Column{column})
		rounded, err := d.ReadBox(Field{}, d.Grid.Samples(OnPoints), make([]float32, 5))
		rescale := RescaleFor(rounded)
		if err != nil || rounded != (Range{values[0], values[2], true}) || (rescale != Rescale{}) != c.rescaled {
			t.Errorf("%v: the range is %v and the rescale %v, %v", c, rounded, rescale, err)
		}
		for i, v := range read(t, d, Field{Rescale: rescale}, d.Grid.Samples(OnPoints))[:3] {
			if math.Abs(rescale.Undo(float64(v))-values[i]) > c.step/1000 || v != float32(rescale.Apply(values[i])) {
				t.Errorf("%v is read as %v under %v", values[i], v, rescale)
			}
		}
	}
}

func TestFillValueLeavesDataAlone(t *testing.T) {
	if rescale := RescaleFor(Range{1e-9, 9.97e36, true}); rescale != (Rescale{}) {
		t.Errorf("got %v", rescale)
	}
}

func TestSummary(t *testing.T) {
	var s Summary
	s.add([]float64{1e308, 1e308, math.NaN()})
	s.add([]float64{-1e308})
	s.add([]float64{math.NaN()})
	if s.Count != 3 || s.NaN != 2 || s.Min != -1e308 || s.Max != 1e308 || math.Abs(s.Mean()*3/1e308-1) > 1e-15 {
		t.Errorf("got %+v", s)
	}
}

func BenchmarkReadBox(b *testing.B) {
	d, values := ramp([3]int{256, 256, 256})
	d.Threads = 1
	content, _ := d.Pieces[0].Load()
	dst := slices.Clone(values)
	for _, c := range []struct {
		name, field string
		transposed  bool
	}{{"plain", "v", false}, {"transposed", "v", true}, {"expression", "sqrt(v^2 + 2*v + 1) / 3", false}} {
		b.Run(c.name, func(b *testing.B) {
			content.Columns[0].Transposed = c.transposed
			for b.Loop() {
				if _, err := d.ReadBox(Field{Name: c.field}, d.Grid.Samples(OnPoints), dst); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestSummaryOfALongColumn(t *testing.T) {
	values := make([]float64, 1_000_001)
	for i := range values {
		values[i] = float64(i)
	}
	values[500_000] = math.NaN()
	column := Memory(values, 1)
	d := NewVolume(Grid{Dims: [3]int{len(values), 1, 1}}, []Array{column.Describe("v", OnPoints)}, []Column{column})
	if s, err := d.Summarize(0); s.Count != 1e6 || s.NaN != 1 || s.Min != 0 || s.Max != 1e6 || math.Abs(s.Mean()-5e5) > 1e-6 || err != nil {
		t.Errorf("got %v, %v", s, err)
	}
}
