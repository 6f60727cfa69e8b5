package animate

import (
	"image"
	"image/color"

	"github.com/oriel-hpc/oriel/trace"
)

// Draw returns the frame at a time, in which calls that ended within the last fade nanoseconds still fade.
// The picture is reused by the next Draw.
func (p *Player) Draw(now, fade int64) *image.NRGBA {
	p.seek(now)
	if p.frame == nil {
		p.frame = newSheet(p.backdrop.picture.Rect.Size(), p.fontSize)
	}
	p.frame.copyFrom(p.backdrop.sheet)
	slopes := make([]float32, len(p.bands))
	for band := range slopes {
		var densest uint64
		for _, c := range p.state.tallies {
			densest = max(densest, c.densest[band])
		}
		slopes[band] = opacitySlope(densest)
	}
	p.eachColumn(func(column int) {
		p.paintHistory(column, slopes)
		p.paintParticles(column, fade)
	})
	p.paintMarks(fade)
	p.paintClock()
	return p.frame.picture
}

// A Region is part of a frame in which each row of pixels comes Repeat times.
type Region struct {
	Area   image.Rectangle
	Repeat int
}

// Moving returns the regions outside which all frames are the same, so that a viewer need send no more.
func (p *Player) Moving() []Region {
	regions := []Region{{image.Rect(0, 0, p.view.Width, p.plot.Min.Y), 1}}
	if p.hasDiscs() {
		return append(regions, Region{p.plot, 1})
	}
	for _, band := range p.bands {
		regions = append(regions, Region{p.areaOf(band), p.rowHeight})
	}
	return regions
}

// eachColumn gives each goroutine strips of columns, so that two seldom write to one cache line.
func (p *Player) eachColumn(do func(column int)) {
	strip := max(1, p.columns/32)
	trace.Parallel((p.columns+strip-1)/strip, func(i int) {
		for column := i * strip; column < min((i+1)*strip, p.columns); column++ {
			do(column)
		}
	})
}

func (p *Player) paintHistory(column int, slopes []float32) {
	left, right := p.left(column), p.left(column+1)
	gap := (right - left) / 6
	cells := p.cellsOf(column)
	for row := range p.state.tallies[column].occupied.all {
		c := &cells[row]
		n := float32(c.count)
		mean := color.NRGBA{uint8(float32(c.red)/n + 0.5), uint8(float32(c.green)/n + 0.5), uint8(float32(c.blue)/n + 0.5), 255}
		area := image.Rectangle{image.Pt(left+gap, p.bottom(row+1)), image.Pt(right-gap, p.bottom(row))}
		fill(p.frame.picture, area, mix(field, mean, minOpacity+slopes[p.bandOf(row)]*logOf(c.count)))
	}
}

// paintParticles draws the calls that fade, and over them those that still rise, which have a white core.
func (p *Player) paintParticles(column int, fade int64) {
	now, cells := p.state.now, p.cellsOf(column)
	for row := range p.state.tallies[column].occupied.all {
		if c := &cells[row]; now-c.lastEnd < fade {
			p.particle(column, row, 1, mix(p.colours[c.lastFunction], white, 0.3), 1-float32(now-c.lastEnd)/float32(fade))
		}
	}
	for row := range p.risingRows[column].all {
		p.particle(column, row, 1, p.colours[p.rising[column*p.rows+row]], 1)
		p.particle(column, row, 0.45, white, 0.7)
	}
}

// particle draws a disc, or in a narrow column a dash.
func (p *Player) particle(column, row int, scale float64, colour color.NRGBA, opacity float32) {
	area := image.Rectangle{image.Pt(p.left(column), p.plot.Min.Y), image.Pt(p.left(column+1), p.plot.Max.Y)}
	if p.hasDiscs() {
		radius := min(0.45*float64(p.plot.Dx())/float64(p.columns), 0.5*p.fontSize)
		disc(p.frame.picture, area, float64(area.Min.X+area.Max.X)/2, float64(p.bottom(row))-float64(p.rowHeight)/2, scale*radius, colour, opacity)
		return
	}
	area.Min.Y, area.Max.Y = p.bottom(row+1), p.bottom(row)
	fill(p.frame.picture, area, mix(p.frame.picture.NRGBAAt(area.Min.X, area.Min.Y), colour, opacity*float32(scale)))
}

func (p *Player) paintClock() {
	w := p.played
	p.frame.writeClock(p.backdrop.clock, p.state.now, w)
	done := min(1, float64(max(p.state.now-w.From, 0))/float64(max(w.To-w.From, 1)))
	bar := image.Rect(0, 0, int(done*float64(p.view.Width)), max(2, int(p.fontSize/6)))
	fill(p.frame.picture, bar, faint)
}
