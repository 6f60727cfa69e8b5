package jobs

import (
	"cmp"
	"context"

	"fmt"
	"io"
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/extract"
	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
	"github.com/oriel-hpc/oriel/table"
)

// results writes a job's tables and extracts, a step at a time. Runs of files, of watched files and of simulations differ only
// in how they open them.
type results struct {
	options  Options
	result   *Result
	figure   *session.Figure // may have computed some rows for its plots
	tables   []*tableOutput
	extracts []*extractOutput
	told     map[string]bool
}

// tableOutput is one [[table]] being written.
type tableOutput struct {
	*scene.TableSettings
	tableFile
	plot string
	next int // the first of the job's steps that it lacks

	parts *tableParts // unless the whole job is run at once
	claim *claim      // of a simulation's, once it has rows
	// nextPlot is when the plot of all steps may be drawn again.
	nextPlot time.Time
}

// extractOutput is one [[extract]] being written.
type extractOutput struct {
	*scene.ExtractSettings
	output
	journal *journal // nil if there is nothing to resume
	claim   *claim   // of a simulation's, once it has a file
	written int      // counts its files
}

func (p *Plan) newResults(options Options, result *Result, figure *session.Figure) *results {
	r := &results{options: options, result: result, figure: figure, told: map[string]bool{}}
	for i := range p.job.Tables {
		t := &p.job.Tables[i]
		r.tables = append(r.tables, &tableOutput{TableSettings: t, tableFile: tableFile{path: t.Path}, plot: t.Plot})
	}
	for i := range p.job.Extracts {
		e := &p.job.Extracts[i]
		r.extracts = append(r.extracts, &extractOutput{ExtractSettings: e, output: output{stills: e.Path}})
	}
	return r
}

// takes reports whether a step has a file, given its place in a job of files, or its number in a simulation.
func (e *extractOutput) takes(n int64) bool { return n%int64(setting.Or(e.Every, 1)) == 0 }

// lacks reports whether the n-th step of a job of files is still to be written.
func (e *extractOutput) lacks(n int) bool {
	if e.journal != nil {
		if _, kept := e.journal.kept[n]; kept {
			return false
		}
	}
	return e.takes(int64(n))
}

// computeRows returns a table's rows for a step. What there is to tell of a table is told once.
func (r *results) computeRows(ctx context.Context, step *session.OpenStep, t *tableOutput) (table.Table, error) {
	if rows, found := r.figure.Rows(t.Path, step.Moment.Step); found {
		return rows, nil
	}
	rows, note, err := step.Table(ctx, t.TableSettings)
	if err != nil {
		return rows, fmt.Errorf("%s: %w", t.Path, err)
	}
	if note != "" && !r.told[t.Path] {
		r.options.note("%s: %s", t.Path, note)
		r.told[t.Path] = true
	}
	return rows, nil
}

// addRows appends those of the n-th step, and draws them. A plot of all steps takes a twentieth of the time at most.
func (t *tableOutput) addRows(n int, step *session.OpenStep, rows table.Table) error {
	if isNumbered(t.plot) {
		if err := t.draw(output{stills: t.plot}.liveStill(n, int64(step.Moment.Step)), rows); err != nil {
			return err
		}
	}
	began := time.Now()
	if err := t.add(n, rows); err != nil {
		return err
	}
	t.claim.label(t.path)
	if t.next = n + 1; t.nextPlot.IsZero() {
		t.nextPlot = began.Add(time.Second)
	}
	if t.parts != nil || began.Before(t.nextPlot) {
		return nil
	}
	err := t.drawAll(t.read)
	t.nextPlot = began.Add(max(20*time.Since(began), time.Second))
	return err
}

func (t *tableOutput) drawAll(read func() (table.Table, error)) error {
	if t.plot == "" || isNumbered(t.plot) {
		return nil
	}
	rows, err := read()
	if err != nil || rows.Rows() == 0 {
		return err
	}
	return t.draw(t.plot, rows)
}

func (t *tableOutput) draw(path string, rows table.Table) error {
	format, err := encode.FormatOf(path)
	if err != nil {
		return err
	}
	plot := session.Plot(t.TableSettings, rows)
	page := encode.Page{Picture: plot.Paper(), Annotation: plot, Background: [4]float64{1, 1, 1, 1}}
	if err := atomicfile.Write(path, func(w io.Writer) error { return page.Write(w, format) }); err != nil {
		return err
	}
	t.claim.label(path)
	return nil
}

// saveExtract writes the file of a step, which has some frame number.
func (r *results) saveExtract(ctx context.Context, step *session.OpenStep, e *extractOutput, frame int) error {
	request, err := step.Extract(e.ExtractSettings)
	if err != nil {
		return err
	}
	path := e.liveStill(frame, int64(step.Moment.Step))
	written, err := extract.Save(ctx, step.Step.Step, request, path)
	if err != nil {
		return err
	}
	e.claim.label(path)
	e.written++
	r.result.Extracts = append(r.result.Extracts, Extract{Frame: frame, Step: step.Moment.Step, Path: path, Points: &written.Points, Cells: &written.Cells})
	if written.Points == 0 && !r.told[e.Path] {
		r.options.note("%s is empty, since its source has nothing at step %d", path, step.Moment.Step)
		r.told[e.Path] = true
	}
	if e.journal == nil {
		return nil
	}
	entry, err := entryOfFile(frame, path)
	if err == nil {
		err = e.journal.enter(entry)
	}
	return err
}

// write writes what is lacking of the n-th step of some files. between, unless nil, is called once all that can fail on bad
// data is done, and before any rows are added, so that a step which fails can be tried again.
func (r *results) write(ctx context.Context, step *session.OpenStep, n int, between func() error) (err error) {
	rows, listed := make([]table.Table, len(r.tables)), len(r.result.Extracts)
	for i, t := range r.tables {
		if t.next <= n && err == nil {
			rows[i], err = r.computeRows(ctx, step, t)
		}
	}
	for _, e := range r.extracts {
		if e.lacks(n) && err == nil {
			err = r.saveExtract(ctx, step, e, n)
		}
	}
	if err == nil && between != nil {
		err = between()
	}
	if err != nil {
		r.result.Extracts = r.result.Extracts[:listed]
	}
	for i, t := range r.tables {
		if t.next <= n && err == nil {
			err = t.addRows(n, step, rows[i])
		}
	}
	return err
}

// close ends the tables, however the run has ended, and lists them in its result. The rows of a part count only if they are whole.
func (r *results) close(whole bool) (first error) {
	for _, t := range r.tables {
		listed, hasRows := Table{Kind: t.Definition().Kind, Path: t.path, Rows: t.rows, Plot: t.plot}, t.file != nil
		err := t.close()
		switch {
		case err == nil && t.parts != nil && whole:
			var all table.Table
			if all, err = t.parts.finish(); err == nil {
				err = t.drawAll(func() (table.Table, error) { return all, nil })
			}
			listed.Path, listed.Rows, hasRows = t.Path, all.Rows(), len(all.Columns) > 0
		case err == nil && t.parts == nil && hasRows:
			err = t.drawAll(t.read)
		}
		if first = cmp.Or(first, err); hasRows {
			r.result.Tables = append(r.result.Tables, listed)
		}
	}
	for _, j := range r.journals() {
		j.close()
	}
	return first
}

func (r *results) journals() (all []*journal) {
	for _, t := range r.tables {
		all = append(all, t.journal)
	}
	for _, e := range r.extracts {
		all = append(all, e.journal)
	}
	return slices.DeleteFunc(all, func(j *journal) bool { return j == nil })
}
