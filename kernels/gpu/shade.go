package gpu

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/shade"
)

type shadeKernels struct {
	mapDepths cuda.Kernel[mapParams]
	findLight cuda.Kernel[lightParams]
	darken    cuda.Kernel[darkenParams]

	walks atomic.Pointer[horizonWalks] // of the last picture, since they take longer to make than to use
}

type horizonWalks struct {
	picture kernels.Rect
	all     []shade.HorizonWalk
}

func (k *shadeKernels) find(m cuda.Module) error {
	return cmp.Or(k.mapDepths.Find(m, "mapDepths"), k.findLight.Find(m, "findLight"), k.darken.Find(m, "darken"))
}

func (k *shadeKernels) walksOf(view *kernels.View) []shade.HorizonWalk {
	w := k.walks.Load()
	if w == nil || w.picture != view.Rect() {
		w = &horizonWalks{view.Rect(), shade.HorizonWalks(view)}
		k.walks.Store(w)
	}
	return w.all
}

var discSpots = sync.OnceValue(shade.DiscSpots)

// Map returns the pass that writes every pixel of a tile of [Depths] from an opaque picture of a view, as
// [shade.PrepareShadows] or else [shade.PrepareSurroundings] leaves them.
func (k *Kernels) Map(view *kernels.View, shadows bool, opaque []Tile) (Pass, error) {
	p := &mapParams{shadows: shadows, orthographic: view.Orthographic}
	return func(s cuda.Stream, dst Tile) error { return launch(k.shade.mapDepths, s, p, &p.target, dst.Rect, dst) }, p.opaque.set(opaque)
}

// Shading is what darkens some rows of a picture.
type Shading struct {
	// Scene has only the views of its maps. Their depths are at these addresses, or else there are none.
	*shade.Scene
	SurroundingsAt, ShadowsAt uint64
	// Opaque has the depths of the rows and their margin, and Strip the [Hits] of the rows.
	Opaque, Strip []Tile
}

// Darken returns the pass that writes every pixel of a [Blended] tile of whole rows r, as [shade.Scene.Darken] and
// [shade.Scene.SpareUnlit] do.
func (k *Kernels) Darken(scratch Scratch, s *Shading, r kernels.Rect) (Pass, error) {
	view, margin := &s.View, shade.Margin(&s.View)
	heights, err := scratchTile(scratch, kernels.Rect{X0: -margin, Y0: r.Y0 - margin, X1: view.Width + margin, Y1: r.Y1 + margin}, Depths)
	if err != nil {
		return nil, err
	}
	lit, err := scratchTile(scratch, r.WithRows(shade.BlurReach).Intersect(view.Rect()), lights)
	if err != nil {
		return nil, err
	}
	ground := relief{heights: heights.param(), perPixel: float32(1 / view.PixelSize), perspective: 1}
	if view.Orthographic {
		ground.perspective, ground.orthographic = 0, 1
	}
	l := &loader{memory: scratch}
	light, dark := k.lightParams(l, s, ground), &darkenParams{relief: ground, lights: lit.param(), lit: s.Lit}
	findHeights, err := k.Map(view, false, s.Opaque)
	// The kernel deals its threads out over whole blocks of 32 by 16 pixels.
	threads := lit.Rect
	threads.X1, threads.Y1 = (lit.Rect.X1+31)&^31, lit.Rect.Y0+(lit.Rect.Height()+15)&^15
	return func(stream cuda.Stream, dst Tile) error {
		return cmp.Or(
			findHeights(stream, heights),
			launch(k.shade.findLight, stream, light, &light.target, threads, lit),
			newPass(k.shade.darken, dark, &dark.target, everywhere)(stream, dst))
	}, cmp.Or(err, l.err, dark.strip.set(s.Strip))
}

func (k *Kernels) lightParams(l *loader, s *Shading, ground relief) *lightParams {
	view, phases := &s.View, shade.Phases(&s.View)
	p := &lightParams{
		relief: ground, surroundings: ptr[float32](s.SurroundingsAt), shadows: ptr[float32](s.ShadowsAt),
		halfPixel: view.PixelSize / 2, uStep: float32(view.PixelSize * float64(phases)),
		width: int32(view.Width), height: int32(view.Height), phases: int32(phases), surroundingsWidth: int32(s.Surroundings.View.Width),
	}
	if s.SurroundingsAt != 0 {
		p.horizons = load(l, k.shade.walksOf(view))
	}
	if s.ShadowsAt != 0 {
		p.discs, p.lamp = load(l, discSpots()), shade.NewLamp(view, &s.Shadows.View)
	}
	return p
}
