package render

import (
	"context"
	"image"
	"math"
	"runtime"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/projection"
	"github.com/oriel-hpc/oriel/scene"
)

// This file is rank 0's side of projections. A projection has no depth and no order, so it is a reduction and not part
// of a frame's graph. Its values are coloured here, behind what the other layers have drawn.

var everywhere = Box{Min: geom.Nowhere.Max, Max: geom.Nowhere.Min}

func isProjection(l Layer) bool { return l.Kind == Projection }

// renderProjected is [Step.Render] for a scene that has projections.
func (s *Step) renderProjected(ctx context.Context, sc Scene, dst *image.NRGBA) error {
	background := sc.Background
	sc.Background[3] = 0
	if !slices.ContainsFunc(sc.Layers, func(l Layer) bool { return !isProjection(l) }) {
		sc.AntiAlias = 1 // the frame only checks the scene, and clears the picture
	}
	if err := s.renderFrame(ctx, sc, dst); err != nil {
		return err
	}
	behind := func(x, y int, rgb [3]float64, alpha float64) {
		p := dst.Pix[y*dst.Stride+4*x:][:4]
		front := float64(p[3]) / 255
		if back := (1 - front) * alpha; back > 0 {
			for c, level := range rgb {
				p[c] = uint8((float64(float64(p[c])*front)+float64(255*level*back))/(front+back) + 0.5)
			}
			p[3] = uint8(float64(255*(front+back)) + 0.5)
		}
	}
	for _, l := range slices.Backward(sc.Layers) {
		if !isProjection(l) {
			continue
		}
		if err := s.project(ctx, &sc, &l, func(x, y int, value float64) { behind(x, y, scene.ColorAt(l.Colors, value, l.Log), 1) }); err != nil {
			return err
		}
	}
	for i := range sc.Width * sc.Height {
		behind(i%sc.Width, i/sc.Width, [3]float64(background[:]), background[3])
	}
	return nil
}

// Project returns the values of one of a scene's layers, which is a projection, row by row. A ray that meets nothing has NaN.
func (s *Step) Project(ctx context.Context, sc Scene, layer int) ([]float64, error) {
	if err := sc.CheckPicture(); err != nil {
		return nil, err
	}
	if err := sc.CheckLayers(s.Step); err != nil {
		return nil, err
	}
	values := slices.Repeat([]float64{math.NaN()}, sc.Width*sc.Height)
	return values, s.project(ctx, &sc, &sc.Layers[layer], func(x, y int, value float64) { values[y*sc.Width+x] = value })
}

