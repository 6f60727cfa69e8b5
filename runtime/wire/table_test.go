package wire

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestTableAgreesWithAMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var table Table[int]
	want := map[ID]*int{}
	for step := range 20_000 {
		id := ID(rng.IntN(40)) << (6 * rng.IntN(3)) // many collide
		switch {
		case table.Get(id) != want[id] || table.Len() != len(want):
			t.Fatalf("step %d: id %d is wrong, or the length", step, id)
		case want[id] == nil:
			want[id] = &step
			table.Add(id, &step)
		default:
			delete(want, id)
			table.Remove(id)
		}
	}
	if !maps.Equal(maps.Collect(table.All()), want) {
		t.Error("All differs")
	}
}
