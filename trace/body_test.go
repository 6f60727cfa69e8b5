package trace

import "testing"

func TestTheBodyLeavesOutQueriesAroundInitAndFinalize(t *testing.T) {
	var b Builder
	for i, name := range []string{"MPI_Initialized", "MPI_Init", "MPI_Barrier", "MPI_Finalize", "MPI_Finalized"} {
		b.Add(0, Call{Start: int64(100 * i), End: int64(100*i + 90), Function: b.Function(name), Comm: None}, nil)
	}
	if from, to := b.Finish("test", 1, nil).Body(); from != 190 || to != 300 {
		t.Errorf("the body is from %d to %d", from, to)
	}
}
