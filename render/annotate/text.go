package annotate

import (
	"fmt"
	"image"
	"image/color"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/oriel-hpc/oriel/render/typeset"
)

// Anchors say which point of a text's box Text puts at the given place. Any point between them serves too.
var (
	Left   = pt(0, 0.5)
	Centre = pt(0.5, 0.5)
	Right  = pt(1, 0.5)
)

const digitHeight = 0.72 // of the font's size

// faceKey names one of the typefaces at a size.
type faceKey struct {
	typeset.Face
	size float64
}

func (c *Canvas) face(key faceKey) font.Face {
	if c.faces[key] == nil {
		c.faces[key], _ = opentype.NewFace(key.Font(), &opentype.FaceOptions{Size: key.size, DPI: 72}) // never fails
	}
	return c.faces[key]
}

// Width measures a line of plain text whose font is size pixels high.
func (c *Canvas) Width(text string, size float64) float64 {
	return size * typeset.Plain(text, typeset.Regular).Width
}

// Fit shortens plain text, with an ellipsis, until it is no wider than width.
func (c *Canvas) Fit(text string, size, width float64) string {
	return typeset.Shortened(text, width/size)
}

// Text draws one line of plain text. Its box is as high as a digit.
func (c *Canvas) Text(text string, size float64, at, anchor Point, ink color.NRGBA) {
	c.write(typeset.Plain(text, typeset.Regular), size, at, anchor, ink)
}

// setLabel sets text that may have mathematics, no wider than width.
func setLabel(text string, size, width float64) typeset.Line {
	line, _ := typeset.Label(text, typeset.Regular) // [Problems] tells of it
	return line.Within(width / size)
}

// Problems says what cannot be drawn of some labels.
func Problems(labels ...string) (notes []string) {
	var all typeset.Line
	for _, text := range labels {
		line, err := typeset.Label(text, typeset.Regular)
		if all.Append(line); err != nil {
			notes = append(notes, err.Error())
		}
	}
	if lacking := all.Lacking(); lacking != "" {
		notes = append(notes, fmt.Sprintf("the built-in fonts lack %q, which shows as boxes; reword the title or the layer's label", lacking))
	}
	return notes
}

// write draws a line that has been set. Its baselines lie on whole pixels, which keeps small text sharp.
func (c *Canvas) write(line typeset.Line, size float64, at, anchor Point, ink color.NRGBA) {
	start := pt(math.Round(at.X-anchor.X*size*line.Width), math.Round(at.Y+(1-anchor.Y)*digitHeight*size))
	if c.sketch != nil {
		for _, run := range line.Runs() {
			c.sketch(Shape{Points: []Point{start}, Inks: []color.NRGBA{ink}, Glyphs: run, Size: size, Halo: c.Halo})
		}
		for _, stroke := range line.Strokes {
			c.Stroke(scaled(stroke.Points, start, size), size*stroke.Width, ink)
		}
		return
	}
	if len(line.Glyphs)+len(line.Strokes) == 0 {
		return
	}
	area := enclose(start.Plus(pt(-0.5, -line.Ascent-0.3), size), start.Plus(pt(line.Width+0.5, line.Descent+0.3), size))
	mask := image.NewAlpha(area.Intersect(c.picture.Rect))
	for _, g := range line.Glyphs {
		at := start.Plus(g.At, size)
		dot := fixed.Point26_6{X: fixed.Int26_6(64 * at.X), Y: fixed.I(int(math.Round(at.Y)))}
		(&font.Drawer{Dst: mask, Src: image.Opaque, Face: c.face(faceKey{g.Face, size * g.Size}), Dot: dot}).DrawString(string(g.Rune))
	}
	for _, stroke := range line.Strokes {
		coverStroke(mask, scaled(stroke.Points, start, size), size*stroke.Width)
	}
	if c.Halo.A != 0 {
		c.paint(widen(mask, int(haloWidth(size))), c.Halo)
	}
	c.paint(mask, ink)
}

// haloWidth is how far the halo reaches beyond text of some size.
func haloWidth(size float64) float64 { return 1 + size/24 }

func scaled(points []Point, origin Point, size float64) []Point {
	placed := make([]Point, len(points))
	for i, p := range points {
		placed[i] = origin.Plus(p, size)
	}
	return placed
}
