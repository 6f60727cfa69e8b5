package trace

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// cluster records 12 ranks on 3 nodes, in two flushes. Ranks meet functions and sites in different orders, and rank 5 has two lanes.
func cluster(t *testing.T) string {
	dir := t.TempDir()
	names := &Names{Functions: testNames.Functions, Comms: testNames.Comms, Sites: []Site{{}, {File: "a.c", Line: 1}, {Module: "b", Offset: 2}}}
	for first := 0; first < 12; first += 4 {
		w := NewNodeWriter(dir, names, NodeInfo{First: first, Count: 4, Ranks: 12, Host: fmt.Sprint("host", first/4)})
		for i := range 4 {
			for rank := first; rank < first+4; rank++ {
				start := int64(1000 - 10*rank + 100*i)
				c := Call{Start: start, End: start + 50, Function: int32(rank+i) % 3, Comm: int32(rank % 2), Site: int32(rank/4+i) % 3}
				if w.Add(rank, c, []Op{{Kind: Send, Peer: int32(11 - rank), Bytes: 8}}); rank == 5 && i == 2 {
					w.Add(rank, c, nil)
				}
			}
			if i == 1 {
				check(t, w.Flush())
			}
		}
		check(t, w.Close())
	}
	return dir
}

func allCalls(t *Trace, first, end int) (calls []Call) {
	lo, hi := t.StreamRange(first, end)
	for _, s := range t.Streams[lo:hi] {
		for c := range s.Calls(0) {
			calls = append(calls, c)
		}
	}
	return calls
}

func TestSharesTogetherAreTheWhole(t *testing.T) {
	dir := cluster(t)
	whole, bounds := must(ReadRecording(dir)), []int{0, 0, 3, 9, 12}
	if len(whole.Streams) != 13 || whole.Problems != nil || whole.Summary().Events != 49 || whole.StreamsOf(11)[0].Host != "host2" {
		t.Fatalf("%+v", whole)
	}
	var shares []*Trace
	var outlines []Outline
	for i := range len(bounds) - 1 {
		shares = append(shares, must(ReadShare(dir, bounds[i], bounds[i+1])))
		outlines = append(outlines, shares[i].Outline())
	}
	joined := JoinOutlines(outlines)
	if got, want := must(json.Marshal(joined)), must(json.Marshal(whole.Outline())); !slices.Equal(got, want) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for i, share := range shares {
		share.Adopt(joined)
		if got, want := allCalls(share, 0, 12), allCalls(whole, bounds[i], bounds[i+1]); share.Ranks != 12 || !slices.Equal(got, want) {
			t.Errorf("share %d has %v, want %v", i, got, want)
		}
	}
}

func TestALostNodeCostsOnlyItsRanks(t *testing.T) {
	for want, damage := range map[string]func(path string) error{
		"is missing":          os.Remove,
		"has no valid header": func(path string) error { return os.WriteFile(path, []byte(strings.Repeat("x", 400)), 0o666) },
		"is from another run, and is left out": func(path string) error {
			data := must(os.ReadFile(path))
			data[24]++
			return os.WriteFile(path, data, 0o666)
		},
	} {
		dir := cluster(t)
		check(t, damage(filepath.Join(dir, "node-4-7.events")))
		if tr := must(ReadRecording(dir)); !slices.Equal(tr.Problems, []string{"ranks 4-7: the file " + want}) || len(tr.Streams) != 8 {
			t.Errorf("%q", tr.Problems)
		}
		if tr := must(ReadShare(dir, 5, 7)); !slices.Equal(tr.Problems, []string{"ranks 5-6: the file " + want}) || tr.Ranks != 12 {
			t.Errorf("its share: %q", tr.Problems)
		}
		if tr := must(ReadShare(dir, 8, 12)); tr.Problems != nil {
			t.Errorf("another share: %q", tr.Problems)
		}
	}
}

// checkDamageIsStated cuts a file at each byte and spoils each byte. Calls may then be lost, but not silently.
func checkDamageIsStated(t *testing.T, dir, name string) {
	path, calls := filepath.Join(dir, name), len(allCalls(must(ReadRecording(dir)), 0, MaxRanks))
	data := must(os.ReadFile(path))
	file := must(os.OpenFile(path, os.O_WRONLY, 0))
	defer file.Close()
	verify := func(what string, at int) {
		tr := must(ReadRecording(dir))
		if got := len(allCalls(tr, 0, MaxRanks)); int64(got) != tr.Summary().Events || got < calls && tr.Problems == nil {
			t.Fatalf("%s at byte %d: %d of %d calls, %q", what, at, got, calls, tr.Problems)
		}
	}
	for at := range data {
		must(file.WriteAt([]byte{^data[at]}, int64(at)))
		verify("spoiled", at)
		must(file.WriteAt(data[at:at+1], int64(at)))
	}
	for size := range slices.Backward(data) {
		check(t, file.Truncate(int64(size)))
		verify("cut", size)
	}
}

func TestDamageToANodesFile(t *testing.T) { checkDamageIsStated(t, cluster(t), "node-4-7.events") }

func TestDamageToAFileOfVersion1(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "version1"))))
	checkDamageIsStated(t, dir, "rank-1.events")
}

// The recorder of release 0.1.0 wrote this, of two ranks with two threads each that were killed in a deadlock.
func TestAKilledRunOfVersion1(t *testing.T) {
	tr := must(ReadRecording(filepath.Join("testdata", "version1-killed")))
	want := []string{"ranks 0-1: the end is missing; the program was killed or is still running (rank 1 in MPI_Barrier; rank 0 in MPI_Recv)"}
	calls := map[string]int64{"MPI_Init_thread": 2, "MPI_Sendrecv": 20, "MPI_Barrier": 1, "MPI_Recv": 1}
	if s := tr.Summary(); len(tr.Streams) != 4 || s.BytesReceived != 80 || !maps.Equal(s.Calls, calls) || !slices.Equal(s.Problems, want) {
		t.Errorf("%+v", s)
	}
}

// The fixture was recorded from the ring in Fortran, on two ranks of one node. Every later release must read it.
func TestVersion2(t *testing.T) {
	tr := must(ReadRecording(filepath.Join("testdata", "version2")))
	s := tr.Summary()
	if s.Ranks != 2 || s.Events != 26 || s.BytesReceived != 192 || len(s.Sites) != 13 || tr.Sites[1].String() != "ring (ring.f90:23)" || len(s.Problems) != 0 {
		t.Errorf("%+v", s)
	}
}
