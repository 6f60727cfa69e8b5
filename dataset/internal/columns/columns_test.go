package columns_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
)

func TestColumnsOfColumns(t *testing.T) {
	ramp, shorts := dataset.Memory([]float32{0, 1, 2, 3, 4, 5, 6, 7}, 1), dataset.Memory([]int16{10, 20}, 1)
	swapped := dataset.Memory([]byte{0x3f, 0x80, 0, 0}, 1)
	swapped.Type, swapped.BigEndian = dataset.Float32, true
	gap := columns.Part{Count: 2}
	for want, c := range map[string]dataset.Column{
		"5 6 7":             columns.From(ramp, 5),
		"0 1 NaN NaN 0":     columns.Concatenate(columns.Part{Column: ramp, Count: 2}, gap, columns.Part{Column: ramp, Count: 1}),
		"NaN NaN 1":         columns.Concatenate(gap, columns.Part{Column: swapped, Count: 1}),
		"10 20 1 NaN NaN":   columns.Concatenate(columns.Part{Column: shorts, Count: 2}, columns.Part{Column: swapped, Count: 1}, gap),
		"0 10 0 1 20 0":     columns.Vector(2, ramp, shorts, dataset.Column{}),
		"2 3 6 7":           columns.Crop(ramp, [3]int{2, 2, 2}, dataset.Box{Min: [3]int{0, 1, 0}, Max: [3]int{2, 2, 2}}),
		"10 10 10 20 20 20": columns.Strided(shorts, [3]int{3, 2, 1}, [3]int{0, 1, 0}),
		"10 20.5":           columns.Sum(0.5, ramp, columns.Scale(shorts, 2)),
	} {
		got, err := dataset.ReadColumn[float64](c, len(strings.Fields(want))/c.Components)
		if err != nil || fmt.Sprint(got) != "["+want+"]" {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	}
	for tuples, short := range map[int]dataset.Column{2: columns.Pick(ramp, []int{7, 8}), 9: columns.Vector(9, ramp, ramp)} {
		if _, err := dataset.ReadColumn[float64](short, tuples); err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Errorf("reading past the end gave %v", err)
		}
	}
}

func TestPickTakesAnyOrder(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	all := make([]int32, 1<<19)
	for i := range all {
		all[i] = int32(i)
	}
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.SliceOf(rapid.Int32Range(0, int32(len(all)-1))).Draw(t, "list")
		if got, err := dataset.ReadColumn[int32](columns.Pick(dataset.Memory(all, 1), list), len(list)); err != nil || !slices.Equal(got, list) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}
