package animate

import (
	"fmt"
	"image"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/oriel-hpc/oriel/trace"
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
	p.eachRising(column, func(s *trace.Stream, c trace.Call, r int) {
		if r == row {
			if rising++; rising <= mostRising {
				lines = append(lines, p.describeCall("in progress", s, c)...)
			}
		}
	})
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

// nearestOccupied spares the pointer having to hit a row exactly.
func (p *Player) nearestOccupied(column, row int) int {
	rising := map[int]bool{}
	p.eachRising(column, func(_ *trace.Stream, _ trace.Call, r int) { rising[r] = true })
	for distance := range int(p.fontSize)/p.rowHeight + 1 {
		for _, r := range [...]int{row - distance, row + distance} {
			if r >= 0 && r < p.rows && (rising[r] || p.cellsOf(column)[r].count > 0) {
				return r
			}
		}
	}
	return row
}

func (p *Player) describeColumn(column int) string {
	first, end := p.ranksOf(column)
	streams := p.trace.StreamsOf(first)
	switch {
	case end-first > 1:
		return fmt.Sprintf("ranks %d-%d", first, end-1)
	case p.trace.Labels != nil:
		return p.trace.Labels[first]
	case len(streams) > 0 && streams[0].Host != "":
		return fmt.Sprintf("rank %d on %s", first, streams[0].Host)
	}
	return fmt.Sprint("rank ", first)
}

func (p *Player) describeLatest(column, row int, c cell) []string {
	for _, s := range p.streams[p.firstOf[column]:p.firstOf[column+1]] {
		for cursor := s.At(c.lastEnd); cursor.Next() && cursor.End == c.lastEnd; {
			if cursor.Function == c.lastFunction && p.row(cursor.Duration(), cursor.Duration()) == row {
				return p.describeCall("latest", s, cursor.Call)
			}
		}
	}
	return nil
}

func (p *Player) describeCall(role string, s *trace.Stream, c trace.Call) []string {
	line := fmt.Sprintf("%s: %s on rank %d, from %.6f s", role, p.trace.Functions[c.Function], s.Rank, trace.Seconds(c.Start))
	switch duration := trace.FormatTime(float64(c.Duration())); {
	case !s.IsUnfinished(c):
		line += " for " + duration
	case c.Duration() > 0:
		line += " for " + duration + ", and has not returned"
	default:
		line += ", where the trace ends, and has not returned"
	}
	if c.Comm != trace.None {
		line += ", in " + p.trace.CommLabel(c.Comm)
	}
	lines := []string{line}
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
	if op.Kind.IsWaitForCore() {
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
