package annotate

import (
	"fmt"
	"image"
	"image/color"
	"math"
)

// Shape is one stroke of an overlay, for something else to draw. The viewer keeps labels sharp over a coarse
// picture in this way.
type Shape struct {
	// Points holds the x and y of a polygon's corners, or of the start of a text's baseline.
	Points []float64 `json:"points"`
	// Inks are CSS colours. Several are spread from left to right over a rectangle.
	Inks []string `json:"inks"`
	// Behind says that the data hides the shape.
	Behind bool `json:"behind,omitempty"`

	Text string  `json:"text,omitempty"`
	Size float64 `json:"size,omitempty"`
	Halo string  `json:"halo,omitempty"`
}

// Sketch returns the shapes that [Draw] would put on a picture of the given size, in order.
func Sketch(size image.Point, overlay Overlay) (shapes []Shape) {
	canvas := NewCanvas(&image.NRGBA{Rect: image.Rectangle{Max: size}})
	canvas.sketch = func(shape Shape) { shapes = append(shapes, shape) }
	overlay.draw(canvas)
	return shapes
}

func shapeOf(inks []color.NRGBA, points ...Point) (shape Shape) {
	const mostInks = 65
	for i, count := 0, min(len(inks), mostInks); i < count; i++ {
		shape.Inks = append(shape.Inks, css(inks[i*(len(inks)-1)/max(count-1, 1)]))
	}
	for _, p := range points {
		shape.Points = append(shape.Points, math.Round(100*p.X)/100, math.Round(100*p.Y)/100)
	}
	return shape
}

func css(ink color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x%02x", ink.R, ink.G, ink.B, ink.A) }
