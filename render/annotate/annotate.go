// Package annotate draws colour bars, axes and labels over a finished picture.
//
// Everything is sized from the picture, so a print at any resolution looks alike.
// The typeface is Liberation Sans, with DejaVu for the characters that it lacks. Both are built into the program.
package annotate

import (
	"image"
	"image/color"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/render"
)

// Overlay is what to draw. Whatever is zero is left out.
type Overlay struct {
	Title string // top left
	Time  string // top right
	Bars  []ColorBar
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
}

func em(size image.Point) float64 { return max(leastEm, emShare*float64(min(size.X, size.Y))) }

// Margins returns how many pixels the annotation takes at each side, the top and the bottom of a picture.
// A box needs more, and most if it is seen face on, with its coordinates right below it.
func Margins(size image.Point, box, faceOn bool) (side, top, bottom float64) {
	switch {
	case min(size.X, size.Y) < leastSide:
		return 0, 0, 0
	case box && faceOn:
		side, bottom = 5, 7.8
	case box:
		side, bottom = 3.8, 6.3
	default:
		side, bottom = 1.3, 5.2
	}
	limit := 0.3 * float64(min(size.X, size.Y)) // the data comes first
	return min(limit, side*em(size)), 2.3 * em(size), min(limit, bottom*em(size))
}

// Draw puts the overlay on a picture whose bounds start at (0, 0).
func Draw(picture *image.NRGBA, overlay Overlay) { overlay.draw(NewCanvas(picture)) }

func (overlay Overlay) draw(canvas *Canvas) {
	size := canvas.picture.Rect.Size()
	if min(size.X, size.Y) < leastSide {
		return
	}
	s := sheet{Canvas: canvas, width: float64(size.X), height: float64(size.Y), ink: Ink(overlay.Background), units: overlay.Units}
	s.em = em(size)
	s.rule = max(1, int(s.em/16))
	s.Halo = Colour([3]float64(overlay.Background[:3]))
	s.Halo.A = uint8(170 * overlay.Background[3])

	if overlay.Camera != nil {
		s.axes(*overlay.Camera, overlay.corners())
	}
	s.colorBars(overlay.Bars, overlay.Camera != nil)
	s.Text(overlay.Time, s.em, Point{s.width - s.em, 1.5 * s.em}, Right, s.ink)
	titleSize := 1.2 * s.em
	room := s.width - 3*s.em - s.Width(overlay.Time, s.em)
	s.Text(s.Fit(overlay.Title, titleSize, room), titleSize, Point{s.em, 1.5 * s.em}, Left, s.ink)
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
