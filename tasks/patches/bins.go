package patches

import (
	"bytes"
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/tasks"
)

// Particles that are neighbors in a file need not be so in space. So patches with ghosts are bins of space, into which
// each run of particles is sorted.

// binCutting has, for each bin that owns any particles, those that each run gave it.
type binCutting struct {
	*particleCutting
	bins [][]binShare
}

type binShare struct {
	count  int
	values tasks.Promise
}

// lattice cuts space into bins. The outer ones go on for ever.
type lattice struct {
	Origin, Side geom.Vec
	Bins         geom.Extent
}

// newLattice returns at least so many bins, unless they would be narrower than the ghosts reach.
func newLattice(bounds geom.Box, bins int, reach float64) lattice {
	l := lattice{bounds.Min, bounds.Size(), geom.Extent{Max: [3]int{1, 1, 1}}}
	for l.Bins.Count() < bins {
		axis := 2
		for other := 1; other >= 0; other-- {
			if l.Side[other] > l.Side[axis] {
				axis = other
			}
		}
		side := bounds.Size()[axis] / float64(l.Bins.Max[axis]+1)
		if side < reach {
			break
		}
		l.Side[axis] = side
		l.Bins.Max[axis]++
	}
	return l
}

func (l *lattice) binAlong(axis int, x float64) int {
	if l.Bins.Max[axis] == 1 {
		return 0
	}
	return int(min(max((x-l.Origin[axis])/l.Side[axis], 0), float64(l.Bins.Max[axis]-1)))
}

func (p *particleCutting) sortIntoBins(ctx context.Context) (cutting, error) {
	const mostBins = 512 // each run has a promise for each
	bounds, err := p.step.Bounds(ctx, p.source)
	if err != nil {
		return nil, err
	}
	l := newLattice(bounds, min(p.runs, mostBins), p.Ghosts)
	shares, tallies := make([][]tasks.Promise, p.runs), make([]promise.Promise[[]tally], p.runs)
	for i := range shares {
		run := p.Read(i, false)
		shares[i] = promise.Parts(p.rt, sortRun, sortOrder{p.query.Fields, l, p.Ghosts, run}, l.Bins.Count())
		tallies[i] = promise.Exec(p.rt, tallyShares, shares[i])
		p.rt.Release(run)
	}
	counts, err := getAll(ctx, p.rt, tallies)
	b := &binCutting{particleCutting: p}
	for bin := range l.Bins.Count() {
		var given []binShare
		var own int
		for i := 0; i < len(shares) && err == nil; i++ {
			own += counts[i][bin].Owned
		}
		for i := range shares {
			if own > 0 && counts[i][bin].All > 0 {
				given = append(given, binShare{counts[i][bin].All, shares[i][bin]})
			} else {
				drop(p.rt, shares[i][bin:bin+1])
			}
		}
		if own > 0 {
			b.bins = append(b.bins, given)
		}
	}
	return b, err
}

type sortOrder struct {
	Fields  []field
	Lattice lattice
	Reach   float64
	Run     tasks.Promise
}

var sortRun = promise.Register("patches.sortRun", func(_ *promise.Context, o sortOrder) ([]tasks.Value, error) {
	arrays, l := o.Run.Value().Arrays, &o.Lattice
	points, roles := slicex.View[float64](arrays[len(arrays)-2]), arrays[len(arrays)-1]
	members, newRoles := make([][]int32, l.Bins.Count()), make([][]byte, l.Bins.Count())
	for i, role := range roles {
		if role == leftOut {
			continue
		}
		var home [3]int
		var reached geom.Extent
		for axis := range home {
			x := points[axis*len(roles)+i]
			home[axis], reached.Min[axis], reached.Max[axis] = l.binAlong(axis, x), l.binAlong(axis, x-o.Reach), l.binAlong(axis, x+o.Reach)+1
		}
		for at := range reached.All() {
			bin := l.Bins.Index(at)
			if members[bin], newRoles[bin] = append(members[bin], int32(i)), append(newRoles[bin], ghost); at == home {
				newRoles[bin][len(newRoles[bin])-1] = owned
			}
		}
	}
	shares := make([]tasks.Value, len(members))
	for bin := range shares {
		for i, f := range o.Fields[:len(arrays)-1] {
			if f.Held.Size() == 4 {
				shares[bin].Arrays = append(shares[bin].Arrays, pickPlanes[uint32](arrays[i], f.Components, members[bin]))
			} else {
				shares[bin].Arrays = append(shares[bin].Arrays, pickPlanes[uint64](arrays[i], f.Components, members[bin]))
			}
		}
		shares[bin].Arrays = append(shares[bin].Arrays, newRoles[bin])
	}
	return shares, nil
})

func pickPlanes[T uint32 | uint64](array []byte, components int, picked []int32) []byte {
	from, to := slicex.View[T](array), make([]T, 0, components*len(picked))
	for plane := range slices.Chunk(from, len(from)/components) {
		for _, i := range picked {
			to = append(to, plane[i])
		}
	}
	return data.Bytes(to)
}

type tally struct{ All, Owned int }

var tallyShares = promise.Register("patches.tally", func(_ *promise.Context, shares []tasks.Promise) (tallies []tally, _ error) {
	for _, share := range shares {
		roles := share.Value().Arrays[len(share.Value().Arrays)-1]
		tallies = append(tallies, tally{len(roles), bytes.Count(roles, []byte{owned})})
	}
	return tallies, nil
})

func (b *binCutting) Len() int { return len(b.bins) }

func (b *binCutting) Read(patch int, _ bool) tasks.Promise {
	o := boxOrder{Query: b.query, Part: anywhere, About: b.about(patch)}
	for _, share := range b.bins[patch] {
		o.Fragments = append(o.Fragments, fragment{Box: row(o.Box.Max[0], o.Box.Max[0]+share.count), Values: share.values})
		o.Box = row(0, o.Box.Max[0]+share.count)
	}
	return promise.Exec(b.rt, readBox, o)
}

func (b *binCutting) Close() {
	for _, share := range slices.Concat(b.bins...) {
		b.rt.Release(share.values)
	}
}
