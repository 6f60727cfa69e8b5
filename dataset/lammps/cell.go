package lammps

import (
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// parseCell parses the three lines after BOX BOUNDS, whose flags tell its three forms apart.
func parseCell(s *text.Scanner, flags []string) (*dataset.SimulationCell, error) {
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
	c := &dataset.SimulationCell{}
	if sides := flags[max(len(flags)-3, 0):]; len(sides) == 3 { // such as pp ff sm, of which old versions have none
		for a, kinds := range sides {
			c.Walls[a] = strings.Trim(kinds, "fsm") == ""
		}
	}
	if width == 4 {
		for a, row := range rows {
			c.Edges[a], c.Origin[a] = [3]float64(row[:3]), row[3]
		}
		return c, nil
	}
	// A tilted cell is given by the box around it.
	xy, xz, yz := rows[0][2], rows[1][2], rows[2][2]
	below := [3]float64{min(0, xy, xz, xy+xz), min(0, yz)}
	above := [3]float64{max(0, xy, xz, xy+xz), max(0, yz)}
	c.Edges[1][0], c.Edges[2][0], c.Edges[2][1] = xy, xz, yz
	for a, row := range rows {
		c.Origin[a] = row[0] - below[a]
		c.Edges[a][a] = row[1] - above[a] - c.Origin[a]
	}
	return c, nil
}

func isTilted(c *dataset.SimulationCell) bool {
	e := c.Edges
	return e[0][1] != 0 || e[0][2] != 0 || e[1][0] != 0 || e[1][2] != 0 || e[2][0] != 0 || e[2][1] != 0
}

// unscale returns the function that turns the scaled ones among a position's coordinates into the world's.
func unscale(c *dataset.SimulationCell, scaled [3]bool) func([]float64) {
	return func(p []float64) {
		for a, world := range c.At([3]float64(p)) {
			if scaled[a] {
				p[a] = world
			}
		}
	}
}
