package kd

import (
	"flag"
	"math"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func anySplit(t *rapid.T) Split {
	cells := rapid.SliceOfN(rapid.IntRange(1, 12), 3, 3).Draw(t, "cells")
	b := Balance{Cells: [3]int(cells), Parts: rapid.IntRange(1, 40).Draw(t, "parts"), MostCells: rapid.IntRange(1, 2000).Draw(t, "most"), Width: [3]float64{1, 1, 1}}
	var loads []Load
	for range rapid.IntRange(0, 3).Draw(t, "loads") {
		var l Load
		for axis, n := range cells {
			l.Cells.Min[axis] = rapid.IntRange(0, n-1).Draw(t, "from")
			l.Cells.Max[axis] = rapid.IntRange(l.Cells.Min[axis]+1, n).Draw(t, "to")
		}
		loads = append(loads, Load{l.Cells, rapid.Float64Range(0, 5).Draw(t, "cost")})
	}
	if loads == nil {
		return NewSplit(b.Cells, b.Parts, nil)
	}
	return NewSplit(b.Cells, b.Parts, b.Cuts(loads))
}

func TestEveryCellHasOneOwner(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anySplit(t)
		owners := make([]int, s.cells[0]*s.cells[1]*s.cells[2])
		for part := range s.parts {
			e := s.Extent(part)
			for i, size := 0, e.Dims(); i < e.Count(); i++ {
				x, y, z := e.Min[0]+i%size[0], e.Min[1]+i/size[0]%size[1], e.Min[2]+i/size[0]/size[1]
				owners[(z*s.cells[1]+y)*s.cells[0]+x]++
			}
		}
		if slices.Min(owners) != 1 || slices.Max(owners) != 1 {
			t.Fatalf("cells have from %d to %d owners", slices.Min(owners), slices.Max(owners))
		}
	})
}

func TestPartsAreBalanced(t *testing.T) {
	for _, parts := range []int{3, 5, 7, 100, 1000} {
		s := NewSplit([3]int{1023, 1023, 1023}, parts, nil)
		for part := range parts {
			if share := float64(s.Extent(part).Count()*parts) / (1023 * 1023 * 1023); math.Abs(share-1) > 0.03 {
				t.Fatalf("part %d of %d has %.2f of its share", part, parts, share)
			}
		}
	}
}

func TestRaysMeetPartsInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anySplit(t)
		grid := geom.Grid{Dims: [3]int{s.cells[0] + 1, s.cells[1] + 1, s.cells[2] + 1}, Origin: geom.Vec{-3, 1, 2}, Spacing: geom.Vec{1, 0.5, 2}}
		eye := geom.Vec(rapid.SliceOfN(rapid.Float64Range(-10, 20), 3, 3).Draw(t, "eye"))
		camera := kernels.Camera{Eye: eye, LookAt: geom.Vec{0.1, 2.2, 5.3}, Up: geom.Vec{0.3, 0.1, 1}, FOV: 60, Orthographic: rapid.Bool().Draw(t, "ortho")}
		view, err := kernels.NewView(camera, 5, 5)
		if err != nil {
			t.Skip(err)
		}
		parts := slices.Repeat([]int{-1}, s.parts)
		for part := range parts {
			parts[s.Place(part, EyeOf(&grid, &view))] = part
		}
		if slices.Contains(parts, -1) {
			t.Fatalf("two parts share a place in %v", parts)
		}
		for pixel := range 25 {
			origin, dir := view.Ray(pixel%5, pixel/5)
			reached := 0.0
			for _, part := range parts {
				box, enter, leave := grid.Box(s.Extent(part)), 0.0, math.Inf(1)
				for axis := range 3 {
					a, b := (box.Min[axis]-origin[axis])/dir[axis], (box.Max[axis]-origin[axis])/dir[axis]
					enter, leave = max(enter, min(a, b)), min(leave, max(a, b))
				}
				if enter+1e-9 < leave {
					if enter < reached-1e-9 {
						t.Fatalf("pixel %d enters part %d at %v, before %v", pixel, part, enter, reached)
					}
					reached = leave
				}
			}
		}
	})
}
