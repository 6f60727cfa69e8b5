package tables

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/trace/report"
)

// AllTime is the seconds between MPI_Init and MPI_Finalize, summed over ranks. Shares of the run are shares of this.
func AllTime(r *report.Report) float64 { return cmp.Or(r.PathSeconds, r.Seconds) * float64(r.Ranks) }

// Headline says how much of the run is lost to waiting.
func Headline(r *report.Report) string {
	return fmt.Sprintf("Ranks wait %s in all for one another, %s of their time.", seconds(r.Lost), percent(ratio(r.Lost, AllTime(r))))
}

// Notes returns what a reader must know to trust the report's numbers.
func Notes(r *report.Report) []string {
	if r.Preempted <= 0.1 {
		return r.Notes
	}
	return append(slices.Clip(r.Notes), fmt.Sprintf(
		"the ranks shared cores, and waited for one during %s of their work; that lengthens the waits, but makes no rank late", percent(r.Preempted)))
}

// Verdict says what the list of late ranks does not, or is "". It acquits all ranks only if the trace is whole,
// and uneven work explains little of the waiting.
func Verdict(r *report.Report) string {
	switch {
	case r.Incomplete:
		return "The trace is incomplete, so any rank may be late without being named here:"
	case len(r.Phases) == 0:
		return "The trace has no calls to judge."
	case len(r.Late) > 0:
		return ""
	}
	var worst report.Delay
	explained := 0.0
	for _, d := range r.Delays {
		if explained += d.Lost; d.Lost > worst.Lost {
			worst = d
		}
	}
	if explained <= 0.1*r.Lost && r.IsBalanced() || len(r.Delays) == 0 {
		return "No rank is late."
	}
	return fmt.Sprintf("No one rank is late all along. The costliest delay is %s of work on rank %d at %s, to which the others lose %s.",
		seconds(worst.End-worst.Start), worst.Rank, seconds(worst.Start), seconds(worst.Lost))
}
