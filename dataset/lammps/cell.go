package lammps

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// cell is the simulation's box: a corner and three edges.
type cell struct {
	origin [3]float64
	edges  [3][3]float64
}

// parseCell parses the three lines after BOX BOUNDS, whose flags tell its three forms apart.
func parseCell(s *text.Scanner, flags []string) (*cell, error) {
	width := 2
	if slices.Contains(flags, "abc") {
		width = 4
	} else if slices.Contains(flags, "xy") {
		width = 3
	}
	var rows [3][4]float64
	for a := range rows {
		line, ok := s.Content()
		if !ok {
			return nil, s.Ended("the end of BOX BOUNDS")
		}
		values, err := text.Floats("BOX BOUNDS", string(line), width)
		if err != nil {
			return nil, err
		}
		copy(rows[a][:], values)
	}
	c := &cell{}
	if width == 4 {
		for a, row := range rows {
			c.edges[a], c.origin[a] = [3]float64(row[:3]), row[3]
		}
		return c, nil
	}
	// A tilted cell is given by the box around it.
	xy, xz, yz := rows[0][2], rows[1][2], rows[2][2]
	below := [3]float64{min(0, xy, xz, xy+xz), min(0, yz)}
	above := [3]float64{max(0, xy, xz, xy+xz), max(0, yz)}
	c.edges[1][0], c.edges[2][0], c.edges[2][1] = xy, xz, yz
	for a, row := range rows {
		c.origin[a] = row[0] - below[a]
		c.edges[a][a] = row[1] - above[a] - c.origin[a]
	}
	return c, nil
}

func (c *cell) tilted() bool {
	e := c.edges
	return e[0][1] != 0 || e[0][2] != 0 || e[1][0] != 0 || e[1][2] != 0 || e[2][0] != 0 || e[2][1] != 0
}

// unscale returns the function that turns the scaled ones among a position's coordinates into the world's.
func (c *cell) unscale(scaled [3]bool) func([]float64) {
	return func(p []float64) {
		fraction := [3]float64(p)
		for a := range 3 {
			if scaled[a] {
				p[a] = c.origin[a] + fraction[0]*c.edges[0][a] + fraction[1]*c.edges[1][a] + fraction[2]*c.edges[2][a]
			}
		}
	}
}
