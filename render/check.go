package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Limits on a scene.
const (
	MaxLayers    = 256
	MaxAntiAlias = 8
	MaxSide      = 1 << 15 // rays along a side of the picture
	MaxRays      = 1 << 28 // in the whole picture
)

// drawable lists the kinds of layer that each kind of data can have.
var drawable = map[dataset.Kind][]Kind{
	dataset.KindVolume:    {Volume, Isosurface, Slice, Surface, Outline},
	dataset.KindMesh:      {Volume, Isosurface, Slice, Surface, Particles, Outline},
	dataset.KindParticles: {Particles, Outline},
}

func finite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}

func fractions(values ...float64) bool {
	return finite(values...) && slices.Min(values) >= 0 && slices.Max(values) <= 1
}

func (s *Scene) samples() int { return max(s.AntiAlias, 1) }

// checkPicture checks all but the layers and the camera.
func (s *Scene) checkPicture() error {
	n := s.samples()
	switch {
	case s.AntiAlias < 0 || n > MaxAntiAlias:
		return fault.Inputf("anti-aliasing is %d; it must be from 1 to %d", s.AntiAlias, MaxAntiAlias)
	case min(s.Width, s.Height) < 1:
		return fault.Inputf("the picture's size is %d by %d; both must be at least 1", s.Width, s.Height)
	case max(s.Width, s.Height) > MaxSide/n || s.Width*s.Height*n*n > MaxRays:
		return fault.Inputf("a picture of %d by %d with %d by %d rays a pixel passes the limit of %d rays along a side or %d in all; lower the size or the anti-aliasing",
			s.Width, s.Height, n, n, MaxSide, MaxRays)
	case !fractions(s.Background[:]...):
		return fault.Inputf("the background is %v; its channels run from 0 to 1", s.Background)
	}
	return nil
}

func (s *Step) check(scene *Scene) error {
	if len(scene.Layers) > MaxLayers {
		return fault.Inputf("the scene has %d layers, and the limit is %d", len(scene.Layers), MaxLayers)
	}
	for i := range scene.Layers {
		if err := s.checkLayer(&scene.Layers[i]); err != nil {
			return fmt.Errorf("layer %d (%s): %w", i+1, scene.Layers[i].Kind, err)
		}
	}
	return nil
}

func (s *Step) checkLayer(l *Layer) error {
	src, err := s.source(l.Source)
	if err != nil {
		return err
	}
	if err := l.check(src.header.Kind); err != nil {
		return err
	}
	var shownOn dataset.Association
	for _, name := range l.fields() {
		array, err := src.header.Resolve(src.field(name))
		shownOn = cmp.Or(shownOn, array.Association)
		switch {
		case err != nil:
			return err
		case l.Kind == Particles && array.Association != dataset.OnPoints:
			return fault.Inputf("field %q is on cells, and particles need one on points", name)
		case l.Kind == Volume && src.header.Kind == dataset.KindVolume && array.Association != shownOn:
			return fault.Inputf("field %q is on %ss and its threshold's, %q, on %ss; a volume needs both on the same", l.Field, shownOn, name, array.Association)
		}
	}
	return nil
}

// check finds what is wrong with a layer of some kind of data, before anything is read.
func (l *Layer) check(data dataset.Kind) error {
	switch {
	case !slices.Contains(drawable[data], l.Kind):
		return fault.Inputf("%s data cannot be drawn as %q; choose one of %v", data, l.Kind, drawable[data])
	case l.Field == "" && (l.Kind == Volume || l.Kind == Isosurface):
		return fault.Inputf("it needs a field")
	case l.Kind == Volume && len(l.Extinction) == 0:
		return fault.Inputf("it needs at least one extinction point")
	case !finite(l.Step, l.LineWidth) || min(l.Step, l.LineWidth) < 0:
		return fault.Inputf("step is %v and the line width %v; neither may be negative", l.Step, l.LineWidth)
	case !finite(l.Value):
		return fault.Inputf("the isosurface's value is %v; it must be finite", l.Value)
	case l.Kind == Particles && (!finite(l.Radius) || l.Radius <= 0):
		return fault.Inputf("the radius is %v; it must be above 0", l.Radius)
	case l.Clip != nil && l.Clip.empty():
		return fault.Inputf("the clip box runs from %v to %v; give the lower corner first", l.Clip.Min, l.Clip.Max)
	case l.Threshold != nil && !(l.Threshold.Min <= l.Threshold.Max):
		return fault.Inputf("the threshold runs from %v to %v; give the least value first", l.Threshold.Min, l.Threshold.Max)
	case l.Threshold != nil && l.Threshold.Field == "" && l.Field == "":
		return fault.Inputf("its threshold needs a field")
	case l.Kind == Slice:
		return cmp.Or(mesh.CheckPlane(l.Origin, l.Normal), l.checkPoints())
	}
	return l.checkPoints()
}

func (l *Layer) checkPoints() error {
	if len(l.Colors) == 0 {
		return fault.Inputf("it needs at least one colour")
	}
	for i, p := range l.Colors {
		if !l.follows(p.Value, l.Colors[max(i-1, 0)].Value) || !fractions(p.RGB[:]...) {
			return fault.Inputf("colour point %d is %v; values must not decrease and must be above 0 on a log scale, and r, g and b run from 0 to 1", i+1, p)
		}
	}
	for i, p := range l.Extinction {
		if !l.follows(p.Value, l.Extinction[max(i-1, 0)].Value) || !finite(p.Sigma) || p.Sigma < 0 {
			return fault.Inputf("extinction point %d is %v; values must not decrease and must be above 0 on a log scale, and extinction is 0 or more", i+1, p)
		}
	}
	return nil
}

func (l *Layer) follows(value, previous float64) bool {
	return finite(value) && value >= previous && (value > 0 || !l.Log)
}
