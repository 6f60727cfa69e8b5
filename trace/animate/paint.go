package animate

import (
	"image"
	"image/color"

	"github.com/oriel-hpc/oriel/internal/parallel"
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
	if p.hasDiscs() {
		p.eachColumn(func(column int) { p.paintDiscs(column, slopes, fade) })
	} else {
		parallel.Each((p.columns+tileColumns-1)/tileColumns, func(tile int) { p.paintTile(tile*tileColumns, slopes, fade) })
	}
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
	parallel.Each((p.columns+strip-1)/strip, func(i int) {
		for column := i * strip; column < min((i+1)*strip, p.columns); column++ {
			do(column)
		}
	})
}

// historyColour lays the mean of a cell's colours over the field, the more opaque the more calls it has.
func historyColour(c *cell, slope float32) color.NRGBA {
	opacity := minOpacity + slope*logOf(c.count)
	front, back := opacity/float32(int64(c.count)), 1-opacity
	channel := func(sum uint64, behind uint8) uint8 {
		return uint8(int32(front*float32(int64(sum)) + back*float32(behind) + 0.5))
	}
	return color.NRGBA{channel(c.red, field.R), channel(c.green, field.G), channel(c.blue, field.B), 255}
}

// fading is the opacity of the last call that ended in a cell. It is not positive once that has faded.
func (p *Player) fading(c *cell, fade int64) float32 {
	if age := p.state.now - c.lastEnd; age < fade {
		return 1 - float32(age)/float32(fade)
	}
	return 0
}

// A call that still rises has a white core, of this size and opacity.
const coreSize, coreOpacity = 0.45, 0.7

// paintDiscs draws a wide column: its history, over that the calls that fade, and over them those that rise.
func (p *Player) paintDiscs(column int, slopes []float32, fade int64) {
	picture, cells, occupied := p.frame.picture, p.cellsOf(column), &p.state.tallies[column].occupied
	area := image.Rect(p.left(column), p.plot.Min.Y, p.left(column+1), p.plot.Max.Y)
	gap, radius := area.Dx()/6, min(0.45*float64(p.plot.Dx())/float64(p.columns), 0.5*p.fontSize)
	particle := func(row int, scale float64, colour color.NRGBA, opacity float32) {
		disc(picture, area, float64(area.Min.X+area.Max.X)/2, float64(p.bottom(row))-float64(p.rowHeight)/2, scale*radius, colour, opacity)
	}
	for row := range occupied.all {
		fill(picture, image.Rect(area.Min.X+gap, p.bottom(row+1), area.Max.X-gap, p.bottom(row)), historyColour(&cells[row], slopes[p.bandOf(row)]))
	}
	for row := range occupied.all {
		if opacity := p.fading(&cells[row], fade); opacity > 0 {
			particle(row, 1, p.paleColours[cells[row].lastFunction], opacity)
		}
	}
	for row := range p.risingRows[column].all {
		particle(row, 1, p.colours[p.rising[column*p.rows+row]], 1)
		particle(row, coreSize, white, coreOpacity)
	}
}

const tileColumns = 16

// paintTile draws some narrow columns, in which each cell has one colour. Cells lie by column and pixels by row,
// so the colours are gathered in a tile that stays in the processor's cache.
func (p *Player) paintTile(first int, slopes []float32, fade int64) {
	var tile [mostRows][tileColumns]color.NRGBA
	var edges [tileColumns + 1]int // in bytes of a row of pixels
	columns := min(tileColumns, p.columns-first)
	for i := range columns {
		column, cells := first+i, p.cellsOf(first+i)
		edges[i], edges[i+1] = 4*p.left(column), 4*p.left(column+1)
		for row := range p.state.tallies[column].occupied.all {
			c := &cells[row]
			tile[row][i] = historyColour(c, slopes[p.bandOf(row)])
			if opacity := p.fading(c, fade); opacity > 0 {
				tile[row][i] = mix(tile[row][i], p.paleColours[c.lastFunction], opacity)
			}
		}
		for row := range p.risingRows[column].all {
			tile[row][i] = mix(p.colours[p.rising[column*p.rows+row]], white, coreSize*coreOpacity)
		}
	}
	picture := p.frame.picture
	for row := range p.rows {
		if tile[row] == [tileColumns]color.NRGBA{} {
			continue
		}
		pixels := picture.Pix[p.bottom(row+1)*picture.Stride:]
		for i, c := range tile[row][:columns] {
			for at := edges[i]; at < edges[i+1] && c.A != 0; at += 4 {
				*(*[4]byte)(pixels[at:]) = [4]byte{c.R, c.G, c.B, c.A}
			}
		}
		for y := 1; y < p.rowHeight; y++ {
			copy(pixels[y*picture.Stride+edges[0]:], pixels[edges[0]:edges[columns]])
		}
	}
}

func (p *Player) paintClock() {
	w := p.played
	p.frame.writeClock(p.backdrop.clock, p.state.now, w)
	done := min(1, float64(max(p.state.now-w.From, 0))/float64(max(w.To-w.From, 1)))
	bar := image.Rect(0, 0, int(done*float64(p.view.Width)), max(2, int(p.fontSize/6)))
	fill(p.frame.picture, bar, faint)
}
