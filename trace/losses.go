package trace

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Losses gathers what went wrong by rank, to give one message for each kind of trouble.
type Losses map[string][]int

// Add notes a trouble of one rank. Ranks come in order.
func (l Losses) Add(trouble string, rank int) {
	if ranks := l[trouble]; len(ranks) == 0 || ranks[len(ranks)-1] != rank {
		l[trouble] = append(ranks, rank)
	}
}

// Report adds the troubles to t.Problems.
func (l Losses) Report(t *Trace) {
	for _, trouble := range slices.Sorted(maps.Keys(l)) {
		t.Problemf("%s: %s", NameRanks(l[trouble]), trouble)
	}
}

// A streamState is how a stream of a recording ends.
type streamState uint8

const (
	finished streamState = iota
	running              // or killed
	notBegun
	failed
	cutShort
	damaged
	overwritten // since the last snapshot
)

var streamTroubles = map[streamState]string{
	failed:   "ends where the rank could write no more (was the disk full?)",
	cutShort: "is cut short, and the later calls are missing",
	damaged:  "is damaged, and the calls after the damage are missing",
}

// describeLosses is for the follower's ranks. It has read those streams from the good ones of those files.
func (t *Trace) describeLosses(f *Follower, files []*nodeFile, streams []*Stream) {
	losses := Losses{}
	first, end := min(f.first, t.Ranks), min(f.end, t.Ranks)
	explained := make([]bool, end-first)
	var unfinished []int
	for _, s := range streams {
		explained[s.Rank-first] = explained[s.Rank-first] || s.Lane == 0
		if s.state >= failed {
			losses.Add("the file "+streamTroubles[s.state], s.Rank)
		} else if s.state != finished && s.Lane == 0 {
			unfinished = append(unfinished, s.Rank)
		}
	}
	// A bad file's name gives only the range of its ranks, which other nodes may have a part of.
	for _, file := range files {
		trouble, told := file.trouble, false
		switch {
		case file.run() == f.run:
			continue
		case trouble == "":
			trouble = "is from another run, and is left out"
		}
		for rank := max(file.id.first, first); rank <= file.id.last && rank < end; rank++ {
			if !explained[rank-first] {
				losses.Add("the file "+trouble, rank)
				explained[rank-first], told = file.id.lane == 0, true
			}
		}
		if !told && file.id.first >= f.first && file.id.first < f.end {
			losses.Add("the file "+trouble, file.id.first)
		}
	}
	for i, ok := range explained {
		if !ok {
			losses.Add("the file is missing", first+i)
		}
	}
	losses.Report(t)
	if t.Growing = unfinished != nil; t.Growing {
		t.Problemf("%s: the end is missing; the program was killed or is still running%s", NameRanks(unfinished), t.whereStuck())
	}
}

// whereStuck lists the calls that ranks never left, which is the first thing to know of a deadlock.
func (t *Trace) whereStuck() string {
	stuck := Losses{}
	for _, s := range t.Streams {
		if call, ok := s.Unfinished(); ok {
			place := t.Functions[call.Function]
			if site := t.Sites[call.Site]; site.Line > 0 {
				place += " at " + site.Place()
			}
			stuck.Add(place, s.Rank)
		}
	}
	if len(stuck) == 0 {
		return ""
	}
	var parts []string
	for _, place := range slices.Sorted(maps.Keys(stuck)) {
		parts = append(parts, fmt.Sprintf("%s in %s", NameRanks(stuck[place]), Printable(place)))
	}
	return " (" + strings.Join(parts, "; ") + ")"
}

// Inherit gives the trace of an export the problems and notes of the trace that it was made from.
// Those come first, and are made printable because they are a file's text.
func (t *Trace) Inherit(problems, notes []string) {
	prepend := func(inherited, own []string) (all []string) {
		for _, text := range inherited {
			all = append(all, Printable(text))
		}
		return append(all, own...)
	}
	t.Problems, t.Notes = prepend(problems, t.Problems), prepend(notes, t.Notes)
}
