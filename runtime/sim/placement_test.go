package sim

import (
	"testing"

	"github.com/oriel-hpc/oriel/runtime/internal/coordinator"
	"github.com/oriel-hpc/oriel/runtime/internal/executor"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// workshop is a model with fixed times: a task takes a millisecond for each unit of its first argument byte,
// and first builds the need named by the second, if any.
type workshop struct {
	*cluster
	ranOn  map[wire.ID]int
	built  map[[2]int]bool
	output []byte
}

const (
	millisecond = 1_000_000
	buildTime   = 20 * millisecond
)

func newWorkshop(executors int) *workshop {
	w := &workshop{ranOn: map[wire.ID]int{}, built: map[[2]int]bool{}}
	var ranks []int
	for i := range executors {
		ranks = append(ranks, i+1)
	}
	w.cluster = newCluster(w, executors+1, ranks)
	return w
}

func (w *workshop) delay() int64               { return 1000 }
func (w *workshop) fetched(*executor.Task)     {}
func (w *workshop) settled(*coordinator.Entry) {}

func (w *workshop) begin(rank int, t *executor.Task) int64 {
	w.ranOn[t.ID] = rank
	return int64(t.Args[0]) * millisecond
}

func (w *workshop) outputs(rank int, t *executor.Task) []wire.Value {
	if need := int(t.Args[1]); need != 0 && !w.built[[2]int{rank, need}] {
		w.built[[2]int{rank, need}] = true
		w.send(rank, wire.Message{Kind: wire.NeedBuilt, ID: wire.ID(need), Nanos: buildTime})
	}
	return []wire.Value{{Arrays: []wire.Array{w.newArray(array{rank: rank}, w.output, func() {})}}}
}

func (w *workshop) submit(milliseconds, need byte, inputs ...wire.ID) wire.ID {
	spec := coordinator.Task{Action: wire.FirstAction, Args: []byte{milliseconds, need}, Outputs: 1, Rank: coordinator.Anywhere}
	if need != 0 {
		spec.Needs = []wire.ID{wire.ID(need)}
	}
	for _, id := range inputs {
		spec.Inputs = append(spec.Inputs, coordinator.Edge{ID: id})
	}
	return w.table.Submit(&spec)
}

// finish runs what was submitted, and returns the milliseconds that it took.
func (w *workshop) finish() int64 {
	began := w.clock
	for w.settle(0); w.step(); {
		continue
	}
	return (w.clock - began) / millisecond
}

func TestAffinityDoesNotStarveThePool(t *testing.T) {
	w := newWorkshop(48)
	w.submit(100, 1)
	w.finish()
	for range 96 {
		w.submit(100, 1)
	}
	if took := w.finish(); took != 200 || len(w.built) != 48 {
		t.Errorf("96 tasks of 100 ms took %d ms on %d of 48 executors", took, len(w.built))
	}
}

func TestShortTasksStayWithTheirNeeds(t *testing.T) {
	w := newWorkshop(4)
	for range 10 {
		for need := range byte(50) {
			w.submit(2, 1+need)
		}
		w.finish()
	}
	if len(w.built) != 50 {
		t.Errorf("50 needs were built %d times", len(w.built))
	}
}

func TestTasksGoToTheirBytes(t *testing.T) {
	w := newWorkshop(4)
	w.output = make([]byte, 64<<20)
	var blocks []wire.ID
	for range 12 {
		blocks = append(blocks, w.submit(1, 0))
	}
	w.finish()
	users := map[wire.ID]wire.ID{}
	for _, i := range []int{0, 4, 8, 11, 10, 9, 1, 2, 3, 7, 6, 5} {
		users[blocks[i]] = w.submit(1, 0, blocks[i])
	}
	w.finish()
	for block, user := range users {
		if w.ranOn[block] != w.ranOn[user] {
			t.Errorf("a block on rank %d was used on rank %d", w.ranOn[block], w.ranOn[user])
		}
	}
}

func TestUnevenTasksGoToWhoeverIsFree(t *testing.T) {
	w := newWorkshop(3)
	root := w.submit(1, 0)
	w.submit(1, 0)
	w.finish()
	w.submit(200, 0, root)
	for range 40 {
		w.submit(10, 0)
	}
	if took := w.finish(); took != 200 {
		t.Errorf("600 ms of work took %d ms on 3 executors", took)
	}
}

func TestAChainNeverWaitsForRankZero(t *testing.T) {
	w := newWorkshop(4)
	last := w.submit(0, 0)
	for range 500 {
		last = w.submit(0, 0, last)
	}
	if w.finish(); w.clock > 3*w.delay() {
		t.Errorf("a chain of empty tasks took the time of %d messages", w.clock/w.delay())
	}
}

func TestAStaleEstimateDoesNotPileTasksUp(t *testing.T) {
	w := newWorkshop(4)
	w.output = make([]byte, 8<<20)
	w.submit(0, 0)
	w.finish()
	shared := w.submit(0, 0)
	for range 40 {
		w.submit(100, 0, shared)
	}
	if took := w.finish(); took > 1300 {
		t.Errorf("4 s of work took %d ms on 4 executors", took)
	}
}
