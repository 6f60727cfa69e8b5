package trace

import (
	"fmt"
	"iter"
	"strings"
)

// A Comm is a communicator. Of an intercommunicator it holds both groups.
type Comm struct {
	Name    string
	Members RankList
	// Ordinal tells apart communicators with the same members. Ranks create those in the same order,
	// so they agree on it without exchanging a message.
	Ordinal uint64
}

// A RankList is a sequence of ranks, held as arithmetic runs so that regular ones take no room.
type RankList []RankRun

// A RankRun is Count ranks, from First, Stride apart.
type RankRun struct{ First, Stride, Count int }

// AllRanks lists the ranks 0 to n-1.
func AllRanks(n int) RankList { return RankList{{0, 1, n}} }

// ListRanks packs ranks into runs.
func ListRanks(ranks []int) RankList {
	var list RankList
	for i := 0; i < len(ranks); {
		run := RankRun{ranks[i], 1, 1}
		if i+1 < len(ranks) && ranks[i+1] != ranks[i] {
			run.Stride = ranks[i+1] - ranks[i]
		}
		// A pair is no pattern, and would take its second rank from a run that may follow.
		if i+2 >= len(ranks) || ranks[i+2] != ranks[i]+2*run.Stride {
			run.Stride = 1
		}
		for i++; i < len(ranks) && ranks[i] == run.First+run.Count*run.Stride; i++ {
			run.Count++
		}
		list = append(list, run)
	}
	return list
}

// Len is the number of ranks.
func (l RankList) Len() int {
	n := 0
	for _, run := range l {
		n += run.Count
	}
	return n
}

// All yields the ranks in order.
func (l RankList) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, run := range l {
			for i := range run.Count {
				if !yield(run.First + i*run.Stride) {
					return
				}
			}
		}
	}
}

// Within tells whether the list is well formed for a world of that many ranks.
func (l RankList) Within(ranks int) bool {
	inWorld := func(rank int) bool { return rank >= 0 && rank < ranks }
	total := 0
	for _, run := range l {
		if run.Stride == 0 || run.Stride < -ranks || run.Stride > ranks || run.Count < 1 || run.Count > ranks-total ||
			!inWorld(run.First) || !inWorld(run.First+(run.Count-1)*run.Stride) {
			return false
		}
		total += run.Count
	}
	return true
}

// Index returns the position of rank in the list, or None.
func (l RankList) Index(rank int) int {
	before := 0
	for _, run := range l {
		d := rank - run.First
		if i := d / run.Stride; d%run.Stride == 0 && i >= 0 && i < run.Count {
			return before + i
		}
		before += run.Count
	}
	return None
}

// String is a short form for people, such as "0-3, 7" or "0-14 by 2". A long list is cut off.
func (l RankList) String() string {
	const most = 8
	var parts []string
	for _, run := range l[:min(len(l), most)] {
		last := run.First + (run.Count-1)*run.Stride
		switch {
		case run.Count == 1:
			parts = append(parts, fmt.Sprint(run.First))
		case run.Stride == 1:
			parts = append(parts, fmt.Sprintf("%d-%d", run.First, last))
		default:
			parts = append(parts, fmt.Sprintf("%d-%d by %d", run.First, last, run.Stride))
		}
	}
	if len(l) > most {
		parts = append(parts, fmt.Sprintf("and %d more", l[most:].Len()))
	}
	return strings.Join(parts, ", ")
}

// NameRanks is "rank 3" or "ranks 0-3, 7".
func NameRanks(ranks []int) string {
	if len(ranks) == 1 {
		return fmt.Sprint("rank ", ranks[0])
	}
	return "ranks " + ListRanks(ranks).String()
}

// CommLabel names a communicator for people, whether or not the program gave it a name.
func (n *Names) CommLabel(comm int32) string {
	if name := n.Comms[comm].Name; name != "" {
		return name
	}
	return fmt.Sprint("comm ", comm)
}
