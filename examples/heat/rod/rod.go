// Package rod is the physics of the heat example: a rod that starts hot in the middle, with its ends held at 0.
package rod

import (
	"flag"
	"fmt"
	"math"
	"time"
)

// Problem is the size of a run.
type Problem struct{ Cells, Steps int }

// FromFlags reads the command line.
func FromFlags() (p Problem) {
	flag.IntVar(&p.Cells, "cells", 100_000, "cells in the rod")
	flag.IntVar(&p.Steps, "steps", 1000, "time steps")
	flag.Parse()
	return p
}

// Strip is one of Count equal parts of the rod.
type Strip struct{ Cells, Index, Count int }

// Range returns the strip's first cell and its length.
func (s Strip) Range() (first, length int) {
	first = s.Cells * s.Index / s.Count
	return first, s.Cells*(s.Index+1)/s.Count - first
}

// Heat gives a strip's cells their first temperatures.
func (s Strip) Heat(cells []float64) {
	first, _ := s.Range()
	for i := range cells {
		distance := float64(first+i-s.Cells/2) / 20
		cells[i] = 1 + math.Exp(-min(distance*distance, 100))
	}
}

// Advance takes one step in place, given the cells just outside.
//
//go:noinline
func Advance(cells []float64, left, right float64) {
	last := len(cells) - 1
	for i, middle := range cells[:last] {
		cells[i], left = 0.25*(left+cells[i+1])+0.5*middle, middle
	}
	cells[last] = 0.25*(left+right) + 0.5*cells[last]
}

// Report prints the middle of the rod and the time that the steps took, as JSON.
func Report(middle float64, elapsed time.Duration) {
	fmt.Printf("{\"middle\":%v,\"ms\":%.3f}\n", middle, elapsed.Seconds()*1000)
}
