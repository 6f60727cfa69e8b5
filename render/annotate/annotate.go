// Package annotate draws colour bars, axes and labels over a finished picture.
//
// Everything is sized from the text, and that by default from the picture, so a print at any resolution looks alike.
// The same layout gives pixels, or shapes for vector files and the viewer's page.
package annotate

import (
	"cmp"
	"image"
	"image/color"
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/typeset"
)

// Overlay is what to draw. Whatever is zero is left out.
type Overlay struct {
	// Title goes to the top left, and Time to the top right. They are labels as in [typeset.Label].
	Title, Time string
	// Em is the size of the text in pixels. If it is 0, the picture's size decides.
	Em   float64
	Bars []ColorBar
	// Camera is the picture's own. With it, the bottom left corner shows where x, y and z point.
	Camera *render.Camera
	// Box gets its far walls outlined, and coordinates along three edges, as Camera sees them.
	Box *render.Box
	// Cell takes the place of Box, and may be tilted.
	Cell *dataset.SimulationCell
	// Units stand beside the names of the axes of Box or Cell.
	Units [3]string
	// Background chooses light or dark ink. A transparent one has the colour of the paper that it will end up on.
	Background [4]float64
}

// Annotation is what is drawn over a picture: an [Overlay], a [Figure] or a [Plot].
type Annotation interface {
	// Pictures returns the areas that show data, in a picture of some size. The rest is background.
	Pictures(size image.Point) []image.Rectangle
	draw(*Canvas)
}

// Draw puts the annotation on a picture whose bounds start at (0, 0).
func Draw(picture *image.NRGBA, annotation Annotation) { annotation.draw(NewCanvas(picture)) }

const (
	emShare = 1.0 / 44 // the text's size, as a share of the picture's shorter side
	leastEm = 9        // pixels; smaller text cannot be read
	// leastSide is the shorter side, in pixels, below which annotation would bury the picture.
	leastSide = 96
)

// sheet is a canvas with the sizes and ink for one picture.
type sheet struct {
	*Canvas
	width, height float64
	em            float64 // the text's size, and the unit of the layout
	rule          int     // the width of a thin line
	ink           color.NRGBA
	units         [3]string
	titleSize     float64
}

func newSheet(canvas *Canvas, em float64, background [4]float64) sheet {
	size := canvas.picture.Rect.Size()
	s := sheet{Canvas: canvas, width: float64(size.X), height: float64(size.Y), em: em, rule: max(1, int(em/16)), ink: Ink(background), titleSize: 1.2 * em}
	s.Halo = Colour([3]float64(background[:3]))
	s.Halo.A = uint8(170 * background[3])
	return s
}

// Em returns the size of text that suits a picture, in pixels.
func Em(size image.Point) float64 { return max(leastEm, emShare*float64(min(size.X, size.Y))) }

// Frame is what decides how much room annotation takes round the data.
type Frame struct {
	Size image.Point
	Em   float64
	// A Box needs more, and most if it is seen FaceOn, with its coordinates right below it.
	Box, FaceOn bool
	// IsPanel says that the picture is one of a [Figure], which draws the colour bars elsewhere. It may have a Triad.
	IsPanel, Triad bool
}

// Margins returns how many pixels the annotation takes at each side, the top and the bottom of a picture.
func (f Frame) Margins() (side, top, bottom float64) {
	const barsHeight = 4.3
	switch {
	case min(f.Size.X, f.Size.Y) < leastSide:
		return 0, 0, 0
	case f.Box && f.FaceOn:
		side, bottom = 5, 7.8
	case f.Box:
		side, bottom = 3.8, 6.3
	default:
		side, bottom = 1.3, 5.2
	}
	if f.IsPanel && (f.Box || !f.Triad) {
		bottom -= barsHeight
	}
	share := 0.3 // the data comes first, unless larger text has been asked for
	if f.Em > Em(f.Size) {
		share = 0.42
	}
	width, height := float64(f.Size.X), float64(f.Size.Y)
	limit := share * min(width, height)
	return min(limit, side*f.Em), min(limit, 2.3*f.Em), min(limit, bottom*f.Em)
}

// Pictures returns the whole picture.
func (overlay Overlay) Pictures(size image.Point) []image.Rectangle {
	return []image.Rectangle{{Max: size}}
}

func (overlay Overlay) draw(canvas *Canvas) {
	size := canvas.picture.Rect.Size()
	if min(size.X, size.Y) < leastSide {
		return
	}
	s := newSheet(canvas, cmp.Or(overlay.Em, Em(size)), overlay.Background)
	left := 2 * s.em
	if s.units = overlay.Units; overlay.Camera != nil {
		s.axes(*overlay.Camera, overlay.corners(), true)
		left = (triadWidth + 1) * s.em
	}
	s.colorBars(overlay.Bars, left)
	s.heading("", overlay.Title, overlay.Time)
}

// heading writes a title at the top left, after a tag in bold, and the time at the top right.
func (s sheet) heading(tag, title, time string) {
	at, room := pt(s.em, 1.5*s.em), s.width-2*s.em
	if time != "" {
		line := setLabel(time, s.em, room)
		s.write(line, s.em, pt(s.width-s.em, at.Y), Right, s.ink)
		room -= (line.Width + 1) * s.em
	}
	var line typeset.Line
	if tag != "" {
		line, _ = typeset.Label(tag, typeset.Bold) // [Problems] tells of it
		line.Width += 0.5
	}
	line.Append(setLabel(title, 1, math.Inf(1)))
	s.write(line.Within(room/s.titleSize), s.titleSize, at, Left, s.ink)
}

// corners returns those of the cell or the box, or nil.
func (overlay Overlay) corners() *boxCorners {
	var corners boxCorners
	for i := range corners {
		switch {
		case overlay.Cell != nil:
			corners[i] = overlay.Cell.Corner(i)
		case overlay.Box != nil:
			corners[i] = overlay.Box.Corner(i)
		default:
			return nil
		}
	}
	return &corners
}

// Ink returns a colour for text and lines that stands out from the background.
func Ink(background [4]float64) color.NRGBA {
	if luma := 0.299*background[0] + 0.587*background[1] + 0.114*background[2]; luma > 0.5 {
		return color.NRGBA{25, 25, 28, 255}
	}
	return color.NRGBA{232, 232, 235, 255}
}
