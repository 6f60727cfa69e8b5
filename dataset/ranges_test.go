package dataset

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestGhostsOfMeshes(t *testing.T) {
	columns := []Column{
		Memory([]uint8{0, duplicate, 32, hiddenPoint}, 1),
		Memory([]uint8{hiddenPoint, duplicate | 8, 32, 0}, 1), Memory([]int32{0, 0, 0, 2}, 1),
	}
	arrays := []Array{columns[0].Describe("vtkGhostType", OnPoints), columns[1].Describe("vtkGhostType", OnCells), columns[2].Describe(ghostLevels, OnCells)}
	d := NewPointSet(Size{4, 4}, arrays, &Content{Columns: columns})
	for on, want := range map[Association][]Ghost{OnPoints: {0, Duplicate, 0, Hidden}, OnCells: {0, Duplicate | Hidden, Hidden, Duplicate}} {
		for from := range 5 {
			if got, err := d.ReadGhosts(on, 0, from, 4); err != nil || !slices.Equal(got, want[from:]) {
				t.Errorf("the %ss from %d have %v, %v", on, from, got, err)
			}
		}
	}
	d.Arrays = arrays[:1]
	if got, err := d.ReadGhosts(OnCells, 0, 0, 4); got != nil || err != nil {
		t.Errorf("cells without flags have %v, %v", got, err)
	}
}

func TestIDsKeepTheirLowBits(t *testing.T) {
	for _, c := range []Column{Memory([]int64{9, 1<<40 + 5, -1}, 1), Memory([]float64{9, 1<<40 + 5, -1}, 1)} {
		d, got := NewPointSet(Size{Points: 3}, []Array{c.Describe("id", OnPoints)}, &Content{Columns: []Column{c}}), make([]uint32, 2)
		if err := d.ReadIDs(0, 1, got); err != nil || !d.HasIDs() || !slices.Equal(got, []uint32{5, 1<<32 - 1}) {
			t.Errorf("ids of %s give %v, %v", c.Type, got, err)
		}
		if err := d.ReadIDs(0, 2, got); err == nil {
			t.Error("a range past the piece is read")
		}
	}
}

func inType[T Number](values []int64, add int64) Column {
	stored := make([]T, len(values))
	for i, v := range values {
		stored[i] = T(v + add)
	}
	return Memory(stored, 1)
}

func TestCellColumnsInEachLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		store := rapid.SampledFrom([]func([]int64, int64) Column{inType[uint8], inType[int16], inType[int32], inType[uint32], inType[int64], inType[uint64], inType[float32]}).Draw(t, "type")
		c := CellColumns{Count: rapid.IntRange(1, 20).Draw(t, "count"), FirstIndex: int64(rapid.IntRange(0, 1).Draw(t, "first")), Shape: Triangle}
		layout := rapid.SampledFrom([]string{"one shape", "starts", "ends"}).Draw(t, "layout")
		offsets := []int64{0}
		var connectivity, types []int64
		for range c.Count {
			shape := c.Shape
			if layout != "one shape" {
				shape = rapid.SampledFrom([]CellType{EmptyCell, Line, Hexahedron}).Draw(t, "shape")
			}
			connectivity = append(connectivity, rapid.SliceOfN(rapid.Int64Range(0, 99), corners[shape], corners[shape]).Draw(t, "corners")...)
			offsets, types = append(offsets, int64(len(connectivity))), append(types, int64(shape))
		}
		c.Connectivity, c.Length = store(connectivity, c.FirstIndex), len(connectivity)
		switch layout {
		case "starts":
			c.Offsets, c.Types = store(offsets, c.FirstIndex), store(types, 0)
		case "ends":
			c.Offsets, c.Types, c.OnlyEnds = store(offsets[1:], c.FirstIndex), store(types, 0), true
		}
		from := rapid.IntRange(0, c.Count).Draw(t, "from")
		to := rapid.IntRange(from, c.Count).Draw(t, "to")
		got, err := NewPointSet(Size{100, c.Count}, nil, &Content{Cells: c.Read}).ReadCells(0, from, to)
		if err != nil || len(got.Types) != to-from || got.Offsets[0] != 0 {
			t.Fatalf("got %v, %v", got, err)
		}
		for i, shape := range got.Types {
			want := connectivity[offsets[from+i]:offsets[from+i+1]]
			if int64(shape) != types[from+i] || !slices.EqualFunc(got.Corners(i), want, func(a int32, b int64) bool { return int64(a) == b }) {
				t.Fatalf("cell %d has the type %d and the points %v, want %d and %v", from+i, shape, got.Corners(i), types[from+i], want)
			}
		}
	})
}

func TestIndicesThatDoNotFitAreRefused(t *testing.T) {
	for _, c := range []Column{Memory([]int64{1<<32 + 1}, 1), Memory([]uint64{1<<63 + 1}, 1), Memory([]uint32{1 << 31}, 1), Memory([]float64{1.5}, 1), Memory([]float32{nan}, 1), Memory([]int8{-1}, 1)} {
		got := make([]int32, 1)
		if err := ReadIndices(c, 0, 0, got); err == nil {
			t.Errorf("a value of %s is taken as %d", c.Type, got[0])
		}
	}
}

func TestCellDataOfParticles(t *testing.T) {
	c := Memory([]float32{5, 6, 7, 8}, 1)
	cells := CellColumns{Count: 4, Length: 4, Connectivity: Memory([]int32{1, 0, 2, 3}, 1), Shape: Vertex}
	d := NewPointSet(Size{4, 4}, []Array{c.Describe("v", OnCells)}, &Content{Columns: []Column{c}, Cells: cells.Read})
	d.Kind = KindParticles
	got := make([]float32, 2)
	if _, err := d.ReadRange(Field{}, 0, 2, got); err != nil || !equal(got, []float32{7, 8}) {
		t.Errorf("vertices in the order of their points give %v, %v", got, err)
	}
	if _, err := d.ReadRange(Field{}, 0, 1, got); err == nil {
		t.Error("vertices out of order are read")
	}
}
