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
		if moved, err := s.balance(ctx, &frame); err != nil {
			return err
		} else if moved {
			if frame, err = s.frame(ctx, &scene); err != nil {
				return err
			}
		}
		defer s.balancer.noteFrame(time.Now())
		return s.drawBands(ctx, frame, dst)
	})
	if err == nil {
		s.r.ExplainBackend()
	}
	return err
}

// Frame is the parameters of one replay of a frame's graph.
type Frame struct {
	View    kernels.View
	Layout  swap.Layout
	Drawing drawing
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
	view.Eye = view.Eye.Sub(d.Centre)
	layout := swap.Layout{Width: scene.Width, Height: scene.Height, Samples: n, Background: premultiplied(scene.Background), Backend: s.r.backend}
	return Frame{view, layout, d}, nil
}

// drawBands draws a frame, in several bands of rows if its partial pictures would take too much memory.
func (s *Step) drawBands(ctx context.Context, frame Frame, dst *image.NRGBA) error {
	modes, height := frame.Drawing.modes(), frame.Layout.Height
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
	if room = max(room, shared/2); streams && slices.ContainsFunc(d.Opaque, func(p plan) bool { return p.Kind == Particles }) {
		room *= 2
	}
	// Every part of a mesh or of particles may cover the whole picture, so with many parts their pictures would outweigh the data.
	if d.scattered() && !streams {
		room = min(room, max(shared/parts, d.Held/16, leastOfMany))
	}
	if d.BesideDraft {
		room = max(s.Cluster.Budget/4, leastOfMany)
		if slices.ContainsFunc(d.Opaque, func(p plan) bool { return p.Kind == Particles }) {
			room = max(room, shared) // every band reads all the particles, which costs more than a new draft
		}
	}
	bytes := int64(f.View.Width) * int64(f.View.Height) * d.modes().rayBytes()
	if atOnce = 1; bytes > room && parts > 1 && !streams {
		atOnce = 2 // so that an executor with little in one band need not wait for the others
	}
	return min(int((int64(atOnce)*bytes+room-1)/room), f.Layout.Height), atOnce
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

// modes says which kinds of layer a scene has, which is all that its graph depends on.
type modes struct{ opaque, blended bool }

func (d *drawing) modes() modes {
	return modes{opaque: len(d.Opaque) > 0 || len(d.Volumes) == 0, blended: len(d.Volumes) > 0}
}

// rayBytes returns what an executor's partial pictures take for each ray.
func (m modes) rayBytes() int64 {
	const hit, depth, blended = 12, 4, 8
	switch {
	case !m.blended:
		return hit
	case !m.opaque:
		return blended
	}
	return hit + depth + blended
}

// FrameGraph adds the tasks of one frame of volume layers to g, as [Step.Render] records them.
func FrameGraph(g *promise.Graph, frame promise.Promise[Frame]) promise.Promise[[]swap.Band] {
	return modes{blended: true}.graph(g, frame)
}

func (m modes) graph(g *promise.Graph, frame promise.Promise[Frame]) promise.Promise[[]swap.Band] {
	executors := g.Executors()
	drawer := func(wanted bool, action promise.Action[drawArgs, []swap.Piece]) swap.Drawer {
		if !wanted {
			return nil
		}
		return func(part int, cut swap.Cut, depths swap.Pieces) swap.Pieces {
			args := drawArgs{frame, Part{Index: part, Of: len(executors)}, cut, depths}
			return promise.Parts(g, action, args, cut.Count, promise.On(executors[part]))
		}
	}
	return swap.Build(g, drawer(m.opaque, drawSurfaces), drawer(m.blended, drawVolumes))
}
