package tables

import (
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/trace/report"
)

func textsOf(t Table) (rows []string) {
	for _, row := range t.Rows {
		var cells []string
		for _, cell := range row.Cells {
			cells = append(cells, cell.Text)
		}
		rows = append(rows, strings.Join(cells, " | "))
	}
	return rows
}

func TestADeadlockHasItsTable(t *testing.T) {
	all := Of(&report.Report{Ranks: 5002, Unfinished: []report.Unfinished{
		{Location: report.Location{Function: "MPI_Barrier", Site: "a.c:9"}, Count: 5000, Ranks: []int{2, 3}, Seconds: 10_000},
		{Location: report.Location{Function: "MPI_Recv", Site: "a.c:7"}, Count: 2, Ranks: []int{0, 1}, Seconds: 6},
	}})
	want := []string{"MPI_Barrier | a.c:9 | 2 s | 5,000 ranks", "MPI_Recv | a.c:7 | 3 s | ranks 0-1"}
	if len(all) != 1 || !slices.Equal(textsOf(all[0]), want) {
		t.Errorf("the tables are %+v, want one with %q", all, want)
	}
}

func TestChainsOfChanceAreLeftOut(t *testing.T) {
	long := report.Chain{Ranks: make([]int, 20), Length: 1017, Lost: 4}
	r := &report.Report{PathSeconds: 10, Phases: []report.Phase{{Pattern: "serial"}}, Chains: []report.Chain{long, {Ranks: []int{2, 1, 3}, Length: 3, Lost: 0.3}}}
	if rows := textsOf(Chains(r)); len(rows) != 1 || !strings.HasSuffix(rows[0], "| "+strings.Repeat("0 → ", 16)+"1,001 more ranks") {
		t.Errorf("the chains are %q, want only the costly one", rows)
	}
	if r.Phases[0].Pattern = "balanced"; len(Chains(r).Rows) > 0 {
		t.Error("a balanced run has chains")
	}
}

func TestSharedCoresAreNoted(t *testing.T) {
	if notes := Notes(&report.Report{Notes: []string{"first"}, Preempted: 0.4}); len(notes) != 2 || !strings.Contains(notes[1], "during 40% of") {
		t.Errorf("the notes are %q", notes)
	}
}
