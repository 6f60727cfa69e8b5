package annotate

import (
	"image"
	"image/color"
	"math"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/vector"

	"github.com/oriel-hpc/oriel/render/typeset"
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
type Point = typeset.Point

func pt(x, y float64) Point { return Point{X: x, Y: y} }

// NewCanvas draws on picture.
func NewCanvas(picture *image.NRGBA) *Canvas {
	return &Canvas{picture: picture, faces: map[faceKey]font.Face{}, mix: over}
}

// Part returns an area of a picture as one of its own, which starts at (0, 0) and shares the pixels.
func Part(picture *image.NRGBA, area image.Rectangle) *image.NRGBA {
	part := &image.NRGBA{Stride: picture.Stride, Rect: image.Rectangle{Max: area.Size()}}
	if picture.Pix != nil {
		part.Pix = picture.Pix[picture.PixOffset(area.Min.X, area.Min.Y):]
	}
	return part
}

// within returns a canvas for an area of this one.
func (c *Canvas) within(area image.Rectangle) *Canvas {
	inner := *c
	if inner.picture = Part(c.picture, area); c.sketch != nil {
		inner.sketch = func(shape Shape) {
			if shape.clipTo(area.Size()) {
				c.sketch(shape.moved(pt(float64(area.Min.X), float64(area.Min.Y))))
			}
		}
	}
	return &inner
}

// Line draws a straight line with square ends.
func (c *Canvas) Line(from, to Point, width float64, ink color.NRGBA) {
	if from == to {
		return
	}
	if c.sketch != nil {
		c.sketch(Shape{Points: []Point{from, to}, Width: width, Inks: []color.NRGBA{ink}})
		return
	}
	c.Polygon(ink, band(from, to, width)...)
}

// band returns the corners of a line of some width.
func band(from, to Point, width float64) []Point {
	along := to.Plus(from, -1)
	side, half := pt(-along.Y, along.X), width/2/along.Length()
	return []Point{from.Plus(side, -half), to.Plus(side, -half), to.Plus(side, half), from.Plus(side, half)}
}

// Stroke draws a line through some points, with round corners and ends. One point makes a dot.
func (c *Canvas) Stroke(points []Point, width float64, ink color.NRGBA) {
	if c.sketch != nil {
		c.sketch(Shape{Points: points, Width: width, Round: true, Inks: []color.NRGBA{ink}})
		return
	}
	margin := int(width/2) + 1
	mask := image.NewAlpha(enclose(points...).Inset(-margin).Intersect(c.picture.Rect))
	coverStroke(mask, points, width)
	c.paint(mask, ink)
}

// coverStroke gives each pixel near a line the cover that its distance from it calls for.
func coverStroke(mask *image.Alpha, points []Point, width float64) {
	const piece = 16 // pixels; shorter pieces have smaller boxes
	for i, end := range points {
		start := points[max(i-1, 0)]
		pieces := 1 + int(end.Plus(start, -1).Length()/piece)
		along := Point{}.Plus(end.Plus(start, -1), 1/float64(pieces))
		square := max(along.X*along.X+along.Y*along.Y, 1e-12)
		for k := range pieces {
			from := start.Plus(along, float64(k))
			area := enclose(from, from.Plus(along, 1)).Inset(-int(width/2) - 1).Intersect(mask.Rect)
			for y := area.Min.Y; y < area.Max.Y; y++ {
				for x := area.Min.X; x < area.Max.X; x++ {
					to := pt(float64(x)+0.5, float64(y)+0.5).Plus(from, -1)
					to = to.Plus(along, -min(1, max(0, (to.X*along.X+to.Y*along.Y)/square)))
					cover, pixel := width/2+0.5-math.Sqrt(to.X*to.X+to.Y*to.Y), &mask.Pix[mask.PixOffset(x, y)]
					*pixel = max(*pixel, uint8(255*min(1, max(0, cover))))
				}
			}
		}
	}
}

// Polygon fills the shape with the given corners, which should lie near the picture.
func (c *Canvas) Polygon(ink color.NRGBA, corners ...Point) {
	area := enclose(corners...).Intersect(c.picture.Rect)
	if area.Empty() {
		return
	}
	if c.sketch != nil {
		c.sketch(Shape{Points: corners, Inks: []color.NRGBA{ink}})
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
		c.sketch(Shape{Points: []Point{pt(left, top), pt(right, top), pt(right, bottom), pt(left, bottom)}, Inks: inks})
		return
	}
	inside := area.Intersect(c.picture.Rect)
	row := func(y int) []uint8 { return c.picture.Pix[c.picture.PixOffset(inside.Min.X, y):][:4*inside.Dx()] }
	isOpaque := !slices.ContainsFunc(inks, func(ink color.NRGBA) bool { return ink.A < 255 })
	for y := inside.Min.Y; y < inside.Max.Y; y++ {
		if y > inside.Min.Y && isOpaque {
			copy(row(y), row(y-1))
			continue
		}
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
