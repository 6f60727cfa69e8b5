package annotate

import (
	"fmt"
	"image"
	"image/color"
	"math"

	"github.com/oriel-hpc/oriel/render/typeset"
)

// Shape is a polygon, a line or some text, for something else to draw: a PDF or SVG file, or the viewer's page, which keeps
// labels sharp over a coarse picture in this way.
type Shape struct {
	// Points are a polygon's corners, those of a line, or the start of a text's baseline.
	Points []Point
	// Inks has one colour, or several that are spread from left to right over a rectangle.
	Inks []color.NRGBA
	// Width makes it a line, whose corners and ends may be Round.
	Width float64
	Round bool
	// Behind says that the data hides the line.
	Behind bool

	// Glyphs make it text. They are one of [typeset.Line.Runs], and Size is the em that they are measured in.
	Glyphs []typeset.Glyph
	Size   float64
	Halo   color.NRGBA
}

// Sketch returns the shapes that [Draw] would put on a picture of the given size, in order.
func Sketch(size image.Point, annotation Annotation) (shapes []Shape) {
	canvas := NewCanvas(&image.NRGBA{Rect: image.Rectangle{Max: size}})
	canvas.sketch = func(shape Shape) { shapes = append(shapes, shape) }
	annotation.draw(canvas)
	return shapes
}

func (s Shape) moved(by Point) Shape {
	s.Points = scaled(s.Points, by, 1)
	return s
}

// clipTo cuts a straight line off at the edges of a panel, as pixels are, and reports whether anything of the shape lies within.
func (s *Shape) clipTo(size image.Point) bool {
	if len(s.Points) != 2 || s.Width == 0 {
		return enclose(s.Points...).Overlaps(image.Rectangle{Max: size})
	}
	from, along, enter, leave := s.Points[0], s.Points[1].Plus(s.Points[0], -1), 0.0, 1.0
	for _, axis := range [][3]float64{{from.X, along.X, float64(size.X)}, {from.Y, along.Y, float64(size.Y)}} {
		near, far := -axis[0]/axis[1], (axis[2]-axis[0])/axis[1] // infinite for a line that runs along the edge
		enter, leave = max(enter, min(near, far)), min(leave, max(near, far))
	}
	s.Points = []Point{from.Plus(along, enter), from.Plus(along, leave)}
	return enter <= leave
}

// Text returns the characters, where their baseline starts, and the size of their font.
func (s Shape) Text() (text string, start Point, size float64) {
	for _, g := range s.Glyphs {
		text += string(g.Rune)
	}
	return text, s.Points[0].Plus(s.Glyphs[0].At, s.Size), s.Size * s.Glyphs[0].Size
}

// Contours returns the outlines of the characters.
func (s Shape) Contours() (contours [][]Point) {
	for _, g := range s.Glyphs {
		for _, contour := range g.Contours() {
			contours = append(contours, scaled(contour, s.Points[0], s.Size))
		}
	}
	return contours
}

// HaloWidth is that of the line which, drawn along the contours, makes the halo.
func (s Shape) HaloWidth() float64 { return 2 * haloWidth(s.Size) }

// PageShape is a shape for the viewer's page, with colours as in CSS, and with the x and y of each point in turn.
type PageShape struct {
	Points []float64 `json:"points"`
	Inks   []string  `json:"inks"`
	Width  float64   `json:"width,omitempty"`
	Round  bool      `json:"round,omitempty"`
	Behind bool      `json:"behind,omitempty"`

	Text   string  `json:"text,omitempty"`
	Size   float64 `json:"size,omitempty"`
	Italic bool    `json:"italic,omitempty"`
	Bold   bool    `json:"bold,omitempty"`
	Halo   string  `json:"halo,omitempty"`
}

// ForPage is [Sketch] for the viewer's page.
func ForPage(size image.Point, annotation Annotation) (shapes []PageShape) {
	const mostInks = 65
	for _, s := range Sketch(size, annotation) {
		sent := PageShape{Width: s.Width, Round: s.Round, Behind: s.Behind}
		if s.Glyphs != nil {
			sent.Text, s.Points[0], sent.Size = s.Text()
			sent.Italic, sent.Bold, sent.Halo = s.Glyphs[0].Face.Has(typeset.Italic), s.Glyphs[0].Face.Has(typeset.Bold), css(s.Halo)
		}
		for i, count := 0, min(len(s.Inks), mostInks); i < count; i++ {
			sent.Inks = append(sent.Inks, css(s.Inks[i*(len(s.Inks)-1)/max(count-1, 1)]))
		}
		for _, p := range s.Points {
			sent.Points = append(sent.Points, math.Round(100*p.X)/100, math.Round(100*p.Y)/100)
		}
		shapes = append(shapes, sent)
	}
	return shapes
}

func css(ink color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x%02x", ink.R, ink.G, ink.B, ink.A) }

// Over returns the shapes for a picture that has been drawn, whose background has some colour. They need no depth:
// a line behind the data is cut to the pieces that show, and text has a halo only where there is data under it.
func Over(picture *image.NRGBA, background [4]float64, annotation Annotation) (shapes []Shape) {
	paper := Colour([3]float64(background[:3]))
	departure := func(x, y int) int {
		p := picture.NRGBAAt(x, y)
		if background[3] == 0 {
			return int(p.A)
		}
		return departureOf([]uint8{p.R, p.G, p.B}, paper)
	}
	for _, s := range Sketch(picture.Rect.Size(), annotation) {
		if s.Behind {
			shapes = append(shapes, s.pieces(departure)...)
			continue
		}
		if s.Glyphs != nil && !s.coversData(picture.Rect, departure) {
			s.Halo = color.NRGBA{}
		}
		shapes = append(shapes, s)
	}
	return shapes
}

func (s Shape) coversData(picture image.Rectangle, departure func(x, y int) int) bool {
	const noticeable = 24
	_, start, size := s.Text()
	last := s.Glyphs[len(s.Glyphs)-1]
	area := enclose(start.Plus(pt(0, -digitHeight), size), s.Points[0].Plus(last.At, s.Size).Plus(pt(last.Advance, 0), s.Size)).Intersect(picture)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if departure(x, y) > noticeable {
				return true
			}
		}
	}
	return false
}

// pieces cuts a straight line where the data begins to hide it, and fades it in a few stages as [sheet.under] does.
func (s Shape) pieces(departure func(x, y int) int) (pieces []Shape) {
	const stages = 3
	along, ink := s.Points[1].Plus(s.Points[0], -1), s.Inks[0]
	steps, before := int(along.Length())+1, 0
	at := func(step float64) Point { return s.Points[0].Plus(along, step/float64(steps)) }
	for i := range steps {
		hidden := 0
		for _, p := range band(at(float64(i)), at(float64(i+1)), s.Width+2) { // a line along the data's edge would come and go
			hidden = max(hidden, departure(int(p.X), int(p.Y)))
		}
		stage := max(0, stages-(stages*hidden+int(ink.A)/2)/int(ink.A))
		if stage > 0 && stage != before {
			faded := color.NRGBA{ink.R, ink.G, ink.B, uint8(stage * int(ink.A) / stages)}
			pieces = append(pieces, Shape{Points: []Point{at(float64(i)), {}}, Width: s.Width, Inks: []color.NRGBA{faded}})
		}
		if before = stage; stage > 0 {
			pieces[len(pieces)-1].Points[1] = at(float64(i + 1))
		}
	}
	return pieces
}
