package formats

import (
	"cmp"
	"math"
	"slices"
)

// inOrderOfTime returns the steps and files of listings that are in the order of their names, after sorting by the
// stated times. Files with unlike names keep their order where the user gave it, or where their times repeat, as those
// of two stages of a simulation may.
func inOrderOfTime(listings []listing) (steps []Step, files []string) {
	for alike := range runsOf(listings, func(a, b listing) bool { return likeNames(a.path, b.path) }) {
		if allTimed(alike) {
			sortByFirstTime(alike)
		}
	}
	for matches := range runsOf(listings, func(a, b listing) bool { return a.glob == b.glob }) {
		own := matches[0].steps
		if len(matches) > 1 {
			own = mergeSteps(matches)
		}
		if steps == nil { // the steps of a single long file are not copied
			steps = own
		} else {
			steps = append(steps, own...)
		}
	}
	seen := map[string]bool{}
	for _, l := range listings {
		for _, file := range l.files {
			if !seen[file] {
				files, seen[file] = append(files, file), true
			}
		}
	}
	return steps, files
}

// mergeSteps sorts listings and their steps by time if that leaves no doubt, and otherwise takes them in turn.
func mergeSteps(listings []listing) (steps []Step) {
	forwards := true
	for _, l := range listings {
		steps, forwards = append(steps, l.steps...), forwards && slices.IsSortedFunc(l.steps, byTime)
	}
	if !forwards || !allTimed(listings) {
		return steps
	}
	sorted := slices.Clone(steps)
	slices.SortFunc(sorted, byTime)
	if len(slices.CompactFunc(sorted, func(a, b Step) bool { return a.Time == b.Time })) < len(steps) {
		return steps
	}
	sortByFirstTime(listings)
	return sorted
}

func byTime(a, b Step) int { return cmp.Compare(a.Time, b.Time) }

func sortByFirstTime(listings []listing) {
	slices.SortStableFunc(listings, func(a, b listing) int { return byTime(a.steps[0], b.steps[0]) })
}

// allTimed reports whether every step states a time, or every step the solver's number for it.
func allTimed(listings []listing) bool {
	untimed := func(s Step) bool {
		return !s.HasTime || math.IsNaN(s.Time) || s.TimeIsStep != listings[0].steps[0].TimeIsStep
	}
	return !slices.ContainsFunc(listings, func(l listing) bool { return slices.ContainsFunc(l.steps, untimed) })
}
