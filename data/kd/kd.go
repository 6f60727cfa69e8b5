// Package kd splits a grid's cells into any number of boxes, and orders them by visibility.
//
// The parts are the leaves of a binary tree whose shape depends on their number alone: a [Group] halves, and a plane
// cuts its box in two. The planes make equal boxes, unless [Balance] has moved them. Binary swap follows the same
// tree, so the parts that it merges are always neighbours in the order of visibility.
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

// index numbers the groups of two or more parts, from 0.
func (g Group) index() int { return g.From + g.Len()/2 - 1 }

// Cut is the plane that parts a group's halves: the cell along an axis with which the upper one begins.
type Cut struct{ Axis, Plane int32 }

// Sides returns the cells below and above the cut.
func (c Cut) Sides(cells geom.Extent) (lower, upper geom.Extent) {
	lower, upper = cells, cells
	lower.Max[c.Axis], upper.Min[c.Axis] = int(c.Plane), int(c.Plane)
	return lower, upper
}

// Split is a grid's cells divided among some parts.
type Split struct {
	cells [3]int
	parts int
	cuts  []Cut
}

// NewSplit returns the split by the cuts that [Balance] gave. It is the even one if there are none, or if
// they are for another number of parts, as after the loss of an executor.
func NewSplit(cells [3]int, parts int, cuts []Cut) Split {
	if len(cuts) != parts-1 {
		cuts = nil
	}
	return Split{cells, parts, cuts}
}

// Cut returns the plane that parts a group, which has these cells.
func (s Split) Cut(g Group, cells geom.Extent) Cut {
	if s.cuts != nil {
		return s.cuts[g.index()]
	}
	return EvenCut(g, cells)
}

// EvenCut gives a group's halves cells in proportion. It takes the longest axis, which keeps ghost cells
// and footprints small. Of equal axes it takes the slowest in a file, which keeps reads long.
func EvenCut(g Group, cells geom.Extent) Cut {
	axis, dims := 0, cells.Dims()
	for other := range dims {
		if dims[other] >= dims[axis] {
			axis = other
		}
	}
	lower, _ := g.Halves()
	return Cut{int32(axis), int32(cells.Min[axis] + (dims[axis]*lower.Len()+g.Len()/2)/g.Len())}
}

// Extent returns the cells of one part. With more parts than cells, some have none.
func (s Split) Extent(part int) geom.Extent {
	cells, _ := s.descend(part, Eye{})
	return cells
}

// Place returns how many parts come before one, in an order in which every ray from an eye meets them.
func (s Split) Place(part int, eye Eye) int {
	_, place := s.descend(part, eye)
	return place
}

func (s Split) descend(part int, eye Eye) (cells geom.Extent, place int) {
	cells = geom.Extent{Max: s.cells}
	for g := (Group{0, s.parts}); g.Len() > 1; {
		cut := s.Cut(g, cells)
		own, other := g.Halves()
		ownCells, otherCells := cut.Sides(cells)
		behind := eye[cut.Axis] > float64(cut.Plane)
		if part >= own.To {
			own, other, ownCells, behind = other, own, otherCells, !behind
		}
		if g, cells = own, ownCells; behind {
			place += other.Len()
		}
	}
	return cells, place
}

// Eye is where rays come from, in units of a grid's cells. It is infinite for parallel rays.
type Eye [3]float64

// EyeOf returns a view's eye among the cells of a grid.
func EyeOf(grid *geom.Grid, view *kernels.View) (eye Eye) {
	for axis := range eye {
		if view.Orthographic {
			eye[axis] = math.Copysign(math.Inf(1), -view.Forward[axis])
		} else {
			eye[axis] = grid.Locate(axis, view.Eye[axis])
		}
	}
	return eye
}

// Distance is such that, of the boxes of one lattice within some cells, a box can hide only those that are farther.
func (e Eye) Distance(box, within geom.Extent) (distance float64) {
	for axis, x := range e {
		x = min(max(x, float64(within.Min[axis])), float64(within.Max[axis])-0.5)
		distance += max(float64(box.Min[axis])-x, math.Floor(x)+1-float64(box.Max[axis]), 0)
		if x < float64(box.Min[axis]) || x >= float64(box.Max[axis]) {
			distance++
		}
	}
	return distance
}
