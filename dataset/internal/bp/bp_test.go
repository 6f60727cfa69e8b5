package bp

import (
	"encoding/binary"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestRunsCoverARangeInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.SliceOfN(rapid.IntRange(1, 5), 1, 4).Draw(t, "count")
		b := Block{Start: slices.Repeat([]int{7}, len(count)), Count: count}
		to := rapid.IntRange(1, b.Size()).Draw(t, "to")
		for from, runs := rapid.IntRange(0, to-1).Draw(t, "from"), 1; from < to; runs++ {
			run, first, last := b.run(from, to), 0, 0
			for a, n := range count {
				first, last = first*n+run.Start[a]-7, last*n+run.Start[a]-7+run.Count[a]-1
			}
			if first != from || last != from+run.Size()-1 || last >= to || runs >= 2*len(count) {
				t.Fatalf("run %d from %d is %v", runs, from, run)
			}
			from += run.Size()
		}
	})
}

func FuzzBPIndex(f *testing.F) {
	header := func(version ...byte) []byte {
		raw := make([]byte, indexHeader)
		copy(raw, "ADIOS-BP")
		copy(raw[37:], version)
		return raw
	}
	f.Add(append(header(4), make([]byte, 64)...), uint64(0))
	f.Add(append(binary.LittleEndian.AppendUint64(append(header(5, 2, 1), 's'), 16), make([]byte, 16)...), uint64(9))
	f.Fuzz(func(t *testing.T, raw []byte, metadata uint64) {
		if areWhole(raw) && len(raw) > 0 && areWhole(raw[:len(raw)-1]) {
			t.Error("formats that are cut short pass for whole")
		}
		x, err := parseIndex(raw)
		if err != nil {
			return
		}
		if steps, err := x.check(metadata); err == nil && steps > 0 && x.ends[steps-1] > metadata {
			t.Errorf("step %d is taken, though its metadata is cut off", steps-1)
		}
	})
}
