package render

import (
	"context"
	"fmt"
	"image"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/shade"
	"github.com/oriel-hpc/oriel/kernels/sheets"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/render/swap"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Render draws a scene into dst, which has the scene's size. It first loads
// whatever is missing. If ctx ends, the executors drop the frame.
func (s *Step) Render(ctx context.Context, scene Scene, dst *image.NRGBA) error {
	if slices.ContainsFunc(scene.Layers, isProjection) {
		return s.renderProjected(ctx, scene, dst)
	}
	return s.renderFrame(ctx, scene, dst)
}

// renderFrame draws all layers but projections.
func (s *Step) renderFrame(ctx context.Context, scene Scene, dst *image.NRGBA) error {
	err := s.Retry(func() error {
		frame, err := s.frame(ctx, &scene)
		if err != nil {
			return err
		}
		if size := dst.Rect.Size(); size != image.Pt(scene.Width, scene.Height) {
			return fmt.Errorf("a scene of %d by %d does not fit an image of %v", scene.Width, scene.Height, size)
		}
		if moved, err := s.balance(ctx, &frame, len(scene.Panels) > 1); err != nil {
			return err
		} else if moved {
			if frame, err = s.frame(ctx, &scene); err != nil {
				return err
			}
		}
		defer s.balancer.noteFrame(time.Now())
		return s.withMaps(ctx, frame, func(frame Frame) error { return s.drawBands(ctx, frame, dst) })
	})
	if err == nil {
		s.r.ExplainBackend()
	}
	return err
}

// Frame is the parameters of one replay of a frame's graph.
type Frame struct {
	View     kernels.View
	Layout   swap.Layout
	Drawing  drawing
	Lighting lighting
}

func (s *Step) frame(ctx context.Context, scene *Scene) (Frame, error) {
	if err := scene.CheckPicture(); err != nil {
		return Frame{}, err
	}
	n := scene.Samples()
	view, err := kernels.NewView(scene.Camera, n*scene.Width, n*scene.Height)
	if err != nil {
		return Frame{}, err
	}
	d, err := s.plan(ctx, scene)
	if err != nil {
		return Frame{}, err
	}
	view.Eye, view.Light = view.Eye.Sub(d.Centre), lightOf(scene, &view)
	layout := swap.Layout{Width: scene.Width, Height: scene.Height, Samples: n, Background: premultiplied(scene.Background), Backend: s.r.backend}
	light, err := s.lightingOf(ctx, scene, &view, &d)
	if err != nil {
		return Frame{}, err
	}
	if light.wanted() {
		layout.Margin = shade.Margin(&view)
	}
	return Frame{view, layout, d, light}, nil
}

// drawBands draws a frame, in several bands of rows if its partial pictures would take too much memory.
func (s *Step) drawBands(ctx context.Context, frame Frame, dst *image.NRGBA) error {
	modes, height := frame.modes(), frame.Layout.Height
	draw := func(ctx context.Context, band Frame) error {
		return data.Replay(s.Cluster, modes, modes.graph, band, func(picture promise.Promise[[]swap.Band]) error {
			rows := dst.SubImage(image.Rect(0, band.Layout.Top, band.Layout.Width, height).Add(dst.Rect.Min))
			return swap.Assemble(ctx, s.Cluster.Runtime, picture, rows.(*image.NRGBA))
		})
	}
	bands, atOnce := s.bands(&frame)
	if bands == 1 {
		return draw(ctx, frame)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := 0; i < bands && ctx.Err() == nil; i++ {
		band := frame
		band.Layout.Top, band.Layout.Height = i*height/bands, (i+1)*height/bands-i*height/bands
		group.Go(func() error { return draw(ctx, band) })
	}
	group.Go(ctx.Err) // the loop may have ended before any band could fail
	return group.Wait()
}

// bands returns into how many bands a frame is cut, and how many of them are drawn at once.
func (s *Step) bands(f *Frame) (bands, atOnce int) {
	const shared, leastOfMany = 48 << 20, 3 << 20
	d, parts := &f.Drawing, int64(s.Cluster.Parts())
	room, streams := s.Cluster.Budget-d.Held, d.Held > s.Cluster.Room
	if streams {
		room = s.Cluster.Budget / 4
	}
	// Streamed particles are all read again for every band, so their bands are not made as thin.
	if room = max(room, shared/2); streams && slices.ContainsFunc(d.Surfaces, func(p plan) bool { return p.Kind == Particles }) {
		room *= 2
	}
	ample := shared * device.BandFactor(f.Layout.Backend)
	// Every part of a mesh or of particles may cover the whole picture, so with many parts their pictures would outweigh the data.
	if d.scattered() && !streams {
		room = min(room, max(ample/parts, d.Held/16, leastOfMany))
	}
	// Sheets can take gigabytes. Bands use the same memory again, which is quicker than touching new pages.
	if d.modes().sheets && !streams {
		room = min(room, 2*ample*parts)
	}
	if d.BesideDraft {
		room = max(s.Cluster.Budget/4, leastOfMany)
		if slices.ContainsFunc(d.Surfaces, func(p plan) bool { return p.Kind == Particles }) {
			room = max(room, shared) // every band reads all the particles, which costs more than a new draft
		}
	}
	bytes := int64(f.View.Width) * int64(f.View.Height) * f.rayBytes()
	if atOnce = 1; bytes > room && parts > 1 && !streams {
		atOnce = 2 // so that an executor with little in one band need not wait for the others
	}
	// Each band draws its margins too, so one that was thinner than those would save little memory and cost much time.
	most := min(f.Layout.Height, max(f.View.Height/max(2*f.Layout.Margin, 1), 1))
	return min(int((int64(atOnce)*bytes+room-1)/room), most), atOnce
}

// scattered reports whether a part's patches may lie anywhere in the picture.
func (d *drawing) scattered() bool {
	for p := range d.plans {
		if !p.onGrid() && !p.adaptive() && !p.byCells() && p.Kind != Outline {
			return d.Held > 0
		}
	}
	return false
}

// modes says which kinds of picture a frame has, which is all that its graph depends on.
type modes struct{ opaque, shaded, sheets, blended bool }

func (d *drawing) modes() (m modes) {
	for i := range d.Surfaces {
		opacity := d.opacityOf(&d.Surfaces[i])
		m.opaque, m.sheets = m.opaque || isOpaque(opacity), m.sheets || isTranslucent(opacity)
	}
	m.sheets, m.blended = m.sheets || len(d.Fogs) > 0, len(d.Volumes) > 0
	m.opaque = m.opaque || !m.sheets && !m.blended // something has to draw the background
	return m
}

func (f *Frame) modes() modes {
	m := f.Drawing.modes()
	m.shaded = f.Lighting.wanted()
	return m
}

// rayBytes returns about what an executor's partial pictures take for each ray.
func (f *Frame) rayBytes() (bytes int64) {
	const hit, depth, shaded, blended = 12, 4, 16, 8
	m := f.modes()
	for _, part := range []struct {
		has   bool
		bytes int64
	}{
		{m.opaque, hit}, {m.opaque && (m.sheets || m.blended), depth}, {m.shaded, shaded},
		{m.sheets, blended + f.Drawing.sheetBytes()}, {m.blended, blended},
	} {
		if part.has {
			bytes += part.bytes
		}
	}
	return bytes
}

// sheetBytes guesses what the translucent sheets take for a ray, in the mean over a picture.
func (d *drawing) sheetBytes() int64 {
	const twoCopies, ofSurface, ofParticles, ofFogs = 2 * 16, 2, 16, 64
	crossed := ofFogs * float64(min(len(d.Fogs), 1))
	for i := range d.Surfaces {
		if p := &d.Surfaces[i]; isTranslucent(d.opacityOf(p)) && p.Kind == Particles {
			crossed += min(sheets.Most(d.opacityOf(p)), ofParticles)
		} else if isTranslucent(d.opacityOf(p)) {
			crossed += ofSurface
		}
	}
	return int64(crossed) * twoCopies
}

// FrameGraph adds the tasks of one frame of volume layers to g, as [Step.Render] records them.
func FrameGraph(g *promise.Graph, frame promise.Promise[Frame]) promise.Promise[[]swap.Band] {
	return modes{blended: true}.graph(g, frame)
}

func (m modes) graph(g *promise.Graph, frame promise.Promise[Frame]) promise.Promise[[]swap.Band] {
	drawer := func(wanted bool, action drawAction) swap.Drawer {
		if !wanted {
			return nil
		}
		return drawerOf(g, frame, action)
	}
	return swap.Build(g, swap.Drawers{
		Opaque: drawer(m.opaque, drawSurfaces), Shade: drawer(m.shaded, drawShade),
		Sheets: drawer(m.sheets, drawSheets), Blended: drawer(m.blended, drawVolumes),
	})
}

type drawAction = promise.Action[drawArgs, []swap.Piece]

func drawerOf(g *promise.Graph, frame promise.Promise[Frame], action drawAction) swap.Drawer {
	executors := g.Executors()
	return func(part int, cut swap.Cut, seen swap.Seen) swap.Pieces {
		args := drawArgs{frame, Part{Index: part, Of: len(executors)}, cut, seen}
		return promise.Parts(g, action, args, cut.Count, promise.On(executors[part]))
	}
}
