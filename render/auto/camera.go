package auto

import (
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/annotate"
)

const degree = math.Pi / 180

// Pose turns a camera about the point that it looks at. One from [Motion.Pose] may also move it along keyframes.
type Pose struct {
	// Turn is in degrees about the camera's up, anticlockwise as seen from above.
	Turn float64
	// Elevation, if set, is the eye's new angle above the horizon, in degrees.
	Elevation *float64

	route *route
	frame int
}

// Apply returns the turned camera.
func (p Pose) Apply(camera render.Camera) render.Camera {
	turn := math.Mod(p.Turn, 360)
	if p.route != nil {
		return p.route.camera(camera, float64(p.frame), turn)
	}
	if turn == 0 && p.Elevation == nil {
		return camera
	}
	up, arm := camera.Up.Unit(), camera.Eye.Sub(camera.LookAt)
	if p.Elevation != nil {
		const steepest = 89.99 // straight above, up would say nothing
		sin, cos := math.Sincos(degree * min(max(*p.Elevation, -steepest), steepest))
		level := arm.Sub(up.Scale(arm.Dot(up))).Unit()
		arm = level.Scale(cos).Add(up.Scale(sin)).Scale(arm.Length())
	}
	turned := r3.Rotate(r3.Vec{X: arm[0], Y: arm[1], Z: arm[2]}, turn*degree, r3.Vec{X: up[0], Y: up[1], Z: up[2]})
	camera.Eye = render.Vec3{turned.X, turned.Y, turned.Z}.Add(camera.LookAt)
	return camera
}

// subject is what a camera must show.
type subject struct {
	box  render.Box
	face *render.Vec3 // its normal, if it is flat
}

// direction is where a subject looks best from. A solid is seen from in front (-y), to the right and above,
// and more squarely on its large sides.
func (s subject) direction() render.Vec3 {
	if s.face != nil {
		if *s.face == unit(1) {
			return render.Vec3{0, -1, 0} // so that x runs to the right
		}
		return *s.face
	}
	from, sides := render.Vec3{0.55, -0.8, 0.45}, size(s.box)
	for axis := range from {
		if sides.Length() > 0 {
			from[axis] /= math.Pow(max(sides[axis]/sides.Length(), 0.1), 0.6)
		}
	}
	return from
}

func (c *Camera) complete(s subject, im Image, poses []Pose) {
	if c.Eye == nil && c.From == nil {
		c.From = new(s.direction())
		if c.Up != nil && sine(*c.From, *c.Up) < 0.1 {
			c.From = new(render.Vec3{c.Up[1], c.Up[2], -c.Up[0]}.Unit().Add(c.Up.Unit().Scale(0.4)))
		} else if s.face != nil {
			fill(&c.Orthographic, true)
		}
	}
	lookAt := setting.Or(c.LookAt, centre(s.box))
	sight := setting.Or(c.From, setting.Or(c.Eye, lookAt).Sub(lookAt))
	if sine(sight, unit(2)) < 1e-3 {
		fill(&c.Up, unit(1))
	}
	fill(&c.Up, unit(2))
	if c.Eye == nil {
		if setting.Or(c.Orthographic, false) {
			fill(&c.FOV, 5) // from far away, so that no part of a long box is behind the eye
		}
		fill(&c.FOV, defaultFOV)
		c.frame(s.box, im, poses)
	}
	fill(&c.LookAt, lookAt)
	fill(&c.FOV, defaultFOV)
	if c.Zoom != nil {
		c.FOV = new(zoomed(*c.FOV, *c.Zoom))
	}
	c.From, c.Zoom = nil, nil
}

// zoomed returns the field of view that magnifies another.
func zoomed(fov, zoom float64) float64 {
	if zoom == 1 {
		return fov
	}
	return 2 * math.Atan(math.Tan(fov*degree/2)/zoom) / degree
}

func (c *Camera) scene() render.Camera {
	return render.Camera{Eye: *c.Eye, LookAt: *c.LookAt, Up: *c.Up, FOV: *c.FOV, Orthographic: setting.Or(c.Orthographic, false)}
}

