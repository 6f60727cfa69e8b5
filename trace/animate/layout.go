package animate

import (
	"cmp"
	"image"
	"math"

	"github.com/oriel-hpc/oriel/trace"
)

// A layout divides the picture into cells: a column for each rank, or for each few if they outnumber
// the pixels, and a row for each small range of ages.
type layout struct {
	fontSize  float64
	plot      image.Rectangle
	legend    image.Rectangle // empty if there is no room
	firstRank int
	endRank   int
	group     int // ranks in a column
	columns   int
	rows      int
	rowHeight int
	bands     []band // from the bottom
	split     int64
	rowByAge  []uint16 // by ageKey
}

// mostRows bounds a layout's rows, which grow higher as the picture does.
const mostRows = 512

// A band is the rows of one logarithmic axis.
type band struct {
	firstRow, rows  int
	lowest, highest float64 // ns
}

func newLayout(t *trace.Trace, v View) layout {
	w := v.Window(t)
	l := layout{
		fontSize:  v.fontSize(),
		firstRank: w.FirstRank, endRank: w.EndRank, rowHeight: max(2, v.Height/320), split: v.Split,
	}
	em := int(l.fontSize)
	l.plot = image.Rect(5*em, 3*em+em/2, v.Width-em, v.Height-3*em)
	l.legend = v.takeLegend(&l.plot)
	l.rows = l.plot.Dy() / l.rowHeight
	l.plot.Min.Y = l.plot.Max.Y - l.rows*l.rowHeight

	ranks := w.EndRank - w.FirstRank
	l.group = (ranks + l.plot.Dx() - 1) / l.plot.Dx()
	l.columns = (ranks + l.group - 1) / l.group

	lowest, highest := v.ages(t)
	l.bands = []band{{0, l.rows, lowest, highest}}
	if v.Split != 0 {
		each := (l.rows - 2*em/l.rowHeight) / 2
		l.bands = []band{{0, each, lowest, float64(v.Split)}, {l.rows - each, each, float64(v.Split), highest}}
	}
	l.tabulateRows()
	return l
}

func (v View) fontSize() float64 {
	return math.Round(min(max(cmp.Or(v.FontSize, float64(min(v.Height, v.Width*3/4))/52), 9), float64(min(v.Width, v.Height)/11), 64))
}

// takeLegend takes the legend's area from the right of a plot. It is empty if there is no room.
func (v View) takeLegend(plot *image.Rectangle) image.Rectangle {
	em := int(v.fontSize())
	width := 14 * em
	if v.NoLegend || v.Width < 4*width {
		return image.Rectangle{}
	}
	plot.Max.X -= width
	return image.Rect(plot.Max.X+em, plot.Min.Y, v.Width, plot.Max.Y)
}

// ageKey is the exponent and the first 7 bits of the mantissa: a logarithm, far finer than a row, for the price of a shift.
func ageKey(age int64) uint32 { return math.Float32bits(float32(age)) >> 16 }

func (l *layout) tabulateRows() {
	l.rowByAge = make([]uint16, ageKey(math.MaxInt64)+1)
	for key := ageKey(1); int(key) < len(l.rowByAge); key++ {
		age := float64(math.Float32frombits(key<<16 | 1<<15))
		b := l.bands[0]
		if age >= b.highest {
			b = l.bands[len(l.bands)-1]
		}
		l.rowByAge[key] = uint16(b.firstRow + min(max(int(b.share(age)*float64(b.rows)), 0), b.rows-1))
	}
}

// share is how far up the band an age is, from 0 to 1.
func (b band) share(age float64) float64 {
	return math.Log(age/b.lowest) / math.Log(b.highest/b.lowest)
}

// ageAt is the age at the lower edge of a row.
func (b band) ageAt(row int) float64 {
	return b.lowest * math.Pow(b.highest/b.lowest, float64(row-b.firstRow)/float64(b.rows))
}

// row places a call of some duration at some age. It stays in its own band all its life.
func (l *layout) row(age, duration int64) int {
	row := int(l.rowByAge[ageKey(age)])
	switch {
	case l.split == 0:
		return row
	case duration >= l.split:
		return max(row, l.bands[1].firstRow)
	}
	return min(row, l.bands[0].rows-1)
}

func (l *layout) bandOf(row int) int {
	if row < l.bands[0].rows {
		return 0
	}
	return len(l.bands) - 1
}

// hasDiscs tells whether columns are wide enough for round particles. If not, all pixel rows of a row are alike.
func (l *layout) hasDiscs() bool { return l.plot.Dx() >= 5*l.columns }

func (l *layout) areaOf(b band) image.Rectangle {
	return image.Rect(l.plot.Min.X, l.bottom(b.firstRow+b.rows), l.plot.Max.X, l.bottom(b.firstRow))
}

// left is the x of a column's left edge.
func (l *layout) left(column int) int { return l.plot.Min.X + column*l.plot.Dx()/l.columns }

// bottom is the y just below a row.
func (l *layout) bottom(row int) int { return l.plot.Max.Y - row*l.rowHeight }

// ranksOf returns a column's ranks [first, end).
func (l *layout) ranksOf(column int) (first, end int) {
	first = l.firstRank + column*l.group
	return first, min(first+l.group, l.endRank)
}

// xOf is the x of a rank's left edge.
func (l *layout) xOf(rank int) float64 {
	return float64(l.plot.Min.X) + float64((rank-l.firstRank)*l.plot.Dx())/float64(l.group*l.columns)
}
