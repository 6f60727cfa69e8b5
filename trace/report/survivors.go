package report

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/trace"
)

// keepWhatSurvives narrows a damaged trace to the ranks and times that have all their calls, since a rank whose
// later calls are lost would look idle, and the others overworked. Of the choices it keeps the most ranks × time.
func (p *profile) keepWhatSurvives() {
	const slack = 0.02 // of the run; ranks never end at quite the same time
	ends := make([]int64, len(p.streams))
	for i, s := range p.streams {
		if ends[i] = s.End(); float64(p.to-ends[i]) < slack*float64(p.to-p.from) || p.finalizes(s) {
			ends[i] = p.to
		}
	}
	to, most := p.to, 0.0
	for i, end := range slices.SortedFunc(slices.Values(ends), func(a, b int64) int { return cmp.Compare(b, a) }) {
		if kept := float64(i+1) * float64(end-p.from); kept > most {
			to, most = end, kept
		}
	}
	var ranks []int
	var streams []*trace.Stream
	for i, end := range ends {
		if end >= to {
			ranks, streams = append(ranks, p.ranks[i]), append(streams, p.streams[i])
		}
	}
	p.ranks, p.streams, p.to, p.endsEarly = ranks, streams, to, p.endsEarly || to < p.to
}

func (p *profile) finalizes(s *trace.Stream) bool {
	for call := range s.Calls(s.End()) {
		if p.trace.IsFinalize(call) {
			return true
		}
	}
	return false
}
