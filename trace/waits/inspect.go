package waits

import (
	"cmp"
	"maps"
	"slices"

	"github.com/oriel-hpc/oriel/trace"
)

// Inspect returns the messages that have an end among the ranks [first, end), in the order of their sending, and the waits
// of those ranks, by rank and time. It reads only them and their peers. The arrivals must be those of the same trace.
func (r *Run) Inspect(first, end int, arrivals *Arrivals) (messages []Message, waits []Wait) {
	shown := func(rank int32) bool { return int(rank) >= first && int(rank) < end }
	t, mail := r.NewTimeline(), map[int32][]notice{}
	post := func(rank int32) {
		t.Read(int(rank), nil, nil)
		t.eachNotice(func(to int32, n *notice) {
			if shown(rank) || shown(to) {
				mail[to] = append(mail[to], *n)
			}
		})
	}
	var ranks []int32
	for rank := int32(max(first, 0)); int(rank) < min(end, r.Ranks); rank++ {
		post(rank)
		ranks = append(ranks, rank)
	}
	for _, peer := range slices.Sorted(maps.Keys(mail)) {
		if !shown(peer) {
			post(peer)
			ranks = append(ranks, peer)
		}
	}
	var in Inbox
	for _, rank := range ranks {
		in.Open(nil, int(rank), int(rank)+1)
		for _, n := range mail[rank] {
			*in.add(int(rank)) = n
		}
		if t.Read(int(rank), nil, nil); shown(rank) {
			waits = t.AppendWaits(waits, &in, arrivals)
		} else {
			t.match(&in)
		}
		for _, e := range t.exchanges {
			if e.kind == LateSender && e.match != trace.None {
				messages = append(messages, Message{int(e.peer), int(rank), in.notices[e.match].Time, t.steps[e.ended].end, e.bytes, e.tag})
			}
		}
	}
	slices.SortStableFunc(messages, func(a, b Message) int { return cmp.Compare(a.Sent, b.Sent) })
	return messages, waits
}
