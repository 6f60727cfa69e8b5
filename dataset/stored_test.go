package dataset

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// blocksOf cuts a grid into pieces of up to size cells along each axis, which share their faces.
func blocksOf(grid Grid, size int) (extents []Box) {
	cells := grid.Samples(OnCells)
	for corner := range cells.All() {
		if corner[0]%size == 0 && corner[1]%size == 0 && corner[2]%size == 0 {
			extents = append(extents, neighbours(Box{Max: [3]int{size, size, size}}.Shift(corner).Intersect(cells), 0))
		}
	}
	return extents
}

func drawDirections(t *rapid.T) (directions [3][3]float64) {
	for a, w := range rapid.Permutation([]int{0, 1, 2}).Draw(t, "axes") {
		directions[a][w] = rapid.SampledFrom([]float64{-1, 1}).Draw(t, "sign")
	}
	return directions
}

// The stored type is given exactly where no sample is missing, and its values are those of ReadBox.
func TestStoredValuesEqualTheirFloats(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		layout := Column{
			Type:       rapid.SampledFrom([]Type{Uint8, Int8, Uint16, Int16, Float16}).Draw(t, "type"),
			Components: rapid.IntRange(1, 2).Draw(t, "components"), BigEndian: rapid.Bool().Draw(t, "big"), Transposed: rapid.Bool().Draw(t, "transposed"),
		}
		on := rapid.SampledFrom([]Association{OnPoints, OnCells}).Draw(t, "on")
		grid := Grid{Dims: rapid.SampledFrom([][3]int{{9, 8, 7}, {40, 3, 35}}).Draw(t, "dims"), Spacing: [3]float64{1, 1, 1}}
		d := &Data{Header: Header{Kind: KindVolume, Grid: grid, Arrays: []Array{layout.Describe("v", on)}}}
		extents := blocksOf(grid, rapid.SampledFrom([]int{2, 5, 100}).Draw(t, "size"))
		missing := rapid.IntRange(-1, len(extents)-1).Draw(t, "missing")
		for i, extent := range extents {
			bytes := make([]byte, on.Samples(extent).Count()*layout.tupleBytes())
			for k := range bytes {
				bytes[k] = byte(i+k*k/3) &^ 4 // without that bit no float16 is NaN
			}
			c := layout
			if c.Open = Memory(bytes, 1).Open; i != missing || len(extents) == 1 {
				d.Pieces = append(d.Pieces, Piece{extent, Ready(&Content{Columns: []Column{c}})})
			}
		}
		if err := d.Orient(drawDirections(t)); err != nil {
			t.Fatal(err)
		}
		f, box := Field{Name: Component("v", layout.Components-1)}, drawBox(t, d.Grid.Samples(on))
		want, wantType := read(t, d, f, box), layout.Type
		if slices.ContainsFunc(want, isNaN) {
			wantType = Float32
		}
		if stored, err := d.StoredType(f, box); stored != wantType || err != nil {
			t.Fatalf("the type is %s, want %s: %v", stored, wantType, err)
		}
		bytes, got := make([]byte, box.Count()*wantType.Size()), make([]float32, box.Count())
		_, err := d.ReadStored(f, box, wantType, bytes)
		if decode(got, bytes, wantType, 1); err != nil || !equal(got, want) {
			t.Fatalf("got %v, want %v: %v", got, want, err)
		}
		if _, err := d.ReadStored(f, box, layout.Type, bytes); wantType != layout.Type && err == nil {
			t.Fatal("a box with a hole is read in the stored type")
		}
	})
}

