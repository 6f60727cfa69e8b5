package sim

import (
	"errors"
	"fmt"

	"github.com/oriel-hpc/oriel/runtime/internal/coordinator"
	"github.com/oriel-hpc/oriel/runtime/internal/executor"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// Cost is what one replay of a graph costs, from Replay until rank 0 has the result's arrays.
type Cost struct {
	Tasks            int
	Messages         int // between any two ranks
	RootMessages     int // that rank 0 sends or receives, as coordinator and as executor
	CriticalPathHops int // the longest chain of messages, each caused by the one before
}

// Replay records a graph for a number of ranks, all of them executors, and measures its second replay; the first
// installs it. The actions are not run: every output stands for a value with arrays, which costs the most messages.
func Replay[P, R any](ranks int, build func(*promise.Graph, promise.Promise[P]) promise.Promise[R]) (Cost, error) {
	graphs, err := promise.Outline(ranks, build)
	if err != nil {
		return Cost{}, err
	}
	executors := make([]int, ranks)
	for rank := range executors {
		executors[rank] = rank
	}
	m := &meter{}
	m.cluster = newCluster(m, ranks, executors)
	recording, refusal := m.table.Record(graphs)
	if refusal != nil {
		return Cost{}, errors.New("a simulated graph cannot use promises from outside")
	}
	for range 2 {
		if err := m.replay(recording); err != nil {
			return Cost{}, err
		}
	}
	return m.cost, nil
}

// meter is the model in which a message takes one tick and a task none, so that the clock counts hops.
type meter struct {
	*cluster
	cost    Cost
	began   int64
	arrived bool
}

func (m *meter) replay(recording *coordinator.Recording) error {
	m.cost, m.began, m.arrived, m.messages, m.rootMessages = Cost{}, m.clock, false, 0, 0
	id := m.table.Replay(recording, nil, 0)
	entry, _ := m.table.Lookup(id)
	entry.Watch()
	m.runDry()
	m.table.Release(id)
	m.runDry()
	m.cost.Messages, m.cost.RootMessages = m.messages, m.rootMessages
	if !m.arrived || m.table.Promises() > 0 || len(m.arrays) > 0 {
		return fmt.Errorf("internal error: the simulated replay left %d promises and %d arrays", m.table.Promises(), len(m.arrays))
	}
	return nil
}

func (m *meter) runDry() {
	m.settle(0)
	for more := true; more; {
		more = m.step()
	}
}

func (m *meter) delay() int64 { return 1 }

func (m *meter) begin(int, *executor.Task) int64 {
	m.cost.Tasks++
	return 0
}

func (m *meter) outputs(rank int, t *executor.Task) []wire.Value {
	values := make([]wire.Value, t.Outputs)
	for i := range values {
		values[i].Arrays = []wire.Array{m.newArray(array{rank: rank}, nil, func() {})}
	}
	return values
}

func (m *meter) settled(entry *coordinator.Entry) {
	_, status := m.table.Fetch(entry, wire.Read)
	m.table.Unhold(status)
}

func (m *meter) fetched(*executor.Task) {
	m.arrived, m.cost.CriticalPathHops = true, int(m.clock-m.began)
}
