package typeset

import "slices"

// This file arranges the parts of a formula, much as TeX does within a line of text.

const (
	axisHeight = 0.3 // of a minus, and so of a fraction's bar
	gap        = 0.12
	// slant is how far an italic letter leans for each unit of its height.
	slant = 0.2
)

// spaced joins atoms, with room round the signs that stand between two things.
func spaced(atoms []atom, isScript bool) (line Line) {
	before := opening
	for i, a := range atoms {
		if a.class == space {
			line.Width += a.Width
			continue
		}
		isLast := !slices.ContainsFunc(atoms[i+1:], func(next atom) bool { return next.class != space })
		if a.class == binary && (before != ordinary && before != closing || isLast) {
			a.class = ordinary // a sign, as in −1
		}
		switch either := func(c class) bool { return before == c || a.class == c }; {
		case before == opening:
		case either(operator) && (either(ordinary) || before == closing || before == a.class):
			line.Width += 0.17
		case isScript:
		case either(relation) && before != a.class && !either(closing) || before == closing && a.class == relation:
			line.Width += 0.25
		case either(binary):
			line.Width += 0.2
		case before == punctuation:
			line.Width += 0.17
		}
		if before = a.class; a.class == closing {
			line.Width += line.overhang() / 2
		}
		line.Append(a.Line)
	}
	return line
}

// overhang is how far the last glyph leans beyond the line's width.
func (l Line) overhang() float64 {
	if len(l.Glyphs) == 0 {
		return 0
	}
	g := l.Glyphs[len(l.Glyphs)-1]
	return max(0, g.At.X+g.Size*shapeOf(g.Rune, g.Face).high.X-l.Width)
}

func (l *Line) addScripts(below, above Line) {
	if len(below.Glyphs)+len(above.Glyphs) == 0 {
		return
	}
	rise, drop := max(superscriptRise, l.Ascent-0.45, scriptSize*above.Descent+gap), max(0.17, l.Descent-0.05, scriptSize*below.Ascent-0.4)
	if lacking := gap - (rise - scriptSize*above.Descent) - (drop - scriptSize*below.Ascent); lacking > 0 && below.Glyphs != nil && above.Glyphs != nil {
		rise, drop = rise+lacking/2, drop+lacking/2
	}
	x, lean := l.Width, l.overhang()
	if below.Glyphs != nil {
		l.place(below, Point{x, drop}, scriptSize)
	}
	if above.Glyphs != nil {
		l.place(above, Point{x + lean + 0.02, -rise}, scriptSize)
	}
	l.Width += 0.04
}

func fraction(above, below Line) (line Line) {
	width := max(above.Width, below.Width) + 2*gap
	line.place(above, Point{(width - above.Width) / 2, -axisHeight - gap - above.Descent}, 1)
	line.place(below, Point{(width - below.Width) / 2, -axisHeight + gap + max(below.Ascent, 0.45)}, 1)
	line.stroke(Point{gap / 2, -axisHeight}, Point{width - gap/2, -axisHeight})
	line.Width = width
	return line
}

func root(index, inside Line) (line Line) {
	const indexSize, hook, signWidth = 0.5, 0.25, 0.55
	top, bottom := -max(inside.Ascent, 0.6)-gap, max(inside.Descent, 0.02)
	x, waist := max(0, indexSize*index.Width-hook), 0.55*bottom+0.45*top
	line.place(index, Point{0, waist - gap}, indexSize)
	line.place(inside, Point{x + signWidth + 0.05, 0}, 1)
	line.Width += line.overhang() + 0.05
	line.stroke(Point{x + 0.04, waist + 0.06}, Point{x + 0.14, waist}, Point{x + 0.3, bottom}, Point{x + signWidth, top}, Point{line.Width, top})
	line.Width += 0.05
	return line
}

// fenced puts something between delimiters that are as tall as it is.
func fenced(left, inside, right Line) (line Line) {
	fence := func(delimiter Line) {
		height := delimiter.Ascent + delimiter.Descent
		if wanted := inside.Ascent + inside.Descent; height > 0 && wanted > 1.15*height {
			size := wanted / height
			line.place(delimiter, Point{line.Width, inside.Descent - size*delimiter.Descent}, size)
		} else {
			line.Append(delimiter)
		}
	}
	fence(left)
	line.Append(inside)
	fence(right)
	return line
}

// lean is how far the top of the line lies to the right of its foot.
func (l Line) lean() float64 {
	if len(l.Glyphs) > 0 && l.Glyphs[0].Face.Has(Italic) {
		return slant * (l.Ascent - 0.25)
	}
	return 0
}

func overlined(line Line) Line {
	const inset = 0.06
	x, y := line.lean(), -line.Ascent-gap
	line.stroke(Point{x + inset, y}, Point{x + line.Width - inset, y})
	return line
}

// accent is a character that stands over others.
type accent struct {
	mark rune
	size float64
}

func accented(line Line, a accent) Line {
	s, width := shapeOf(a.mark, Regular), line.Width
	mark := Line{Glyphs: []Glyph{{Rune: a.mark, Face: s.face, Size: 1}}, Ascent: -s.low.Y}
	line.place(mark, Point{width/2 + line.lean() - a.size*(s.low.X+s.high.X)/2, -line.Ascent - 0.07 - a.size*s.high.Y}, a.size)
	line.Width = width
	return line
}
