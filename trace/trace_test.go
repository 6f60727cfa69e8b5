package trace

import (
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/oriel-hpc/oriel/internal/fault"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

var testNames = Names{
	Functions: []string{"MPI_Send", "MPI_Recv", "tâche"},
	Comms:     []Comm{{Name: "world", Members: AllRanks(3)}, {Members: ListRanks([]int{2, 0}), Ordinal: 7}},
}

// describe writes a call with names in place of indices, which differ from trace to trace.
func describe(names *Names, c Call, ops []Op) string {
	comm := func(id int32) any {
		if id == None {
			return nil
		}
		return names.Comms[id]
	}
	text := fmt.Sprint(c.Start, c.End, names.Functions[c.Function], comm(c.Comm))
	for _, op := range ops {
		text += fmt.Sprint(" | ", op.Kind, op.Peer, comm(op.Comm), op.Tag, op.Bytes, op.Received, op.Request)
	}
	return text
}

func listCalls(t *Trace, rank int, from int64) (calls []string) {
	for _, s := range t.StreamsOf(rank) {
		for c, ops := range s.Calls(from) {
			calls = append(calls, describe(&t.Names, c, ops))
		}
	}
	return calls
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	dir := t.TempDir()
	anyOp := rapid.Custom(func(t *rapid.T) Op {
		return Op{
			OpKind(rapid.IntRange(0, int(opKinds)-1).Draw(t, "kind")), rapid.Int32Range(None, 2).Draw(t, "peer"), rapid.Int32Range(None, 1).Draw(t, "comm"),
			rapid.Uint32().Draw(t, "tag"), rapid.Uint64().Draw(t, "bytes"), rapid.Uint64().Draw(t, "received"), rapid.Uint64().Draw(t, "request"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		check(t, PrepareFolder(dir))
		w, follower := NewNodeWriter(dir, &testNames, NodeInfo{First: 1, Count: 1, Ranks: 3}), Follow(dir)
		from := rapid.Int64Range(0, 1<<40).Draw(t, "from")
		var want []string
		for i := range rapid.IntRange(1, 20).Draw(t, "calls") {
			c := Call{Start: rapid.Int64Range(0, int64(min(i, 1))<<40).Draw(t, "start"), Function: rapid.Int32Range(0, 2).Draw(t, "function"), Comm: rapid.Int32Range(None, 1).Draw(t, "comm")}
			c.End = c.Start + rapid.Int64Range(0, 1<<38).Draw(t, "duration")
			ops := rapid.SliceOfN(anyOp, 0, 3).Draw(t, "ops")
			if w.Add(1, c, ops); c.End >= from {
				want = append(want, describe(&testNames, c, ops))
			}
			if rapid.Bool().Draw(t, "flush") {
				check(t, w.Flush())
				must(follower.Snapshot())
			}
		}
		check(t, w.Close())
		slices.Sort(want)
		for _, tr := range []*Trace{must(ReadRecording(dir)), must(follower.Snapshot())} {
			if got := slices.Sorted(slices.Values(listCalls(tr, 1, from))); !slices.Equal(got, want) {
				t.Fatalf("got %q\nwant %q", got, want)
			}
		}
	})
}

func TestRankLists(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ranks := rapid.SliceOfDistinct(rapid.IntRange(0, 12), rapid.ID).Draw(t, "ranks")
		list := ListRanks(ranks)
		if !slices.Equal(slices.Collect(list.All()), ranks) || !list.Within(13) {
			t.Fatalf("%v became %v", ranks, list)
		}
		for rank := range 13 {
			if list.Index(rank) != slices.Index(ranks, rank) {
				t.Fatalf("index of %d in %v is %d", rank, list, list.Index(rank))
			}
		}
	})
	if got := NameRanks([]int{0, 2, 3, 4, 8, 10, 12, 15}); got != "ranks 0, 2-4, 8-12 by 2, 15" {
		t.Error(got)
	}
}

// ring records calls sends on each of three ranks, 10 ns apart.
func ring(t *testing.T, calls int) string {
	dir := t.TempDir()
	for rank := range 3 {
		w := NewNodeWriter(dir, &testNames, NodeInfo{First: rank, Count: 1, Ranks: 3})
		for i := range int64(calls) {
			w.Add(rank, Call{Start: 10 * i, End: 10*i + 4}, []Op{{Kind: Send, Peer: int32(rank+1) % 3, Bytes: 300}})
		}
		check(t, w.Close())
	}
	return dir
}

func TestSeekingInAMappedRecording(t *testing.T) {
	tr := must(ReadRecording(ring(t, 10_000)))
	defer tr.Close()
	if len(tr.images) != 3 || !tr.images[0].isMapped() {
		t.Fatal("the files are not mapped")
	}
	for time := int64(0); time < 99_990; time += 7 {
		if c := tr.Streams[1].At(time); !c.Next() || c.Start != (time+5)/10*10 {
			t.Fatalf("at %d is %+v", time, c.Call)
		}
	}
	m := tr.Traffic(Window{0, 3, 0, 95}, 2, func(Call) bool { return true })
	if want := (Traffic{0, 3, 2, 2, []uint64{3000, 3000, 3000, 0}, []uint64{10, 10, 10, 0}}); !reflect.DeepEqual(m, want) {
		t.Errorf("traffic %+v", m)
	}
}

func TestEveryCutOfAFileGivesItsWholeCallsAndSaysSo(t *testing.T) {
	dir := ring(t, 5)
	path, all := filepath.Join(dir, "rank-1.events"), listCalls(must(ReadRecording(dir)), 1, 0)
	data := must(os.ReadFile(path))
	for size := range data {
		check(t, os.WriteFile(path, data[:size], 0o666))
		tr := must(ReadRecording(dir))
		got := listCalls(tr, 1, 0)
		if len(tr.Problems) != 1 || !strings.HasPrefix(tr.Problems[0], "rank 1: the file is cut short") || !slices.Equal(got, all[:len(got)]) ||
			tr.Summary().Messages != int64(10+len(got)) || size == len(data)-1 && len(got) != 4 {
			t.Fatalf("cut at %d: %q, %q", size, tr.Problems, got)
		}
	}
	check(t, os.Remove(path))
	if tr := must(ReadRecording(dir)); tr.Ranks != 3 || !slices.Equal(tr.Problems, []string{"rank 1: the file is missing"}) {
		t.Errorf("%+v", tr)
	}
}

func TestDamageLeavesTheOtherRanksAndNeverPanics(t *testing.T) {
	dir := ring(t, 5)
	path := filepath.Join(dir, "rank-1.events")
	data := must(os.ReadFile(path))
	for at := range data {
		for _, value := range []byte{0, 0x7f, 0xff} {
			damaged := slices.Clone(data)
			damaged[at] = value
			check(t, os.WriteFile(path, damaged, 0o666))
			tr := must(ReadRecording(dir))
			if events := len(listCalls(tr, 1, 0)); tr.Ranks != 3 || len(listCalls(tr, 2, 0)) != 5 || events < 5 && tr.Problems == nil {
				t.Fatalf("byte %d = %#x: %+v", at, value, tr)
			}
		}
	}
}

// The fixture was recorded from a ring in Fortran on two ranks. Every later release must read it.
func TestVersion1(t *testing.T) {
	tr := must(ReadRecording(filepath.Join("testdata", "version1")))
	s := tr.Summary()
	if s.Ranks != 2 || s.Events != 22 || s.Calls["MPI_Irecv"] != 4 || s.Messages != 4 || s.BytesReceived != 168 || s.CollectiveBytes != 8 || len(s.Problems) != 0 {
		t.Errorf("%+v", s)
	}
	if binary.Size(version1Header{}) != version1HeaderSize || binary.Size(nodeHeader{}) != nodeHeaderSize {
		t.Error("the header's size has changed")
	}
}

func TestALaterVersionIsRefused(t *testing.T) {
	dir := t.TempDir()
	w := NewNodeWriter(dir, &testNames, NodeInfo{Count: 1, Ranks: 1})
	w.header.Version++
	check(t, w.Close())
	if _, err := ReadRecording(dir); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "newer oriel") {
		t.Error(err)
	}
}

