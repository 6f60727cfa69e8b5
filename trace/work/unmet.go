package work

import (
	"cmp"
	"math"
	"slices"
)

// A class is the steps that have about one deadline.
type class struct {
	deadline int64
	lengths  []int64 // of all their bursts by the clock, sorted
}

// classify returns the classes of the steps that have deadlines, in the order of those.
func classify(steps []*step) (classes []class) {
	for _, s := range slices.SortedFunc(slices.Values(steps), func(a, b *step) int { return cmp.Compare(a.deadline, b.deadline) }) {
		if s.deadline == 0 {
			continue
		}
		if classes == nil || exceeds(s.deadline, classes[len(classes)-1].deadline) {
			classes = append(classes, class{deadline: s.deadline})
		}
		last := &classes[len(classes)-1]
		for _, b := range s.bursts {
			last.lengths = append(last.lengths, b.Clock)
		}
	}
	for _, c := range classes {
		slices.Sort(c.lengths)
	}
	return classes
}

// estimateDeadlines gives a step with no burst on time the shortest of the others' deadlines that it could have,
// so that bad luck makes no rank late. If none fits, its own shortest burst is the nearest to its deadline.
func estimateDeadlines(steps []*step) {
	const leastChance = 1e-3
	classes := classify(steps)
	unmet := slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return s.deadline > 0 })
	slices.SortFunc(unmet, func(a, b *step) int { return byClock(a.shortest(), b.shortest()) })
	for _, s := range unmet {
		s.deadline = s.shortest().Clock
		shorter, _ := slices.BinarySearchFunc(classes, s.deadline, func(c class, deadline int64) int { return cmp.Compare(c.deadline, deadline) })
		if i := slices.IndexFunc(classes[:shorter], func(c class) bool { return s.chanceOf(c) > leastChance/float64(len(steps)) }); i >= 0 {
			s.deadline = classes[i].deadline
		} else {
			classes = slices.Insert(classes, shorter, classify([]*step{s})...)
		}
	}
}

func (s *step) shortest() Burst { return slices.MinFunc(s.bursts, byClock) }

// chanceOf is how likely a step of the class is to have only bursts as long as this one's. A rank stays on a
// crowded core for a while, so only every other burst counts as a new try.
func (s *step) chanceOf(c class) float64 {
	const unmarked = 0.005 // of overruns
	if slices.ContainsFunc(s.bursts, func(b Burst) bool { return exceeds(b.Net, c.deadline) }) {
		return 0
	}
	shortest := s.shortest()
	chance := math.Pow(float64(atLeast(c.lengths, shortest.Clock)+1)/float64(len(c.lengths)+1), float64(len(s.bursts))/2)
	if !shortest.Overrun {
		chance *= unmarked
	}
	return chance
}
