//go:build cgo

package otf2_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/otf2"
)

func listOps(t *testing.T, anchor string) (lines []string) {
	tr, err := otf2.Read(anchor)
	if err != nil || tr.Problems != nil || tr.Notes != nil {
		t.Fatalf("%v, %+v", err, tr)
	}
	for _, s := range tr.Streams {
		for _, ops := range s.Calls(0) {
			for _, op := range ops {
				lines = append(lines, fmt.Sprint(s.Rank, op.Kind, op.Peer, op.Bytes))
			}
		}
	}
	return lines
}

func TestRecordsOfOtherTools(t *testing.T) {
	testenv.Require(t, "otf2-print")
	dir := t.TempDir()
	program := filepath.Join(dir, "corners")
	testenv.Output(t, testenv.Command(t, testenv.Require(t, "cc"), filepath.Join("testdata", "corners.c"), "-o", program, "-lopen-trace-format2"))
	testenv.Output(t, testenv.Command(t, program, dir+"/archive"))
	want := []string{
		"0 collective -1 0", "0 send 2 5", "0 put 2 16", "0 get 2 8", "0 file write -1 90", "0 collective -1 0",
		"1 collective 1 8", "1 collective -1 0", "2 collective 1 0", "2 collective -1 0",
	}
	if got := listOps(t, filepath.Join(dir, "archive", "corners.otf2")); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	tr, _ := otf2.Read(filepath.Join(dir, "archive", "corners.otf2"))
	var sites []string
	for _, s := range tr.Streams {
		for call := range s.Calls(0) {
			sites = append(sites, tr.Sites[call.Site].String())
		}
	}
	if want := []string{"solve (solve.c)", "", "solve (solve.c:21)", "", "solve (solve.c:42)", ""}; !slices.Equal(sites, want) {
		t.Errorf("got the sites %q", sites)
	}
}

func TestANonBlockingCollectiveKeepsItsRoot(t *testing.T) {
	testenv.Require(t, "otf2-print")
	var b trace.Builder
	comm := b.Comm(trace.Comm{Members: trace.ListRanks([]int{1, 0})})
	b.Add(0, trace.Call{End: 1, Function: b.Function("MPI_Ireduce")}, []trace.Op{{Kind: trace.Collective, Peer: 1, Comm: comm, Bytes: 8, Request: 1}})
	b.Add(0, trace.Call{Start: 2, End: 3, Function: b.Function("MPI_Wait")}, []trace.Op{{Kind: trace.CollectiveDone, Peer: trace.None, Comm: comm, Request: 1}})
	anchor := filepath.Join(t.TempDir(), "run.otf2")
	if err := otf2.Write(t.Context(), b.Finish("test", 2, nil), anchor); err != nil {
		t.Fatal(err)
	}
	if got := listOps(t, anchor); !slices.Equal(got, []string{"0 collective -1 0", "0 collective done 1 8"}) {
		t.Errorf("%q", got)
	}
}
