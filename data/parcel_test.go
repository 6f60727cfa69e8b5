package data

import (
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
)

func TestAParcelKeepsCellsOfAnySizeAndId(t *testing.T) {
	for _, longest := range []int{3, 200, 70_000} { // the last needs more than 16 bits for its points
		c := &Cells{IDs: []int64{5, 6, 1 << 40}, Owned: []bool{true, true, true}}
		c.Types, c.Offsets = []dataset.CellType{dataset.Vertex, dataset.PolyLine, dataset.Vertex}, []int64{0, 1, int64(longest) + 1, int64(longest) + 2}
		for i := range longest + 2 {
			c.Connectivity, c.Points = append(c.Connectivity, int32(i)), append(c.Points, float32(i), 1, 2)
		}
		p, got := newPacker(c).pack(0, stars, []int32{0, 1, 2}, nil), new(Cells)
		got.reserve(new(holding), []*keptParcel{{label: p.Label}})
		got.takePoints(&p.Label, p.Bytes).unpack(got, 1<<62)
		if !slices.Equal(got.IDs, c.IDs) || !slices.Equal(got.Types, c.Types) || !slices.Equal(got.Offsets, c.Offsets) ||
			!slices.Equal(got.Connectivity, c.Connectivity) || !slices.Equal(got.Points, c.Points) || !slices.Equal(got.Owned, c.Owned) {
			t.Errorf("with a line of %d points, the cells %v came back changed", longest, got.IDs)
		}
	}
}
