package compare

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/trace/report"
)

// Sites are matched as diff matches lines. An edit moves them, even onto each other's lines, but within one calling
// function it mostly keeps their order.

// A place is one call in the program, as each run has it. One of the two may be nil.
type place [2]*site

type site struct {
	*report.SiteProfile
	file  string  // or module
	line  float64 // or offset
	place *place  // nil until it is matched
}

// matchSites gives every site of both runs its place.
func matchSites(before, after []report.SiteProfile) (places [2]map[report.Location]*place) {
	sites := [2][]*site{inSourceOrder(before), inSourceOrder(after)}
	file, caller := shared(sites, func(s *site) string { return s.file }), shared(sites, func(s *site) string { return s.Caller })
	// A name that only one run has may have been changed, but one of the two must be left to go by.
	byBoth := func(s *site) (group [2]string, ok bool) {
		return [2]string{file(s), caller(s)}, file(s) != unshared || caller(s) != unshared
	}
	byCaller := func(s *site) (group [2]string, ok bool) {
		return [2]string{"", s.Caller}, s.Caller != "" && caller(s) != unshared
	}
	byNothing := func(s *site) (group [2]string, ok bool) { return [2]string{"", s.Function}, true }
	// The second pass finds calls that changed their order, and the third functions that moved to another file.
	// The last is for a stripped program, which has no names to go by.
	passes := []func(*site) ([2]string, bool){byBoth, byBoth, byCaller, byNothing}
	for pass, groupOf := range passes {
		groups := map[[2]string][2][]*site{}
		for side, all := range sites {
			for _, s := range all {
				if name, ok := groupOf(s); ok && s.place == nil {
					group := groups[name]
					group[side] = append(group[side], s)
					groups[name] = group
				}
			}
		}
		for _, group := range groups {
			if pass < len(passes)-1 || len(group[0]) == len(group[1]) && (areNameless(group[0]) || areNameless(group[1])) {
				align(group[0], group[1])
			}
		}
	}
	for side, all := range sites {
		places[side] = map[report.Location]*place{}
		for _, s := range all {
			s.place = cmp.Or(s.place, new(place))
			s.place[side], places[side][s.Location] = s, s.place
		}
	}
	return places
}

func areNameless(sites []*site) bool {
	return !slices.ContainsFunc(sites, func(s *site) bool { return s.Caller != "" })
}

func inSourceOrder(profiles []report.SiteProfile) (sites []*site) {
	for i := range profiles {
		s := &site{SiteProfile: &profiles[i], file: profiles[i].Site}
		if at := strings.LastIndexAny(s.Site, ":+"); at >= 0 {
			if line, err := strconv.ParseUint(s.Site[at+1:], 0, 64); err == nil {
				s.file, s.line = s.Site[:at], float64(line)
			}
		}
		sites = append(sites, s)
	}
	slices.SortFunc(sites, func(a, b *site) int {
		return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line), cmp.Compare(a.Function, b.Function), cmp.Compare(a.Caller, b.Caller))
	})
	return sites
}

const unshared = "\x00"

// shared returns a function that gives a site's name if both runs have that name, and else unshared.
func shared(sites [2][]*site, nameOf func(*site) string) func(*site) string {
	runs := map[string]int{}
	for side, all := range sites {
		for _, s := range all {
			runs[nameOf(s)] |= 1 << side
		}
	}
	return func(s *site) string {
		if runs[nameOf(s)] != 3 {
			return unshared
		}
		return nameOf(s)
	}
}

// align pairs sites of the same function, keeping their order. It makes as many pairs as it can, and of those the most alike.
func align(before, after []*site) {
	const mostCells = 1 << 22
	if len(before)*len(after) > mostCells {
		align(before[:len(before)/2], after[:len(after)/2])
		align(before[len(before)/2:], after[len(after)/2:])
		return
	}
	shift, width := commonestShift(before, after), len(after)+1
	best := make([]float64, (len(before)+1)*width) // the score of before[i:] with after[j:]
	paired := func(i, j int) float64 { return likeness(before[i], after[j], shift) + best[(i+1)*width+j+1] }
	for i := len(before) - 1; i >= 0; i-- {
		for j := len(after) - 1; j >= 0; j-- {
			best[i*width+j] = max(best[(i+1)*width+j], best[i*width+j+1], paired(i, j))
		}
	}
	for i, j := 0, 0; i < len(before) && j < len(after); {
		switch best[i*width+j] {
		case best[(i+1)*width+j]:
			i++
		case best[i*width+j+1]:
			j++
		default:
			before[i].place = new(place)
			after[j].place = before[i].place
			i, j = i+1, j+1
		}
	}
}

// commonestShift is the number of lines by which most of the sites could have moved. Of equals it takes the shortest.
func commonestShift(before, after []*site) (shift float64) {
	votes := map[float64]int{}
	for _, a := range before {
		for _, b := range after {
			if by := b.line - a.line; a.Function == b.Function {
				if votes[by]++; votes[by] > votes[shift] || votes[by] == votes[shift] && math.Abs(by) < math.Abs(shift) {
					shift = by
				}
			}
		}
	}
	return shift
}

// likeness is from 1 to 2 for sites of one function. It goes by what a rank does there, since times are what may have changed.
func likeness(a, b *site, shift float64) float64 {
	if a.Function != b.Function {
		return math.Inf(-1)
	}
	alike := func(of func(*site) float64) float64 { return (min(of(a), of(b)) + 1) / (max(of(a), of(b)) + 1) }
	calls := alike(func(s *site) float64 { return float64(s.Calls) / float64(max(s.Callers, 1)) })
	bytes := alike(func(s *site) float64 { return float64(s.Bytes) / float64(max(s.Calls, 1)) })
	return 1 + 0.4*calls + 0.4*bytes + 0.2/(1+math.Abs(b.line-a.line-shift))
}
