package volume

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/f32"
)

// leastStep stands in for a smaller component of a ray's step, to be divided by.
const leastStep = 1e-20

// Fan is how the rays of a view vary along one axis of a field, with x and y
// counted in half pixels from the picture's centre.
type Fan struct {
	Start, StartX, StartY float32 // the ray's point at the depth of the anchor
	Step, StepX, StepY    float32 // its movement in one step of depth
	// Rising and Falling are the planes at which a ray that moves up or down
	// the axis enters and leaves the block's share.
	Rising, Falling [2]float32
}

// Rays is a view in a field's space.
//
// Step k of a ray is its stretch from Anchor + k to Anchor + k + 1 steps from
// the eye, and is sampled in the middle. Nothing here but Rising and Falling
// depends on the block, so all blocks agree on every sample to the last bit.
type Rays struct {
	Fans          [3]Fan
	Width, Height int32
	Spread        float32 // the squared tangent of half a pixel; 0 if orthographic
	Anchor        float32 // whole steps from the eye to just before the nearest that is drawn
	Near, PerUnit float32 // Anchor in world units, and the steps in one such unit
}

// Rays returns the view as one of m's fields sees it.
func (m *Marcher) Rays(f *Field, v *kernels.View) Rays {
	anchor := math.Floor(nearest(m.bounds, v) / m.step)
	near, half := float64(anchor*m.step), v.PixelSize/2
	r := Rays{
		Width: int32(v.Width), Height: int32(v.Height),
		Anchor: float32(anchor), Near: float32(near), PerUnit: float32(1 / m.step),
	}
	for i := range r.Fans {
		a, fan := &f.Axes[i], &r.Fans[i]
		right, up := v.Right[i]*half/a.unit, v.Up[i]*half/a.unit
		fan.Start = float32((v.Eye[i] - a.origin + float64(near*v.Forward[i])) / a.unit)
		fan.Step = float32(v.Forward[i] * m.step / a.unit)
		fan.Rising, fan.Falling = [2]float32{a.OwnFrom, a.OwnTo}, [2]float32{a.OwnTo, a.OwnFrom}
		if v.Orthographic {
			fan.StartX, fan.StartY = float32(right), float32(up)
			continue
		}
		r.Spread = float32(half * half)
		fan.StartX, fan.StartY = float32(right*near), float32(up*near)
		fan.StepX, fan.StepY = float32(right*m.step), float32(up*m.step)
		fan.forbidReturn(a.position(v.Eye[i]))
	}
	return r
}

// forbidReturn marks the planes that a ray leaves behind at the eye as crossed
// already. Otherwise rounding could take a ray that runs along a block's face
// across it towards the eye, against the order in which blocks are blended.
func (f *Fan) forbidReturn(eye float64) {
	const doubt = 1e-5
	for i := range 2 {
		if float64(f.Rising[i]) <= eye+doubt {
			f.Rising[i] = -infinity
		}
		if float64(f.Falling[i]) >= eye-doubt {
			f.Falling[i] = infinity
		}
	}
}

// nearest returns the least distance along any ray to a point of the box.
func nearest(b geom.Box, v *kernels.View) float64 {
	var gap geom.Vec
	for i, eye := range v.Eye {
		switch {
		case !v.Orthographic:
			gap[i] = min(max(eye, b.Min[i]), b.Max[i]) - eye
		case v.Forward[i] > 0:
			gap[i] = b.Min[i] - eye
		default:
			gap[i] = b.Max[i] - eye
		}
	}
	if v.Orthographic {
		return max(gap.Dot(v.Forward), 0)
	}
	return gap.Length()
}

// ray is one pixel's path through one field.
type ray struct {
	start, step [3]float32 // after s steps it is at start + s·step
	from, to    float32    // the stretch, in steps, that this block draws
}

// halfPixels returns the centre of pixel (x, y) as a Fan counts it.
func (r *Rays) halfPixels(x, y int) (right, up float32) {
	return float32(2*x + 1 - int(r.Width)), float32(int(r.Height) - 2*y - 1)
}

// pace says that a depth of z steps past the anchor is (z - lag)·stretch steps along a ray.
type pace struct{ lag, stretch float32 }

func (r *Rays) pace(x, y int) pace {
	px, py := r.halfPixels(x, y)
	tangent2 := float32(fma(px, px, py*py) * r.Spread)
	stretch := sqrt(tangent2 + 1)
	// The lag is Anchor/stretch - Anchor, in a form that stays exact for a far eye.
	return pace{-(tangent2 * r.Anchor / fma(stretch, stretch, stretch)), stretch}
}

// stepsTo returns how far along a ray a depth is.
func (r *Rays) stepsTo(depth float32, p pace) float32 {
	return f32.AtMost(fma(depth-r.Near, r.PerUnit, -p.lag)*p.stretch, infinity)
}

// path returns the line of the ray through pixel (x, y).
func (r *Rays) path(x, y int) (line ray, p pace) {
	px, py := r.halfPixels(x, y)
	p = r.pace(x, y)
	for i := range r.Fans {
		fan := &r.Fans[i]
		slant := fma(px, fan.StepX, fma(py, fan.StepY, fan.Step))
		line.start[i] = fma(p.lag, slant, fma(px, fan.StartX, fma(py, fan.StartY, fan.Start)))
		line.step[i] = slant / p.stretch
	}
	return line, p
}

// aim returns the ray through pixel (x, y), which ends at depth far.
//
// The grid, the clip box and far cut a ray anywhere, leaving part of a step.
// Blocks cut it only between steps, and two neighbours find the cut by the same
// arithmetic, so no step is dropped or drawn twice.
func (r *Rays) aim(f *Field, x, y int, far float32) ray {
	line, p := r.path(x, y)
	line.to = r.stepsTo(far, p)
	for i := range r.Fans {
		start, step := line.start[i], line.step[i]
		if f32.Abs(step) < leastStep {
			step = leastStep
		}
		enter, leave, own := f.Axes[i].Enter, f.Axes[i].Leave, r.Fans[i].Rising
		if step < 0 {
			enter, leave, own = leave, enter, r.Fans[i].Falling
		}
		pace := 1 / step
		line.from = f32.AtLeast((enter-start)*pace, line.from)
		line.to = f32.AtMost((leave-start)*pace, line.to)
		line.from = f32.AtLeast(ceil(fma(own[0]-start, pace, -0.5)), line.from)
		line.to = f32.AtMost(ceil(fma(own[1]-start, pace, -0.5)), line.to)
	}
	return line
}
