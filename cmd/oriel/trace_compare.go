package main

import (
	"github.com/oriel-hpc/oriel/trace/compare"
	"github.com/oriel-hpc/oriel/trace/tables"
)

func printTraceComparison(out *printer, c *compare.Comparison) {
	out.Printf("before: %s\nafter:  %s\n\n%s\n", printable(c.Before.Path), printable(c.After.Path), tables.HeadlineOfComparison(c))
	for _, note := range c.Notes {
		out.Printf("note: %s\n", printable(note))
	}
	for _, t := range tables.OfComparison(c) {
		out.Printf("\n%s. %s\n", t.Title, t.Note)
		rows := table{nil}
		for _, column := range t.Columns {
			rows[0] = append(rows[0], column.Title)
		}
		for _, row := range t.Rows[:min(len(t.Rows), mostRows)] {
			var cells []any
			for _, cell := range row.Cells {
				cells = append(cells, cell.Text)
			}
			rows.add(cells...)
		}
		if out.Table(rows); len(t.Rows) > mostRows {
			out.Printf("and smaller changes, which --json and -o list\n")
		}
	}
}
