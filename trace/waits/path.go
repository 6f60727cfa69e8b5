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
		on, time, f := int32(rank), ended, finder{Graph: g}
		for {
			var came *Link
			waited := int64(0)
			if end := f.linksBefore(on, time); end > g.first[on] {
				came = &g.links[end-1]
				waited = int64(came.Length)
			}
			if met := f.meetingBefore(time); met != nil && (came == nil || met.To >= came.To) {
				came, waited = met, 0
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