func TestDriftIsTakenOut(t *testing.T) {
	h := nodeHeader{Syncs: [2]clockSync{{2e9, 5000}, {102e9, 105_000}}}
	for local, want := range map[int64]int64{1e9: 2e9 + 5000, 51e9: 52e9 + 55_000, 101e9: 102e9 + 105_000} {
		if got := h.clock(1e9).at(local); got < want-2 || got > want+2 {
			t.Errorf("%d after the base is %d, want %d", local, got, want)
		}
	}
}

func TestANewRecordingReplacesOnlyTheOldOne(t *testing.T) {
	dir := ring(t, 5)
	follower := Follow(dir)
	old := must(follower.Snapshot())
	check(t, os.WriteFile(filepath.Join(dir, "notes.events"), nil, 0o666))
	if old.Replaced() || must(follower.Snapshot()).Run != old.Run {
		t.Error("another file in the folder counts as a new recording")
	}
	check(t, PrepareFolder(dir))
	if entries := must(os.ReadDir(dir)); len(entries) != 1 {
		t.Errorf("left %v", entries)
	}
	check(t, NewNodeWriter(dir, &testNames, NodeInfo{Count: 1, Ranks: 1}).Close())
	if tr := must(follower.Snapshot()); tr.Ranks != 1 || tr.Problems != nil || tr.Run == old.Run || tr.Replaced() || !old.Replaced() {
		t.Errorf("the follower sees %+v", tr)
	}
}

func TestAFolderBetweenTwoRecordingsHasNotStarted(t *testing.T) {
	dir := ring(t, 5)
	follower := Follow(dir)
	must(follower.list())
	check(t, PrepareFolder(dir))
	if _, err := follower.Snapshot(); !errors.Is(err, ErrNotStarted) {
		t.Errorf("cleared while it was read: %v", err)
	}
	for _, size := range []int{0, version1HeaderSize, 4096} {
		check(t, os.WriteFile(filepath.Join(dir, "rank-0.events"), make([]byte, size), 0o666))
		if _, err := follower.Snapshot(); !errors.Is(err, ErrNotStarted) {
			t.Errorf("a file of %d bytes that awaits its header: %v", size, err)
		}
	}
	check(t, PrepareFolder(dir))
	check(t, os.Symlink("elsewhere", filepath.Join(dir, "rank-0.events")))
	if _, err := follower.Snapshot(); err == nil || !strings.Contains(err.Error(), "rank-0.events cannot be read") {
		t.Errorf("a broken link: %v", err)
	}
}

func TestFamilies(t *testing.T) {
	for name, want := range map[string]Family{
		"MPI_Isend": FamilySend, "MPI_Improbe": FamilyReceive, "MPI_Testall": FamilyWait, "MPI_Iallreduce": FamilyCollective,
		"MPI_Get": FamilyOneSided, "MPI_Get_count": FamilySetup, "MPI_Alloc_mem": FamilySetup, "MPI_File_write": FamilyFile, "main": FamilyTask,
	} {
		if got := FamilyOf(name); got != want {
			t.Errorf("%s is of the family %v", name, got)
		}
	}
}
