package insitu

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/oriel-hpc/oriel/dataset"
)

// A rank may publish nothing, and a grid may have holes, so neither alone is a fault. A rank has failed to publish
// if a call of its was refused and data is missing, or if it is absent from something that it completes at other steps.

// refusal is a call to publish that failed.
type refusal struct {
	rank     int
	set, why string // set is empty if the call failed before it reached the library
}

// refusedData returns an error for the first refused call that has left one of the sets incomplete.
func refusedData(sets []*set, refusals []refusal) error {
	for _, r := range refusals {
		for _, s := range sets {
			lostPiece := r.set == s.name && s.header.Kind != dataset.KindVolume
			if lostPiece || (r.set == s.name || r.set == "") && (slices.Contains(s.holes, true) || !s.publishers[r.rank]) {
				return fmt.Errorf("rank %d failed to publish its part of %s: %s", r.rank, s.name, r.why)
			}
		}
	}
	return nil
}

// subject is something that ranks publish together: a field on one grid, or a mesh.
type subject struct {
	name string
	grid string
}

// attendance is how many samples or cells each rank has published of a subject at a step.
type attendance struct {
	step   int64
	counts map[int]int
}

// roll remembers which ranks publish what.
type roll struct {
	whole map[string]wholeStep // the latest, by the subject's name
	// doubtful holds the first due steps with holes, until a later step shows whether those were meant.
	doubtful map[subject][]attendance
}

// maxDoubtful bounds the steps and the subjects that are kept in doubt.
const maxDoubtful = 64

type wholeStep struct {
	grid   string
	counts map[int]int
	// Of particles: whether their total has been seen twice, the most that it has changed between two steps, and whether
	// a rank that has none stays silent.
	compared    bool
	mostChange  int
	skipsIfNone bool
	// vanished is the due steps since a rank's particles were gone all at once, and shortfall is what the total lacked at the
	// latest step. They may have left the domain, unless they come back.
	vanished  []attendance
	shortfall int
}

// absence is a step that some ranks failed to publish.
type absence struct {
	step int64
	err  error
}

// call takes a step's sets, and returns the absences that they show: in this step, or in earlier due ones.
func (r *roll) call(sets []*set, step int64, due bool) (found []absence) {
	if r.whole == nil {
		r.whole, r.doubtful = map[string]wholeStep{}, map[subject][]attendance{}
	}
	for _, s := range sets {
		if s.header.Kind == dataset.KindMesh {
			found = append(found, r.callMesh(s, step)...)
		}
		if s.header.Kind == dataset.KindParticles {
			found = append(found, r.callParticles(s, step, due)...)
		}
		grid := fmt.Sprint(s.header.Grid)
		for array, counts := range s.samplesByRank() {
			a := s.header.Arrays[array]
			on := subject{fmt.Sprintf("the %s field %s in %s", a.Association, a.Name, s.name), grid}
			now := attendance{step, counts}
			switch whole := r.whole[on.name]; {
			case !s.holes[array]:
				r.whole[on.name] = wholeStep{grid: on.grid, counts: counts}
				for _, earlier := range r.doubtful[on] {
					found = append(found, earlier.absentFrom(on.name, counts)...)
				}
				delete(r.doubtful, on)
			case whole.grid == on.grid:
				found = append(found, now.absentFrom(on.name, whole.counts)...)
			case due && len(r.doubtful) < maxDoubtful && len(r.doubtful[on]) < maxDoubtful:
				r.doubtful[on] = append(r.doubtful[on], now)
			}
		}
	}
	return found
}

// callMesh finds a rank whose cells are gone, and have not moved to the others.
func (r *roll) callMesh(s *set, step int64) []absence {
	now, before := s.attendance(step, dataset.OnCells), r.whole[s.name].counts
	found := now.absentFrom(s.name, before)
	for rank, cells := range now.counts {
		if cells != before[rank] {
			found = nil
		}
	}
	if found == nil {
		r.whole[s.name] = wholeStep{counts: now.counts}
	}
	return found
}

