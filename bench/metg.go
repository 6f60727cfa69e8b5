package bench

import (
	"math"
	"runtime"
	"time"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

// EfficiencyPoint is the share of the kernel's peak speed that a stencil keeps at a task granularity.
type EfficiencyPoint struct{ GranularityUS, Efficiency float64 }

type stencilArgs struct {
	Iterations  int
	Left, Right word
}

var stencil = promise.Register("bench.stencil", func(_ *promise.Context, a stencilArgs) (uint64, error) {
	kernel(a.Iterations)
	return (a.Left.Value()+a.Right.Value())/2 + 1, nil
})

// kernel is compute-bound: a chain of dependent multiply-adds that touches no memory.
//
//go:noinline
func kernel(iterations int) {
	x := 0.5
	for range iterations {
		x = x*0.999 + 0.001
	}
	runtime.KeepAlive(x)
}

func (d *driver) stencil(steps, iterations int) {
	twice := promise.Uses(2)
	row := [2]word{promise.Put(d.rt, uint64(0), twice), promise.Put(d.rt, uint64(0), twice)}
	for range steps {
		args := stencilArgs{iterations, row[0], row[1]}
		for rank := range row {
			row[rank] = promise.Exec(d.rt, stencil, args, promise.On(rank), twice)
		}
	}
	for _, p := range row {
		d.expect(p, uint64(steps))
		d.rt.Release(p)
	}
}

// metg doubles the kernel until efficiency reaches 50% and interpolates the granularity there, exactly as
// the peers do. It goes on to 90% for the curve.
func (d *driver) metg() (metgUS float64, curve []EfficiencyPoint) {
	const calibration = 200_000
	unit := math.Inf(1)
	for range 20 {
		unit = min(unit, seconds(func() { kernel(calibration) })/calibration)
	}
	var last EfficiencyPoint
	deadline := time.Now().Add(5 * time.Second)
	for iterations := 8; last.Efficiency < 0.9 && time.Now().Before(deadline) && d.err == nil; iterations *= 2 {
		work := float64(iterations) * unit
		steps := int(max(8, min(1000, 0.03/work)))
		row := medianSeconds(func() { d.stencil(steps, iterations) }) / float64(steps)
		point := EfficiencyPoint{1e6 * row, work / row}
		if point.Efficiency >= 0.5 && metgUS == 0 {
			share := (0.5 - last.Efficiency) / (point.Efficiency - last.Efficiency)
			metgUS = last.GranularityUS + share*(point.GranularityUS-last.GranularityUS)
		}
		curve, last = append(curve, point), point
	}
	return metgUS, curve
}
