package auto

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
)

// Check refuses settings that are wrong whatever the data.
func (s Settings) Check() error {
	// The renderer knows which values it can draw. What is checked here is what a scene cannot say.
	camera := setting.Checker{Table: "camera"}
	s.Camera.check(&camera)
	given, errs := s.Image.scene(), []error{camera.Err, s.Keyframes.check(), s.Image.check()}
	for i := range s.Layers {
		c := &setting.Checker{Table: "layer", Index: i}
		checkShape(c, &s.Layers[i])
		checkColors(c, &s.Layers[i])
		given.Layers, errs = append(given.Layers, s.Layers[i].Layer()), append(errs, c.Err)
	}
	return cmp.Or(cmp.Or(errs...), given.Check())
}

func (camera Camera) check(c *setting.Checker) {
	checkPoint(c, "eye", camera.Eye)
	checkPoint(c, "look_at", camera.LookAt)
	checkDirection(c, "from", camera.From)
	checkDirection(c, "up", camera.Up)
	c.Within("zoom", 1e-3, 1e6, setting.Or(camera.Zoom, 1))
	fov := setting.Or(camera.FOV, defaultFOV)
	c.Require(fov > 0 && fov < 180, "fov", "%v is not between 0 and 180 degrees", fov)
	c.Require(camera.Eye == nil || camera.From == nil, "from", "eye already says where the camera is; give one of the two")
	sight := camera.From
	if camera.Eye != nil && camera.LookAt != nil {
		sight = new(camera.Eye.Sub(*camera.LookAt))
		c.Require(sight.Length() > 0, "eye", "it is the same point as look_at, %v; move the eye away", *camera.LookAt)
	}
	if sight != nil && camera.Up != nil {
		c.Require(sine(*sight, *camera.Up) > 1e-9, "up", "%v lies along the line from eye to look_at; choose another up, or leave it out", *camera.Up)
	}
}

func checkPoint(c *setting.Checker, key string, p *render.Vec3) {
	if p != nil {
		c.Lengths(key, p[:]...)
	}
}

func checkDirection(c *setting.Checker, key string, p *render.Vec3) {
	checkPoint(c, key, p)
	c.Require(p == nil || p.Length() > 0, key, "a direction cannot be zero")
}

// checkNotZero refuses a 0 that is given, which the renderer would take for its default.
func checkNotZero[T int | float64](c *setting.Checker, key string, value *T) {
	c.Require(setting.Or(value, 1) != 0, key, "it must be above 0")
}

func (im Image) check() error {
	c := setting.Checker{Table: "image"}
	checkNotZero(&c, "antialias", im.AntiAlias)
	checkDirection(&c, "light", im.Light)
	if box := boxOf(im.Box); box != nil {
		c.Lengths("box", slices.Concat(box.Min[:], box.Max[:])...)
		c.Require(!box.Empty(), "box", "give the box's low corner, then its high one")
	}
	c.OneOf("axes", im.Axes, axesCorner, axesBox, axesNone)
	c.Within("dpi", 1, 65535, setting.Or(im.DPI, 1))
	c.Within("font_size", 1, 4096, setting.Or(im.FontSize, 1))
	side := min(im.Pixels()[0], im.Pixels()[1])
	c.Require(im.FontSize == nil || im.em() <= float64(side)/4, "font_size", "text of %.0f pixels has no room in a picture of %d; give a smaller one, or a larger size", im.em(), side)
	return c.Err
}

func checkShape(c *setting.Checker, l *Layer) {
	checkDirection(c, "normal", l.Normal)
	l.CheckChoices(c)
	checkNotZero(c, "line_width", l.LineWidth)
	checkNotZero(c, "step", l.Step)
	c.Require(l.Threshold != nil || l.ThresholdField == "", "threshold_field", "it needs threshold = [least, greatest]")
}

func checkColors(c *setting.Checker, l *Layer) {
	c.Require(l.Color == nil || l.Colors == nil && l.Colormap == "" && l.ColorBy == "", "color", "one colour rules out colors, colormap and color_by")
	c.Require(l.Colors == nil || l.Colormap == "", "colormap", "give colors or colormap, not both")
	c.Require(l.Preset == "" || IsPresetFile(l.Colormap), "preset", "it picks a map from the .json file that colormap names")
	indexed := namedMap(l, c).Indexed != nil || l.Colormap == categoriesMap
	c.Require(l.Categories == nil || indexed, "categories", "it needs colormap = %q, or a preset of IndexedColors", categoriesMap)
	c.Require(l.Categories == nil || len(l.Categories) > 0 && len(l.Categories) <= maxNames && slices.IsSorted(l.Categories),
		"categories", "give from 1 to %d whole numbers, in ascending order", maxNames)
	c.Require(l.Colormap != categoriesMap && l.Categories == nil || !setting.Or(l.Log, false), "log", "categories have no log scale")
	if l.Color != nil {
		c.Within("color", 0, 1, l.Color[:]...)
	}
	if ends := l.Range; ends != nil {
		c.Finite("range", ends[:]...)
		c.Require(ends[0] != ends[1], "range", "its two ends are the same")
		c.Require(ends[0] < ends[1], "range", "give the lower end first; a colormap's name with _r after it reverses the colours")
		c.Require(ends[0] > 0 || !setting.Or(l.Log, false), "range", "with log = true every value must be above 0, and %v is not", ends[0])
	}
	c.OneOf("extend", l.Extend, extendNames[:]...)
	c.Within("opacity", 0, 1e6, setting.Or(l.Opacity, 1))
	c.Require(l.Colors == nil || len(l.Colors) > 0, "colors", "it needs at least one point")
	c.Require(l.Extinction == nil || len(l.Extinction) > 0, "extinction", "it needs at least one point")
}

// sine is that of the angle between two directions.
func sine(a, b render.Vec3) float64 { return a.Unit().Cross(b.Unit()).Length() }
