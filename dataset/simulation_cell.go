package dataset

import "math"

// SimulationCell is the box, tilted or not, in which particles were simulated: a corner, and the three edges that leave it.
type SimulationCell struct {
	Origin [3]float64    `json:"origin"`
	Edges  [3][3]float64 `json:"edges"`
	// Walls marks the edges along which the cell does not repeat.
	Walls [3]bool `json:"walls,omitzero"`
}

// BoxCell returns the cell that has no tilt between two corners.
func BoxCell(lo, hi [3]float64) SimulationCell {
	c := SimulationCell{Origin: lo}
	for a := range 3 {
		c.Edges[a][a] = hi[a] - lo[a]
	}
	return c
}

// At returns the position that has the given fractional coordinates.
func (c SimulationCell) At(fraction [3]float64) (p [3]float64) {
	for a := range p {
		p[a] = c.Origin[a] + fraction[0]*c.Edges[0][a] + fraction[1]*c.Edges[1][a] + fraction[2]*c.Edges[2][a]
	}
	return p
}

// Corner returns one of the eight corners. Bit k of i says whether it lies at the far end of edge k.
func (c SimulationCell) Corner(i int) [3]float64 {
	return c.At([3]float64{float64(i & 1), float64(i >> 1 & 1), float64(i >> 2 & 1)})
}

// Bounds returns the corners of the box around the cell.
func (c SimulationCell) Bounds() (lo, hi [3]float64) {
	lo, hi = c.Origin, c.Origin
	for _, edge := range c.Edges {
		for a, length := range edge {
			lo[a], hi[a] = lo[a]+min(length, 0), hi[a]+max(length, 0)
		}
	}
	return lo, hi
}

// IsPlaceholder reports whether the cell has no size, or an endless one, as programs write when they have none.
func (c SimulationCell) IsPlaceholder() bool {
	const endless = 1e18
	lo, hi := c.Bounds()
	for a := range 3 {
		if !(max(math.Abs(lo[a]), math.Abs(hi[a])) < endless) {
			return true
		}
	}
	return lo == hi
}
