package animate

import (
	"encoding/binary"
	"image"
	"image/color"
	"math"

	"github.com/oriel-hpc/oriel/render/annotate"
)

// These shapes are drawn thousands of times a frame, so unlike a Canvas's they touch only their own pixels, and allocate nothing.

func fill(picture *image.NRGBA, area image.Rectangle, c color.NRGBA) {
	pixel := binary.LittleEndian.Uint32([]byte{c.R, c.G, c.B, 255})
	start, width := area.Min.Y*picture.Stride+4*area.Min.X, 4*area.Dx()
	for range area.Dy() {
		for at := start; at < start+width; at += 4 {
			binary.LittleEndian.PutUint32(picture.Pix[at:], pixel)
		}
		start += picture.Stride
	}
}

func blend(picture *image.NRGBA, x, y int, c color.NRGBA, opacity float32) {
	pixel := picture.Pix[y*picture.Stride+4*x:][:3]
	c = mix(color.NRGBA{pixel[0], pixel[1], pixel[2], 255}, c, opacity)
	pixel[0], pixel[1], pixel[2] = c.R, c.G, c.B
}

func disc(picture *image.NRGBA, clip image.Rectangle, x, y, radius float64, c color.NRGBA, opacity float32) {
	area := image.Rect(int(x-radius-1), int(y-radius-1), int(x+radius+2), int(y+radius+2)).Intersect(clip)
	for py := area.Min.Y; py < area.Max.Y; py++ {
		for px := area.Min.X; px < area.Max.X; px++ {
			dx, dy := float64(px)+0.5-x, float64(py)+0.5-y
			if cover := radius + 0.5 - math.Sqrt(dx*dx+dy*dy); cover > 0 {
				blend(picture, px, py, c, opacity*float32(min(cover, 1)))
			}
		}
	}
}

type pen struct {
	colour  color.NRGBA
	opacity float32
	width   float64
}

// line draws the part of a line that is within clip, however far off its ends are.
func line(picture *image.NRGBA, clip image.Rectangle, from, to annotate.Point, p pen) {
	isSteep := math.Abs(to.Y-from.Y) > math.Abs(to.X-from.X)
	if isSteep { // so that x is always the longer way
		from.X, from.Y, to.X, to.Y = from.Y, from.X, to.Y, to.X
		clip = image.Rect(clip.Min.Y, clip.Min.X, clip.Max.Y, clip.Max.X)
	}
	if from.X == to.X {
		return
	}
	slope := (to.Y - from.Y) / (to.X - from.X)
	half := max(p.width, 1) / 2 * math.Hypot(1, slope)
	first, last := max(min(from.X, to.X), float64(clip.Min.X)), min(max(from.X, to.X), float64(clip.Max.X))
	for x := math.Floor(first+0.5) + 0.5; x < last; x++ {
		middle := from.Y + (x-from.X)*slope
		top, bottom := max(middle-half, float64(clip.Min.Y)), min(middle+half, float64(clip.Max.Y))
		for y := math.Floor(top); y < bottom && top < bottom; y++ {
			across, down := int(x), int(y)
			if isSteep {
				across, down = down, across
			}
			blend(picture, across, down, p.colour, p.opacity*float32(min(bottom, y+1)-max(top, y)))
		}
	}
}

// arrow draws a line with a head of some length at its end.
func arrow(picture *image.NRGBA, clip image.Rectangle, from, to annotate.Point, head float64, p pen) {
	back := from.Plus(to, -1)
	length := back.Length()
	if length == 0 {
		return
	}
	line(picture, clip, from, to, p)
	base, side := to.Plus(back, min(head/length, 1)), annotate.Point{X: -back.Y, Y: back.X}
	for _, sign := range [...]float64{-1, 1} {
		line(picture, clip, base.Plus(side, sign*0.45*head/length), to, p)
	}
}
