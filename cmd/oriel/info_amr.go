package main

import (
	"fmt"

	"github.com/oriel-hpc/oriel/dataset/report"
)

// addLevels describes an adaptive grid in the table of its geometry.
func addLevels(rows *table, a *report.AMR) {
	rows.add("base cells", vector(a.BaseCells, "%d"))
	for l, spacing := range a.SpacingPerLevel {
		rows.add(fmt.Sprint("level ", l), fmt.Sprintf("blocks %d, cells %d, spacing %s", a.BlocksPerLevel[l], a.CellsPerLevel[l], vector(spacing, "%.7g")))
	}
	rows.add("leaf cells", a.LeafCells)
}

// printLeaves prints the figures of an adaptive grid's arrays that leave covered cells out.
func printLeaves(out *printer, r *report.Report) {
	if r.AMR == nil {
		return
	}
	leaves := table{{"array", "leaf min", "leaf max", "mean by volume"}}
	for _, a := range r.Arrays {
		leaves.add(a.Name, fmt.Sprintf("%.7g", a.LeafMin), fmt.Sprintf("%.7g", a.LeafMax), fmt.Sprintf("%.7g", a.LeafVolumeMean))
	}
	out.Printf("\n")
	out.Table(leaves)
}
