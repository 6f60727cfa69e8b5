package animate

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/report"
	"github.com/oriel-hpc/oriel/trace/waits"
)

const (
	// mostDetailedRanks is the most ranks whose single waits and messages are drawn.
	mostDetailedRanks = 64
	// mostDetailedCalls bounds the time and memory that the waits and messages of a few ranks may take.
	mostDetailedCalls = 8 << 20
)

// Findings are a report as pictures show it. They are safe for concurrent use.
type Findings struct {
	trace  *trace.Trace
	report *report.Report
	isLate map[int]bool

	mu     sync.Mutex
	latest *detail
}

// NewFindings prepares to show r, the report on t.
func NewFindings(t *trace.Trace, r *report.Report) *Findings {
	f := &Findings{trace: t, report: r, isLate: map[int]bool{}}
	for _, rank := range r.LateRanks {
		f.isLate[rank] = true
	}
	return f
}

// about returns the findings if they hold for t, which may be a later snapshot than they were made from, and else nil.
func (f *Findings) about(t *trace.Trace) *Findings {
	if f == nil || f.trace.Run != t.Run || f.trace.Origin != t.Origin || f.trace.Ranks != t.Ranks {
		return nil
	}
	return f
}

// pathDuring returns the segments of the critical path that touch [from, to].
func (f *Findings) pathDuring(from, to int64) []waits.Segment {
	if f == nil {
		return nil
	}
	path := f.report.Path
	path = path[sort.Search(len(path), func(i int) bool { return path[i].To >= from }):]
	return path[:sort.Search(len(path), func(i int) bool { return path[i].From > to })]
}

// A detail is the waits and messages of a few ranks, through the whole run.
type detail struct {
	ranks    []int
	messages []waits.Message
	waits    map[int][]waits.Wait // by rank, in the order of time
}

// detailOf takes ranks in order. It returns nil without findings, or if the ranks or their calls are too many.
func (f *Findings) detailOf(ranks []int) *detail {
	if f == nil || len(ranks) == 0 || len(ranks) > mostDetailedRanks {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.latest != nil && slices.Equal(f.latest.ranks, ranks) {
		return f.latest
	}
	calls := 0
	for _, rank := range ranks {
		for _, s := range f.trace.StreamsOf(rank) {
			calls += s.Len()
		}
	}
	if calls > mostDetailedCalls {
		return nil
	}
	d := &detail{ranks: ranks, waits: map[int][]waits.Wait{}}
	for i := 0; i < len(ranks); {
		first, end := ranks[i], ranks[i]+1
		for i++; i < len(ranks) && ranks[i] == end; i++ {
			end++
		}
		d.add(f, first, end)
	}
	f.latest = d
	return d
}

func (d *detail) add(f *Findings, first, end int) {
	messages, found := f.report.Detail(f.trace, first, end)
	for _, m := range messages {
		// A message between two runs of the ranks is found with both, and kept with its sender's.
		if _, isShown := slices.BinarySearch(d.ranks, m.From); !isShown || m.From >= first && m.From < end {
			d.messages = append(d.messages, m)
		}
	}
	for _, w := range found {
		d.waits[int(w.Rank)] = append(d.waits[int(w.Rank)], w)
	}
}

// waitsFrom returns a rank's waits that end after a time.
func (d *detail) waitsFrom(rank int, time int64) []waits.Wait {
	if d == nil {
		return nil
	}
	all := d.waits[rank]
	return all[sort.Search(len(all), func(i int) bool { return all[i].To > time }):]
}

// describeWaits says whom a call waited for.
func (d *detail) describeWaits(t *trace.Trace, rank int, c trace.Call) (lines []string) {
	for _, w := range d.waitsFrom(rank, c.Start) {
		if w.From >= c.End {
			break
		}
		kind := strings.ReplaceAll(w.Kind.String(), "_", " ")
		line := fmt.Sprintf("    waits %s for rank %d (%s)", trace.FormatTime(float64(w.To-w.From)), w.Cause, kind)
		if in := w.CauseIn; in.Function >= 0 && int(in.Function) < len(t.Functions) {
			line += strings.TrimSuffix(" to reach "+t.Functions[in.Function]+" at "+t.Sites[in.Site].Place(), " at ")
		}
		lines = append(lines, line)
	}
	return lines
}

// A lateMark points at a rank that others wait for.
type lateMark struct {
	rank  int
	isNow bool
}

// lateMarks returns the ranks that are late at some time of w, and those that hold others up now.
// The latter come first, and then the worst.
func (f *Findings) lateMarks(w trace.Window, now int64) []lateMark {
	if f == nil {
		return nil
	}
	var current, others []lateMark
	add := func(rank int, isNow bool) {
		if isNow {
			current = append(current, lateMark{rank, true})
		} else {
			others = append(others, lateMark{rank, false})
		}
	}
	touches := func(start, end float64, from, to int64) bool {
		return start <= trace.Seconds(to) && end >= trace.Seconds(from)
	}
	for _, phase := range f.report.Phases {
		if touches(phase.Start, phase.End, w.From, w.To) {
			for _, rank := range phase.LateRanks {
				add(rank, touches(phase.Start, phase.End, now, now))
			}
		}
	}
	for _, delay := range f.report.Delays {
		isNow := touches(delay.Start, delay.End, now, now)
		if isNow || touches(delay.Start, delay.End, w.From, w.To) && f.isLate[delay.Rank] {
			add(delay.Rank, isNow)
		}
	}
	return append(current, others...)
}
