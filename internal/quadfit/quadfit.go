// Package quadfit finds the Laplacian at a sample from scattered neighbours, by fitting a quadratic through it.
//
// Each neighbour's misfit is divided by the square of its distance. So the fit is exact for a quadratic, and in a boundary
// layer on a curved wall the nearest neighbours alone decide what happens across the layer.
package quadfit

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
)

// Stencil is the neighbours of one sample. It keeps its memory from one use to the next.
type Stencil struct {
	// Ways lead to the neighbours, and none is 0.
	Ways []geom.Vec
	// Dimension is 2 on a sheet and 1 on a line, along which the Laplacian is then taken. Otherwise it is 3.
	Dimension int
	// Corners lead to those of the sample's own cell, if it has one. Neighbours that lie well within its thickness show
	// nothing across it, as in a mesh that is one cell thick.
	Corners []geom.Vec
	// Weights is the answer: the Laplacian is the sum of each neighbour's weight times the rise to it.
	Weights []float64

	rows []row
}

// row is x, y and z, then their squares, then their products.
type row [terms]float64

const terms, linear = 9, 3

// TryNear fits the nearest neighbours. It reports whether they are enough, which at a boundary they are not.
func (s *Stencil) TryNear() bool {
	const mostNoise = 4 // six neighbours along the axes have 1.5
	normal, trace := s.equations()
	solution, _ := normal.solve(&trace, 0, 2)
	if !(trace.dot(&solution) <= mostNoise) {
		return false
	}
	s.weigh(&solution)
	return true
}

// Fit fits all the neighbours that there are to be had. Curvature that they cannot show counts as none.
func (s *Stencil) Fit() {
	const mostNoise, leastPivot, damping = 300, 1e-3, 1e-3
	normal, trace := s.equations()
	solution, pivot := normal.solve(&trace, 0, 2)
	if !(trace.dot(&solution) <= mostNoise || pivot > leastPivot) {
		solution, _ = normal.solve(&trace, damping, 6)
	}
	s.weigh(&solution)
}

func (s *Stencil) weigh(solution *row) {
	for i := range s.rows {
		s.Weights[i] *= 2 * s.rows[i].dot(solution)
	}
}

func (r *row) dot(other *row) (sum float64) {
	for i, v := range r {
		sum += v * other[i]
	}
	return sum
}

// equations returns the normal equations, and the row that picks the squares along the axes in which there are neighbours.
// It leaves each neighbour's scale in Weights.
func (s *Stencil) equations() (normal matrix, trace row) {
	s.Weights, s.rows = s.Weights[:0], s.rows[:0]
	for _, way := range s.Ways {
		s.Weights = append(s.Weights, 1/way.Dot(way))
	}
	axes, count := s.axes()
	for axis := range count {
		trace[linear+axis] = 1
	}
	for i, way := range s.Ways {
		x, y, z, scale := way.Dot(axes[0]), way.Dot(axes[1]), way.Dot(axes[2]), s.Weights[i]
		if count == 1 {
			x = math.Copysign(way.Length(), x)
		}
		sx, sy, sz := scale*x, scale*y, scale*z
		s.rows = append(s.rows, row{sx, sy, sz, sx * x, sy * y, sz * z, math.Sqrt2 * sx * y, math.Sqrt2 * sy * z, math.Sqrt2 * sz * x})
	}
	normal.addSquares(s.rows)
	return normal, trace
}

// axes returns those in which there are neighbours, square to each other, and 0 for the rest. The first points to the
// nearest, so that thin layers cost few digits.
func (s *Stencil) axes() (axes [3]geom.Vec, count int) {
	if len(s.Ways) == 0 {
		return axes, 0
	}
	nearest := 0
	for i, scale := range s.Weights {
		if scale > s.Weights[nearest] {
			nearest = i
		}
	}
	first, normal, widest := s.Ways[nearest].Unit(), geom.Vec{}, 1e-18
	for i, way := range s.Ways {
		if across := first.Cross(way); across.Dot(across)*s.Weights[i] > widest {
			normal, widest = across, across.Dot(across)*s.Weights[i]
		}
	}
	if normal == (geom.Vec{}) || s.Dimension == 1 {
		return [3]geom.Vec{first}, 1
	}
	if normal = normal.Unit(); s.Dimension == 2 {
		normal = s.bestNormal(normal)
		first = first.Sub(normal.Scale(normal.Dot(first))).Unit()
	}
	switch second := normal.Cross(first); {
	case s.Dimension == 3 && s.reaches(normal):
		return [3]geom.Vec{first, second, normal}, 3
	case s.reaches(second):
		return [3]geom.Vec{first, second}, 2
	}
	return [3]geom.Vec{first}, 1
}

// bestNormal improves a sheet's normal, by one step of inverse iteration on the spread of the directions.
func (s *Stencil) bestNormal(guess geom.Vec) geom.Vec {
	var spread [3]geom.Vec
	for i, way := range s.Ways {
		for axis, along := range way {
			spread[axis] = spread[axis].Add(way.Scale(along * s.Weights[i]))
		}
	}
	better := geom.Vec{spread[1].Cross(spread[2]).Dot(guess), spread[2].Cross(spread[0]).Dot(guess), spread[0].Cross(spread[1]).Dot(guess)}
	if !(better.Length() > 1e-9) {
		return guess
	}
	return better.Unit()
}

// reaches reports whether any neighbour lies off the sample along an axis.
func (s *Stencil) reaches(axis geom.Vec) bool {
	const ofThickness, leastCosine = 0.3, 1e-9
	least := 0.0
	for _, corner := range s.Corners {
		least = max(least, ofThickness*math.Abs(corner.Dot(axis)))
	}
	for i, way := range s.Ways {
		if along := math.Abs(way.Dot(axis)); along > least && along*along*s.Weights[i] > leastCosine*leastCosine {
			return true
		}
	}
	return false
}
