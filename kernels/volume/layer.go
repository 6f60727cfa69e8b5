package volume

import (
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/sheets"
)

// ColorPoint is the colour of one value. Channels run from 0 to 1.
type ColorPoint struct{ Value, R, G, B float64 }

// ExtinctionPoint is the extinction of one value, per unit of world length.
type ExtinctionPoint struct{ Value, Sigma float64 }

// Transfer gives each value a colour and an extinction. Both are linear between
// their points, which are in order of value, and constant beyond them. Two
// points at one value make a jump. NaN is transparent.
type Transfer struct {
	Colors     []ColorPoint
	Extinction []ExtinctionPoint
	// Log makes both linear in the logarithm of the value. The points are still
	// in the data's units, and above zero.
	Log bool
	// Threshold, unless nil, is the least and the greatest value drawn. Either
	// may be infinite.
	Threshold *[2]float64
}

// Layer is one block's share of a volume layer.
type Layer struct {
	Block    *kernels.Block
	Transfer Transfer
	Step     float64   // distance between samples, in world units
	Shade    bool      // light the gradient from the eye
	Clip     *geom.Box // unless nil, only what is inside is drawn
}

// Frame is what changes from one picture to the next.
type Frame struct {
	View    kernels.View
	Far     kernels.Depths // samples at or behind these depths are hidden
	Veils   sheets.Veils   // the translucent sheets, through which what is behind them is seen
	Backend kernels.Backend
	Threads int
}
