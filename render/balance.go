package render

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// balancer decides when the planes that split a grid move. Moving them means reading again, so it waits until
// executors have stood idle for a fair share of what that costs. A single picture therefore never pays for it.
type balancer struct {
	mu      sync.Mutex
	frames  int           // since the executors were last asked for their times
	elapsed time.Duration // by those frames
	wasted  time.Duration // by imbalance, since the planes last moved or were found good enough
	price   time.Duration // the waste at which it is worth thinking about a move
	moves   int
}

func (b *balancer) noteFrame(began time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.frames, b.elapsed = b.frames+1, b.elapsed+time.Since(began)
}

// balance moves the planes of a frame's grid if the frames before it say that this will pay.
// The panels of a figure would each pull them their own way, so they leave them.
func (s *Step) balance(ctx context.Context, frame *Frame, isPanel bool) (moved bool, err error) {
	const leastFrames, leastTime, tolerated = 2, 10 * time.Millisecond, 1.1
	b, grid, parts := &s.balancer, s.movableGrid(&frame.Drawing), s.Cluster.Parts()
	b.mu.Lock()
	defer b.mu.Unlock()
	if grid == nil || parts == 1 || isPanel || b.frames < leastFrames || b.elapsed < leastTime {
		return false, nil
	}
	b.frames, b.elapsed = 0, 0
	times, err := closeLedgers.Run(ctx, s.Cluster, s.ID)
	if mean := times.Total / time.Duration(parts); float64(times.Longest) > tolerated*float64(mean) {
		b.wasted += times.Longest - mean
	}
	if err != nil || b.wasted <= b.price {
		return false, err
	}
	report, err := weigh.Run(ctx, s.Cluster, weighing{*frame, *grid})
	if err != nil {
		return false, err
	}
	// Time wasted so far is a sign of more to come. The first move gains the most, so each later one must wait for
	// twice as much waste, up to half of the time that reading takes.
	horizon := time.Duration(max(16>>b.moves, 2))
	if b.price = report.ReadTime / horizon; b.wasted < b.price {
		return false, nil
	}
	cuts, gain := s.betterCuts(frame, grid, report.Loads)
	if b.wasted = 0; gain < tolerated {
		return false, nil
	}
	b.moves++
	return true, s.Move(grid, cuts)
}

// movableGrid returns the grid of the drawing's volumes, or else of its first layer on one, if its planes can move.
// Streamed patches and coarse copies take their time in reading, which an even split shares out best.
func (s *Step) movableGrid(d *drawing) *geom.Grid {
	for _, p := range slices.Concat(d.Volumes, d.Surfaces) {
		if p.onGrid() && p.Crop == nil && !d.Coarse && d.Held <= s.Cluster.Room && s.Movable(&p.Grid) {
			return &p.Grid
		}
	}
	return nil
}

// betterCuts returns planes that share some loads out evenly, and how many times as fast the busiest part would then be.
func (s *Step) betterCuts(frame *Frame, grid *geom.Grid, loads []kd.Load) (cuts []kd.Cut, gain float64) {
	if len(loads) == 0 { // nothing of the grid shows
		return s.Cuts(grid), 1
	}
	cells, parts := grid.Cells(), s.Cluster.Parts()
	evenShare := float64(geom.Extent{Max: cells}.Count()) / float64(parts)
	b := kd.Balance{Cells: cells, Parts: parts, MostCells: int(evenShare * min(0.9*float64(s.Cluster.Room)/float64(frame.Drawing.Held+1), float64(parts)))}
	for axis, side := range grid.Bounds().Size() {
		along := frame.View.Forward[axis]
		b.Width[axis] = side / float64(cells[axis]) * (0.05 + math.Sqrt(max(1-along*along, 0)))
	}
	cuts = b.Cuts(loads)
	return cuts, kd.NewSplit(cells, parts, s.Cuts(grid)).Busiest(loads) / kd.NewSplit(cells, parts, cuts).Busiest(loads)
}

