package data

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels/curved"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Samples passes on those of the cells that have the most dimensions: their corners, or the cells themselves if inCells
// is set or any field is on cells. A field on points then gives its mean over each cell. The cells must be linear.
func (c *ExactCells) Samples(inCells bool, use func(*Samples)) {
	s := Samples{Values: make([][]float64, len(c.Values)), Dimensions: -1, Corners: !inCells && !slices.Contains(c.OnCells, true)}
	for cell, kind := range c.Types {
		if cell == 0 || kind != c.Types[cell-1] {
			s.Dimensions = max(s.Dimensions, mesh.Dimensions(kind))
		}
	}
	sharer := mesh.Sharer{Points: c.Points}
	var shares, measures []float64
	var to int
	for from := 0; from < len(c.Types) && s.Dimensions >= 0; from = to {
		kind, start := c.Types[from], c.Offsets[from]
		for to = from + 1; to < len(c.Types) && c.Types[to] == kind && c.Offsets[to+1]-start <= samplesAtOnce; {
			to++
		}
		if mesh.Dimensions(kind) != s.Dimensions {
			continue
		}
		shares = slicex.Resized(shares, int(c.Offsets[to]-start))
		sharer.Share(shares, kind, c.Offsets[from:to+1], c.Connectivity)
		if s.Corners {
			s.Measures = shares
			c.atCorners(s.Values, c.Connectivity[start:c.Offsets[to]])
		} else {
			measures = slicex.Resized(measures, to-from)
			s.Measures = measures
			c.inCells(&s, from, shares)
		}
		use(&s)
	}
}

func (c *ExactCells) atCorners(dst [][]float64, corners []int32) {
	for n, values := range c.Values {
		row := slicex.Resized(dst[n], len(corners))
		for i, point := range corners {
			row[i] = values[point]
		}
		dst[n] = row
	}
}

// inCells fills the samples with the cells from one on, given the shares of their corners.
func (c *ExactCells) inCells(s *Samples, from int, shares []float64) {
	for n := range s.Values {
		s.Values[n] = slicex.Resized(s.Values[n], len(s.Measures))
	}
	for i := range s.Measures {
		corners, measure := c.Corners(from+i), 0.0
		for _, share := range shares[:len(corners)] {
			measure += share
		}
		for n, values := range c.Values {
			if c.OnCells[n] {
				s.Values[n][i] = values[from+i]
			} else {
				s.Values[n][i] = meanOver(values, corners, shares, measure)
			}
		}
		s.Measures[i], shares = measure, shares[len(corners):]
	}
}

// meanOver counts from the first corner's value, so that a field which is constant stays so to the bit.
func meanOver(values []float64, corners []int32, shares []float64, measure float64) float64 {
	if len(corners) == 0 {
		return float64(nan)
	}
	first, rise := values[corners[0]], 0.0
	for i, point := range corners {
		if values[point] != first {
			rise += float64(shares[i] * (values[point] - first))
		}
	}
	if rise == 0 {
		return first
	}
	return first + rise/measure
}

// Widen returns cells of single precision as exact ones, given the place from which their points count.
func Widen(d mesh.Data, centre geom.Vec) *ExactCells {
	wide := func(values []float32) []float64 {
		dst := make([]float64, len(values))
		bulk.Widen(dst, values)
		return dst
	}
	c := &ExactCells{Cells: d.Cells, Points: wide(d.Points)}
	for i := 0; i < len(c.Points) && centre != (geom.Vec{}); i++ {
		c.Points[i] += centre[i%3]
	}
	for _, f := range d.Fields {
		c.Values, c.OnCells = append(c.Values, wide(f.Values)), append(c.OnCells, f.OnCells)
	}
	return c
}

// refine returns some cells with linear pieces in the place of curved ones. Those are made in single precision, as for
// pictures, with places counted from the first of their piece.
func (r *exactReader) refine(c *ExactCells) (*ExactCells, error) {
	if !curved.Any(c.Types) {
		return c, nil
	}
	var origin geom.Vec
	if err := r.reader.ReadPoints(c.run.piece, 0, 1, func(_ int, xyz []float64) { origin = geom.Vec(xyz) }); err != nil {
		return nil, err
	}
	points, fields := make([]float32, len(c.Points)), make([]mesh.Field, len(c.Values))
	bulk.Relative(points, c.Points, origin)
	for n, values := range c.Values {
		fields[n] = mesh.Field{Values: make([]float32, len(values)), OnCells: c.OnCells[n]}
		bulk.Relative(fields[n].Values, values, geom.Vec{})
	}
	weights, err := readWeights(r.reader, c.run.piece, c.numbers())
	if err != nil {
		return nil, err
	}
	refined, err := splitCurved(r.reader, c.run, c.Cells, len(points)/3)
	if err != nil {
		return nil, err
	}
	return Widen(refined.Fill(points, fields, weights), geom.Vec{}), nil
}

// hideCellsAt empties the cells that have a hidden corner.
func hideCellsAt(cells *dataset.Cells, ghosts []dataset.Ghost) {
	hidden := func(g dataset.Ghost) bool { return g&dataset.Hidden != 0 }
	if !slices.ContainsFunc(ghosts, hidden) {
		return
	}
	for cell := range cells.Types {
		if slices.ContainsFunc(cells.Corners(cell), func(point int32) bool { return hidden(ghosts[point]) }) {
			cells.Types[cell] = dataset.EmptyCell
		}
	}
}