// project passes on the value of each pixel whose ray meets the data, from several goroutines.
func (s *Step) project(ctx context.Context, sc *Scene, l *Layer, use func(x, y int, value float64)) error {
	// An executor that merges holds several others' rays beside its own.
	const rayBytes, copies, leastRoom, mostRoom = 24, 4, 24 << 20, 256 << 20
	room := min(max(s.Cluster.Budget/4, leastRoom), mostRoom) / int64(min(s.Cluster.Parts(), copies))
	rows := max(int(room)/(rayBytes*sc.Width), 1)
	for top := 0; top < sc.Height; top += rows {
		var q projecting
		var found projected
		err := s.Retry(func() (err error) {
			if q, err = s.planProjection(ctx, sc, l); err != nil || q.MostWeight == 0 {
				return err
			}
			q.Pixels = kernels.Rect{Y0: top, X1: sc.Width, Y1: min(top+rows, sc.Height)}
			found, err = projectParts.Run(ctx, s.Cluster, q)
			return err
		})
		if err != nil {
			return err
		}
		r := found.Rect
		err = parallel.Do(ctx, runtime.GOMAXPROCS(0), r.Height(), func(_, row int) {
			for x, ray := range found.Rays.Rays[row*r.Width():][:r.Width()] {
				if ray.Weight > 0 {
					use(r.X0+x, r.Y0+row, q.value(ray, l.Method))
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// value returns what a ray shows, in the data's units.
func (q *projecting) value(ray projection.Ray, method string) float64 {
	rescale := q.Plan.Shown.Rescale
	switch total, weight := q.Total(ray); method {
	case scene.Max:
		return rescale.Undo(total)
	case scene.Mean:
		return rescale.Undo(total / weight)
	default:
		return math.Ldexp(total, -rescale.Exponent) + float64(rescale.Offset*weight)
	}
}

// projecting is what the executors are asked. Its MostWeight is 0 if there is nothing to project.
type projecting struct {
	projection.Setup
	Backend string
	Plan    plan
	Pixels  kernels.Rect
	Cuts    []kd.Cut
	Spread  projection.Spread
	Sheets  bool
}

func (s *Step) planProjection(ctx context.Context, sc *Scene, l *Layer) (q projecting, err error) {
	l = &s.fused([]Layer{*l})[0]
	centre, err := s.Centre(ctx)
	if err != nil {
		return q, err
	}
	if q.View, err = kernels.NewView(sc.Camera, sc.Width, sc.Height); err != nil {
		return q, err
	}
	if q.Plan, err = s.planLayer(ctx, l, centre); err != nil {
		return q, err
	}
	p := &q.Plan
	q.View.Eye, q.Greatest, q.Backend = q.View.Eye.Sub(centre), l.Method == scene.Max, s.r.backend
	q.Clip = setting.Or(p.Clip, everywhere)
	if q.MostValue, err = s.mostValue(ctx, l, p.Shown.Rescale); err != nil || s.Count(l.Source) == 0 {
		return q, err
	}
	switch header := s.Header(l.Source); {
	case header.HasGrid():
		grid := data.GridOf(header.Grid, dataset.OnPoints)
		q.MostWeight, q.Cuts, q.WholeGrid = grid.Bounds().Diagonal(), s.Cuts(&grid), !p.adaptive()
	case !data.HasCells(header):
		q.Spread = spreadOf(p.Bounds, s.Count(l.Source), &q.View)
		q.MostWeight = float64(s.Count(l.Source)) * q.Spread.MostWeight(&q.View)
	}
	hasCells := data.HasCells(s.Header(l.Source))
	if p.Made || hasCells {
		p.Mesh, err = s.Mesh(ctx, l.Source, data.MeshRequest{Fields: p.fields()})
	}
	if hasCells && err == nil {
		err = s.weighCells(ctx, &q)
	}
	return q, err
}

// spreadOf returns tents that overlap enough for evenly scattered particles to give an even picture.
func spreadOf(bounds geom.Box, count int64, view *kernels.View) projection.Spread {
	const overlap, nearest = 2, 1.0 / 16
	size := bounds.Diagonal()
	return projection.Spread{
		Radius:  overlap * size / math.Sqrt(3*float64(count)),
		Nearest: nearest * max(size, bounds.Middle().Sub(view.Eye).Length(), math.SmallestNonzeroFloat32),
	}
}

// valueBand names the values of a field from one to another.
type valueBand struct {
	source int
	made   string // tells apart the filters that views have had at that index
	field  Field
	lo, hi float64
}

// mostValue returns the greatest magnitude among the values that a layer shows, as they are read.
func (s *Step) mostValue(ctx context.Context, l *Layer, rescale dataset.Rescale) (float64, error) {
	band := valueBand{l.Source, s.Set(l.Source).Source.Key, l.Field, math.Inf(-1), math.Inf(1)}
	if t := l.Threshold; t != nil && (t.Field == "" || t.Field == l.Field) {
		band.lo, band.hi = t.Min, t.Max
	}
	known, found := s.valueRanges.Load(band)
	if !found {
		stats, err := s.StatsWithin(ctx, band.source, band.field, band.lo, band.hi)
		if err != nil {
			return 0, err
		}
		known, _ = s.valueRanges.LoadOrStore(band, [2]float64{stats.Min, stats.Max})
	}
	ends := known.([2]float64)
	return min(max(math.Abs(rescale.Apply(ends[0])), math.Abs(rescale.Apply(ends[1]))), math.MaxFloat32), nil
}
