package jobs

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
	"github.com/oriel-hpc/oriel/table"
)

// liveResults writes the tables and extracts of a running simulation. Each is claimed as pictures are, so that no run
// replaces another's.
type liveResults struct {
	*results
	runID func() string
	// since has the first step that this oriel has given each table, and firstFrames the number of each extract's first file.
	since       map[*tableOutput]int64
	firstFrames map[*extractOutput]int
}

// take writes a due step's results. If live.when does not hold, those are only the tables that always have rows.
func (r *liveResults) take(ctx context.Context, step *session.OpenStep, holds bool) (err error) {
	for _, t := range r.tables {
		if (holds || t.Always) && err == nil {
			err = r.addTo(ctx, t, step)
		}
	}
	for _, e := range r.extracts {
		if !holds || err != nil || !e.takes(step.Live.Number) || e.written > 0 && !isNumbered(e.Path) {
			continue
		}
		if e.claim == nil {
			err = r.claimExtract(e, step.Live.Number)
		}
		if err == nil {
			err = r.saveExtract(ctx, step, e, r.firstFrames[e]+e.written)
		}
	}
	return err
}

// addTo replaces the rows of the steps that a simulation makes again, as it does when it goes back or declares a last step.
func (r *liveResults) addTo(ctx context.Context, t *tableOutput, step *session.OpenStep) error {
	rows, err := r.computeRows(ctx, step, t)
	number := step.Live.Number
	isFirst := t.claim == nil
	if err == nil && isFirst {
		err = r.claimTable(t, number, rows)
	}
	if err == nil {
		err = t.dropFrom(max(number, r.since[t]))
	}
	if err == nil {
		err = t.addRows(len(t.steps), step, rows)
	}
	if err == nil && isFirst && len(t.steps) > 1 {
		err = r.figure.Recall(t.Path, t.read)
	}
	return err
}

func (r *liveResults) claimTable(t *tableOutput, step int64, rows table.Table) (err error) {
	wanted, header := output{stills: t.Path, isTable: true}, rows.AppendHeader(nil)
	if t.Definition().Kind == scene.Scalars { // more may be published at any step
		header = bytes.TrimSuffix(table.Table{Columns: rows.Columns[:2]}.AppendHeader(nil), []byte("\n"))
	}
	suits := func(o output) bool {
		text := wholeLines(o.stills)
		return !holdsData(o.stills) || bytes.HasPrefix(text, header) && (t.Definition().Kind != scene.Scalars || namesAny(text, rows))
	}
	if t.claim, err = wanted.claimFor(r.runID(), step, suits); err != nil {
		return err
	}
	t.path, r.since[t] = t.claim.stills, step
	if t.claim.choice > 1 {
		r.options.note("%s is taken, so this run goes to %s", t.Path, t.path)
	}
	if t.plot != "" {
		t.plot = withNumber(t.plot, t.claim.choice)
	}
	if text := wholeLines(t.path); len(text) > 0 {
		if err = t.adopt(text); err == nil && t.rows > 0 {
			r.options.note("going on after step %d in %s", t.steps[len(t.steps)-1].step, t.path)
			r.since[t] = max(step, t.steps[len(t.steps)-1].step)
		}
	}
	return err
}

// namesAny reports whether a table of scalars has any of some rows' own, or has none at all.
func namesAny(text []byte, rows table.Table) bool {
	first, _, _ := bytes.Cut(text, []byte("\n"))
	header, err := table.ReadCSV(first)
	names := header.Names()[min(2, len(header.Columns)):]
	return err == nil && (len(names) == 0 || slices.ContainsFunc(rows.Columns[2:], func(c table.Column) bool { return slices.Contains(names, table.AsWritten(c.Name)) }))
}

// endsBefore reports whether a table has no row of a step or of a later one.
func endsBefore(path string, step int64) bool {
	_, rows, _ := bytes.Cut(wholeLines(path), []byte("\n"))
	for line := range bytes.Lines(rows) {
		if stepOf(line) >= step {
			return false
		}
	}
	return true
}

func (r *liveResults) claimExtract(e *extractOutput, step int64) (err error) {
	if e.claim, err = e.claimFor(r.runID(), step, func(output) bool { return true }); err != nil {
		return err
	}
	if e.output = e.claim.output; e.claim.choice > 1 {
		r.options.note("%s is taken, so this run goes to %s", e.Path, e.stills)
	}
	if strings.Contains(e.stills, framePlaceholder) {
		if earlier := e.existing(framePlaceholder); len(earlier) > 0 {
			r.firstFrames[e] = int(earlier[len(earlier)-1]) + 1
		}
	}
	return nil
}

// finish ends the results, and gives up their claims. The marks stay while the simulation may still be running.
func (r *liveResults) finish(isOver bool) error {
	err := r.close(true)
	var claims []*claim
	for _, t := range r.tables {
		claims = append(claims, t.claim)
	}
	for _, e := range r.extracts {
		claims = append(claims, e.claim)
	}
	for _, c := range slices.DeleteFunc(claims, func(c *claim) bool { return c == nil }) {
		if isOver {
			err = errors.Join(err, c.tidy())
		}
		c.close()
	}
	return err
}
