package auto

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/colormap"
)

// transects sums up a field along a few rows of a grid's samples. They tell what a histogram cannot: how smooth it is, and
// what the sides of its box show.
type transects struct {
	// rises and bends add up the sizes of the first and second differences, and slopes each rise times its slope.
	rises, bends, slopes float64
	// onSides adds up the mean standard deviation within a side of the box, and inAll that of all the values.
	onSides, inAll float64
	// span is the widest range that they have had in a step.
	span float64
}

// rowsAcross is the number of rows along each edge of a side.
const rowsAcross = 6

// roughness is 0 for a linear field, and 1.7 for noise.
func (t *transects) roughness() float64 { return t.bends / t.rises }

// slope is about how steep the field is where it changes. A row sees only a part of the gradient.
func (t *transects) slope() float64 { return 1.3 * t.slopes / t.rises }

// showsOnSides reports whether the sides of the box vary about as much as the inside.
func (t *transects) showsOnSides() bool { return t.onSides > 0.4*t.inAll }

// measure adds a step of a source that is a grid. Values beyond those of its bulk are strays, and have no say.
func (t *transects) measure(ctx context.Context, step Step, source int, field string, on dataset.Association, bulk colormap.Scale) error {
	if !(bulk.Min < bulk.Max) {
		return nil
	}
	grid := &step.Header(source).Grid
	counts := grid.Samples(on).Dims()
	place := func(axis, i int) float64 {
		if on == dataset.OnCells && grid.Dims[axis] > 1 {
			return (grid.Position(axis, i) + grid.Position(axis, i+1)) / 2
		}
		return grid.Position(axis, i)
	}
	var points []render.Vec3
	for axis, count := range counts {
		for row := range rowsAcross * rowsAcross {
			var at render.Vec3
			for n, index := range [2]int{row % rowsAcross, row / rowsAcross} {
				other := (axis + 1 + n) % 3
				at[other] = place(other, counts[other]*(index+1)/(rowsAcross+2)) // one passes through the middle
			}
			for i := range count {
				at[axis] = place(axis, i)
				points = append(points, at)
			}
		}
	}
	values, err := step.SampleAsDrawn(ctx, source, field, dataset.Range{Min: bulk.Min, Max: bulk.Max, Valid: true}, points)
	if err != nil {
		return err
	}
	for i, v := range values {
		if math.Abs(bulk.Position(v)-0.5) > 0.6 {
			values[i] = math.NaN()
		}
	}
	t.add(values, points, counts)
	return nil
}

// add takes the rows along x, then y, then z, each of so many values.
func (t *transects) add(values []float64, points []render.Vec3, counts [3]int) {
	least, greatest := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if isFinite(v) {
			least, greatest = min(least, v), max(greatest, v)
		}
	}
	t.span, t.inAll = max(t.span, greatest-least), t.inAll+deviation(values)
	for axis, count := range counts {
		var firsts, lasts []float64
		for range rowsAcross * rowsAcross {
			for i := 2; i < count; i++ {
				rise := math.Abs(values[i] - values[i-1])
				if bend := math.Abs(values[i] - 2*values[i-1] + values[i-2]); isFinite(bend) {
					t.rises, t.bends, t.slopes = t.rises+rise, t.bends+bend, t.slopes+rise*rise/math.Abs(points[i][axis]-points[i-1][axis])
				}
			}
			firsts, lasts, values, points = append(firsts, values[0]), append(lasts, values[count-1]), values[count:], points[count:]
		}
		t.onSides += (deviation(firsts) + deviation(lasts)) / 6
	}
}

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// deviation returns the standard deviation of those values that are finite.
func deviation(values []float64) float64 {
	var finite []float64
	for _, v := range values {
		if isFinite(v) {
			finite = append(finite, v)
		}
	}
	if len(finite) < 2 {
		return 0
	}
	return stat.StdDev(finite, nil)
}
