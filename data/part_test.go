package data

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

func TestEveryPointAndCellIsReadByOnePart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := &dataset.Header{Kind: rapid.SampledFrom([]dataset.Kind{dataset.KindMesh, dataset.KindParticles}).Draw(t, "kind")}
		sizes := rapid.SampledFrom([]int{0, 1, 7, runLength, 5*runLength + 3})
		for range rapid.IntRange(1, 9).Draw(t, "pieces") {
			h.Sizes = append(h.Sizes, dataset.Size{Points: sizes.Draw(t, "points"), Cells: sizes.Draw(t, "cells")})
		}
		parts, provided := rapid.IntRange(1, 12).Draw(t, "parts"), rapid.Bool().Draw(t, "provided")
		holders := make([]int, len(h.Sizes))
		for _, on := range []dataset.Association{dataset.OnPoints, dataset.OnCells} {
			var all []run
			for index := range parts {
				part := Part{index, parts}
				for _, r := range runsOf(h, on, part.share(h, on, provided), runLength) {
					if all = append(all, r); r.len() > runLength || r.to > h.Sizes[r.piece].Of(on) || provided && !slices.Contains(part.Pieces(h), r.piece) {
						t.Fatalf("part %d reads %+v, and holds the pieces %v", index, r, part.Pieces(h))
					}
				}
				for _, piece := range part.Pieces(h) {
					holders[piece]++
				}
			}
			slices.SortFunc(all, func(a, b run) int { return a.first - b.first })
			next := 0
			for _, r := range all {
				if r.first != next {
					t.Fatalf("after %d %ss comes %+v", next, on, r)
				}
				next += r.len()
			}
			if next != h.Total().Of(on) {
				t.Fatalf("%d of %d %ss are read", next, h.Total().Of(on), on)
			}
		}
		if HasCells(h) && slices.Max(holders) > 2 { // once for points and once for cells
			t.Fatalf("a piece of a mesh is held by several parts: %v", holders)
		}
	})
}

func TestTilesFillTheirBoxAndHideEachOtherInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var cells geom.Extent
		var eye kd.Eye
		for axis := range 3 {
			cells.Min[axis] = rapid.IntRange(0, 5).Draw(t, "from")
			cells.Max[axis] = cells.Min[axis] + rapid.IntRange(1, 60).Draw(t, "length")
			eye[axis] = rapid.Float64Range(-10, 80).Draw(t, "eye")
		}
		most := rapid.IntRange(500, 50000).Draw(t, "most")
		boxes, count := tile(cells, most, rapid.IntRange(0, 2).Draw(t, "slowest")), 0
		for i, a := range boxes {
			if count += a.Count(); a.Count() > most || a.Intersect(cells) != a {
				t.Fatalf("the tile %v has %d cells", a, a.Count())
			}
			for _, b := range boxes[:i] {
				if a.Intersect(b).Count() > 0 || inFront(a, b, eye) && eye.Distance(a, cells) >= eye.Distance(b, cells) {
					t.Fatalf("%v overlaps %v, or hides it and is no nearer", a, b)
				}
			}
		}
		if count != cells.Count() {
			t.Fatalf("the tiles have %d of %d cells", count, cells.Count())
		}
	})
}

// inFront reports whether two boxes share a face, and the eye is on a's side of it.
func inFront(a, b geom.Extent, eye kd.Eye) bool {
	for axis := range 3 {
		u, v := (axis+1)%3, (axis+2)%3
		if a.Min[u] == b.Min[u] && a.Min[v] == b.Min[v] &&
			(a.Max[axis] == b.Min[axis] && eye[axis] < float64(b.Min[axis]) || a.Min[axis] == b.Max[axis] && eye[axis] > float64(a.Min[axis])) {
			return true
		}
	}
	return false
}
