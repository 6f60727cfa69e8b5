package annotate

import (
	"image"
	"image/color"
	"math"
	"strings"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

// Canvas draws smooth text and lines on a picture. It is not safe for concurrent use.
type Canvas struct {
	// Halo, unless transparent, edges the text so that it can be read over anything.
	Halo color.NRGBA

	picture *image.NRGBA
	faces   map[faceKey]font.Face
	mix     func(pixel []uint8, ink color.NRGBA, cover uint8) // how ink meets a pixel
	sketch  func(Shape)                                       // if set, it gets the shapes, and the picture has no pixels
}

// Point is a place in the picture, in pixels from its top left corner.
type Point struct{ X, Y float64 }

func (p Point) plus(q Point, times float64) Point { return Point{p.X + q.X*times, p.Y + q.Y*times} }

func (p Point) length() float64 { return math.Hypot(p.X, p.Y) }

// Anchors say which point of a text's box Text puts at the given place. Any point between them serves too.
var (
	Left   = Point{0, 0.5}
	Centre = Point{0.5, 0.5}
	Right  = Point{1, 0.5}
)

const (
	digitHeight     = 0.72 // of the font's size
	superscriptSize = 0.7
	superscriptRise = 0.36
	superscripts    = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
	baseScripts     = "0123456789−"
)

// NewCanvas draws on picture.
func NewCanvas(picture *image.NRGBA) *Canvas {
	return &Canvas{picture: picture, faces: map[faceKey]font.Face{}, mix: over}
}

// faceKey names one of the typefaces at a size.
type faceKey struct {
	typeface int
	size     float64
}

// face returns the first typeface that has a character.
func (c *Canvas) face(r rune, size float64) font.Face {
	key := faceKey{max(0, typefaceOf(r)), size}
	if c.faces[key] == nil {
		c.faces[key], _ = opentype.NewFace(typefaces[key.typeface](), &opentype.FaceOptions{Size: size, DPI: 72}) // never fails
	}
	return c.faces[key]
}

// glyphs calls visit with each character of text and its offset from the start of the baseline,
// and returns the width. Superscripts are small raised digits, since the font lacks some of them.
func (c *Canvas) glyphs(text string, size float64, visit func(font.Face, rune, Point)) (width float64) {
	var letter fixed.Rectangle26_6 // the ink of the last one, over which an accent is centred
	var letterStart float64
	for _, r := range drawable(text) {
		scale, rise := 1.0, 0.0
		if at := strings.IndexRune(superscripts, r); at >= 0 {
			r = []rune(baseScripts)[len([]rune(superscripts[:at]))]
			scale, rise = superscriptSize, size*superscriptRise
		}
		face := c.face(r, size*scale)
		ink, advance, _ := face.GlyphBounds(r)
		if unicode.Is(unicode.Mn, r) {
			at := Point{letterStart + float64(letter.Min.X+letter.Max.X-ink.Min.X-ink.Max.X)/128, 0}
			if float64(ink.Max.Y)/64 < -size/3 { // it goes above, and must clear a tall letter
				at.Y = min(0, float64(letter.Min.Y-ink.Max.Y)/64-size/16)
			}
			visit(face, r, at)
			continue
		}
		visit(face, r, Point{width, -math.Round(rise)})
		letter, letterStart = ink, width
		width += float64(advance) / 64
	}
	return width
}

// Width measures a line of text whose font is size pixels high.
func (c *Canvas) Width(text string, size float64) float64 {
	return c.glyphs(text, size, func(font.Face, rune, Point) {})
}

// Fit shortens text, with an ellipsis, until it is no wider than width.
func (c *Canvas) Fit(text string, size, width float64) string {
	if c.Width(text, size) <= width {
		return text
	}
	kept, room := 0, width-c.Width("…", size)
	c.glyphs(text, size, func(_ font.Face, _ rune, at Point) {
		if at.X <= room {
			kept++
		}
	})
	return string([]rune(drawable(text))[:max(0, kept-1)]) + "…"
}

// Text draws one line. Its box is as high as a digit.
func (c *Canvas) Text(text string, size float64, at, anchor Point, ink color.NRGBA) {
	width := c.Width(text, size)
	start := Point{math.Round(at.X - anchor.X*width), math.Round(at.Y + (1-anchor.Y)*digitHeight*size)}
	if c.sketch != nil {
		shape := shapeOf([]color.NRGBA{ink}, start)
		if shape.Text, shape.Size, shape.Halo = text, size, css(c.Halo); text != "" {
			c.sketch(shape)
		}
		return
	}
	area := enclose(start.plus(Point{-0.5, -1.4}, size), start.plus(Point{width/size + 0.5, 0.6}, size))
	mask := image.NewAlpha(area.Intersect(c.picture.Rect))
	c.glyphs(text, size, func(face font.Face, r rune, offset Point) {
		dot := fixed.Point26_6{X: fixed.Int26_6(64 * (start.X + offset.X)), Y: fixed.Int26_6(64 * (start.Y + offset.Y))}
		(&font.Drawer{Dst: mask, Src: image.Opaque, Face: face, Dot: dot}).DrawString(string(r))
	})
	if c.Halo.A != 0 {
		c.paint(widen(mask, 1+int(size/24)), c.Halo)
	}
	c.paint(mask, ink)
}

// Line draws a straight line with square ends.
func (c *Canvas) Line(from, to Point, width float64, ink color.NRGBA) {
	along := to.plus(from, -1)
	if along.length() == 0 {
		return
	}
	side, half := Point{-along.Y, along.X}, width/2/along.length()
	c.Polygon(ink, from.plus(side, half), to.plus(side, half), to.plus(side, -half), from.plus(side, -half))
}

// Polygon fills the shape with the given corners, which should lie near the picture.
func (c *Canvas) Polygon(ink color.NRGBA, corners ...Point) {
	area := enclose(corners...).Intersect(c.picture.Rect)
	if area.Empty() {
		return
	}
	if c.sketch != nil {
		c.sketch(shapeOf([]color.NRGBA{ink}, corners...))
		return
	}
	raster := vector.NewRasterizer(area.Dx(), area.Dy())
	for i, corner := range corners {
		x, y := float32(corner.X-float64(area.Min.X)), float32(corner.Y-float64(area.Min.Y))
		if i == 0 {
			raster.MoveTo(x, y)
		} else {
			raster.LineTo(x, y)
		}
	}
	raster.ClosePath()
	mask := image.NewAlpha(area)
	raster.Draw(mask, area, image.Opaque, image.Point{})
	c.paint(mask, ink)
}

// Fill paints whole pixels. Several inks are spread from left to right.
func (c *Canvas) Fill(area image.Rectangle, inks ...color.NRGBA) {
	if c.sketch != nil {
		left, top, right, bottom := float64(area.Min.X), float64(area.Min.Y), float64(area.Max.X), float64(area.Max.Y)
		c.sketch(shapeOf(inks, Point{left, top}, Point{right, top}, Point{right, bottom}, Point{left, bottom}))
		return
	}
	inside := area.Intersect(c.picture.Rect)
	for y := inside.Min.Y; y < inside.Max.Y; y++ {
		for x := inside.Min.X; x < inside.Max.X; x++ {
			c.blend(x, y, inks[(x-area.Min.X)*len(inks)/area.Dx()], 255)
		}
	}
}

func (c *Canvas) paint(mask *image.Alpha, ink color.NRGBA) {
	for i, cover := range mask.Pix {
		if cover != 0 {
			c.blend(mask.Rect.Min.X+i%mask.Stride, mask.Rect.Min.Y+i/mask.Stride, ink, cover)
		}
	}
}

func (c *Canvas) blend(x, y int, ink color.NRGBA, cover uint8) {
	c.mix(c.picture.Pix[c.picture.PixOffset(x, y):][:4], ink, cover)
}

func over(pixel []uint8, ink color.NRGBA, cover uint8) {
	front := uint32(ink.A) * uint32(cover)
	back := uint32(pixel[3]) * (255*255 - front) / 255
	if front == 0 {
		return
	}
	for i, value := range [3]uint8{ink.R, ink.G, ink.B} {
		pixel[i] = uint8((uint32(value)*front + uint32(pixel[i])*back + (front+back)/2) / (front + back))
	}
	pixel[3] = uint8((front + back + 127) / 255)
}

// widen returns the mask grown by some pixels on every side.
func widen(mask *image.Alpha, pixels int) *image.Alpha {
	for _, stride := range []int{1, mask.Stride} {
		wide := image.NewAlpha(mask.Rect)
		for i, cover := range mask.Pix {
			for j := i - pixels*stride; cover != 0 && j <= i+pixels*stride; j += stride {
				if j >= 0 && j < len(wide.Pix) {
					wide.Pix[j] = max(wide.Pix[j], cover)
				}
			}
		}
		mask = wide
	}
	return mask
}

// enclose returns the pixels that the points' bounding box touches.
func enclose(points ...Point) (area image.Rectangle) {
	for _, p := range points {
		x, y := int(math.Floor(p.X)), int(math.Floor(p.Y))
		area = area.Union(image.Rect(x, y, x+1, y+1))
	}
	return area
}

// Colour converts red, green and blue from 0 to 1 to an opaque colour.
func Colour(rgb [3]float64) color.NRGBA {
	channel := func(x float64) uint8 { return uint8(math.Round(255 * min(1, max(0, x)))) }
	return color.NRGBA{channel(rgb[0]), channel(rgb[1]), channel(rgb[2]), 255}
}
