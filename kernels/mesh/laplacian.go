package mesh

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/quadfit"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// This file takes Laplacians, by a fit to the points or cells around each one. Where the nearest ring of those is not enough,
// as at a boundary, it takes a second. Neighbours come in the order of the cells, so the bits are the same in any patch.

// Laplacians returns those of some fields at some points or cells, which need two rings of cells around them. They come field
// by field. Solids see only solids, and sheets only sheets.
func (d *Differentiator) Laplacians(fields [][]float64, items []int32, onCells bool) [][]float64 {
	n := &d.neighborhood
	n.begin(d, onCells)
	results := make([][]float64, len(fields))
	for k := range results {
		results[k] = make([]float64, len(items))
	}
	for _, group := range groupsByHoles(fields) {
		for i := 0; i < len(items) && len(group) > 0; i++ {
			n.fit(items[i], fields[group[0]])
			for _, k := range group {
				values := fields[k]
				sum := values[items[i]] - values[items[i]] // a missing value has no Laplacian
				for j, other := range n.found[1:] {
					sum += n.Weights[j] * (values[other] - values[items[i]])
				}
				results[k][i] = sum
			}
		}
	}
	return results
}

// groupsByHoles lists the fields that lack no values together, and each of the others alone, since it sees other neighbours.
func groupsByHoles(fields [][]float64) [][]int {
	groups := [][]int{nil}
	for k, values := range fields {
		if anyNotFinite(values) {
			groups = append(groups, []int{k})
		} else {
			groups[0] = append(groups[0], k)
		}
	}
	return groups
}

// neighborhood finds the points or the cells around one.
type neighborhood struct {
	quadfit.Stencil
	d       *Differentiator
	onCells bool

	// The uses of place p are uses[starts[p]:starts[p+1]].
	starts  []int32
	uses    []use
	centres []geom.Vec

	found []int32 // the one in the middle, and then a point or a cell for each of Ways
	// seen has, for each place or cell, the number of the last search that met it. searched is the same for the places whose
	// cells have been gone through.
	seen, searched []int32
	search         int32
}

// use is one of a cell's corners.
type use struct{ cell, corner int32 }

func (n *neighborhood) begin(d *Differentiator, onCells bool) {
	n.d, n.onCells, n.search = d, onCells, 0
	n.seen, n.searched, n.starts = slicex.Cleared(n.seen, max(d.Places, len(d.Types))), slicex.Cleared(n.searched, d.Places), slicex.Cleared(n.starts, d.Places+2)
	n.centres = n.centres[:0]
	for cell := range d.Types {
		corners := d.distinctCorners(cell)
		for _, p := range corners {
			n.starts[d.Place[p]+2]++
		}
		if onCells {
			c := d.centre(corners)
			n.centres = append(n.centres, geom.Vec{c.X, c.Y, c.Z})
		}
	}
	for i := 1; i < len(n.starts); i++ {
		n.starts[i] += n.starts[i-1]
	}
	n.uses = slicex.Resized(n.uses, int(n.starts[len(n.starts)-1]))
	for cell := range d.Types {
		for corner, p := range d.distinctCorners(cell) {
			next := &n.starts[d.Place[p]+1]
			n.uses[*next] = use{int32(cell), int32(corner)}
			*next++
		}
	}
}

func (n *neighborhood) usesOf(point int32) []use {
	place := n.d.Place[point]
	return n.uses[n.starts[place]:n.starts[place+1]]
}

// fit weighs the neighbours of a point or a cell that have values.
func (n *neighborhood) fit(item int32, values []float64) {
	n.search++
	n.Ways, n.Corners, n.Dimension = n.Ways[:0], n.Corners[:0], 0
	if n.onCells {
		n.Dimension, n.seen[item] = int(n.d.dimension(int(item))), n.search
		for _, p := range n.d.Corners(int(item)) {
			n.Corners = append(n.Corners, n.d.Points[p].Sub(n.centres[item]))
		}
	} else {
		n.seen[n.d.Place[item]] = n.search
		for _, u := range n.usesOf(item) {
			n.Dimension = max(n.Dimension, int(n.d.dimension(int(u.cell))))
		}
	}
	n.found = append(n.found[:0], item)
	if n.addAround(item, values); !n.TryNear() {
		for _, near := range n.found[1:] {
			n.addAround(near, values)
		}
		n.Fit()
	}
}

// addAround adds the points that share a cell with a point, or the cells that share a place with a cell.
func (n *neighborhood) addAround(item int32, values []float64) {
	if n.onCells {
		for _, p := range n.d.Corners(int(item)) {
			n.addCellsAt(p, values)
		}
		return
	}
	for _, u := range n.usesOf(item) {
		if int(n.d.dimension(int(u.cell))) != n.Dimension {
			continue
		}
		corners := n.d.Corners(int(u.cell))
		if form := shapes[n.d.Types[u.cell]].form; form == path || form == strip {
			corners = corners[max(int(u.corner)-n.Dimension, 0):min(int(u.corner)+n.Dimension+1, len(corners))]
		}
		for _, p := range corners {
			if seen := &n.seen[n.d.Place[p]]; *seen != n.search {
				*seen = n.search
				n.add(p, n.d.Points, values)
			}
		}
	}
}

func (n *neighborhood) addCellsAt(point int32, values []float64) {
	if n.searched[n.d.Place[point]] == n.search {
		return
	}
	n.searched[n.d.Place[point]] = n.search
	for _, u := range n.usesOf(point) {
		if n.seen[u.cell] != n.search && int(n.d.dimension(int(u.cell))) == n.Dimension {
			n.seen[u.cell] = n.search
			n.add(u.cell, n.centres, values)
		}
	}
}

func (n *neighborhood) add(item int32, places []geom.Vec, values []float64) {
	from, to := &places[n.found[0]], &places[item]
	x, y, z := to[0]-from[0], to[1]-from[1], to[2]-from[2]
	if square := x*x + y*y + z*z; square > 0 && square < math.MaxFloat64 && finite(values[item]) {
		n.found, n.Ways = append(n.found, item), append(n.Ways, geom.Vec{x, y, z})
	}
}