func TestWhatNeedsFloat32(t *testing.T) {
	c := Memory(make([]uint8, 8), 1)
	for name, change := range map[string]func(*Data, *Field){
		"an expression": func(_ *Data, f *Field) { f.Name = "2*v" },
		"a coordinate":  func(_ *Data, f *Field) { f.Name = "x" },
		"a rescale":     func(_ *Data, f *Field) { f.Rescale.Offset = 1 },
		"a magnitude":   func(d *Data, _ *Field) { d.Arrays[0].Components = 2 },
		"a wide type":   func(d *Data, _ *Field) { d.Arrays[0].Type = Int32 },
		"ghost flags":   func(d *Data, _ *Field) { d.Arrays = append(d.Arrays, c.Describe("vtkGhostType", OnCells)) },
		"resampling":    func(d *Data, _ *Field) { d.Oblique = new(Oblique) },
		"another type in a piece": func(d *Data, _ *Field) {
			d.Pieces[0].Load = Ready(&Content{Columns: []Column{Memory(make([]uint16, 8), 1)}})
		},
	} {
		d, f := NewVolume(Grid{Dims: [3]int{2, 2, 2}}, []Array{c.Describe("v", OnPoints)}, []Column{c}), Field{Name: "v"}
		change(d, &f)
		if stored, err := d.StoredType(f, d.Grid.Samples(OnPoints)); stored != Float32 || err != nil {
			t.Errorf("%s gives %s, %v", name, stored, err)
		}
	}
}

// A cell is marked exactly where its flags make its values NaN, whatever the box, the pieces and the axes.
func TestHiddenCellsAreThoseWithoutValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		grid := Grid{Dims: [3]int{7, 6, 12}, Spacing: [3]float64{1, 1, 1}}
		arrays := []Array{{Name: "v", Association: OnCells, Type: Uint8, Components: 1}, {Name: "vtkGhostType", Association: OnCells, Type: Uint8, Components: 1}}
		flagged, plain := &Data{Header: Header{Kind: KindVolume, Grid: grid, Arrays: arrays}}, &Data{Header: Header{Kind: KindVolume, Grid: grid, Arrays: arrays[:1]}}
		for _, extent := range blocksOf(grid, 4)[rapid.IntRange(0, 1).Draw(t, "missing"):] {
			extent = neighbours(extent, rapid.IntRange(0, 1).Draw(t, "overlap")).Intersect(grid.Samples(OnPoints))
			count := SizeOf(extent).Cells
			flags := rapid.SliceOfN(rapid.SampledFrom([]uint8{0, 0, 0, duplicate, hiddenPoint, 8, 32}), count, count).Draw(t, "flags")
			flagged.Pieces = append(flagged.Pieces, Piece{extent, Ready(&Content{Columns: []Column{Memory(make([]uint8, count), 1), Memory(flags, 1)}})})
		}
		plain.Pieces = flagged.Pieces
		directions := drawDirections(t)
		if rapid.Bool().Draw(t, "oblique") {
			directions = [3][3]float64{{math.Cos(1), math.Sin(1), 0}, {-math.Sin(1), math.Cos(1), 0}, {0, 0, 1}}
		}
		if flagged.Orient(directions) != nil || plain.Orient(directions) != nil {
			t.Fatal("the grid is refused")
		}
		cells, box := flagged.Grid.Samples(OnCells), drawBox(t, flagged.Grid.Samples(OnPoints))
		shown, held := read(t, flagged, Field{}, cells), read(t, plain, Field{}, cells)
		want := make([]uint8, box.Count())
		for p := range box.Intersect(cells).All() {
			if isNaN(shown[cells.Index(p)]) && !isNaN(held[cells.Index(p)]) {
				want[box.Index(p)] = 1
			}
		}
		got := slices.Repeat([]uint8{7}, box.Count())
		if found, err := flagged.ReadHidden(box, got); err != nil || !slices.Equal(got, want) || found != slices.Contains(want, 1) {
			t.Fatalf("got %v, %v, %v; want %v", got, found, err, want)
		}
		if found, err := plain.ReadHidden(box, got); err != nil || found || slices.Contains(got, 1) {
			t.Fatalf("without flags: %v, %v, %v", got, found, err)
		}
	})
}
