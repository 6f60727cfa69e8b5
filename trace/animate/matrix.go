package animate

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/trace"
)

// A Matrix is the picture of a traffic matrix: senders down, receivers across, and the totals of each in the margins.
type Matrix struct {
	Traffic trace.Traffic
	Picture *image.NRGBA
	Cells   image.Rectangle
}

// NewMatrix counts the traffic of the calls that a view shows, and draws it in a square within the view's size.
func NewMatrix(t *trace.Trace, v View) Matrix {
	const mostCells = 128
	count := t.Traffic
	if family := trace.FamilyOf(v.Function); family == trace.FamilyReceive || family == trace.FamilyWait {
		count = t.TrafficReceived // such calls send nothing
	}
	filter := v.Filter(t)
	m, side, fontSize := count(v.Window(t), mostCells, func(c trace.Call) bool { return filter.Keeps(&c) }), min(v.Width, v.Height), v.fontSize()
	s := newSheet(image.Pt(side, side), fontSize)
	em := int(fontSize)
	left := int(s.canvas.Width(humanize.Comma(int64(m.End-1)), fontSize)) + em + em/2
	length := max(side-max(left+3*em, 8*em), 1)
	cells := image.Rect(left, 3*em, left+length, 3*em+length)
	edge := func(i int) int { return i * length / m.Side }
	span := func(i int) (from, to int) { return edge(i), max(edge(i+1), edge(i)+1) }

	fill(s.picture, cells, field)
	colourOf, least, most := trafficColours(m)
	for i, messages := range m.Messages {
		if messages > 0 {
			top, bottom := span(i / m.Side)
			from, to := span(i % m.Side)
			fill(s.picture, image.Rect(from, top, to, bottom).Add(cells.Min), colourOf(m.Bytes[i]))
		}
	}
	sent, received := m.Totals()
	mostSent, mostReceived := slices.Max(sent), slices.Max(received)
	bar := func(total, most uint64) int {
		return int(math.Ceil(2 * fontSize * float64(total) / float64(max(most, 1))))
	}
	for i := range m.Side {
		from, to := span(i)
		if length >= 4*m.Side {
			to--
		}
		fill(s.picture, image.Rect(0, from, bar(sent[i], mostSent), to).Add(image.Pt(cells.Max.X+em/3, cells.Min.Y)), faint)
		fill(s.picture, image.Rect(from, 0, to, bar(received[i], mostReceived)).Add(image.Pt(cells.Min.X, cells.Max.Y+em/3)), faint)
	}

	s.write("from ↓  to →", annotate.Point{X: fontSize / 2, Y: 0.8 * fontSize}, annotate.Left, faint)
	for _, tick := range annotate.LinearTicks(float64(m.First), float64(m.End-1), min(max(length/(2*em), 2), m.End-m.First)) {
		if rank := int(tick.Value); float64(rank) == tick.Value {
			along := (float64(rank-m.First) + 0.5) * float64(length) / float64(m.Side*m.Group)
			s.write(humanize.Comma(int64(rank)), annotate.Point{X: float64(left) - 0.8*fontSize, Y: float64(cells.Min.Y) + along}, annotate.Right, ink)
			s.write(humanize.Comma(int64(rank)), annotate.Point{X: float64(left) + along, Y: float64(cells.Min.Y) - 0.8*fontSize}, annotate.Centre, ink)
		}
	}
	if least <= most {
		below := float64(cells.Max.Y) + 3*fontSize
		s.write("sent ≤ "+humanize.IBytes(mostSent), annotate.Point{X: float64(side) - fontSize/2, Y: 0.8 * fontSize}, annotate.Right, faint)
		s.write("received ≤ "+humanize.IBytes(mostReceived), annotate.Point{X: float64(left), Y: below}, annotate.Left, faint)
		s.drawScale(annotate.Point{X: float64(left), Y: below + 1.3*fontSize}, least, most, colourOf)
	}
	return Matrix{m, s.picture, cells}
}

// trafficColours is logarithmic in bytes between the least and the most of the cells that have a message.
func trafficColours(m trace.Traffic) (colourOf func(bytes uint64) color.NRGBA, least, most uint64) {
	least = math.MaxUint64
	for i, bytes := range m.Bytes {
		if m.Messages[i] > 0 {
			least, most = min(least, bytes), max(most, bytes)
		}
	}
	low, high := math.Log1p(float64(least)), math.Log1p(float64(most))
	return func(bytes uint64) color.NRGBA {
		if high <= low {
			return busiest
		}
		return mix(quietest, busiest, float32((math.Log1p(float64(bytes))-low)/(high-low)))
	}, least, most
}

func (s *sheet) drawScale(at annotate.Point, least, most uint64, colourOf func(uint64) color.NRGBA) {
	width := s.em
	if least < most {
		s.write(humanize.IBytes(least), at, annotate.Left, faint)
		at.X, width = at.X+s.canvas.Width(humanize.IBytes(least), s.em)+s.em/2, 4*s.em
	}
	var inks []color.NRGBA
	for i := range 16 {
		inks = append(inks, mix(colourOf(least), colourOf(most), float32(i)/15))
	}
	s.canvas.Fill(image.Rect(int(at.X), int(at.Y-s.em/3), int(at.X+width), int(at.Y+s.em/3)), inks...)
	s.write(humanize.IBytes(most)+" a cell", annotate.Point{X: at.X + width + s.em/2, Y: at.Y}, annotate.Left, faint)
}
