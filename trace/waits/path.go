package waits

import "iter"

// A Hop is a stretch of the critical path, and the way in which the path came to its rank.
type Hop struct {
	Segment
	Waited int64 // how long the rank had waited for the one before it on the path; 0 at a meeting, and at the start
}

// CriticalPath yields the path that sets the length of the run, backwards from the moment at which a rank ends.
// It stays on a rank until that was waiting, and goes on with the rank waited for. began gives the start of each rank's work.
func (g *Graph) CriticalPath(rank int, ended int64, began func(rank int) int64) iter.Seq[Hop] {
	return func(yield func(Hop) bool) {
		on, time, met := int32(rank), ended, g.meetingsBefore(ended)
		for {
			for met > 0 && g.meetings[met-1].last.Time >= time {
				met--
			}
			var came *Link
			waited := int64(0)
			if end := g.linksBefore(on, time); end > g.first[on] {
				came = &g.links[end-1]
				waited = int64(came.Length)
			}
			if met > 0 && (came == nil || g.meetings[met-1].last.Time >= came.To) {
				came, waited = &g.links[int(g.firstMeeting())+met-1], 0
			}
			if came == nil {
				yield(Hop{Segment: Segment{int(on), min(began(int(on)), time), time}})
				return
			}
			if !yield(Hop{Segment{int(on), came.To, time}, waited}) {
				return
			}
			on, time = came.Cause, came.To
		}
	}
}
