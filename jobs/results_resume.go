package jobs

import (
	"cmp"
	"errors"
	"iter"
	"os"
	"slices"

	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/extract"
	"github.com/oriel-hpc/oriel/internal/atomicfile"
)

// This file takes up the results of a run of files. Each table and each extract has a journal of its own beside it. An
// extract's entries are those of frames. A table's say what the whole file was after each step.

// ownSteps yields the steps whose results the plan's part writes, with their numbers. They are those whose first frame it has.
func (p *Plan) ownSteps() iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		for n := (p.first + p.perStep - 1) / p.perStep; n*p.perStep < p.end && yield(n, int64(p.data.clock.index(n))); n++ {
		}
	}
}

// resumeResults opens the journals, and keeps what an unfinished run has left. It returns why it could not, if so.
func (r *run) resumeResults(header journalHeader) (reason string, err error) {
	open := func(path string) (*journal, []journalEntry) {
		j := &journal{path: output{stills: path}.recordPath(r.part, ".resume"), header: header}
		entries, why := j.entries(r.options.Fresh)
		if reason = cmp.Or(reason, why); r.steps == 1 {
			return nil, nil
		}
		return j, entries
	}
	for _, t := range r.results.tables {
		var entries []journalEntry
		if t.journal, entries = open(t.Path); r.part.Count > 1 {
			if t.parts, err = r.tableParts(t.Path); err != nil {
				return "", err
			}
			t.path = t.parts.growing()
			atomicfile.Sweep(t.path)
		}
		if t.next, err = t.resume(entries); err != nil {
			return "", err
		}
	}
	for _, e := range r.results.extracts {
		var entries []journalEntry
		if e.journal, entries = open(e.Path); e.journal != nil {
			r.keepExtracts(e, entries)
		}
	}
	return reason, nil
}

func (r *run) keepExtracts(e *extractOutput, entries []journalEntry) {
	e.journal.kept = map[int]journalEntry{}
	format, _ := export.FormatOf(e.Path) // it has been checked
	for _, entry := range entries {
		if _, again := e.journal.kept[entry.Frame]; again || entry.Frame < 0 || entry.Frame >= r.steps {
			continue
		}
		step := r.data.clock.index(entry.Frame)
		if path := e.liveStill(entry.Frame, int64(step)); entry.matches(path) && (format.Pieces == "" || extract.Pieces(path) != nil) {
			e.journal.kept[entry.Frame] = entry
			r.result.Extracts = append(r.result.Extracts, Extract{Frame: entry.Frame, Step: step, Path: path, Resumed: true})
		}
	}
}

// lacks reports whether any result of the n-th step is still to be written.
func (r *results) lacks(n int) bool {
	return slices.ContainsFunc(r.tables, func(t *tableOutput) bool { return t.next <= n }) ||
		slices.ContainsFunc(r.extracts, func(e *extractOutput) bool { return e.lacks(n) })
}

// tidy removes what served only to resume, once the run is done.
func (r *results) tidy() (err error) {
	for _, j := range r.journals() {
		err = errors.Join(err, j.remove())
	}
	for _, t := range r.tables {
		if t.parts == nil {
			err = errors.Join(err, os.RemoveAll(partsFolder(t.Path)))
		} else {
			err = errors.Join(err, os.RemoveAll(t.parts.growing()))
		}
	}
	return err
}