// frame puts the eye as near as it can be with the whole box in view. If annotation takes more room below
// than above, it also lowers the point looked at; along up, so that an orbit still turns about the middle.
func (c *Camera) frame(box render.Box, im Image, poses []Pose) {
	diagonal, from := size(box).Length(), c.From.Unit()
	if diagonal == 0 {
		diagonal = 1
	}
	middle, shifts := setting.Or(c.LookAt, centre(box)), 0
	if c.LookAt == nil && setting.Or(im.Annotate, true) {
		shifts = 20
	}
	window, best := newWindow(im, *c.FOV, slices.Contains(from[:], 0)), math.Inf(1)
	aside := 0.0
	if shifts > 0 && im.panelEm > 0 && slices.Contains(from[:], 0) && !slices.ContainsFunc(poses, func(p Pose) bool { return p != Pose{} }) {
		aside = window.reclaimRight(im, *c.FOV)
	}
	for shift := range shifts + 1 {
		lookAt := middle.Sub(c.Up.Unit().Scale(diagonal * float64(shift) / 100))
		camera := render.Camera{Eye: lookAt.Add(from.Scale(diagonal)), LookAt: lookAt, Up: *c.Up, FOV: *c.FOV, Orthographic: setting.Or(c.Orthographic, false)}
		distance := max(window.distance(camera, box), diagonal/2)
		for _, pose := range poses {
			distance = max(distance, window.distance(pose.aim(camera), box))
		}
		if distance < best {
			lookAt = lookAt.Sub(c.Up.Cross(from).Unit().Scale(aside * distance))
			best, c.LookAt, c.Eye = distance, new(lookAt), new(lookAt.Add(from.Scale(distance)))
		}
	}
	for axis := range 3 {
		c.Eye[axis], c.LookAt[axis] = roundedFor(c.Eye[axis], diagonal/100), roundedFor(c.LookAt[axis], diagonal/100)
	}
}

// Printed returns complete settings at some dots per inch. That changes the size of the text, so the camera zooms and slides to keep
// what it shows clear of the annotation.
func (s Settings) Printed(dpi float64) Settings {
	before, c := s.Image, &s.Camera
	if s.Image.DPI = &dpi; before.DPI == nil {
		s.Image.FontSize = nil // it is in pixels
	}
	if c.Eye == nil || c.LookAt == nil || c.Up == nil || c.FOV == nil || s.Image.Size == nil || len(s.Keyframes) > 0 {
		return s
	}
	arm := c.Eye.Sub(*c.LookAt)
	was, now := newWindow(before, *c.FOV, slices.Contains(arm[:], 0)), newWindow(s.Image, *c.FOV, slices.Contains(arm[:], 0))
	zoom := min(now.side/was.side, (now.top+now.bottom)/(was.top+was.bottom))
	up := arm.Cross(c.Up.Cross(arm)).Unit()
	slide := up.Scale(arm.Length() * ((was.top - was.bottom) - (now.top-now.bottom)/zoom) / 2)
	c.Eye, c.LookAt, c.FOV = new(c.Eye.Add(slide)), new(c.LookAt.Add(slide)), new(zoomed(*c.FOV, zoom))
	return s
}

// window is the part of the view that the data may fill, as tangents of angles from the line of sight.
type window struct{ side, top, bottom float64 }

func newWindow(im Image, fov float64, faceOn bool) window {
	width, height := float64(im.Size[0]), float64(im.Size[1])
	var side, top, bottom float64
	if setting.Or(im.Annotate, true) {
		side, top, bottom = annotate.Frame{
			Size: image.Pt(im.Size[0], im.Size[1]), Em: im.em(), Box: im.Axes == axesBox, FaceOn: faceOn, IsPanel: im.panelEm > 0, Triad: im.Axes != axesNone,
		}.Margins()
	}
	perPixel, least := 2*math.Tan(fov*degree/2)/height, 0.03*min(width, height)
	return window{perPixel * (width/2 - max(least, side)), perPixel * (height/2 - max(least, top)), perPixel * (height/2 - max(least, bottom))}
}

// reclaimRight widens the window of a panel, whose room is scarce, by the margin that coordinates need only on the left.
// It returns how far the data must then move to the right.
func (w *window) reclaimRight(im Image, fov float64) float64 {
	perPixel := 2 * math.Tan(fov*degree/2) / float64(im.Size[1])
	aside := max(0, perPixel*(float64(im.Size[0])/2-1.5*im.em())-w.side) / 2
	w.side += aside
	return aside
}

// distance is how far from its LookAt a camera must stand for the box to fit.
func (w window) distance(camera render.Camera, box render.Box) (distance float64) {
	back := camera.Eye.Sub(camera.LookAt).Unit()
	right := camera.Up.Cross(back).Unit()
	for i := range 8 {
		corner := box.Corner(i).Sub(camera.LookAt)
		up, nearer := corner.Dot(back.Cross(right)), corner.Dot(back)
		fits := max(math.Abs(corner.Dot(right))/w.side, up/w.top, -up/w.bottom)
		if !camera.Orthographic {
			fits += nearer
		}
		distance = max(distance, fits, 1.01*nearer)
	}
	return distance
}
