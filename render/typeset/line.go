// Package typeset sets one line of text, with any mathematics in it, in the typefaces that are built into the program.
//
// It only places glyphs and strokes, so that pixels, PDF, SVG and the viewer's page all show the same line.
// The typeface is Liberation Sans, with DejaVu for the characters that it lacks.
package typeset

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Point is a place, with Y downwards.
type Point struct{ X, Y float64 }

// Plus returns p moved by a multiple of q.
func (p Point) Plus(q Point, times float64) Point { return Point{p.X + q.X*times, p.Y + q.Y*times} }

// Length is the distance from (0, 0).
func (p Point) Length() float64 { return math.Hypot(p.X, p.Y) }

// Line is text that has been set. Its lengths are in ems, from the start of its baseline.
type Line struct {
	Glyphs []Glyph
	// Strokes are the bars of fractions, the signs of roots, and lines over or under something.
	Strokes []Stroke
	// Ascent and Descent say how far the ink reaches above and below the baseline.
	Width, Ascent, Descent float64
}

// Glyph is a character in its place.
type Glyph struct {
	Rune          rune
	Face          Face
	At            Point
	Size, Advance float64
}

// Stroke is a line through some points.
type Stroke struct {
	Points []Point
	Width  float64
}

// Superscripts are the raised digits and the raised minus, which are set as small ones since the typeface lacks some of them.
const Superscripts = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"

const (
	baseScripts     = "0123456789−"
	scriptSize      = 0.7
	superscriptRise = 0.36
)

// Plain sets text as it is.
func Plain(text string, face Face) (line Line) {
	for _, r := range drawable(text) {
		line.addRune(r, face)
	}
	return line
}

// drawable joins letters with their accents, turns tabs and line ends into spaces, and drops what is invisible.
func drawable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsControl(r):
			return ' '
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		}
		return r
	}, norm.NFC.String(text))
}

func (l *Line) addRune(r rune, face Face) {
	size, at := 1.0, Point{X: l.Width}
	if i := strings.IndexRune(Superscripts, r); i >= 0 {
		r, size, at.Y = []rune(baseScripts)[len([]rune(Superscripts[:i]))], scriptSize, -superscriptRise
	}
	s := shapeOf(r, face)
	advance := s.advance * size
	if last := len(l.Glyphs) - 1; unicode.Is(unicode.Mn, r) && last >= 0 { // an accent is centred on the last letter
		base := l.Glyphs[last]
		letter := shapeOf(base.Rune, base.Face)
		at, advance = Point{X: base.At.X + (letter.low.X+letter.high.X-s.low.X-s.high.X)/2}, 0
		if s.high.Y < -1.0/3 { // it goes above, and must clear a tall letter
			at.Y = min(0, letter.low.Y-s.high.Y-1.0/16)
		}
	}
	l.Glyphs = append(l.Glyphs, Glyph{r, s.face, at, size, advance})
	l.Width, l.Ascent, l.Descent = l.Width+advance, max(l.Ascent, -at.Y-size*s.low.Y), max(l.Descent, at.Y+size*s.high.Y)
}

// place puts another line into this one, at a size. The width grows to hold it.
func (l *Line) place(other Line, at Point, size float64) {
	for _, g := range other.Glyphs {
		l.Glyphs = append(l.Glyphs, Glyph{g.Rune, g.Face, at.Plus(g.At, size), size * g.Size, size * g.Advance})
	}
	for _, s := range other.Strokes {
		moved := Stroke{Width: size * s.Width}
		for _, p := range s.Points {
			moved.Points = append(moved.Points, at.Plus(p, size))
		}
		l.Strokes = append(l.Strokes, moved)
	}
	l.Width, l.Ascent, l.Descent = max(l.Width, at.X+size*other.Width), max(l.Ascent, size*other.Ascent-at.Y), max(l.Descent, size*other.Descent+at.Y)
}

// Append adds another line at the end.
func (l *Line) Append(other Line) { l.place(other, Point{X: l.Width}, 1) }

func (l *Line) stroke(points ...Point) {
	const width = 0.06
	l.Strokes = append(l.Strokes, Stroke{points, width})
	for _, p := range points {
		l.Ascent, l.Descent = max(l.Ascent, width/2-p.Y), max(l.Descent, width/2+p.Y)
	}
}

// Within shortens the line, with an ellipsis, until it is no wider than width.
func (l Line) Within(width float64) Line {
	if l.Width <= width {
		return l
	}
	ellipsis := Plain("…", Regular)
	room, short := width-ellipsis.Width, Line{Ascent: l.Ascent, Descent: l.Descent}
	for _, g := range l.Glyphs {
		if g.At.X+g.Advance > room {
			break
		}
		short.Glyphs, short.Width = append(short.Glyphs, g), max(short.Width, g.At.X+g.Advance)
	}
	short.Strokes = slices.DeleteFunc(slices.Clone(l.Strokes), func(s Stroke) bool { return s.Points[len(s.Points)-1].X > room })
	short.Append(ellipsis)
	return short
}

// Shortened is [Line.Within] for plain text.
func Shortened(text string, width float64) string {
	line := Plain(text, Regular)
	if line.Width <= width {
		return text
	}
	return string([]rune(drawable(text))[:len(line.Within(width).Glyphs)-1]) + "…"
}

// Lacking returns the characters that no typeface has, each once. They are drawn as boxes.
func (l Line) Lacking() (lacking string) {
	for _, g := range l.Glyphs {
		if g.IsBox() && !strings.ContainsRune(lacking, g.Rune) {
			lacking += string(g.Rune)
		}
	}
	return lacking
}

// IsBox reports whether no typeface has the character.
func (g Glyph) IsBox() bool { return shapeOf(g.Rune, g.Face).index == 0 }

// Runs divides the glyphs into stretches that any program sets in the same way, given only where each begins.
func (l Line) Runs() (runs [][]Glyph) {
	start := 0
	for i, g := range l.Glyphs {
		if i+1 < len(l.Glyphs) {
			next := l.Glyphs[i+1]
			if next.Face == g.Face && next.Size == g.Size && next.At.Plus(g.At, -1).Plus(Point{X: g.Advance}, -1).Length() < 1e-9 && g.joins() && next.joins() {
				continue
			}
		}
		runs, start = append(runs, l.Glyphs[start:i+1]), i+1
	}
	return runs
}

func (g Glyph) joins() bool { return g.Advance > 0 && g.IsCommon() }

// IsCommon reports whether a typeface has the character, and its code has 16 bits. Embedded fonts hold only those.
func (g Glyph) IsCommon() bool { return g.Rune <= math.MaxUint16 && !g.IsBox() }
