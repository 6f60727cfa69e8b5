package insitu

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// faults is what has gone wrong in a run.
type faults struct {
	missed        []stretch
	whyMissed     error    // the first of them
	incomplete    []int64  // due steps
	whyIncomplete []string // the first few reasons
	replay, log   error
	lost          error
}

// stretch is a number of due steps, from first to last.
type stretch struct{ first, last, count int64 }

func (s stretch) String() string {
	if s.count == 1 {
		return fmt.Sprint(s.first)
	}
	return fmt.Sprintf("%d to %d", s.first, s.last)
}

// miss adds to the missed steps, which are every apart if none between them was drawn.
func (f *faults) miss(s stretch, every int64, why error) {
	if f.whyMissed == nil {
		f.whyMissed = why
	}
	// The simulation and oriel each miss steps, so the news does not come in order.
	at, _ := slices.BinarySearchFunc(f.missed, s, func(a, b stretch) int { return cmp.Compare(a.first, b.first) })
	f.missed = slices.Insert(f.missed, at, s)
	for _, i := range []int{at + 1, at} {
		if i > 0 && i < len(f.missed) && f.missed[i-1].last+every == f.missed[i].first {
			f.missed[i-1].last = f.missed[i].last
			f.missed[i-1].count += f.missed[i].count
			f.missed = slices.Delete(f.missed, i, i+1)
		}
	}
}

// lack adds to the incomplete steps, and reports whether it has added a reason too.
func (f *faults) lack(step int64, why error) bool {
	const reasons = 5
	at, known := slices.BinarySearch(f.incomplete, step)
	if known {
		return false
	}
	f.incomplete = slices.Insert(f.incomplete, at, step)
	if len(f.whyIncomplete) == reasons || slices.Contains(f.whyIncomplete, why.Error()) {
		return false
	}
	f.whyIncomplete = append(f.whyIncomplete, why.Error())
	return true
}

func listSteps[T any](steps []T) string {
	const listed = 50
	var names []string
	for _, step := range steps[:min(len(steps), listed)] {
		names = append(names, fmt.Sprint(step))
	}
	if len(steps) > listed {
		names = append(names, "and more")
	}
	return strings.Join(names, ", ")
}

func (f *faults) err() error {
	var count int64
	for _, s := range f.missed {
		count += s.count
	}
	var missed, incomplete error
	if count > 0 {
		missed = fmt.Errorf("missed %s (%s): %s", english.Plural(int(count), "due step", ""), listSteps(f.missed), f.whyMissed.Error())
	}
	if len(f.incomplete) > 0 {
		incomplete = fmt.Errorf("data is missing from %s (%s): %s",
			english.Plural(len(f.incomplete), "due step", ""), listSteps(f.incomplete), strings.Join(f.whyIncomplete, "; "))
	}
	return errors.Join(missed, incomplete, f.replay, f.log, f.lost)
}

func divergence(m message) error {
	change := fmt.Sprintf("%s = %g at step %d", m.Name, m.Value, m.Step)
	switch m.Index {
	case tooLate:
		return fmt.Errorf("the replay stopped: the simulation was already past the change of %s; start it with ORIEL_WAIT=60, so that it waits for oriel", change)
	case anotherReplay:
		return fault.Inputf("the replay did not begin: the simulation is following another steering log")
	case notReached:
		return fmt.Errorf("the replay is incomplete: the simulation ended before the change of %s", change)
	}
	return fault.Inputf("the replay stopped at %s: the simulation has no such parameter, or the value is outside its range", change)
}
