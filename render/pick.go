package render

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Hit is what a pixel shows.
type Hit struct {
	At Vec3
	// Layer is an index into the scene's layers. Volume layers blend, so for them it is that of the first.
	Layer int
	// ID is the global id of the cell or particle that is shown. It is 0 in a mesh that is drawn as a volume.
	ID uint32
	// OnPoint says that ID is a particle's, or that of a mesh's point, and not a cell's.
	OnPoint bool
}

// Pick finds what a pixel of a scene shows: the nearest surface that is mostly opaque, or else any; or, where the volumes before it give more than
// half of the colour, the point at which they have given half of theirs. It reports false for the background.
func (s *Step) Pick(ctx context.Context, scene Scene, x, y int) (hit Hit, found bool, err error) {
	if x < 0 || y < 0 || x >= scene.Width || y >= scene.Height {
		return hit, false, fault.Inputf("pixel (%d, %d) is outside the picture of %d by %d", x, y, scene.Width, scene.Height)
	}
	err = s.Retry(func() (err error) {
		hit, found, err = s.pick(ctx, &scene, x, y)
		return err
	})
	return hit, found, err
}

// ProbeHit returns a field's value in the cell or particle that [Step.Pick] found on a source. At another time step,
// a particle is followed by its id, and a cell that has moved away gives way to whatever is at the hit's place.
func (s *Step) ProbeHit(ctx context.Context, source int, field Field, hit Hit) (value float64, inside bool, err error) {
	if err := s.Check(source); err != nil {
		return 0, false, err
	}
	target := data.Target{At: hit.At, Of: dataset.OnCells, ID: hit.ID}
	if hit.OnPoint || s.Header(source).Kind == dataset.KindParticles {
		target.Of = dataset.OnPoints
	}
	if value, inside, err = s.ProbeTarget(ctx, source, field, target); err != nil || inside || target.Of == dataset.OnPoints {
		return value, inside, err
	}
	return s.Probe(ctx, source, field, hit.At)
}

func (s *Step) pick(ctx context.Context, scene *Scene, x, y int) (hit Hit, found bool, err error) {
	frame, err := s.frame(ctx, scene)
	if err != nil {
		return hit, false, err
	}
	frame.Drawing.Surfaces = slices.DeleteFunc(frame.Drawing.Surfaces, func(p plan) bool { return p.Companion })
	n := scene.Samples()
	x, y = n*x+n/2, n*y+n/2
	r := ray{View: frame.View, Drawing: frame.Drawing, Pixel: kernels.Rect{X0: x, Y0: y, X1: x + 1, Y1: y + 1}}
	nearest, err := s.pickSurface(ctx, r)
	if err != nil {
		return hit, false, err
	}
	depth := float64(nearest.Depth)
	hit = Hit{Layer: int(nearest.Layer), ID: nearest.ID}
	if volumes := frame.Drawing.Volumes; len(volumes) > 0 {
		if within, shows, err := s.halfOpaque(ctx, r, depth); err != nil {
			return hit, false, err
		} else if shows {
			depth, hit = within, Hit{Layer: int(volumes[0].Style.Layer)}
		}
	}
	if math.IsInf(depth, 1) {
		return Hit{}, false, nil
	}
	origin, direction := r.View.Ray(x, y)
	hit.At = origin.Add(direction.Scale(depth)).Add(frame.Drawing.Centre)
	layer := &s.fused(scene.Layers)[hit.Layer]
	hit.OnPoint = layer.Kind == Particles
	// Faces and slices can lie between two cells, and know which they show. Other layers lie inside one.
	if header := s.Header(layer.Source); header.Kind == dataset.KindVolume && (layer.Kind == Volume || layer.Kind.IsContour()) {
		grid := data.GridOf(header.Grid, dataset.OnPoints)
		hit.ID = grid.CellID(grid.CellAt(hit.At))
	} else if header.Kind == dataset.KindAMR && (layer.Kind == Volume || layer.Kind.IsContour() || layer.Kind == Boxes) {
		t, err := s.Tree(layer.Source)
		if err != nil {
			return hit, false, err
		}
		if leaf, inside := t.LeafAt(hit.At); inside {
			hit.ID = uint32(t.ID(leaf))
		}
	}
	return hit, true, nil
}

// pickSurface finds the nearest surface that stops most of the light, or else the nearest that shows at all.
func (s *Step) pickSurface(ctx context.Context, r ray) (fragment, error) {
	all := r.Drawing
	r.Drawing = *all.only(func(opacity float32) bool { return opacity > 0.5 })
	nearest, err := nearestSurface.Run(ctx, s.Cluster, r)
	if err != nil || !math.IsInf(float64(nearest.Depth), 1) || !all.modes().sheets {
		return nearest, err
	}
	r.Drawing = *all.only(isTranslucent)
	return nearestSurface.Run(ctx, s.Cluster, r)
}

