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
	shown := func(rank int) bool { return rank >= first && rank < end }
	blocks, t := BlocksOf(r.Ranks), r.NewTimeline()
	involved := map[int]bool{}
	for rank := max(first, 0); rank < min(end, r.Ranks); rank++ {
		involved[rank] = true
		t.Read(rank, nil, nil, func() { t.eachNotice(func(r *record) { involved[int(r[fieldTo])] = true }) })
	}
	ranks, outbox, mail := slices.Sorted(maps.Keys(involved)), NewOutbox(blocks), make([][]Letter, blocks.Len())
	for i, rank := range ranks {
		t.Read(rank, nil, nil, func() {
			t.eachNotice(func(r *record) {
				if shown(rank) || shown(int(r[fieldTo])) {
					outbox.add(r)
				}
			})
		})
		if block := rank / blocks.Size; i+1 == len(ranks) || ranks[i+1]/blocks.Size != block {
			for _, letter := range outbox.Take(block) {
				mail[letter.To] = append(mail[letter.To], letter)
			}
		}
	}
	var in Inbox
	for i, rank := range ranks {
		if block := rank / blocks.Size; i == 0 || ranks[i-1]/blocks.Size != block {
			in.Open(blocks, block, mail[block])
		}
		t.Read(rank, nil, nil, func() {
			if shown(rank) {
				waits = t.AppendWaits(waits, &in, arrivals)
			} else {
				in.match(t)
			}
			for _, e := range t.exchanges {
				if e.kind == LateSender && e.match != trace.None {
					messages = append(messages, Message{int(e.peer), rank, in.notices[e.match].Time, t.steps[e.ended].end, e.bytes, e.tag})
				}
			}
		})
	}
	slices.SortStableFunc(messages, func(a, b Message) int { return cmp.Compare(a.Sent, b.Sent) })
	return messages, waits
}
