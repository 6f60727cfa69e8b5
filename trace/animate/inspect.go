package animate

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/waits"
)

// Inspect describes, in lines of text, the particles at or near a pixel of the last frame. It returns none
// outside the plot.
func (p *Player) Inspect(at image.Point) []string {
	if !at.In(p.plot) {
		return nil
	}
	column := ((at.X-p.plot.Min.X+1)*p.columns - 1) / p.plot.Dx()
	row := p.nearestOccupied(column, (p.plot.Max.Y-1-at.Y)/p.rowHeight)
	lines := []string{p.describeColumn(column)}
	const mostRising = 3
	rising := 0
	for i := p.firstOf[column]; i < p.firstOf[column+1]; i++ {
		if r, ok := p.risesAt(&p.state.heads[i]); ok && r == row {
			if rising++; rising <= mostRising {
				call, _ := firstCall(p.streams[i], p.state.heads[i].end)
				lines = append(lines, describeCall(p.trace, p.detail, "in progress", p.streams[i], call)...)
			}
		}
	}
	if rising > mostRising {
		lines = append(lines, fmt.Sprintf("and %d more in progress", rising-mostRising))
	}
	if c := p.cellsOf(column)[row]; c.count > 0 {
		band := p.bands[p.bandOf(row)]
		lines = append(lines, fmt.Sprintf("history: %s of about %s", humanize.Comma(int64(c.count)), trace.FormatTime((band.ageAt(row)+band.ageAt(row+1))/2)))
		lines = append(lines, p.describeLatest(column, row, c)...)
	}
	return lines
}

// Inspect describes, in lines of text, the call or the work at a pixel. It returns none outside the plot.
func (l *Timeline) Inspect(at image.Point) []string {
	if !at.In(l.plot) {
		return nil
	}
	rank, time := l.ranks[(at.Y-l.plot.Min.Y)*len(l.ranks)/l.plot.Dy()], l.timeAt(at.X)
	lines := []string{describeRank(l.trace, rank)}
	const reach = 2 // pixels, so that the pointer need not hit a short call exactly
	for lane, s := range l.lanesOf(rank) {
		call, ok := firstCall(s, time)
		if !ok || call.Start > l.timeAt(at.X+1) {
			call, ok = firstCall(s, l.timeAt(at.X-reach))
		}
		switch {
		case ok && call.Start <= l.timeAt(at.X+reach+1):
			lines = append(lines, describeCall(l.trace, l.detail, "call", s, call)...)
		case ok && lane == 0:
			lines = append(lines, strings.TrimSuffix("between calls, before "+l.trace.Functions[call.Function]+" in "+l.trace.Sites[call.Site].String(), " in "))
		}
	}
	if slices.ContainsFunc(l.findings.pathDuring(time, time), func(s waits.Segment) bool { return s.Rank == rank }) {
		lines = append(lines, "on the critical path")
	}
	return lines
}

// firstCall returns a stream's first call that ends at or after a time, be it the unfinished one.
func firstCall(s *trace.Stream, time int64) (trace.Call, bool) {
	if cursor := s.At(time); cursor.Next() {
		return cursor.Call, true
	}
	return s.Unfinished()
}

// nearestOccupied spares the pointer having to hit a row exactly.
func (p *Player) nearestOccupied(column, row int) int {
	for distance := range int(p.fontSize)/p.rowHeight + 1 {
		for _, r := range [...]int{row - distance, row + distance} {
			if r >= 0 && r < p.rows && (p.risingRows[column].has(r) || p.cellsOf(column)[r].count > 0) {
				return r
			}
		}
	}
	return row
}

func (p *Player) describeColumn(column int) string {
	first, end := p.ranksOf(column)
	if end-first > 1 {
		return fmt.Sprintf("ranks %d-%d", first, end-1)
	}
	return describeRank(p.trace, first)
}

func describeRank(t *trace.Trace, rank int) string {
	streams := t.StreamsOf(rank)
	switch {
	case t.Labels != nil:
		return t.Labels[rank]
	case len(streams) > 0 && streams[0].Host != "":
		return fmt.Sprintf("rank %d on %s", rank, streams[0].Host)
	}
	return fmt.Sprint("rank ", rank)
}

func (p *Player) describeLatest(column, row int, c cell) []string {
	for _, s := range p.streams[p.firstOf[column]:p.firstOf[column+1]] {
		for cursor := s.At(c.lastEnd); cursor.Next() && cursor.End == c.lastEnd; {
			if cursor.Function == c.lastFunction && p.row(cursor.Duration(), cursor.Duration()) == row {
				return describeCall(p.trace, p.detail, "latest", s, cursor.Call)
			}
		}
	}
	return nil
}

func describeCall(t *trace.Trace, d *detail, role string, s *trace.Stream, c trace.Call) []string {
	line := fmt.Sprintf("%s: %s on rank %d, from %.6f s", role, t.Functions[c.Function], s.Rank, trace.Seconds(c.Start))
	switch duration := trace.FormatTime(float64(c.Duration())); {
	case !s.IsUnfinished(c):
		line += " for " + duration
	case c.Duration() > 0:
		line += " for " + duration + ", and has not returned"
	default:
		line += ", where the trace ends, and has not returned"
	}
	if c.Comm != trace.None {
		line += ", in " + t.CommLabel(c.Comm)
	}
	lines := []string{line}
	if site := t.Sites[c.Site].String(); site != "" {
		lines = append(lines, "    called from "+site)
	}
	lines = append(lines, d.describeWaits(t, s.Rank, c)...)
	for call, ops := range s.Calls(c.End) {
		if call.End > c.End {
			break
		}
		if call != c {
			continue
		}
		const mostOps = 6
		for _, op := range ops[:min(len(ops), mostOps)] {
			lines = append(lines, "    "+describeOp(op))
		}
		if len(ops) > mostOps {
			lines = append(lines, fmt.Sprintf("    and %d more", len(ops)-mostOps))
		}
		break
	}
	return lines
}

func describeOp(op trace.Op) string {
	if op.Kind == trace.Slept {
		return "before it, asleep"
	}
	if op.Kind.IsAboutGap() {
		return "before it, " + trace.FormatTime(float64(op.Bytes)) + " without a core"
	}
	words := []string{op.Kind.String()}
	if op.Bytes > 0 {
		words = append(words, humanize.IBytes(op.Bytes))
	}
	if op.Peer != trace.None {
		relation := map[trace.OpKind]string{trace.Send: "to", trace.Put: "to", trace.Receive: "from", trace.Get: "from"}[op.Kind]
		if relation == "" {
			relation = "with root"
		}
		words = append(words, fmt.Sprint(relation, " rank ", op.Peer))
	}
	if op.Tag != 0 {
		words = append(words, fmt.Sprint("with tag ", op.Tag))
	}
	return strings.Join(words, " ")
}
