package work

import (
	"maps"
	"math"
	"slices"
)

// Work of a fixed amount takes its net time, however long it waits for a core. Work that runs until a deadline,
// such as a loop on MPI_Wtime, takes its time by the clock, unless the deadline passes during such a wait.
// The recorder marks those overruns, and this file finds their true lengths from the bursts that ended on time.

// A step is one rank's bursts between the same two functions.
type step struct {
	bursts   []Burst
	lengths  []int64 // the true ones, or 0 until they are found
	deadline int64   // its shortest burst on time; if it has none, an estimate
}

// Deadlines has, by rank, the true length of each burst of a [Log]. It is empty unless the work runs until deadlines.
type Deadlines [][]int64

// Contention counts the bursts that waited for a core.
type Contention struct{ Waited, Overruns int64 }

// Add counts a burst.
func (c *Contention) Add(b *Burst) {
	if b.Net >= ShortestBurst && b.Net < b.Clock {
		if c.Waited++; b.Overrun {
			c.Overruns++
		}
	}
}

// SuggestsDeadlines tells whether many of the bursts are overruns. By chance, about one in twenty is.
func (c Contention) SuggestsDeadlines(ranks int) bool {
	const leastShare = 0.3
	return c.Overruns >= int64(max(ranks, 1)) && float64(c.Overruns) >= leastShare*float64(c.Waited)
}

// FindDeadlines takes the bursts of each rank's [Log].
func FindDeadlines(bursts [][]Burst) Deadlines {
	byRank, alike := make([]map[[2]int32]*step, len(bursts)), map[[2]int32][]*step{}
	for rank := range bursts {
		byRank[rank] = stepsOf(bursts[rank])
		for between, s := range byRank[rank] {
			alike[between] = append(alike[between], s)
		}
	}
	if netIsSteadier(slices.Concat(slices.Collect(maps.Values(alike))...)) {
		return nil
	}
	for _, steps := range alike {
		schedule := newSchedule(steps, findOnTime(steps))
		estimateDeadlines(steps)
		for _, s := range steps {
			schedule.fillOverruns(s)
		}
	}
	d := make(Deadlines, len(bursts))
	for rank := range bursts {
		for _, b := range bursts[rank] {
			s := byRank[rank][b.Between]
			d[rank], s.lengths = append(d[rank], s.lengths[0]), s.lengths[1:]
		}
	}
	return d
}

func stepsOf(bursts []Burst) map[[2]int32]*step {
	steps := map[[2]int32]*step{}
	for _, b := range bursts {
		if steps[b.Between] == nil {
			steps[b.Between] = &step{}
		}
		steps[b.Between].bursts = append(steps[b.Between].bursts, b)
	}
	return steps
}

// netIsSteadier finds out work of fixed amounts that merely gives up its core at the end, as printing can.
func netIsSteadier(steps []*step) bool {
	const alike = 0.05
	change := func(a, b int64) float64 { return math.Abs(math.Log(float64(a) / float64(b))) }
	votes, bursts := 0, 0
	for _, s := range steps {
		bursts += len(s.bursts)
		for i := 1; i < len(s.bursts); i++ {
			a, b := s.bursts[i-1], s.bursts[i]
			switch ofClock, ofNet := change(a.Clock, b.Clock), change(a.Net, b.Net); {
			case a.Overrun && b.Overrun: // their net times are alike if each had one time slice
			case max(ofClock, ofNet) < alike:
			case ofNet < alike/2:
				votes++
			default:
				votes--
			}
		}
	}
	return votes > bursts/10
}

// findOnTime sets the lengths of the bursts on time, and returns them sorted. The recorder misses an overrun now and
// then, so those are the ones that had no wait, or whose length some other has too.
func findOnTime(steps []*step) (met []int64) {
	const slack = 25_000
	var claimed []int64
	for _, s := range steps {
		for _, b := range s.bursts {
			if !b.Overrun {
				claimed = append(claimed, b.Clock)
			}
		}
	}
	slices.Sort(claimed)
	for _, s := range steps {
		s.lengths = make([]int64, len(s.bursts))
		for i, b := range s.bursts {
			if !b.Overrun && (b.Clock-b.Net <= slack || atLeast(claimed, b.Clock-slack)-atLeast(claimed, b.Clock+slack) > 1) {
				s.lengths[i], met = b.Clock, append(met, b.Clock)
				if s.deadline == 0 || b.Clock < s.deadline {
					s.deadline = b.Clock
				}
			}
		}
	}
	slices.Sort(met)
	return met
}

// atLeast counts the sorted lengths that reach a length.
func atLeast(sorted []int64, length int64) int {
	below, _ := slices.BinarySearch(sorted, length)
	return len(sorted) - below
}

// exceeds tells whether a length is too much longer than another to be of the same deadline.
func exceeds(a, b int64) bool { return a > b+b/10 }
