package tracefile_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/trace"
)

func TestChromeTimeStampsKeepTheirNanoseconds(t *testing.T) {
	for _, stamps := range [][2]string{
		{"0.901", "1.502"},
		{"-0.299", "0.302"},
		{"1099511627775.901", "1099511627776.502"},
		{"1798789000000000.901", "1798789000000001.502"},
		{"-1798789000000001.502", "-1798789000000000.901"},
		{`"1798789000000000.901"`, `"1798789000000001.502"`},
		{"1.798789000000000901e15", "1798789000000001502E-3"},
	} {
		a, b := fmt.Sprintf(`{"ph":"X","name":"a","ts":%s,"dur":0.403}`, stamps[0]), fmt.Sprintf(`{"ph":"X","name":"b","ts":%s,"dur":0.1}`, stamps[1])
		for _, text := range []string{"[" + a + "," + b + "]", "[" + b + "," + a + "]"} {
			if got := listCalls(open(t, write(t, "t.json", text)), 0); !slices.Equal(got, []string{"a 0 403", "b 601 701"}) {
				t.Errorf("%s: %q", text, got)
			}
		}
	}
}

func TestRecordingsAndExportsKeepTheNanosecondsOfEpochTimes(t *testing.T) {
	const epoch, year = 1_798_789_000_000_000_001, 365 * 86_400 * 1_000_000_000
	dir := t.TempDir()
	w := trace.NewNodeWriter(dir, &trace.Names{Functions: []string{"a"}}, trace.NodeInfo{Count: 1, Ranks: 1})
	for _, start := range []int64{epoch, epoch + 601, epoch + year + 1} {
		w.Add(0, trace.Call{Start: start, End: start + 403, Comm: trace.None}, nil)
	}
	check(t, w.Close())
	verify := func(name string, tr *trace.Trace) {
		if got := listCalls(tr, 0); !slices.Equal(got, []string{"a 0 403", "a 601 1004", "a 31536000000000001 31536000000000404"}) {
			t.Errorf("%s: %q", name, got)
		}
	}
	verify("the recording", open(t, dir))
	eachExport(t, open(t, dir), verify)
}
