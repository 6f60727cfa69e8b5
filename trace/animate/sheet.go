package animate

import (
	"image"
	"image/color"
	"slices"

	"github.com/oriel-hpc/oriel/render/annotate"
)

// A sheet is a picture whose labels never overlap. Place them in the order of their importance: one that lacks room is left out.
type sheet struct {
	picture      *image.NRGBA
	canvas       *annotate.Canvas
	em           float64        // the height of the font, in pixels
	afterHeading annotate.Point // where more may be said on the first line
	labels       []label
}

type label struct {
	text       string
	at, anchor annotate.Point
	box        image.Rectangle
}

func newSheet(size image.Point, fontSize float64) *sheet {
	s := &sheet{picture: image.NewNRGBA(image.Rectangle{Max: size}), em: fontSize}
	s.canvas = annotate.NewCanvas(s.picture)
	fill(s.picture, s.picture.Rect, paper)
	return s
}

// copyFrom makes the sheet like another of its size.
func (s *sheet) copyFrom(other *sheet) {
	copy(s.picture.Pix, other.picture.Pix)
	s.labels = append(s.labels[:0], other.labels...)
}

// reserve claims room for a text, if it is in the picture and clear of all others.
func (s *sheet) reserve(text string, at, anchor annotate.Point) (label, bool) {
	width, margin := s.canvas.Width(text, s.em), s.em/5
	left := at.X - anchor.X*width
	l := label{text, at, anchor, image.Rect(int(left-margin), int(at.Y-0.55*s.em), int(left+width+margin+1), int(at.Y+0.65*s.em+1))}
	if !l.box.In(s.picture.Rect) || slices.ContainsFunc(s.labels, func(other label) bool { return other.box.Overlaps(l.box) }) {
		return label{}, false
	}
	s.labels = append(s.labels, l)
	return l, true
}

func (s *sheet) write(text string, at, anchor annotate.Point, colour color.NRGBA) bool {
	_, ok := s.reserve(text, at, anchor)
	if ok {
		s.canvas.Text(text, s.em, at, anchor, colour)
	}
	return ok
}

// writeOn writes a text at a place, and moves the place past it.
func (s *sheet) writeOn(at *annotate.Point, text string, colour color.NRGBA) bool {
	ok := s.write(text, *at, annotate.Left, colour)
	if ok {
		at.X += s.canvas.Width(text, s.em) + s.em
	}
	return ok
}
