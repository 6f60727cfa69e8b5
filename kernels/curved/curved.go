// Package curved turns quadratic, cubic, Lagrange and Bezier cells into small linear ones, whose points and values
// come from the cells' shape functions.
//
// Cells that share a face give its points the same bits, however each numbers its nodes. So the pieces meet face to
// face as the cells did, and package mesh finds no seam.
package curved

import (
	"cmp"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// MostPieces bounds the linear cells that one curved cell gives.
const MostPieces = 1 << 14

// mostSteps bounds the pieces along an edge.
const mostSteps = dataset.MaxOrder

// Fineness returns into how many steps the way from one node to the next is cut, in a mesh of so many points. It
// depends on nothing else, so all cells agree. A large mesh is drawn through its nodes, and a smaller one about as finely.
func Fineness(points int) int {
	const wanted = 1 << 19 // points
	return min(max(int(math.Cbrt(wanted/float64(max(points, 1)))), 1), mostSteps/2)
}

// Any reports whether any of some cells is curved.
func Any(types []dataset.CellType) bool {
	var all dataset.CellType // the usual types, taken together, stay below the first curved one
	rest := types
	for ; len(rest) >= 8; rest = rest[8:] {
		all |= rest[0] | rest[1] | rest[2] | rest[3] | rest[4] | rest[5] | rest[6] | rest[7]
	}
	if all < dataset.QuadraticLine {
		types = rest
	}
	return slices.ContainsFunc(types, dataset.CellType.Curved)
}

// Cells is a run of cells to refine.
type Cells struct {
	dataset.Cells
	Fineness int
	// Degrees, unless nil, has the cells' components of [dataset.DegreesArray].
	Degrees [3][]float32
	// First is the number of the first cell, for messages.
	First int
}

// Refined is the linear cells that some cells give. Those that were linear come first, and those that were empty are gone.
type Refined struct {
	dataset.Cells
	From []int32 // the cell that each was made from
	// Added counts the points that are not nodes. They are numbered after those.
	Added int

	original  dataset.Cells
	templates []*template // for each original cell; nil if it is linear
}

// pattern returns the template of a cell, which is likely to be that of the last.
func (c *Cells) pattern(cell int, last *template) (*template, error) {
	k := kind{CellType: c.Types[cell], nodes: len(c.Corners(cell)), fineness: c.Fineness}
	if c.Degrees[0] != nil && k.CellType >= dataset.LagrangeLine {
		for axis, degrees := range c.Degrees {
			if degree := degrees[cell]; degree >= 1 { // or else it is left to the number of nodes
				k.degrees[axis] = int(min(degree, dataset.MaxOrder+1))
			}
		}
	}
	if last != nil && last.kind == k {
		return last, nil
	}
	t := templateOf(k)
	if t == nil {
		return nil, fault.Inputf("cell %d is of VTK type %d and has %d points, which fits no order up to %d (%d for Bezier cells); "+
			"if its axes differ in order, the array %s must say how", c.First+cell, k.CellType, k.nodes, dataset.MaxOrder, mostBezier, dataset.DegreesArray)
	}
	return t, nil
}

// Split makes the linear cells, over so many points. [Refined.Fill] then says where the added ones are.
func (c *Cells) Split(points int) (r *Refined, err error) {
	r = &Refined{original: c.Cells, templates: make([]*template, len(c.Types))}
	var t *template
	var cells, corners int
	for cell, kind := range c.Types {
		if kind.Curved() {
			if t, err = c.pattern(cell, t); err != nil {
				return nil, err
			}
			r.templates[cell], cells, corners = t, cells+len(t.Types), corners+len(t.Connectivity)
		}
	}
	r.Types, r.From = make([]dataset.CellType, 0, cells), make([]int32, 0, cells)
	r.Offsets, r.Connectivity = make([]int64, 1, cells+1), make([]int32, 0, corners)
	for cell, kind := range c.Types {
		if kind != dataset.EmptyCell && !kind.Curved() {
			r.Append(kind, c.Corners(cell))
			r.From = append(r.From, int32(cell))
		}
	}
	var numbers []int32
	for cell, t := range r.templates {
		if t == nil {
			continue
		}
		numbers = append(numbers[:0], c.Corners(cell)...)
		for range t.added {
			numbers, r.Added = append(numbers, int32(points+r.Added)), r.Added+1
		}
		first := int64(len(r.Connectivity))
		for _, point := range t.Connectivity {
			r.Connectivity = append(r.Connectivity, numbers[point])
		}
		for i, kind := range t.Types {
			r.Types, r.Offsets, r.From = append(r.Types, kind), append(r.Offsets, first+t.Offsets[i+1]), append(r.From, int32(cell))
		}
	}
	return r, nil
}

// Fill returns the refined mesh, given the original points and fields. Unless nil, weights has the points' values of
// [dataset.WeightsArray].
func (r *Refined) Fill(points []float32, fields []mesh.Field, weights []float32) mesh.Data {
	e := evaluator{channels: []channel{{slices.Grow(points, 3*r.Added), 3}}}
	for _, f := range fields {
		if !f.OnCells {
			e.channels = append(e.channels, channel{slices.Grow(f.Values, r.Added), 1})
		}
	}
	for cell, t := range r.templates {
		if t != nil && t.added > 0 {
			e.add(t, r.original.Corners(cell), weights)
		}
	}
	d, onPoints := mesh.Data{Mesh: mesh.Mesh{Points: e.channels[0].values, Cells: r.Cells}}, e.channels[1:]
	for _, f := range fields {
		if !f.OnCells {
			d.Fields, onPoints = append(d.Fields, mesh.Field{Values: onPoints[0].values}), onPoints[1:]
			continue
		}
		values := make([]float32, len(r.From))
		for i, cell := range r.From {
			values[i] = f.Values[cell]
		}
		d.Fields = append(d.Fields, mesh.Field{Values: values, OnCells: true})
	}
	return d
}

// Extend appends to the values of the original points those of the added ones, in double precision.
func (r *Refined) Extend(values []float64) []float64 {
	var e evaluator
	for cell, t := range r.templates {
		if t == nil || t.added == 0 {
			continue
		}
		nodes := r.original.Corners(cell)
		e.takeInOrder(nodes)
		e.totals = e.sum(e.totals, t, nodes, func(int32) float64 { return 1 })
		e.sums = e.sum(e.sums, t, nodes, func(node int32) float64 { return values[node] })
		for point, sum := range e.sums {
			values = append(values, sum/e.totals[point])
		}
	}
	return values
}

// channel is the places of points, or a field on them.
type channel struct {
	values []float32
	width  int
}

// evaluator appends the added points of one cell after another to its channels, the first of which is the places.
type evaluator struct {
	channels     []channel
	order        []int
	sums, totals []float64
}

func (e *evaluator) takeInOrder(nodes []int32) {
	e.order = e.order[:0]
	for i := range nodes {
		e.order = append(e.order, i)
	}
}

func (e *evaluator) add(t *template, nodes []int32, weights []float32) {
	// Rounding depends on the order of a sum, so the nodes are taken by their places, as a neighbour takes them too.
	places := e.channels[0].values
	e.takeInOrder(nodes)
	slices.SortFunc(e.order, func(a, b int) int {
		p, q := places[3*int(nodes[a]):], places[3*int(nodes[b]):]
		return cmp.Or(cmp.Compare(p[0], q[0]), cmp.Compare(p[1], q[1]), cmp.Compare(p[2], q[2]))
	})
	weight := func(int32) float64 { return 1 }
	if t.bezier() && weights != nil && !slices.ContainsFunc(nodes, func(node int32) bool { return math.IsNaN(float64(weights[node])) }) {
		weight = func(node int32) float64 { return float64(weights[node]) }
	}
	// Dividing by the sum of the weights also makes up for their rounding.
	e.totals = e.sum(e.totals, t, nodes, weight)
	for i := range e.channels {
		c := &e.channels[i]
		first := len(c.values)
		c.values = c.values[:first+c.width*t.added]
		for k := range c.width {
			e.sums = e.sum(e.sums, t, nodes, func(node int32) float64 { return weight(node) * float64(c.values[c.width*int(node)+k]) })
			for point, sum := range e.sums {
				c.values[first+c.width*point+k] = float32(sum / e.totals[point])
			}
		}
	}
}

// sum returns, in the memory of sums, what the shape functions make of the nodes' values at each added point.
func (e *evaluator) sum(sums []float64, t *template, nodes []int32, value func(node int32) float64) []float64 {
	sums = append(sums[:0], make([]float64, t.added)...)
	for _, i := range e.order {
		v := value(nodes[i])
		for _, s := range t.shares[i] {
			sums[s.point] += float64(s.weight * v)
		}
	}
	return sums
}
