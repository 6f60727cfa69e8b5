// Package tracereport writes the report on a trace, or the comparison of two, as one HTML file that needs nothing else.
//
// Its tables, pictures, styles and sorting are those of the viewer's page. It can be read without scripts.
package tracereport

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // for the template
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/compare"
	"github.com/oriel-hpc/oriel/trace/report"
	"github.com/oriel-hpc/oriel/trace/tables"
	"github.com/oriel-hpc/oriel/trace/tracefile"
	"github.com/oriel-hpc/oriel/viewer"
)

//go:embed report.html
var source string

var page = template.Must(template.New("report").Parse(source))

// A part of the file is about one run, or about the change between two.
type part struct {
	Title, Headline string
	Warnings, Notes []string
	Findings        []tables.Table
	Figures         []figure
	Profile         []tables.Table
	Folded          []tables.Table
}

// partOf describes t, of which r is the report.
func partOf(t *trace.Trace, r *report.Report) (part, error) {
	const mostFolded, mostFoldedRows = 8, 128
	p := part{
		Title:    trace.Printable(filepath.Base(t.Path)),
		Headline: fmt.Sprintf("%s ranks, %s. %s", humanize.Comma(int64(r.Ranks)), trace.FormatTime(1e9*r.Seconds), tables.Headline(r)),
		Findings: tables.WithRows(tables.Unfinished(r), tables.Late(r), tables.Waits(r), tables.Chains(r), tables.Phases(r)),
		Profile:  tables.Profile(r),
	}
	for _, note := range tables.Notes(r) {
		p.Notes = append(p.Notes, "Note: "+note+".")
	}
	if r.Synthetic {
		p.Warnings = append(p.Warnings, "The trace is synthetic: generated, not measured.")
	}
	if verdict := tables.Verdict(r); r.Incomplete {
		p.Warnings = slices.Concat(p.Warnings, []string{verdict}, r.Problems)
	} else {
		p.Headline += " " + verdict
	}
	sites := tables.BodySites(r)
	for _, site := range sites[:min(len(sites), mostFolded)] {
		p.Folded = append(p.Folded, tables.RanksAt(r, site).First(mostFoldedRows))
	}
	var err error
	p.Figures, err = figuresOf(t, r)
	return p, err
}

// Write writes the file on one run, or on the change between two and then on each. It opens their traces in turn.
func Write(w io.Writer, runs ...compare.Run) error {
	var parts []part
	for _, run := range runs {
		debug.FreeOSMemory() // what the analysis left would otherwise add to the mapped trace
		t, err := tracefile.Open(run.Path)
		if err != nil {
			return err
		}
		p, err := partOf(t, run.Report)
		if err = cmp.Or(err, t.Close()); err != nil {
			return err
		}
		parts = append(parts, p)
	}
	if len(runs) == 2 {
		parts = compared(compare.Runs(runs[0], runs[1]), parts[0], parts[1])
	}
	return write(w, parts)
}

func compared(c *compare.Comparison, before, after part) []part {
	change := part{Title: before.Title + " → " + after.Title, Headline: tables.HeadlineOfComparison(c), Warnings: c.Notes, Findings: tables.OfComparison(c)}
	before.Title, after.Title = "Before: "+trace.Printable(c.Before.Path), "After: "+trace.Printable(c.After.Path)
	return []part{change, before, after}
}

func write(w io.Writer, parts []part) error {
	script := viewer.WebFile("trace-sort.js") + `document.querySelectorAll("table").forEach(makeSortable);`
	hash := sha256.Sum256([]byte(script))
	return page.Execute(w, map[string]any{
		"Title": parts[0].Title, "Parts": parts, "Style": template.CSS(viewer.WebFile("shell.css") + viewer.WebFile("trace.css")),
		"Script": template.JS(script), "ScriptHash": base64.StdEncoding.EncodeToString(hash[:]),
	})
}
