package dataset

import (
	"strings"
	"testing"
)

func square(x, y, spacing float64, cells int) Grid {
	return Grid{Dims: [3]int{cells + 1, cells + 1, 1}, Origin: [3]float64{x, y, 0}, Spacing: [3]float64{spacing, spacing, 1}}
}

func TestUnmarkedGhostsAreTrimmed(t *testing.T) {
	// The fine blocks have one layer of ghosts, and the coarse ones overlap by two cells.
	grids := []Grid{square(0.5, 0.5, 0.5, 6), square(-2, 0, 1, 6), square(2, 0, 1, 6), square(2.5, 0.5, 0.5, 6)}
	layout, err := PlaceGrids(grids, nil)
	if err != nil {
		t.Fatal(err)
	}
	d, err := layout.Data([]Array{{Name: "f", Association: OnCells, Type: Float64, Components: 1}}, func(i int) (*Content, error) {
		var values []float64
		for cell := range grids[i].Samples(OnCells).All() {
			values = append(values, grids[i].Position(0, cell[0])+grids[i].Spacing[0]/2)
		}
		return &Content{Columns: []Column{Memory(values, 1)}}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	s, err := d.SummarizeBlocksField(Field{Name: "abs(f - x)"})
	if err != nil || s.Stored.Max != 0 || s.Leaves.Count != 60-8+32 || d.Grid.Dims != [3]int{11, 7, 1} || d.Grid.Origin[0] != -2 {
		t.Errorf("%+v on %+v, %v", s, d.Grid, err)
	}
}

func TestGridsThatAreNoLevels(t *testing.T) {
	for want, fine := range map[string]Grid{"whole numbers": square(0, 0, 0.4, 5), "does not lie on": square(0.25, 0, 0.5, 4)} {
		if _, err := PlaceGrids([]Grid{square(0, 0, 1, 4), fine}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
