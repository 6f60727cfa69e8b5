package auto

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/nearest"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/render"
)

// The limits of a picture.
const (
	maxSide      = 16384
	maxAntiAlias = 4
	maxRays      = 1 << 28
	maxLayers    = 64
	maxPoints    = 65536
	leastStep    = 0.01
	// largest keeps the squares of coordinates and values finite.
	largest = 1e150
)

// KeyError is bad input in one setting. A job file's reader adds the line.
type KeyError struct {
	Key   string // such as "camera.fov"
	Index int    // which of several tables of that name, from 0
	Err   error
}

func (e *KeyError) Error() string { return e.Key + ": " + e.Err.Error() }

func (e *KeyError) Unwrap() []error { return []error{e.Err, fault.ErrInput} }

// Checker collects the first fault among the keys of one table.
type Checker struct {
	Table string
	Index int
	Err   error
}

// Fail records err against a key, unless err is nil or an earlier fault is recorded.
func (c *Checker) Fail(key string, err error) {
	if c.Err == nil && err != nil {
		c.Err = &KeyError{c.Table + "." + key, c.Index, err}
	}
}

// Require fails the key unless ok.
func (c *Checker) Require(ok bool, key, format string, args ...any) {
	if !ok {
		c.Fail(key, fmt.Errorf(format, args...))
	}
}

// Within requires values to be from lo to hi.
func (c *Checker) Within(key string, lo, hi float64, values ...float64) {
	for _, v := range values {
		c.Require(v >= lo && v <= hi, key, "%.10g is not from %.10g to %.10g", v, lo, hi)
	}
}

// Finite refuses NaN, infinities and numbers too large to compute with.
func (c *Checker) Finite(key string, values ...float64) {
	for _, v := range values {
		c.Require(!math.IsNaN(v) && !math.IsInf(v, 0), key, "%v is not a finite number", v)
	}
	c.Within(key, -largest, largest, values...)
}

// OneOf requires a value that is not empty to be among the choices.
func (c *Checker) OneOf(key, value string, choices ...string) {
	if value != "" && !slices.Contains(choices, value) {
		c.Fail(key, fmt.Errorf("%q is not known; did you mean %q? The choices are %s", value, nearest.Name(value, choices), strings.Join(choices, ", ")))
	}
}

func (c *Checker) positive(key string, value *float64) {
	c.Finite(key, or(value, 1))
	c.Require(or(value, 1) > 0, key, "%v is not above 0", or(value, 1))
}

func (c *Checker) point(key string, p *render.Vec3) {
	if p != nil {
		c.Finite(key, p[:]...)
	}
}

func (c *Checker) direction(key string, p *render.Vec3) {
	c.point(key, p)
	c.Require(p == nil || kernels.Vec(*p).Length() > 0, key, "a direction cannot be zero")
}

func (c *Checker) corners(key string, box *[2]render.Vec3) {
	if box != nil {
		lo, hi := box[0], box[1]
		c.Require(lo[0] <= hi[0] && lo[1] <= hi[1] && lo[2] <= hi[2], key, "give the box's low corner, then its high one")
	}
}

// Check refuses settings that are wrong whatever the data. Its errors are *KeyError.
func (s Settings) Check() error {
	errs := []error{s.Camera.check(), s.Image.check()}
	for i := range s.Layers {
		c := &Checker{Table: "layer", Index: i}
		c.Require(i < maxLayers, "kind", "a scene has at most %d layers", maxLayers)
		s.Layers[i].checkGeometry(c)
		s.Layers[i].checkColours(c)
		errs = append(errs, c.Err)
	}
	return cmp.Or(errs...)
}

func (camera Camera) check() error {
	c := Checker{Table: "camera"}
	c.point("eye", camera.Eye)
	c.point("look_at", camera.LookAt)
	c.direction("from", camera.From)
	c.direction("up", camera.Up)
	c.Within("zoom", 1e-3, 1e6, or(camera.Zoom, 1))
	fov := or(camera.FOV, defaultFOV)
	c.Require(fov > 0 && fov < 180, "fov", "%v is not between 0 and 180 degrees", fov)
	c.Require(camera.Eye == nil || camera.From == nil, "from", "eye already says where the camera is; give one of the two")
	sight := camera.From
	if camera.Eye != nil && camera.LookAt != nil {
		sight = new(render.Vec3(kernels.Vec(*camera.Eye).Sub(*camera.LookAt)))
		c.Require(kernels.Vec(*sight).Length() > 0, "eye", "it is the same point as look_at, %v; move the eye away", *camera.LookAt)
	}
	if sight != nil && camera.Up != nil {
		c.Require(sine(*sight, *camera.Up) > 1e-9, "up", "%v lies along the line from eye to look_at; choose another up, or leave it out", *camera.Up)
	}
	return c.Err
}