// callParticles finds a rank whose particles are gone all at once, and then back. They may also move to other ranks
// or leave the domain, so the total must have fallen by about their number, and by far more than it has ever changed.
func (r *roll) callParticles(s *set, step int64, due bool) (found []absence) {
	const unusual = 4
	now, before := s.attendance(step, dataset.OnPoints), r.whole[s.name]
	gone, lost := now.lacks(before.counts)
	for rank := range now.counts {
		_, wasPresent := before.counts[rank]
		before.skipsIfNone = before.skipsIfNone || before.counts != nil && !wasPresent
	}
	isAbrupt := before.compared && 2*lost >= gone && lost > unusual*before.mostChange || !before.compared && lost == gone
	if gone > 0 && isAbrupt && !before.skipsIfNone {
		if before.shortfall = lost; due && len(before.vanished) < maxDoubtful {
			before.vanished = append(before.vanished, now)
		}
		r.whole[s.name] = before
		return nil
	}
	if gone == 0 && 2*max(lost, -lost) < before.shortfall {
		for _, earlier := range before.vanished {
			found = append(found, earlier.absentFrom(s.name, before.counts)...)
		}
	}
	before.vanished, before.shortfall = nil, 0
	if before.counts != nil {
		before.compared, before.mostChange = true, max(before.mostChange, lost, -lost)
	}
	before.counts, before.skipsIfNone = now.counts, before.skipsIfNone || gone > 0
	r.whole[s.name] = before
	return found
}

// lacks returns how many of some earlier counts belonged to ranks that are now silent, and by how much the total has fallen.
func (a attendance) lacks(before map[int]int) (gone, lost int) {
	for rank, count := range before {
		if _, present := a.counts[rank]; !present {
			gone += count
		}
		lost += count
	}
	for _, count := range a.counts {
		lost -= count
	}
	return gone, lost
}

// attendance counts the points or the cells of a set's pieces.
func (s *set) attendance(step int64, on dataset.Association) attendance {
	a := attendance{step, map[int]int{}}
	for rank := range s.publishers {
		a.counts[rank] = 0
	}
	for _, p := range s.pieces {
		a.counts[p.parts[rolePositions].rank] += p.samples(on)
	}
	return a
}

// samplesByRank has an entry for each array of a grid.
func (s *set) samplesByRank() []map[int]int {
	if s.header.Kind != dataset.KindVolume {
		return nil
	}
	counts := make([]map[int]int, len(s.header.Arrays))
	for i := range counts {
		counts[i] = map[int]int{}
	}
	for _, b := range s.blocks {
		counts[b.array][b.rank] += b.at(b.start).Box.Count()
	}
	return counts
}

func (a attendance) absentFrom(name string, expected map[int]int) []absence {
	absent := slices.DeleteFunc(slices.Sorted(maps.Keys(expected)), func(rank int) bool {
		_, present := a.counts[rank]
		return present || expected[rank] == 0
	})
	if len(absent) == 0 {
		return nil
	}
	return []absence{{a.step, fmt.Errorf("%s published nothing of %s", nameRanks(absent), name)}}
}

func nameRanks(ranks []int) string {
	const listed = 8
	var names []string
	for _, rank := range ranks[:min(len(ranks), listed)] {
		names = append(names, strconv.Itoa(rank))
	}
	if len(ranks) > listed {
		names = append(names, fmt.Sprint(len(ranks)-listed, " more"))
	}
	return english.PluralWord(len(ranks), "rank", "") + " " + english.WordSeries(names, "and")
}

// checkAttendance marks a step that some rank failed to publish, and makes it the run's fault if it was due.
func (s *session) checkAttendance(step *Step, due bool, sets []*set, refusals []refusal) {
	step.Incomplete = refusedData(sets, refusals)
	for _, a := range s.roll.call(sets, step.Number, due) {
		if a.step != step.Number {
			s.incomplete(a.step, a.err)
		} else if step.Incomplete == nil {
			step.Incomplete = a.err
		}
	}
	for name, whole := range s.roll.whole {
		if len(whole.vanished) == 1 && whole.vanished[0].step == step.Number {
			for _, a := range whole.vanished[0].absentFrom(name, whole.counts) {
				s.note("at step %d, %v, so those particles are taken to have left", a.step, a.err)
			}
		}
	}
	if due && step.Incomplete != nil {
		s.incomplete(step.Number, step.Incomplete)
	} else if due && !s.toldOfHoles {
		s.noteHoles(sets)
	}
}

func (s *session) incomplete(step int64, why error) {
	var isNew bool
	s.update(func() { isNew = s.faults.lack(step, why) })
	if isNew {
		s.note("step %d is incomplete: %v", step, why)
	}
}

// noteHoles names the idle ranks of a grid with holes. Nothing tells whether they were meant to fill them.
func (s *session) noteHoles(sets []*set) {
	var idle []int
	for rank := range s.ranks {
		if !slices.ContainsFunc(sets, func(set *set) bool { return set.publishers[rank] }) {
			idle = append(idle, rank)
		}
	}
	for _, set := range sets {
		if len(idle) > 0 && set.header.Kind == dataset.KindVolume && slices.Contains(set.holes, true) && !s.toldOfHoles {
			s.note("the grid of %s has holes, and %s published nothing", set.name, nameRanks(idle))
			s.toldOfHoles = true
		}
	}
}