// ray is one pixel of a frame.
type ray struct {
	View    kernels.View
	Drawing drawing
	Pixel   kernels.Rect
	Depths  []float32 // at which to measure the volumes' transmittance
}

type fragment struct {
	Depth float32
	Layer uint8
	ID    uint32
}

var nearestSurface = data.NewReduction("render.pick", func(ctx *promise.Context, part Part, r ray) (fragment, error) {
	backend, err := device.Host(r.Drawing.Backend)
	if err != nil {
		return fragment{}, err
	}
	loads, err := r.Drawing.surfaces(ctx, part, window{&r.View, r.Pixel})
	if err != nil {
		return fragment{}, err
	}
	target := surface.Target{Rect: r.Pixel, Depth: []float32{float32(math.Inf(1))}, Color: []uint32{0}, ID: []uint32{0}}
	err = data.Each(ctx, loads, func(s *device.Surface) error { return surface.Add(ctx, backend, &r.View, 1, target, s.Layer) })
	return fragment{target.Depth[0], uint8(target.Color[0] >> 24), target.ID[0]}, err
}, func(a, b fragment) fragment {
	if b.Depth < a.Depth || b.Depth == a.Depth && (b.Layer < a.Layer || b.Layer == a.Layer && b.ID < a.ID) {
		return b
	}
	return a
})

// transmittance is the share of light that passes the volumes up to each depth. It is a product over the patches,
// so it needs no visibility order.
var transmittance = data.NewReduction("render.transmittance", func(ctx *promise.Context, part Part, r ray) ([]float64, error) {
	backend, err := device.Host(r.Drawing.Backend)
	if err != nil {
		return nil, err
	}
	loads, err := r.Drawing.volumesAndFogs(ctx, part, window{&r.View, r.Pixel})
	if err != nil {
		return nil, err
	}
	passes := slices.Repeat([]float64{1}, len(r.Depths))
	return passes, data.Each(ctx, loads, func(v *device.Volumes) error {
		for i := range passes {
			pixel := kernels.Image{Rect: r.Pixel, Pix: []kernels.Pixel{{}}}
			far := kernels.Depths{Rect: r.Pixel, Z: r.Depths[i : i+1]}
			if err := v.March(ctx, volume.Frame{View: r.View, Far: far, Backend: backend, Threads: 1}, pixel); err != nil {
				return err
			}
			passes[i] *= 1 - float64(pixel.Pix[0].A)/math.MaxUint16
		}
		return nil
	})
}, func(a, b []float64) []float64 {
	product := slices.Clone(a)
	for i := range product {
		product[i] *= b[i]
	}
	return product
})

// halfOpaque returns the depth at which the volumes reach half of their opacity, if they outweigh what is behind them.
func (s *Step) halfOpaque(ctx context.Context, r ray, surfaceDepth float64) (depth float64, shows bool, err error) {
	const cuts, faintest = 32, 0.01
	rounds := 3
	if r.Drawing.Volumes[0].byCells() || len(r.Drawing.Fogs) > 0 {
		rounds = 5 // a cell may be as thin as depths can tell
	}
	near, far := r.span()
	far = min(far, surfaceDepth)
	var half float64
	for round := range rounds {
		r.Depths = make([]float32, cuts)
		for i := range r.Depths {
			r.Depths[i] = float32(near + (far-near)*float64(i+1)/cuts)
		}
		passes, err := transmittance.Run(ctx, s.Cluster, r)
		if err != nil {
			return 0, false, err
		}
		if opacity := 1 - passes[cuts-1]; round == 0 {
			if opacity < faintest || opacity < 0.5 && !math.IsInf(surfaceDepth, 1) {
				return 0, false, nil
			}
			half = 1 - opacity/2
		}
		if i := slices.IndexFunc(passes, func(passed float64) bool { return passed <= half }); i >= 0 {
			near, far = float64(r.Depths[i])-(far-near)/cuts, float64(r.Depths[i])
		}
	}
	return far, true, nil
}

// span returns depths between which the volumes lie.
func (r *ray) span() (near, far float64) {
	box := geom.Nowhere
	for i := range r.Drawing.Volumes {
		box = box.Union(r.Drawing.Volumes[i].Bounds)
	}
	if p := &r.Drawing.Volumes[0]; p.onGrid() {
		box = p.Grid.Bounds()
	}
	for i := range r.Drawing.Fogs {
		box = box.Union(r.Drawing.Fogs[i].Bounds)
	}
	near = math.Inf(1)
	for corner := range 8 {
		_, _, depth := r.View.Project(box.Corner(corner))
		near, far = min(near, depth), max(far, depth)
	}
	return max(near, 0), far
}
