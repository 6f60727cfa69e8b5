package animate

import (
	"image"
	"image/color"
	"math"

	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/trace"
)

// Draw returns the frame at a time, in which calls that ended within the last fade nanoseconds still fade.
// The picture is reused by the next Draw.
func (p *Player) Draw(now, fade int64) *image.NRGBA {
	p.seek(now)
	if p.picture == nil {
		p.picture = image.NewNRGBA(p.backdrop.picture.Rect)
		p.canvas = annotate.NewCanvas(p.picture)
	}
	copy(p.picture.Pix, p.backdrop.picture.Pix)
	slopes := make([]float32, len(p.bands))
	for band := range slopes {
		var densest uint64
		for _, c := range p.state.densest {
			densest = max(densest, c[band])
		}
		slopes[band] = opacitySlope(densest)
	}
	p.eachColumn(func(column int) {
		p.paintHistory(column, slopes)
		p.paintParticles(column, fade)
	})
	p.paintClock()
	return p.picture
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
	for row, c := range p.cellsOf(column) {
		if c.count == 0 {
			continue
		}
		n := float32(c.count)
		mean := color.NRGBA{uint8(float32(c.red)/n + 0.5), uint8(float32(c.green)/n + 0.5), uint8(float32(c.blue)/n + 0.5), 255}
		area := image.Rectangle{image.Pt(left+gap, p.bottom(row+1)), image.Pt(right-gap, p.bottom(row))}
		fill(p.picture, area, mix(field, mean, minOpacity+slopes[p.bandOf(row)]*logOf(c.count)))
	}
}

// paintParticles draws the calls that fade, and over them those that still rise, which have a white core.
func (p *Player) paintParticles(column int, fade int64) {
	now, cells := p.state.now, p.cellsOf(column)
	for row := range cells {
		if c := &cells[row]; c.count > 0 && now-c.lastEnd < fade {
			p.particle(column, row, 1, mix(p.colours[c.lastFunction], white, 0.3), 1-float32(now-c.lastEnd)/float32(fade))
		}
	}
	p.eachRising(column, func(_ *trace.Stream, c trace.Call, row int) {
		p.particle(column, row, 1, p.colours[c.Function], 1)
		p.particle(column, row, 0.45, white, 0.7)
	})
}

// particle draws a disc, or in a narrow column a dash.
func (p *Player) particle(column, row int, scale float64, colour color.NRGBA, opacity float32) {
	area := image.Rectangle{image.Pt(p.left(column), p.plot.Min.Y), image.Pt(p.left(column+1), p.plot.Max.Y)}
	if p.hasDiscs() {
		radius := min(0.45*float64(p.plot.Dx())/float64(p.columns), 0.5*p.fontSize)
		disc(p.picture, area, float64(area.Min.X+area.Max.X)/2, float64(p.bottom(row))-float64(p.rowHeight)/2, scale*radius, colour, opacity)
		return
	}
	area.Min.Y, area.Max.Y = p.bottom(row+1), p.bottom(row)
	fill(p.picture, area, mix(p.picture.NRGBAAt(area.Min.X, area.Min.Y), colour, opacity*float32(scale)))
}

func (p *Player) paintClock() {
	w := p.played
	if clock := p.backdrop.clock; clock.text != "" {
		p.canvas.Text(clockText(p.state.now, w.To-w.From), p.fontSize, clock.at, clock.anchor, ink)
	}
	done := min(1, float64(max(p.state.now-w.From, 0))/float64(max(w.To-w.From, 1)))
	bar := image.Rect(0, 0, int(done*float64(p.view.Width)), max(2, int(p.fontSize/6)))
	fill(p.picture, bar, faint)
}

func fill(picture *image.NRGBA, area image.Rectangle, c color.NRGBA) {
	for y := area.Min.Y; y < area.Max.Y; y++ {
		line := picture.Pix[y*picture.Stride+4*area.Min.X : y*picture.Stride+4*area.Max.X]
		for ; len(line) >= 4; line = line[4:] {
			line[0], line[1], line[2], line[3] = c.R, c.G, c.B, 255
		}
	}
}

func blend(picture *image.NRGBA, x, y int, c color.NRGBA, opacity float32) {
	pixel := picture.Pix[y*picture.Stride+4*x:][:3]
	c = mix(color.NRGBA{pixel[0], pixel[1], pixel[2], 255}, c, opacity)
	pixel[0], pixel[1], pixel[2] = c.R, c.G, c.B
}

func disc(picture *image.NRGBA, clip image.Rectangle, x, y, radius float64, c color.NRGBA, opacity float32) {
	area := image.Rect(int(x-radius-1), int(y-radius-1), int(x+radius+2), int(y+radius+2)).Intersect(clip)
	for py := area.Min.Y; py < area.Max.Y; py++ {
		for px := area.Min.X; px < area.Max.X; px++ {
			dx, dy := float64(px)+0.5-x, float64(py)+0.5-y
			if cover := radius + 0.5 - math.Sqrt(dx*dx+dy*dy); cover > 0 {
				blend(picture, px, py, c, opacity*float32(min(cover, 1)))
			}
		}
	}
}
