// Package kd splits a grid's cells into any number of boxes, and orders them by visibility.
//
// The parts are the leaves of a binary tree whose shape depends on their number
// alone: a [Group] halves, and its box is cut in proportion. Binary swap follows
// the same tree, so visibility is one bit at each merge, and nothing here takes
// more than O(log N) time or is ever stored.
package kd

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// Group is the parts numbered from From up to To: a node of the tree.
type Group struct{ From, To int }

// Len returns the number of parts.
func (g Group) Len() int { return g.To - g.From }

// Halves returns the groups on the lower and the upper side of g's cut.
func (g Group) Halves() (lower, upper Group) {
	middle := g.From + g.Len()/2
	return Group{g.From, middle}, Group{middle, g.To}
}

// Split is a grid of Cells divided among a number of Parts.
type Split struct {
	Cells [3]int
	Parts int
}

// Extent returns the cells of one part. With more parts than cells, some have none.
func (s Split) Extent(part int) geom.Extent { return s.extent(Group{part, part + 1}) }

func (s Split) extent(want Group) geom.Extent {
	cells := geom.Extent{Max: s.Cells}
	for g := (Group{0, s.Parts}); g.Len() > want.Len(); {
		axis, plane := cut(cells, g)
		if lower, upper := g.Halves(); want.From < lower.To {
			g, cells.Max[axis] = lower, plane
		} else {
			g, cells.Min[axis] = upper, plane
		}
	}
	return cells
}

// cut chooses the longest axis, which keeps ghost cells and footprints small. Of
// equal axes it takes the slowest in a file, which keeps reads long.
func cut(cells geom.Extent, g Group) (axis, plane int) {
	size := cells.Dims()
	for other := range size {
		if size[other] >= size[axis] {
			axis = other
		}
	}
	lower, _ := g.Halves()
	return axis, cells.Min[axis] + (size[axis]*lower.Len()+g.Len()/2)/g.Len()
}

// Order is the visibility order of a split from one view. With a zero Eye, lower parts are in front.
type Order struct {
	Split
	// Eye is in units of cells, and is infinite for parallel rays.
	Eye [3]float64
}

// NewOrder returns the order in which the rays of a view meet the parts of a grid.
func NewOrder(grid *geom.Grid, parts int, view *kernels.View) Order {
	o := Order{Split: Split{grid.Cells(), parts}}
	for axis := range o.Eye {
		if view.Orthographic {
			o.Eye[axis] = math.Copysign(math.Inf(1), -view.Forward[axis])
		} else {
			o.Eye[axis] = grid.Locate(axis, view.Eye[axis])
		}
	}
	return o
}

// FrontToBack lists the parts of g in an order in which every ray meets them.
func (o *Order) FrontToBack(g Group) []int {
	if g.Len() == 1 {
		return []int{g.From}
	}
	front, back := g.Halves()
	if !o.LowerFirst(g) {
		front, back = back, front
	}
	return append(o.FrontToBack(front), o.FrontToBack(back)...)
}

// LowerFirst reports whether every ray that meets both halves of g meets the lower one first.
func (o *Order) LowerFirst(g Group) bool {
	axis, plane := cut(o.extent(g), g)
	return o.Eye[axis] <= float64(plane)
}
