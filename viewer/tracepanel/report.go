package tracepanel

import (
	"slices"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/animate"
	"github.com/oriel-hpc/oriel/trace/report"
	"github.com/oriel-hpc/oriel/trace/tables"
)

// An analysis is the report on one snapshot. The zero value stands for none yet.
type analysis struct {
	trace    *trace.Trace
	report   report.Report
	findings *animate.Findings
}

// A digest is what the page shows of a report. Its size does not grow with the trace.
type digest struct {
	Headline string         `json:"headline"`
	Phases   []report.Phase `json:"phases"`
	Late     []report.Late  `json:"late"`
	Verdict  string         `json:"verdict"`
	Tables   []tables.Table `json:"tables"`
}

// digest waits for the report on t. Frames are drawn meanwhile, with the marks of an earlier snapshot or none.
func (s *source) digest(t *trace.Trace, _ struct{}) (any, error) {
	s.analyzing.Lock()
	defer s.analyzing.Unlock()
	if s.analysis().trace != t {
		a := &analysis{trace: t, report: report.Analyze(t)}
		a.findings = animate.NewFindings(t, &a.report)
		s.analyzed.Store(a)
	}
	r := &s.analysis().report
	return digest{tables.Headline(r), r.Phases, r.Late, tables.Verdict(r), tables.Of(r)}, nil
}

// ranksAt gives the table of the ranks at the site that a view shows, or nil.
func (s *source) ranksAt(_ *trace.Trace, view animate.View) (any, error) {
	r := &s.analysis().report
	for _, site := range r.Profile.Sites {
		if site.Function == view.Function && slices.Contains(view.Sites, site.Site) {
			return tables.RanksAt(r, site), nil
		}
	}
	return (*tables.Table)(nil), nil
}
