package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
)

// printContents lists what --select can choose from, if there is a choice.
func printContents(out *printer, items []dataset.Item) {
	const mostItems, mostArrays = 100, 6
	if len(items) < 2 {
		return
	}
	rows := table{{"--select", "shown", "what it is", "arrays"}}
	for _, item := range items[:min(len(items), mostItems)] {
		arrays := strings.Join(item.Arrays[:min(len(item.Arrays), mostArrays)], ", ")
		if more := len(item.Arrays) - mostArrays; more > 0 {
			arrays += fmt.Sprintf(" and %d more", more)
		}
		shown := "no"
		if item.Chosen {
			shown = "yes"
		}
		rows.add(item.Name, shown, cmp.Or(item.About, string(item.Kind)), cmp.Or(arrays, "none"))
	}
	out.Printf("\n")
	out.Table(rows)
	if more := len(items) - mostItems; more > 0 {
		out.Printf("and %d more, which --json lists\n", more)
	}
}