func (im Image) check() error {
	c := Checker{Table: "image"}
	size, rays := im.Pixels(), or(im.AntiAlias, 1)
	c.Within("size", 1, maxSide, float64(size[0]), float64(size[1]))
	c.Within("antialias", 1, maxAntiAlias, float64(rays))
	c.Require(size[0]*size[1]*rays*rays <= maxRays, "antialias", "%d at this size passes the limit of %d rays a picture", rays, maxRays)
	if im.Background != nil {
		c.Within("background", 0, 1, im.Background[:]...)
	}
	if im.Box != nil {
		c.Finite("box", slices.Concat(im.Box[0][:], im.Box[1][:])...)
		c.corners("box", im.Box)
	}
	c.OneOf("axes", im.Axes, AxesCorner, AxesBox, AxesNone)
	return c.Err
}

func (l *Layer) checkGeometry(c *Checker) {
	c.OneOf("kind", string(l.Kind), string(render.Volume), string(render.Isosurface), string(render.Slice),
		string(render.Surface), string(render.Particles), string(render.Outline))
	c.Finite("value", or(l.Value, 0))
	c.point("origin", l.Origin)
	c.direction("normal", l.Normal)
	c.positive("radius", l.Radius)
	c.Within("line_width", 0.1, 100, or(l.LineWidth, 1))
	c.Within("step", leastStep, 1/leastStep, or(l.Step, 1))
	c.corners("clip", l.Clip)
	c.Require(l.Threshold == nil || l.Threshold[0] <= l.Threshold[1], "threshold", "give the least value to keep, then the greatest")
	c.Require(l.Threshold != nil || l.ThresholdField == "", "threshold_field", "it needs threshold = [least, greatest]")
}

func (l *Layer) checkColours(c *Checker) {
	c.Require(l.Color == nil || l.Colors == nil && l.Colormap == "" && l.ColorBy == "", "color", "one colour rules out colors, colormap and color_by")
	c.Require(l.Colors == nil || l.Colormap == "", "colormap", "give colors or colormap, not both")
	c.Require(l.Preset == "" || IsPresetFile(l.Colormap), "preset", "it picks a map from the .json file that colormap names")
	if l.Colormap != "" && l.Colormap != Categories {
		_, err := l.colourMap()
		c.Fail("colormap", err)
	}
	c.Require(l.Categories == nil || l.Colormap == Categories, "categories", "it needs colormap = %q", Categories)
	c.Require(l.Categories == nil || len(l.Categories) > 0 && len(l.Categories) <= maxCategories && slices.IsSorted(l.Categories),
		"categories", "give from 1 to %d whole numbers, in ascending order", maxCategories)
	c.Require(l.Colormap != Categories || !or(l.Log, false), "log", "categories have no log scale")
	if l.Color != nil {
		c.Within("color", 0, 1, l.Color[:]...)
	}
	if l.Range != nil {
		l.checkValues(c, "range", l.Range[:])
		c.Require(l.Range[0] < l.Range[1], "range", "its two ends are the same")
	}
	c.OneOf("extend", l.Extend, extendNames[:]...)
	c.Within("opacity", 0, 1e6, or(l.Opacity, 1))

	var colourValues, extinctionValues []float64
	for _, point := range l.Colors {
		colourValues = append(colourValues, point[0])
		c.Within("colors", 0, 1, point[1:]...)
	}
	for _, point := range l.Extinction {
		extinctionValues = append(extinctionValues, point[0])
		c.Finite("extinction", point[1])
		c.Require(point[1] >= 0, "extinction", "%v is negative", point[1])
	}
	c.Require(l.Colors == nil || len(l.Colors) > 0, "colors", "it needs at least one point")
	c.Require(l.Extinction == nil || len(l.Extinction) > 0, "extinction", "it needs at least one point")
	l.checkValues(c, "colors", colourValues)
	l.checkValues(c, "extinction", extinctionValues)
}

// checkValues checks the values of a range or of a transfer function's points.
func (l *Layer) checkValues(c *Checker, key string, values []float64) {
	c.Finite(key, values...)
	c.Require(len(values) <= maxPoints, key, "it has more than %d points", maxPoints)
	for i, value := range values {
		c.Require(i == 0 || values[i-1] <= value, key, "the values must ascend, but %v comes after %v", value, values[max(0, i-1)])
		c.Require(value > 0 || !or(l.Log, false), key, "with log = true every value must be above 0, and %v is not", value)
	}
}

// sine is that of the angle between two directions.
func sine(a, b kernels.Vec) float64 { return a.Unit().Cross(b.Unit()).Length() }
