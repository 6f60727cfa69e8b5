package tasks_test

import (
	"errors"
	"testing"

	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/tasks"
)

var (
	produce = promise.Register("test.produce", func(_ *promise.Context, n int) ([]byte, error) { return make([]byte, n), nil })
	consume = promise.Register("test.consume", func(_ *promise.Context, p promise.Promise[[]byte]) (int, error) { return len(p.Value()), nil })
)

func TestTasksAndTransfersAreRecorded(t *testing.T) {
	dir := t.TempDir()
	rt, finish, err := tasks.Record(promise.Config{Ranks: 3}, dir)
	if err != nil {
		t.Fatal(err)
	}
	for range 5 {
		data := promise.Exec(rt, produce, 1<<20, promise.On(1))
		if _, err := promise.Get(t.Context(), rt, promise.Exec(rt, consume, data, promise.On(2))); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(rt.Close(), finish()); err != nil {
		t.Fatal(err)
	}
	tr, err := trace.ReadRecording(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer tr.Close()
	s := tr.Summary()
	traffic := tr.Traffic(trace.Window{EndRank: 3, To: tr.Duration}, 3, func(trace.Call) bool { return true })
	if s.Ranks != 3 || s.Calls["test.produce"] != 5 || s.Calls["test.consume"] != 5 || traffic.Bytes[1*3+2] != 5<<20 || len(s.Problems) > 0 {
		t.Errorf("%+v\n%+v", s, traffic)
	}
}
