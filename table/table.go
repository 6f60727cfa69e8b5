// Package table computes numbers from a source of an open step: summaries with integrals, histograms, binned profiles, and
// values at places. Each is a [Table], whose bits do not depend on the executors or on the budget.
//
// Sources that have a reader are streamed through in double precision. What a filter makes has single precision.
package table

import (
	"math"
	"slices"
)

// Table is columns of equal length.
type Table struct{ Columns []Column }

// Column holds numbers, or else the names of fields. NaN is no value.
type Column struct {
	Name    string
	Numbers []float64
	Texts   []string
	// Digits spells out those of the numbers that are whole and too large for float64. The others are empty, or past its end.
	Digits []string
}

// setDigits spells out the numbers from a row on, which is not before the end of those that are.
func (c *Column) setDigits(row int, digits ...string) {
	if len(digits) > 0 {
		c.Digits = append(append(c.Digits, make([]string, row-len(c.Digits))...), digits...)
	}
}

// The names of the columns that several kinds of table have.
const (
	StepColumn    = "step"
	TimeColumn    = "time"
	FieldColumn   = "field"
	BinMinColumn  = "bin_min"
	BinMaxColumn  = "bin_max"
	CountColumn   = "count"
	MeasureColumn = "measure"
)

// newTable returns a table without rows.
func newTable(names ...[]string) (t Table) {
	for _, name := range slices.Concat(names...) {
		t.Columns = append(t.Columns, Column{Name: name})
	}
	return t
}

// add appends a row.
func (t *Table) add(numbers ...float64) { t.addFrom(0, numbers) }

// addNamed appends a row whose first column names a field.
func (t *Table) addNamed(field string, numbers ...float64) {
	t.Columns[0].Texts = append(t.Columns[0].Texts, field)
	t.addFrom(1, numbers)
}

func (t *Table) addFrom(first int, numbers []float64) {
	for i, x := range numbers {
		t.Columns[first+i].Numbers = append(t.Columns[first+i].Numbers, x+0) // which zero comes first depends on the executors
	}
}

// Rows returns the length of the columns.
func (t Table) Rows() int {
	if len(t.Columns) == 0 {
		return 0
	}
	return max(len(t.Columns[0].Numbers), len(t.Columns[0].Texts))
}

// Names lists the names of the columns.
func (t Table) Names() (names []string) {
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	return names
}

// Column returns the first column of a name, which is zero if there is none.
func (t Table) Column(name string) Column {
	if i := slices.Index(t.Names(), name); i >= 0 {
		return t.Columns[i]
	}
	return Column{}
}

// At returns the table after a column for the step and one for the time.
func (t Table) At(step int64, time float64) Table {
	constant := func(name string, x float64) Column {
		return Column{Name: name, Numbers: slices.Repeat([]float64{x}, max(t.Rows(), min(1, 1-len(t.Columns))))}
	}
	return Table{append([]Column{constant(StepColumn, float64(step)), constant(TimeColumn, time)}, t.Columns...)}
}

// Under returns the table with some columns first, in that order, and then those of its own that are not among them.
// A column that it lacks has no values.
func (t Table) Under(names []string) (wider Table) {
	own := slices.Clone(t.Columns)
	for _, name := range names {
		column := Column{Name: name}
		if i := slices.IndexFunc(own, func(c Column) bool { return c.Name == name }); i >= 0 {
			column = own[i]
			own = slices.Delete(own, i, i+1)
		} else {
			column.Numbers = slices.Repeat([]float64{math.NaN()}, t.Rows())
		}
		wider.Columns = append(wider.Columns, column)
	}
	return Table{append(wider.Columns, own...)}
}

// Row returns a table of one row.
func Row(names []string, numbers []float64) Table {
	t := newTable(names)
	t.add(numbers...)
	return t
}

// Head returns the first rows. It shares the table's memory.
func (t Table) Head(rows int) (head Table) {
	for _, c := range t.Columns {
		head.Columns = append(head.Columns, Column{c.Name, c.Numbers[:min(rows, len(c.Numbers))], c.Texts[:min(rows, len(c.Texts))], c.Digits[:min(rows, len(c.Digits))]})
	}
	return head
}

// Then returns the table with another's rows below its own. It may share memory with the first.
func (t Table) Then(next Table) Table {
	next = next.Under(t.Names())
	t = t.Under(next.Names())
	for i, more := range next.Columns {
		c := &t.Columns[i]
		c.setDigits(len(c.Numbers), more.Digits...)
		c.Numbers, c.Texts = append(c.Numbers, more.Numbers...), append(c.Texts, more.Texts...)
	}
	return t
}
