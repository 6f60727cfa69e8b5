package mesh

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// shakenCube is hexahedra of which some have collapsed corners, with fields of which some values are missing.
func shakenCube(side int) (d *Differentiator, fields [][]float64) {
	random, points := rand.New(rand.NewPCG(1, 1)), geom.Extent{Max: [3]int{side, side, side}}
	d, fields = &Differentiator{Places: points.Count(), Epsilon: 0x1p-51}, make([][]float64, 3)
	for p := range points.All() {
		at := geom.Vec{float64(p[0]) + random.Float64()/2, float64(p[1]) + random.Float64()/2, float64(p[2]) + random.Float64()/2}
		if len(d.Points)%1009 == 100 {
			at = d.Points[len(d.Points)-1]
		}
		d.Points, d.Place = append(d.Points, at), append(d.Place, int32(len(d.Place)))
		for k := range fields {
			fields[k] = append(fields[k], random.NormFloat64())
		}
	}
	fields[0][7], fields[2][len(d.Points)/2] = math.NaN(), math.Inf(1)
	for p := range points.Cells().All() {
		for _, c := range []int{0, 1, 3, 2, 4, 5, 7, 6} {
			d.Connectivity = append(d.Connectivity, int32(points.Index([3]int{p[0] + c&1, p[1] + c>>1&1, p[2] + c>>2})))
		}
		d.End(dataset.Hexahedron)
	}
	return d, fields
}

func TestVectorGradientsGiveWhatPlainOnesDo(t *testing.T) {
	if !hasAVX2 {
		t.Skip("this processor has no AVX2")
	}
	defer func() { hasAVX2 = true }()
	d, fields := shakenCube(7)
	wanted := slices.Repeat([]bool{true}, d.Places)
	for _, byVolume := range []bool{false, true} {
		for n := 1; n <= len(fields); n++ {
			hasAVX2 = true
			got := fmt.Sprint(d.AtPoints(fields[:n], wanted, byVolume))
			if hasAVX2 = false; got != fmt.Sprint(d.AtPoints(fields[:n], wanted, byVolume)) {
				t.Errorf("the gradients of %d fields differ; byVolume is %t", n, byVolume)
			}
		}
	}
}

func BenchmarkGradients(b *testing.B) {
	d, fields := shakenCube(40)
	wanted := slices.Repeat([]bool{true}, d.Places)
	fields[0][7], fields[2][len(d.Points)/2] = 0, 0
	for name, compute := range map[string]func(){"points": func() { d.AtPoints(fields, wanted, false) }, "cells": func() { d.AtCells(fields, wanted) }} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				compute()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(d.Types)), "ns/cell")
		})
	}
}
