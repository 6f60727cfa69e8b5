package work

import "slices"

// A schedule is what all ranks show of the deadlines at one site.
type schedule struct {
	met      []int64         // the lengths of the bursts on time, sorted
	shortest map[int32]int64 // the shortest burst of any rank at each turn, which is near the lightest ranks' deadline
	all      []int64         // the lengths of all bursts by the clock, sorted
	varies   bool            // the deadline changes from turn to turn, or from phase to phase
}

func newSchedule(steps []*step, met []int64) *schedule {
	sc := &schedule{met: met, shortest: map[int32]int64{}}
	varying := 0
	for _, s := range steps {
		for _, b := range s.bursts {
			sc.all = append(sc.all, b.Clock)
			if known, ok := sc.shortest[b.Turn]; !ok || b.Clock < known {
				sc.shortest[b.Turn] = b.Clock
			}
		}
		if exceeds(slices.Max(s.lengths), s.shortest().Clock*5/4) {
			varying++
		}
	}
	slices.Sort(sc.all)
	sc.varies = varying > len(steps)/4
	return sc
}

func (sc *schedule) fillOverruns(s *step) {
	first := 0
	for i := range len(s.bursts) + 1 {
		if i < len(s.bursts) && s.lengths[i] == 0 {
			continue
		}
		if first < i {
			sc.fillRow(s, first, i)
		}
		first = i + 1
	}
	sc.raiseOutliers(s)
}

// fillRow gives a row of overruns the length of the bursts on time at its ends. Where the deadline varies, a rank
// that is among the lightest there follows those through the row.
func (sc *schedule) fillRow(s *step, first, end int) {
	var ends []int64
	lightest := true
	for _, i := range []int{first - 1, end} {
		if i >= 0 && i < len(s.bursts) {
			ends, lightest = append(ends, s.lengths[i]), lightest && !exceeds(s.lengths[i], sc.shortest[s.bursts[i].Turn])
		}
	}
	if ends == nil {
		ends, lightest = []int64{s.deadline}, !exceeds(s.deadline, sc.all[0])
	}
	guess := min(slices.Min(ends), slices.MinFunc(s.bursts[first:end], byClock).Clock)
	for i, b := range s.bursts[first:end] {
		if sc.varies && lightest {
			guess = sc.shortest[b.Turn]
		}
		s.lengths[first+i] = sc.fit(b, guess)
	}
}

// raiseOutliers finds a deadline that a rank had for a while and never met: some bursts on end that are all longer than
// almost any other rank's. The shortest of them is the nearest to it.
func (sc *schedule) raiseOutliers(s *step) {
	const few, rare = 8, 0.02
	others := len(sc.all) - len(s.bursts)
	var own []int64
	for _, b := range s.bursts {
		own = append(own, b.Clock)
	}
	slices.Sort(own)
	for at := 0; at+few <= len(s.bursts); at++ {
		floor := slices.MinFunc(s.bursts[at:at+few], byClock).Clock
		if float64(atLeast(sc.all, floor)-atLeast(own, floor)+1) < rare*float64(others) {
			for i := at; i < at+few; i++ {
				if exceeds(floor, 2*s.lengths[i]) {
					s.lengths[i] = floor
				}
			}
		}
	}
}

// fit returns the deadline nearest to a guess that the burst can have had.
func (sc *schedule) fit(b Burst, guess int64) int64 {
	if longer := atLeast(sc.met, b.Net); exceeds(b.Net, guess) && longer > 0 {
		guess = sc.met[len(sc.met)-longer]
	}
	return min(max(guess, b.Net), b.Clock)
}
