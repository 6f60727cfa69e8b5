package record_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/trace"
)

// Each line is an operation of testdata/corners.c: rank, function, kind, peer, bytes given and bytes received.
const (
	corners = `
0 Issend send 1 8
0 Request_free send done -1 0
1 Recv receive 0 8
2 Irecv post receive -1 0
2 Wait cancelled -1 0
0 Bcast collective -1 0
1 Bcast collective 1 12
2 Bcast collective 1 0 12
0 Reduce collective 2 8
1 Reduce collective 2 8
2 Reduce collective 2 0 8
0 Gatherv collective 2 4
1 Gatherv collective 2 8
2 Gatherv collective 2 0 12
0 Scatter collective 2 0 4
1 Scatter collective 2 0 4
2 Scatter collective 2 8
0 Reduce_scatter collective -1 16 4
1 Reduce_scatter collective -1 16 12
2 Reduce_scatter collective -1 16 16
0 Neighbor_alltoallv collective -1 8 4
1 Neighbor_alltoallv collective -1 12 12
2 Neighbor_alltoallv collective -1 4 8
* Neighbor_allgather collective -1 4 8
0 Neighbor_alltoall collective -1 24
1 Neighbor_alltoall collective -1 0 12
2 Neighbor_alltoall collective -1 0 12
0 Exscan collective -1 8
1 Exscan collective -1 8 8
2 Exscan collective -1 8 8
0 Allgatherv collective -1 4 24
1 Allgatherv collective -1 8 24
2 Allgatherv collective -1 12 24
* Alltoallw collective -1 12 12
0 Get_accumulate put 1 12
0 Get_accumulate get 1 12
0 Fetch_and_op get 1 4
0 File_write_at file write -1 20
0 File_read_at file read -1 16
0 Wait file read -1 12
* Scan collective -1 4 4
1 Send send 0 4
0 Recv receive 1 4
`
	cornersOfMPI4 = `
* Start collective -1 20 20
* Wait collective done -1 0
0 Start send 1 24
0 Wait send done -1 0
1 Start post receive -1 0
1 Wait receive 0 24
0 Isendrecv send 1 28
1 Isendrecv send 0 28
0 Isendrecv post receive -1 0
1 Isendrecv post receive -1 0
0 Wait receive 1 28
1 Wait receive 0 28
`
)

func checkCorners(t *testing.T, tr *trace.Trace, table string) {
	missing := map[string]int{}
	for line := range strings.Lines(table) {
		for _, rank := range "012" {
			if line[0] == '*' || line[0] == byte(rank) {
				missing[string(rank)+strings.TrimSuffix(line[1:], "\n")]++
			}
		}
	}
	eachOp(tr, func(rank int, call trace.Call, op trace.Op) {
		name := strings.TrimSuffix(strings.TrimPrefix(tr.Functions[call.Function], "MPI_"), "_c")
		if !op.Kind.IsAboutGap() {
			missing[strings.TrimSuffix(fmt.Sprintln(rank, name, op.Kind, op.Peer, op.Bytes), "\n")+strings.TrimSuffix(fmt.Sprint(" ", op.Received), " 0")]--
		}
	})
	for line, count := range missing {
		if count != 0 {
			t.Errorf("%+d of %q", -count, line)
		}
	}
	if calls := tr.Summary().Calls; calls["MPI_Finalize"] != 3 || slices.Contains(tr.Functions, "MPI_Barrier") {
		t.Errorf("calls: %v", calls)
	}
}

func TestCornersOfTheStandard(t *testing.T) {
	for m, table := range map[testenv.MPI]string{
		testenv.OpenMPI: corners, testenv.MPICH: corners + cornersOfMPI4, testenv.OpenMPI5: corners,
	} {
		t.Run(string(m), func(t *testing.T) {
			t.Parallel()
			program := compile(t, m.Tool(t, "mpicc"), "corners.c", "-pthread", "-w")
			checkCorners(t, run(t, m.Launch(t, 3, program, filepath.Join(t.TempDir(), "file"))), table)
		})
	}
}