// ledger is the time that a part has spent drawing. Only tasks use it, and those run one at a time.
type ledger struct{ running, closed time.Duration }

type ledgerKey struct {
	Step data.StepID
	Part Part
}

func (k ledgerKey) Owner() data.StepID { return k.Step }

var ledgers = data.NewCache("render.ledger", func(*promise.Context, ledgerKey) (*ledger, error) { return new(ledger), nil })

type drawingTimes struct{ Longest, Total time.Duration }

// closeLedgers returns the times since it last ran.
var closeLedgers = data.NewReduction("render.times", func(ctx *promise.Context, part Part, step data.StepID) (drawingTimes, error) {
	l, err := ledgers.Get(ctx, ledgerKey{step, part})
	if err != nil {
		return drawingTimes{}, err
	}
	l.running, l.closed = 0, l.running
	return drawingTimes{l.closed, l.closed}, nil
}, func(a, b drawingTimes) drawingTimes {
	return drawingTimes{max(a.Longest, b.Longest), a.Total + b.Total}
})

type weighing struct {
	Frame Frame
	Grid  geom.Grid
}

// costReport says where some parts spend their time, and how long they took to read what they hold.
type costReport struct {
	Loads    []kd.Load
	ReadTime time.Duration
}

// weigh spreads each part's measured time over its box, in proportion to an estimate from what is visible there.
var weigh = data.NewReduction("render.weigh", func(ctx *promise.Context, part Part, q weighing) (report costReport, err error) {
	d, cells := &q.Frame.Drawing, q.Grid.Cells()
	patch := data.GridPatch{Cells: part.Cells(&q.Grid, d.Cuts[cells])}
	var estimates []func(geom.Extent) float64
	for p := range d.plans {
		if own := p.at(part); p.onGrid() && p.Crop == nil && p.Grid.Cells() == cells && patch.Cells.Count() > 0 {
			b, err := own.shownField().Block(ctx, patch)
			if err != nil {
				return report, err
			}
			report.ReadTime, estimates = max(report.ReadTime, b.ReadTime), append(estimates, own.estimate(b, &q.Frame.View))
		}
	}
	loads := data.Loads(patch.Cells, part.Of, func(box geom.Extent) (cost float64) {
		for _, estimate := range estimates {
			cost += estimate(box)
		}
		return cost
	})
	l, err := ledgers.Get(ctx, ledgerKey{d.Step, part})
	if err != nil {
		return report, err
	}
	report.Loads = kd.Scaled(loads, l.closed.Seconds())
	return report, nil
}, func(a, b costReport) costReport {
	return costReport{slices.Concat(a.Loads, b.Loads), max(a.ReadTime, b.ReadTime)}
})

// estimate returns a function that gives about how many samples the layer takes in a box of a block's cells.
func (p *plan) estimate(b *data.Block, view *kernels.View) func(geom.Extent) float64 {
	shows, bounds := p.absorbs, p.Grid.Bounds()
	if p.Kind != Volume {
		shows = func(values kernels.Range) bool { return !p.Filter.Misses(bounds, values) }
	}
	share := b.Shares(shows)
	return func(cells geom.Extent) float64 {
		box := p.clipped(p.Grid.Box(cells))
		if p.Kind != Volume && p.Filter.Misses(box, data.AnyRange) {
			return 0
		}
		// A far wider view of the same pixels tells what share of the box this one sees. Rays thin out with depth.
		whole := *view
		whole.Width, whole.Height = 8*view.Width, 8*view.Height
		seen := float64(view.Cover(box).Area()) / float64(max(whole.Cover(box).Area(), 1))
		_, _, depth := view.Project(box.Middle())
		if depth = max(depth, box.Diagonal()); view.Orthographic {
			depth = 1
		}
		return share(cells) * seen * float64(cells.Count()) / (depth * depth)
	}
}

func (p *plan) shownField() data.GridField {
	if p.Kind == Volume {
		return p.volumeField()
	}
	return p.gridField(p.Shown)
}
