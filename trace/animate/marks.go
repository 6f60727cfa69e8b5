package animate

import (
	"fmt"
	"image"
	"image/color"

	"github.com/oriel-hpc/oriel/render/annotate"
)

// This file draws what the report found on the particles: late ranks and the critical path above the plot, and who waits for whom in it.

// Show marks the frames from now on with findings, which may be nil.
func (p *Player) Show(f *Findings) { p.findings = f }

func (p *Player) paintMarks(fade int64) {
	findings, now := p.findings.about(p.trace), p.state.now
	key := p.backdrop.afterHeading
	path := findings.pathDuring(now-fade, now)
	// A chain of a million ranks has many segments to a pixel.
	for i := (len(path) - 1) % (1 + len(path)/p.plot.Dx()); i >= 0 && i < len(path); i += 1 + len(path)/p.plot.Dx() {
		age := float32(max(now-path[i].To, 0)) / float32(max(fade, 1))
		p.paintTab(path[i].Rank, mix(paper, white, (1-age)*(1-age)))
	}
	for _, rank := range p.view.Marked {
		p.paintTab(rank, chosen)
	}
	if findings != nil && len(findings.report.Path) > 0 {
		p.frame.writeOn(&key, "▬ critical path", ink)
	}
	if p.paintLate(p.view.lateMarks(findings, p.trace, now)) {
		p.frame.writeOn(&key, "▼ late", alert)
	}
	if p.detailed != findings {
		p.detailed, p.detail = findings, findings.detailOf(ranksWithin(p.firstRank, p.endRank))
	}
	p.paintLinks()
}

// paintTab draws a bar on top of a rank's column.
func (p *Player) paintTab(rank int, colour color.NRGBA) {
	if rank >= p.firstRank && rank < p.endRank {
		column := (rank - p.firstRank) / p.group
		tab := image.Rect(p.left(column), p.plot.Min.Y-max(2, int(p.fontSize/4)), p.left(column+1), p.plot.Min.Y)
		tab.Max.X = min(max(tab.Max.X, tab.Min.X+3), p.plot.Max.X)
		fill(p.frame.picture, tab, colour)
	}
}

// paintLate draws a triangle over each late rank, and numbers the first few where there is room. It reports whether there was one.
func (p *Player) paintLate(marks []lateMark) bool {
	const mostNumbered = 16
	em, tip := p.fontSize, float64(p.plot.Min.Y)-0.3*p.fontSize
	isTaken := map[int]bool{} // by half a triangle's width, since closer ones cannot be told apart
	var drawn []lateMark
	for _, mark := range marks {
		if x := p.middleOf(mark.rank); mark.rank >= p.firstRank && mark.rank < p.endRank && !isTaken[int(x/(0.4*em))] {
			isTaken[int(x/(0.4*em))], drawn = true, append(drawn, mark)
			p.frame.canvas.Polygon(mark.colour(), annotate.Point{X: x, Y: tip}, annotate.Point{X: x - 0.4*em, Y: tip - 0.7*em}, annotate.Point{X: x + 0.4*em, Y: tip - 0.7*em})
			p.frame.labels = append(p.frame.labels, label{box: image.Rect(int(x-0.2*em), int(tip-0.7*em), int(x+0.2*em), int(tip))})
		}
	}
	for _, mark := range drawn[:min(len(drawn), mostNumbered)] {
		at := annotate.Point{X: p.middleOf(mark.rank) + 0.6*em, Y: tip - 0.45*em}
		if !p.frame.write(fmt.Sprint(mark.rank), at, annotate.Left, mark.colour()) {
			at.X -= 1.2 * em
			p.frame.write(fmt.Sprint(mark.rank), at, annotate.Right, mark.colour())
		}
	}
	return len(drawn) > 0
}

func (m lateMark) colour() color.NRGBA {
	if m.isNow {
		return alert
	}
	return mix(paper, alert, 0.6)
}

// middleOf is the x of the middle of a rank's column.
func (l *layout) middleOf(rank int) float64 {
	column := (rank - l.firstRank) / l.group
	return float64(l.left(column)+l.left(column+1)) / 2
}

// paintLinks draws an arrow from each call that waits to the rank that it waits for: to that rank's own call,
// or to a ring at the foot of its column while it works.
func (p *Player) paintLinks() {
	if p.detail == nil || !p.hasDiscs() {
		return
	}
	now, em := p.state.now, p.fontSize
	for rank := p.firstRank; rank < p.endRank; rank++ {
		from, isRising := p.particleOf(rank)
		waits := p.detail.waitsFrom(rank, now)
		if !isRising || len(waits) == 0 || waits[0].From > now {
			continue
		}
		cause := int(waits[0].Cause)
		to, isInCall := annotate.Point{X: float64(p.plot.Min.X), Y: from.Y}, true
		switch {
		case cause >= p.endRank:
			to.X = float64(p.plot.Max.X)
		case cause >= p.firstRank:
			to, isInCall = p.particleOf(cause)
		}
		if !isInCall {
			disc(p.frame.picture, p.plot, to.X, to.Y, 0.5*em, ink, 1)
			disc(p.frame.picture, p.plot, to.X, to.Y, 0.35*em, field, 1)
		}
		along := to.Plus(from, -1)
		if gap := 0.6 * em / along.Length(); gap < 0.5 {
			arrow(p.frame.picture, p.plot, from.Plus(along, gap), to.Plus(along, -gap), em/2, pen{ink, 0.6, em / 12})
		}
	}
}

// particleOf returns where a rank's call in progress is, or else the foot of its column.
func (p *Player) particleOf(rank int) (at annotate.Point, isRising bool) {
	column := rank - p.firstRank
	at = annotate.Point{X: p.middleOf(rank), Y: float64(p.plot.Max.Y) - 0.7*p.fontSize}
	for row := range p.risingRows[column].all {
		at.Y, isRising = float64(p.bottom(row))-float64(p.rowHeight)/2, true
	}
	return at, isRising
}
