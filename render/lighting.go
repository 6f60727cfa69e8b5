package render

import (
	"context"
	"errors"
	"math"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/shade"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/render/swap"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file has a frame's ambient occlusion and shadows. Each needs a map: the depths of the opaque layers in another
// view. A map is drawn and composited once for all the bands of the frame, and every executor keeps a copy meanwhile.

// mapKind names one of a frame's maps.
type mapKind int

const (
	surroundings mapKind = iota
	shadows
)

// lighting is the views of a frame's maps. One that is not wanted is zero.
type lighting struct {
	Views [2]kernels.View // by mapKind
	Mail  data.Mail       // where the executors keep the maps
	// Drawing is the kind of map that the frame itself is, if it is one.
	Drawing mapKind
}

func (l *lighting) wanted() bool { return l.Views != [2]kernels.View{} }

// lightOf returns the direction in which a scene's light shines, or zero if that is along the line of sight.
func lightOf(scene *Scene, view *kernels.View) Vec3 {
	switch {
	case scene.Light != Vec3{}:
		return scene.Light.Unit().Scale(-1)
	case scene.Shadows: // from above the left shoulder, since a light at the eye hides all its shadows
		return view.Forward.Add(view.Right.Scale(0.5)).Sub(view.Up.Scale(0.55)).Unit()
	}
	return Vec3{}
}

func (s *Step) lightingOf(ctx context.Context, scene *Scene, view *kernels.View, d *drawing) (l lighting, err error) {
	if !scene.AmbientOcclusion && !scene.Shadows || d.litLayers() == [256]bool{} {
		return l, nil
	}
	bounds, err := s.aroundOpaque(ctx, d)
	if err != nil || bounds.Empty() {
		return l, err
	}
	if scene.AmbientOcclusion {
		l.Views[surroundings] = shade.SurroundingsView(view)
	}
	if scene.Shadows {
		const perPixel, leastSide, mostSide = 1.25, 128, 2048
		side := min(max(int(perPixel*math.Sqrt(float64(scene.Width*scene.Height))), leastSide), mostSide)
		if shadow, found := shade.ShadowView(view, bounds, side); found {
			l.Views[shadows] = shadow
		}
	}
	return l, nil
}

// litLayers says which layers are opaque and lit, and so take shade.
func (d *drawing) litLayers() (lit [256]bool) {
	for _, p := range d.Surfaces {
		if p.Shade && isOpaque(d.opacityOf(&p)) {
			lit[p.Style.Layer] = true
		}
	}
	return lit
}

// opaqueView returns the view in which the opaque layers are drawn. If they are to be shaded, their unlit lines count
// as further layers, after the scene's own.
func (f *Frame) opaqueView() *kernels.View {
	view := f.View
	if f.Lighting.wanted() {
		view.UnlitShift = uint8(min(len(f.Drawing.Opacities), math.MaxUint8))
	}
	return &view
}

// aroundOpaque returns a box round the opaque layers, but for outlines.
func (s *Step) aroundOpaque(ctx context.Context, d *drawing) (Box, error) {
	all := geom.Nowhere
	for _, p := range d.only(isOpaque).Surfaces {
		shown, radius := p.clipped(p.Bounds), p.Radius
		if shown.Empty() || !p.Kind.ShowsField() {
			continue
		}
		if p.Clip != nil { // the bounds hold all periodic images, but the clip box only the first
			shown = p.Images.Around(shown)
		}
		if p.Radii.Field != "" {
			most, err := s.mostValue(ctx, &Layer{Source: p.Source, Field: p.Radii.Field}, dataset.Rescale{})
			if err != nil {
				return all, err
			}
			if largest := p.Radii.Largest(most); largest > radius {
				radius = largest
			}
		}
		all = all.Union(shown.Grow(Vec3{radius, radius, radius}))
	}
	return all, nil
}

// withMaps has the executors hold a frame's maps while draw runs.
func (s *Step) withMaps(ctx context.Context, frame Frame, draw func(Frame) error) error {
	if !frame.Lighting.wanted() {
		return draw(frame)
	}
	return s.WithMail(ctx, func(mail data.Mail) error {
		frame.Lighting.Mail = mail
		for kind, view := range frame.Lighting.Views {
			if view == (kernels.View{}) {
				continue
			}
			m := frame
			m.View, m.Lighting.Drawing = view, mapKind(kind)
			m.Layout = swap.Layout{Width: view.Width, Height: view.Height, Samples: 1, Backend: frame.Layout.Backend}
			err := data.Replay(s.Cluster, mapGraphKey{}, mapGraph, m, func(kept promise.Promise[data.None]) error {
				_, err := promise.Get(ctx, s.Cluster.Runtime, kept)
				return err
			})
			if err != nil {
				return err
			}
		}
		return draw(frame)
	})
}

type mapGraphKey struct{}

func mapGraph(g *promise.Graph, frame promise.Promise[Frame]) (kept promise.Promise[data.None]) {
	executors := g.Executors()
	for part, depths := range swap.Depths(g, drawerOf(g, frame, drawSurfaces)) {
		args := drawArgs{Frame: frame, Part: Part{Index: part, Of: len(executors)}, Seen: swap.Seen{Depths: depths}}
		kept = promise.Exec(g, keepMap, args, promise.On(executors[part]))
	}
	return kept // a replay ends when all its tasks have
}

var keepMap = promise.Register("render.keepMap", func(ctx *promise.Context, a drawArgs) (none data.None, err error) {
	frame := a.Frame.Value()
	dev, err := device.Open(ctx, frame.Layout.Backend)
	if err != nil {
		return none, err
	}
	m, err := dev.KeepMap(&frame.View, frame.Lighting.Drawing == shadows, swap.Pictures(a.Seen.Depths))
	if err == nil {
		frame.Lighting.Mail.Keep(a.Part, frame.Lighting.Drawing, m, m.Free)
	}
	return none, err
})

// drawShade draws one strip of what darkens the opaque layers.
var drawShade = promise.Register("render.shade", func(ctx *promise.Context, a drawArgs) ([]swap.Piece, error) {
	frame := a.Frame.Value()
	dev, err := device.Open(ctx, frame.Layout.Backend)
	if err != nil {
		return nil, err
	}
	var maps [len(frame.Lighting.Views)]*device.Map
	for kind, view := range frame.Lighting.Views {
		if maps[kind], _ = frame.Lighting.Mail.Kept(a.Part, mapKind(kind)).(*device.Map); maps[kind] == nil && view != (kernels.View{}) {
			return nil, errors.New("a frame's depth maps are gone from an executor")
		}
	}
	l := device.Lighting{View: frame.View, Surroundings: maps[surroundings], Shadows: maps[shadows], Lit: frame.Drawing.litLayers()}
	picture, err := dev.Shade(&l, a.Cut.Rays(&frame.Layout), swap.Pictures(a.Seen.Depths), swap.Pictures(a.Seen.Strip))
	return a.Cut.Split(&frame.Layout, picture), err
})
