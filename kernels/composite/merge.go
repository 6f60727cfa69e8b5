package composite

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/oriel-hpc/oriel/kernels"
)

// scratch is the working memory of one call.
type scratch struct {
	opaque, blended sweep
	row             []kernels.Pixel
	nearest         Planes
	sums            [][4]uint32
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Merge combines partial pictures into the memory of dst, and returns the part
// of it that it used. dst needs room for every pixel that is active in any of
// them, and for the runs of all. From one stack it copies the planes that dst has.
func (l *Loops) Merge(dst Image, frontToBack []Stack) Image {
	work := scratches.Get().(*scratch)
	defer scratches.Put(work)
	rows, runs, used := &work.blended, dst.Runs[:0], 0
	rows.start(frontToBack, 0)
	for y := rows.nextRow(); y != end; y = rows.nextRow() {
		found, first, from := rows.take(y), len(runs), used
		runs, used = appendUnion(runs, y, found, used)
		if len(frontToBack) > 1 {
			clear(part(dst.Blended, from, used))
			fill(part(dst.Depth, from, used), nothing)
		}
		for i := range found {
			s, union := &found[i], runs[first:]
			run := union[sort.Search(len(union), func(i int) bool { return int(union[i].X1) > s.x0 })]
			at, n := int(run.At-run.X0)+s.x0, s.x1-s.x0
			switch {
			case len(frontToBack) == 1:
				dst.copyFrom(at, s.planes, s.at, n)
			case len(dst.Blended) > 0:
				l.over(dst.Blended[at:at+n], s.blended())
			default:
				l.nearest(dst.hits(at, n), s.hits())
			}
		}
	}
	if used == 0 {
		return Image{}
	}
	return Image{runs, dst.Slice(0, used)}
}

// appendUnion appends the runs that cover some stretches of row y, placed from at on, and returns where they end.
func appendUnion(runs []Run, y int32, stretches []stretch, at int) ([]Run, int) {
	first := len(runs)
	for _, s := range stretches {
		runs = append(runs, Run{Y: y, X0: int32(s.x0), X1: int32(s.x1)})
	}
	all := runs[first:]
	slices.SortFunc(all, func(a, b Run) int { return cmp.Compare(a.X0, b.X0) })
	runs = runs[:first]
	for i := 0; i < len(all); {
		run := all[i]
		for i++; i < len(all) && all[i].X0 <= run.X1; i++ {
			run.X1 = max(run.X1, all[i].X1)
		}
		run.At = int32(at)
		runs, at = append(runs, run), at+run.len()
	}
	return runs, at
}
