package volume

import (
	"math"
	"sort"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// maxPoints bounds each list of points in a transfer function.
const maxPoints = 1 << 16

// curve is one channel of a transfer function, in full precision.
type curve struct {
	at  []float32 // sorted, and rounded as the data was
	y   []float64
	log bool
}

// knot rounds a value of a transfer function, and keeps it short of the
// samples that count as infinite.
func knot(value float64) float32 { return float32(min(max(value, -hugeValue/2), hugeValue/2)) }

func (c *curve) add(value, y float64) {
	if c.log {
		value = max(value, 0x1p-126)
	}
	c.at, c.y = append(c.at, knot(value)), append(c.y, y)
}

// piece returns how many points lie at or below x.
func (c *curve) piece(x float64) int {
	return sort.Search(len(c.at), func(i int) bool { return float64(c.at[i]) > x })
}

// on returns the value at x of one piece, which settles the side of a jump.
func (c *curve) on(piece int, x float64) float64 {
	if piece == 0 || piece == len(c.at) {
		return c.y[max(piece-1, 0)]
	}
	from, to := float64(c.at[piece-1]), float64(c.at[piece])
	t := (x - from) / (to - from)
	if c.log {
		t = math.Log(x/from) / math.Log(to/from)
	}
	return c.y[piece-1] + float64((c.y[piece]-c.y[piece-1])*t)
}

func (c *curve) eval(x float64) float64 { return c.on(c.piece(x), x) }

// line returns the curve between two values that have no point between them.
func (c *curve) line(from, to float64) Line {
	piece, run := c.piece(from), to-from
	if c.log && from > 0 {
		run = math.Log2(to / from)
	}
	line := Line{Base: float32(c.on(piece, from))}
	if run > 0 {
		line.Slope = finite((c.on(piece, to) - c.on(piece, from)) / run)
	}
	return line
}

// curves returns the halvings of light in one step, then red, green and blue.
func (t *Transfer) curves(step float64) []curve {
	const opaque = 1e20 // more than any partial step needs, and safe to add up
	curves := []curve{{log: t.Log}, {log: t.Log}, {log: t.Log}, {log: t.Log}}
	for _, p := range t.Extinction {
		curves[0].add(p.Value, min(p.Sigma*step*math.Log2E, opaque))
	}
	for _, p := range t.Colors {
		for i, channel := range [3]float64{p.R, p.G, p.B} {
			curves[1+i].add(p.Value, channel)
		}
	}
	return curves
}

// shown returns the half-open range of values that the threshold keeps.
func (t *Transfer) shown() (from, to float32) {
	from, to = -infinity, infinity
	if t.Threshold != nil && !math.IsInf(t.Threshold[0], -1) {
		from = knot(t.Threshold[0])
	}
	if t.Threshold != nil && !math.IsInf(t.Threshold[1], 1) {
		to = above(knot(t.Threshold[1]))
	}
	return from, to
}

func (t *Transfer) check() error {
	if min(len(t.Colors), len(t.Extinction)) < 1 || max(len(t.Colors), len(t.Extinction)) > maxPoints {
		return fault.Inputf("a volume has %d colors and %d extinction points; give from 1 to %d of each", len(t.Colors), len(t.Extinction), maxPoints)
	}
	for i, p := range t.Colors {
		if !(p.Value >= t.Colors[max(i-1, 0)].Value && min(p.R, p.G, p.B) >= 0 && max(p.R, p.G, p.B) <= 1) {
			return fault.Inputf("colors point %d is %v; values must not decrease, and r, g and b run from 0 to 1", i+1, p)
		}
	}
	for i, p := range t.Extinction {
		if !(p.Value >= t.Extinction[max(i-1, 0)].Value && p.Sigma >= 0) {
			return fault.Inputf("extinction point %d is %v; values must not decrease, and extinction is 0 or more", i+1, p)
		}
	}
	if least := min(t.Colors[0].Value, t.Extinction[0].Value); t.Log && least <= 0 {
		return fault.Inputf("colors or extinction have a point at %v, which a logarithmic scale cannot reach; start them above 0", least)
	}
	if t.Threshold != nil && !(t.Threshold[0] <= t.Threshold[1]) {
		return fault.Inputf("the threshold is %v; give the least value to draw, then the greatest", *t.Threshold)
	}
	return nil
}
