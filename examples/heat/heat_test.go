package main

import (
	"encoding/json"
	"testing"

	"github.com/oriel-hpc/oriel/examples/heat/rod"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestEveryWayMatchesOneLoop(t *testing.T) {
	cells := make([]float64, 300)
	rod.Strip{Cells: len(cells), Count: 1}.Heat(cells)
	for range 400 {
		rod.Advance(cells, 0, 0)
	}
	size := []string{"-cells", "300", "-steps", "400"}
	heat, direct := testenv.OpenMPI.Build(t, "examples/heat"), testenv.OpenMPI.Build(t, "examples/heat/direct")
	for name, out := range map[string]string{
		"embedded": testenv.Output(t, testenv.Command(t, heat, append(size, "-ranks", "7")...)),
		"MPI":      testenv.Output(t, testenv.OpenMPI.Launch(t, 4, heat, size...)),
		"direct":   testenv.Output(t, testenv.OpenMPI.Launch(t, 2, direct, size...)),
	} {
		var got struct{ Middle float64 }
		if err := json.Unmarshal([]byte(out), &got); err != nil || got.Middle != cells[150] {
			t.Errorf("%s printed %q, want the middle at %v", name, out, cells[150])
		}
	}
}
