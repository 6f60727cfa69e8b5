package scene

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/setting"
)

// The limits of a scene.
const (
	maxLayers    = 256
	maxPoints    = 1 << 16 // of a layer's colours or extinction
	maxSide      = 1 << 14 // pixels
	maxAntiAlias = 8
	maxSideRays  = 1 << 15
	maxRays      = 1 << 28
)

// Check refuses values that no picture or layer can have, and names their keys in a job file. It passes over
// the camera, and over whatever is still missing.
func (s *Scene) Check() error { return cmp.Or(s.CheckPicture(), s.checkLayers()) }

// CheckPicture is the part of Check that is about the picture's size and background.
func (s *Scene) CheckPicture() error {
	c, n := setting.Checker{Table: "image"}, s.Samples()
	c.Within("size", 1, maxSide, float64(s.Width), float64(s.Height))
	c.Within("antialias", 1, maxAntiAlias, float64(cmp.Or(s.AntiAlias, 1)))
	c.Require(max(s.Width, s.Height)*n <= maxSideRays && s.Width*s.Height*n*n <= maxRays, "antialias",
		"%d at this size passes the limit of %d rays along a side or %d in all; lower the size or the anti-aliasing", n, maxSideRays, maxRays)
	c.Within("background", 0, 1, s.Background[:]...)
	c.Lengths("light", s.Light[:]...)
	return c.Err
}

func (s *Scene) checkLayers() error {
	c := setting.Checker{Table: "layer"}
	for ; c.Index < len(s.Layers) && c.Err == nil; c.Index++ {
		c.Require(c.Index < maxLayers, "kind", "a scene has at most %d layers", maxLayers)
		s.Layers[c.Index].checkShape(&c)
		s.Layers[c.Index].checkColors(&c)
		s.Layers[c.Index].checkAtoms(&c)
	}
	return c.Err
}

func (l *Layer) checkShape(c *setting.Checker) {
	c.OneOf("kind", string(l.Kind), KindNames()...)
	c.OneOf("method", l.Method, Methods...)
	c.Finite("value", l.Value)
	c.Lengths("origin", l.Origin[:]...)
	c.Lengths("normal", l.Normal[:]...)
	c.Lengths("radius", l.Radius)
	c.Require(l.Radius >= 0, "radius", "%v is negative", l.Radius)
	c.Require(l.Transparency >= 0 && l.Transparency <= 1, "opacity", "%.6g is not from 0 to 1; only a volume can be made denser than that", 1-l.Transparency)
	c.Within("edge_color", 0, 1, new(setting.Or(l.Edges, Edges{})).Color[:]...)
	c.Within("line_width", 0, 1000, l.LineWidth)
	c.Within("step", 0.01, 1000, cmp.Or(l.Step, 1))
	c.Require(l.Clip == nil || !l.Clip.Empty(), "clip", "give the box's low corner, then its high one")
	c.Require(l.Threshold == nil || l.Threshold.Min <= l.Threshold.Max, "threshold", "give the least value to keep, then the greatest")
}

func (l *Layer) checkColors(c *setting.Checker) {
	follows := func(key string, value, previous float64) {
		c.Finite(key, value)
		if value < previous {
			c.Fail(key, fmt.Errorf("the values must ascend, but %v comes after %v", value, previous))
		} else if l.Log && value <= 0 {
			c.Fail(key, fmt.Errorf("with log = true every value must be above 0, and %v is not", value))
		}
	}
	c.Require(len(l.Colors) <= maxPoints, "colors", "it has more than %d points", maxPoints)
	for i, p := range l.Colors {
		follows("colors", p.Value, l.Colors[max(i-1, 0)].Value)
		c.Within("colors", 0, 1, p.RGB[:]...)
	}
	c.Require(len(l.Extinction) <= maxPoints, "extinction", "it has more than %d points", maxPoints)
	for i, p := range l.Extinction {
		follows("extinction", p.Value, l.Extinction[max(i-1, 0)].Value)
		if c.Lengths("extinction", p.Sigma); p.Sigma < 0 {
			c.Fail("extinction", fmt.Errorf("%v is negative", p.Sigma))
		}
	}
}

// CheckLayers refuses layers that are not complete, or that cannot be drawn from a step's data. It reads nothing.
func (s *Scene) CheckLayers(step *data.Step) error {
	if err := s.checkLayers(); err != nil {
		return err
	}
	for i := range s.Layers {
		layer, c := &s.Layers[i], setting.Checker{Table: "layer", Index: i}
		if c.Fail("source", step.Check(layer.Source)); c.Err == nil {
			layer.checkComplete(&c)
			c.Err = cmp.Or(layer.CheckAgainst(i, step.Header(layer.Source), step.Field(layer.Source, "").Derived), c.Err)
		}
		if c.Err != nil {
			return c.Err
		}
	}
	return nil
}

func (l *Layer) checkComplete(c *setting.Checker) {
	kind := l.Kind.Definition()
	c.Require(l.Field != "" || kind.Field != FieldShapes, "field", "a layer of kind %q needs a field", l.Kind)
	c.Require(l.Field != "" || l.Kind == Boxes || l.Threshold == nil || l.Threshold.Field != "", "threshold", "it needs a field")
	c.Require(len(l.Colors) > 0, "colors", "it needs at least one point")
	c.Require(l.Bonds == nil || !l.Bonds.IsOpen() && l.Bonds.Radius > 0, "bonds", "they need a radius, and a way to be found")
	if kind.checkComplete != nil {
		kind.checkComplete(l, c)
	}
}

// CheckAgainst refuses the kind and the fields of a scene's index-th layer, if its data set's header rules them out.
func (l *Layer) CheckAgainst(index int, header *dataset.Header, derived []dataset.Definition) error {
	c := setting.Checker{Table: "layer", Index: index}
	c.Require(slices.Contains(Kinds(header.Kind), l.Kind), "kind", "%s data cannot be drawn as %q; choose one of %v", header.Kind, l.Kind, Kinds(header.Kind))
	if !l.Kind.ShowsField() {
		return c.Err
	}
	on := map[Field]dataset.Association{}
	for key, name := range l.namedFields {
		array, err := header.Resolve(dataset.Field{Name: name, Derived: derived})
		c.Fail(key, err)
		on[name] = array.Association
	}
	l.checkAtomsAgainst(&c, header, derived)
	if check := l.Kind.Definition().checkFields; check != nil {
		check(l, &c, header.Kind, func(name Field) dataset.Association { return on[name] })
	}
	return c.Err
}
