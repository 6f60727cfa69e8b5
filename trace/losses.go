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

func (t *Trace) describeLosses(files []*streamFile) {
	losses := Losses{}
	present := make([]bool, t.Ranks)
	var unfinished []int
	for _, file := range files {
		rank, isMain := file.id[0], file.id[1] == 0
		if isMain && rank < t.Ranks {
			present[rank] = true
		}
		switch {
		case file.trouble != "":
			losses.Add("the file "+file.trouble, rank)
		case file.scanner.ranks != t.Ranks:
			losses.Add("the file is from another run, and is left out", rank)
		case isMain && file.header.Flags&flagFinished == 0:
			unfinished = append(unfinished, rank)
		}
	}
	for rank, ok := range present {
		if !ok {
			losses.Add("the file is missing", rank)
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
			stuck.Add(t.Functions[call.Function], s.Rank)
		}
	}
	if len(stuck) == 0 {
		return ""
	}
	var parts []string
	for _, function := range slices.Sorted(maps.Keys(stuck)) {
		parts = append(parts, fmt.Sprintf("%s in %s", NameRanks(stuck[function]), Printable(function)))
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
