package kernels

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// Camera is a right-handed camera as a user describes it.
type Camera struct {
	Eye, LookAt, Up geom.Vec
	FOV             float64 // vertical field of view, in degrees
	Orthographic    bool
	// Height is the world height of an orthographic picture. Zero takes the
	// height that FOV gives at LookAt.
	Height float64
}

// View gives each pixel of a picture its ray. It is plain data: send it to
// every rank, and all get the same rays to the last bit.
type View struct {
	Width, Height      int
	Eye                geom.Vec
	Forward, Right, Up geom.Vec // orthonormal
	// PixelSize is the world width of a pixel: at depth 1 in perspective, and
	// at every depth if Orthographic.
	PixelSize    float64
	Orthographic bool

	// Light, unless it is zero, is the unit direction in which the light shines on surfaces, in place of Forward.
	Light geom.Vec
	// NoLines leaves out lines and dots, whose width is in pixels. It is for the views that find shadows.
	NoLines bool
	// UnlitShift is added to the layer's index where a hit is on an unlit line or dot, up to 255. Shading can then
	// tell those from the lit surfaces of the same layer.
	UnlitShift uint8
}

// NewView returns the view of a camera for a picture of the given size.
func NewView(c Camera, width, height int) (View, error) {
	if width < 1 || height < 1 {
		return View{}, fault.Inputf("the picture's size is %d by %d; both must be at least 1", width, height)
	}
	sight := c.LookAt.Sub(c.Eye)
	if !positive(sight.Length()) {
		return View{}, fault.Inputf("the camera's eye %v and look_at %v must be two different, finite points", c.Eye, c.LookAt)
	}
	forward := sight.Unit()
	right := forward.Cross(c.Up.Unit())
	if !positive(right.Length() - 1e-9) {
		return View{}, fault.Inputf("the camera's up %v must point away from the line from eye to look_at; choose another up", c.Up)
	}
	span, err := c.span()
	if err != nil {
		return View{}, err
	}
	right = right.Unit()
	return View{
		Width: width, Height: height,
		Eye: c.Eye, Forward: forward, Right: right, Up: right.Cross(forward),
		PixelSize: span / float64(height), Orthographic: c.Orthographic,
	}, nil
}

// span returns the world height of the picture, at depth 1 if in perspective.
func (c Camera) span() (float64, error) {
	if c.Orthographic && c.Height != 0 {
		if !positive(c.Height) {
			return 0, fault.Inputf("the orthographic camera's height is %v; it must be above 0", c.Height)
		}
		return c.Height, nil
	}
	if !positive(c.FOV) || c.FOV >= 180 {
		return 0, fault.Inputf("the camera's fov is %v; it must be between 0 and 180 degrees", c.FOV)
	}
	span := 2 * math.Tan(c.FOV*math.Pi/360)
	if c.Orthographic {
		span *= c.LookAt.Sub(c.Eye).Length()
	}
	return span, nil
}

func positive(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

// Rect returns the whole picture.
func (v *View) Rect() Rect { return Rect{0, 0, v.Width, v.Height} }

// Offsets returns how far the centre of pixel (x, y) lies from the picture's
// centre along Right and Up, at the depth where PixelSize holds.
func (v *View) Offsets(x, y int) (right, up float64) {
	half := v.PixelSize / 2
	return float64(float64(2*x+1-v.Width) * half), float64(float64(v.Height-2*y-1) * half)
}

// Ray returns the ray through the centre of pixel (x, y). Its point at depth z
// is origin + z·dir, so dir is longer than 1 away from the centre of a
// perspective picture.
func (v *View) Ray(x, y int) (origin, dir geom.Vec) {
	right, up := v.Offsets(x, y)
	across := v.Right.Scale(right).Add(v.Up.Scale(up))
	if v.Orthographic {
		return v.Eye.Add(across), v.Forward
	}
	return v.Eye, v.Forward.Add(across)
}

// Project returns where p falls in the picture, and its depth. The centre of
// pixel (i, j) is at (i+0.5, j+0.5). In perspective, x and y have a meaning
// only when the depth is above 0.
func (v *View) Project(p geom.Vec) (x, y, depth float64) {
	p = p.Sub(v.Eye)
	depth = p.Dot(v.Forward)
	size := v.PixelSize
	if !v.Orthographic {
		size *= depth
	}
	return float64(v.Width)/2 + p.Dot(v.Right)/size, float64(v.Height)/2 - p.Dot(v.Up)/size, depth
}

// Cover returns a rectangle of the picture that holds every pixel whose ray
// meets the finite box b, with a pixel to spare on each side. It is empty when
// b is behind the eye or outside the picture.
func (v *View) Cover(b geom.Box) Rect {
	if b.Empty() {
		return Rect{}
	}
	var right, up, depth [8]float64
	for i := range 8 {
		p := b.Corner(i).Sub(v.Eye)
		right[i], up[i], depth[i] = p.Dot(v.Right), p.Dot(v.Up), p.Dot(v.Forward)
	}
	left, rightmost := v.reach(&right, &depth)
	bottom, top := v.reach(&up, &depth)
	pixel := func(offset float64, size int) int {
		return int(math.Floor(min(max(float64(size)/2+offset/v.PixelSize, -4), float64(size+4))))
	}
	return Rect{
		pixel(left, v.Width) - 1, pixel(-top, v.Height) - 1,
		pixel(rightmost, v.Width) + 2, pixel(-bottom, v.Height) + 2,
	}.Intersect(v.Rect())
}

// reach returns the range of one picture offset over the visible part of a box,
// from its corners' coordinates along that picture axis and their depths.
func (v *View) reach(along, depth *[8]float64) (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for i := range 8 {
		if depth[i] <= 0 {
			continue
		}
		offset := along[i]
		if !v.Orthographic {
			offset /= depth[i]
		}
		lo, hi = min(lo, offset), max(hi, offset)
		for _, j := range [3]int{i ^ 1, i ^ 2, i ^ 4} {
			if depth[j] > 0 {
				continue
			}
			// This edge passes through the eye's plane: in perspective, it
			// leaves the picture on the side where it does so.
			crossing := along[j] + (along[i]-along[j])*(depth[j]/(depth[j]-depth[i]))
			if v.Orthographic {
				lo, hi = min(lo, crossing), max(hi, crossing)
				continue
			}
			doubt := 1e-9 * math.Abs(along[i]-along[j])
			if crossing <= doubt {
				lo = math.Inf(-1)
			}
			if crossing >= -doubt {
				hi = math.Inf(1)
			}
		}
	}
	return lo, hi
}
