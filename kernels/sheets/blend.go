package sheets

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/kernels"
)

// Veil is a ray's first sheets, blended.
type Veil struct {
	Depth  float32    // of the last of them
	Passed float32    // the share of the light that gets through
	Color  [3]float32 // premultiplied, from 0 to 1
}

// add puts a sheet behind the others.
func (v *Veil) add(s Sheet, opacity float32) {
	weight := v.Passed * opacity * (1.0 / 255)
	v.Color[0] += float32(weight * float32(uint8(s.Look)))
	v.Color[1] += float32(weight * float32(uint8(s.Look>>8)))
	v.Color[2] += float32(weight * float32(uint8(s.Look>>16)))
	v.Depth, v.Passed = s.depth(), v.Passed*(1-opacity)
}

// Over returns one channel of some fog behind the veil, given its premultiplied colour and the share of the light that it stops.
//
// A volume is drawn with each bit of fog seen through the sheets in front of it, and is then laid over all the sheets.
// That gives just what blending both in order of depth would: the fog puts back the colour that it wrongly hides of
// those sheets. So a volume's partial pictures stay ordinary ones, and none has to own a sheet.
func (v *Veil) Over(channel int, color, stopped float32) float32 {
	return float32(v.Passed*color) + float32(v.Color[channel]*stopped)
}

// Flatten writes every pixel of dst, which covers the sheets, with them blended from front to back.
func (s Stack) Flatten(ctx context.Context, threads int, dst kernels.Image) error {
	level := func(x float32) uint16 { return uint16(int32(float32(min(x, 1)*math.MaxUint16) + 0.5)) }
	return eachBand(ctx, threads, dst.Rect, func(_, y0, y1 int) {
		clear(dst.Pix[dst.Rect.Offset(dst.Rect.X0, y0):dst.Rect.Offset(dst.Rect.X0, y1)])
		for _, l := range s.rows(y0, y1) {
			for rest := l.Sheets; len(rest) > 0; {
				ray, v := firstRay(rest), Veil{Passed: 1}
				for i := 0; i < len(ray) && v.Passed >= darkest; i++ {
					if !l.Opacities.repeats(ray, i) {
						v.add(ray[i], l.Opacities.of(ray[i].Look))
					}
				}
				dst.Pix[dst.Rect.Offset(ray[0].pixel())] = kernels.Pixel{R: level(v.Color[0]), G: level(v.Color[1]), B: level(v.Color[2]), A: level(1 - v.Passed)}
				rest = rest[len(ray):]
			}
		}
	})
}

// Veils has, for each pixel of Rect, a veil for each of its sheets. Pixels outside Rect have none.
type Veils struct {
	Rect  kernels.Rect
	Spans [][2]uint32 // where each pixel's begin and end in All
	All   []Veil
}

// At returns a pixel's veils, from front to back.
func (v *Veils) At(x, y int) []Veil {
	if !v.Rect.Contains(x, y) {
		return nil
	}
	span := v.Spans[v.Rect.Offset(x, y)]
	return v.All[span[0]:span[1]]
}

// within calls do with the sheets of each row of r.
func (s Stack) within(r kernels.Rect, do func([]Sheet, Opacities)) {
	for _, l := range s.rows(r.Y0, r.Y1) {
		for rest := l.Sheets; len(rest) > 0; {
			_, y := rest[0].pixel()
			do(rest[find(rest, r.X0, y):find(rest, r.X1, y)], l.Opacities)
			rest = rest[find(rest, 0, y+1):]
		}
	}
}

// Count returns the number of sheets in r.
func (s Stack) Count(r kernels.Rect) (n int) {
	s.within(r, func(row []Sheet, _ Opacities) { n += len(row) })
	return n
}

// Blend fills in some veils, which have room for as many as [Stack.Count] gives.
func (s Stack) Blend(ctx context.Context, threads int, dst Veils) error {
	r := dst.Rect
	band := func(y0, y1 int) kernels.Rect { return kernels.Rect{X0: r.X0, Y0: y0, X1: r.X1, Y1: y1} }
	starts := []int{0}
	for y := r.Y0; y < r.Y1; y += rowsAtOnce {
		starts = append(starts, starts[len(starts)-1]+s.Count(band(y, min(y+rowsAtOnce, r.Y1))))
	}
	return eachBand(ctx, threads, r, func(i, y0, y1 int) {
		clear(dst.Spans[r.Offset(r.X0, y0):r.Offset(r.X0, y1)])
		next := starts[i]
		s.within(band(y0, y1), func(rest []Sheet, opacities Opacities) {
			for len(rest) > 0 {
				ray, v, first := firstRay(rest), Veil{Passed: 1}, next
				for i := 0; i < len(ray) && v.Passed >= darkest; i++ {
					if !opacities.repeats(ray, i) {
						v.add(ray[i], opacities.of(ray[i].Look))
						dst.All[next], next = v, next+1
					}
				}
				dst.Spans[r.Offset(ray[0].pixel())], rest = [2]uint32{uint32(first), uint32(next)}, rest[len(ray):]
			}
		})
	})
}
