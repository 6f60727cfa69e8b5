// Package tables lays out a report, or a comparison of two, as rows and columns.
// The viewer's page and the HTML file show all of these, and the terminal the comparison. The text report has fewer
// columns, and takes its verdicts and its choice of rows from here.
package tables

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/report"
)

// mostRows keeps a table small, whatever the trace.
const mostRows = report.MostListed

// A Table has texts that come from the trace, and must be shown as text.
type Table struct {
	Title   string   `json:"title"`
	Note    string   `json:"note"` // on how to read it, and what is left out
	Columns []Column `json:"columns"`
	Rows    []Row    `json:"rows"`

	explanation string // the note, without what is left out
	items       int    // that could each have had a row
}

// A Column is sorted by its cells' values if it is numeric, and else by their texts.
type Column struct {
	Title   string `json:"title"`
	Help    string `json:"help"`
	Numeric bool   `json:"numeric"`
}

// A Row has a cell for each column.
type Row struct {
	Cells  []Cell  `json:"cells"`
	Choice *Choice `json:"choice,omitempty"`
}

// A Cell is a text, and the number that it stands for.
type Cell struct {
	Text  string  `json:"text"`
	Value float64 `json:"value,omitempty"`
	Bar   int     `json:"bar,omitempty"` // in percent of the column's largest, and with the value's sign
}

// A Choice is what pictures show of a row. Its first fields are those of animate.View.
type Choice struct {
	Function string   `json:"function,omitempty"`
	Sites    []string `json:"sites,omitempty"`
	Marked   []int    `json:"marked,omitempty"`
	Causes   []int    `json:"causes,omitempty"`

	Rank   *int    `json:"rank,omitempty"`   // to zoom on
	Moment *Moment `json:"moment,omitempty"` // that is worth a closer look
}

// A Moment is some nanoseconds of the trace, with a little time around what it names.
type Moment struct {
	Name string `json:"name"`
	From int64  `json:"from"`
	To   int64  `json:"to"`
}

func around(name string, start, end, margin float64) *Moment {
	margin *= end - start
	return &Moment{name, int64(1e9 * max(start-margin, 0)), int64(1e9*(end+margin)) + 1}
}

// A column makes one cell of each row of items.
type column[T any] struct {
	Column
	cell   func(T) Cell
	hasBar bool
}

func text[T any](title, help string, of func(T) string) column[T] {
	return column[T]{Column: Column{title, help, false}, cell: func(item T) Cell { return Cell{Text: trace.Printable(of(item))} }}
}

func number[T any](title, help string, format func(float64) string, of func(T) float64) column[T] {
	return column[T]{Column: Column{title, help, true}, cell: func(item T) Cell { return Cell{Text: format(of(item)), Value: of(item)} }}
}

func (c column[T]) withBar() column[T] {
	c.hasBar = true
	return c
}

// build makes a row for each of the first items. choice may be nil.
func build[T any](title, note string, items []T, choice func(T) *Choice, columns ...column[T]) Table {
	t := Table{Title: title, Note: note, Rows: make([]Row, min(len(items), mostRows))}
	t.explanation, t.items = note, len(items)
	for i := range t.Rows {
		if choice != nil {
			t.Rows[i].Choice = choice(items[i])
		}
	}
	for _, c := range columns {
		// A trace may have no sites, callers or hosts.
		if !slices.ContainsFunc(items[:len(t.Rows)], func(item T) bool { return c.cell(item).Text != "" }) {
			continue
		}
		at := len(t.Columns)
		t.Columns = append(t.Columns, c.Column)
		largest := math.SmallestNonzeroFloat64
		for i := range t.Rows {
			t.Rows[i].Cells = append(t.Rows[i].Cells, c.cell(items[i]))
			largest = max(largest, math.Abs(t.Rows[i].Cells[at].Value))
		}
		for i := 0; c.hasBar && i < len(t.Rows); i++ {
			cell := &t.Rows[i].Cells[at]
			cell.Bar = int(math.Round(100 * (cell.Value / largest)))
		}
	}
	return t.First(mostRows)
}

// WithRows leaves out the tables that have none.
func WithRows(all ...Table) []Table {
	return slices.DeleteFunc(all, func(t Table) bool { return len(t.Rows) == 0 })
}

// First returns the table with at most n rows.
func (t Table) First(n int) Table {
	if t.items > n {
		t.Rows, t.Note = t.Rows[:n], strings.TrimSpace(fmt.Sprintf("%s These are the first %s of %s.", t.explanation, count(float64(n)), count(float64(t.items))))
	}
	return t
}

func seconds(s float64) string {
	if s >= 1000 {
		return count(math.Round(s)) + " s"
	}
	return trace.FormatTime(s * 1e9)
}

func count(n float64) string { return humanize.Commaf(math.Round(n*100) / 100) }
func plain(n float64) string { return fmt.Sprint(int64(n)) }
func size(n float64) string  { return humanize.IBytes(uint64(n)) }

func percent(share float64) string {
	if share > 0 && share < 0.0995 {
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// signed writes a difference.
func signed(format func(float64) string) func(float64) string {
	return func(change float64) string {
		switch {
		case change < 0:
			return "−" + format(-change)
		case change > 0:
			return "+" + format(change)
		}
		return format(0)
	}
}

// ratio is 0 where there is no whole.
func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

// listRanks writes the first few of some ranks.
func listRanks(ranks []int, most int, separator string) string {
	var names []string
	for _, rank := range ranks[:min(len(ranks), most)] {
		names = append(names, fmt.Sprint(rank))
	}
	if len(ranks) > most {
		names = append(names, "…")
	}
	return strings.Join(names, separator)
}

// KindName is a kind of wait in words.
func KindName(kind string) string { return strings.ReplaceAll(kind, "_", " ") }
