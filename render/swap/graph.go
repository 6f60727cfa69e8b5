// Package swap composites the executors' partial pictures, as a promise graph.
//
// It is binary swap, for any number of executors. A group of n executors holds
// its picture in n equal strips of rows, one each. Two groups, the halves of a
// node of the k-d tree, become one by cutting their strips to the thinner ones
// of the whole, so an executor sends and receives at most four pieces a round,
// of active pixels only. With a power of two, that is the usual exchange of
// halves. The finished strips are then gathered up a tree.
//
// The graph depends on the number of executors alone. The picture's size and the
// visibility order travel with the pieces, so one recording serves every frame.
package swap

import (
	"github.com/oriel-hpc/oriel/render/kd"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Pieces is the promises of some pieces, from the top of the picture down.
type Pieces = []promise.Promise[Piece]

// Drawer adds the task that draws one part's picture, on the executor of that
// index, and returns its cut.Count outputs, which [Cut.Pack] makes. In a scene of
// both modes, the blended drawer is given the depths of all that is opaque.
type Drawer func(part int, cut Cut, depths Pieces) Pieces

// Build adds a frame's tasks to g and returns the finished picture, for
// [Assemble]. One of the drawers may be nil.
//
// Opaque pictures are composited first, and their depths spread back down the
// tree, so that volumes are drawn up to the nearest surface wherever it came
// from. Geometry may therefore be divided among the executors in any way.
func Build(g *promise.Graph, opaque, blended Drawer) promise.Promise[[]Band] {
	executors := g.Executors()
	b := builder{g: g, executors: executors, depths: make([]Pieces, len(executors))}
	all := kd.Group{To: len(executors)}
	var solid, cloud []strip
	if opaque != nil {
		solid = b.exchange(all, opaque)
	}
	if opaque != nil && blended != nil {
		b.shareDepths(all, solid)
	}
	if blended != nil {
		cloud = b.exchange(all, blended)
	}
	return b.gather(b.finish(all, solid, cloud))
}

type builder struct {
	g         *promise.Graph
	executors []int
	depths    []Pieces // for each part, the depths of the whole picture
}

// strip is one of a group's strips before it is merged: what each half has of it.
type strip struct {
	part   int // the executor that takes it
	halves [2]Pieces
}

func (b *builder) on(part int) promise.Option { return promise.On(b.executors[part]) }

// exchange composites the halves of a group, and deals their pieces to the group's strips.
func (b *builder) exchange(group kd.Group, draw Drawer) []strip {
	strips := make([]strip, group.Len())
	for i, part := range owners(group) {
		strips[i].part = part
	}
	deal := func(side int, cut Cut, pieces Pieces) {
		for i, piece := range pieces {
			half := &strips[cut.First+i].halves[side]
			*half = append(*half, piece)
		}
	}
	lower, upper := group.Halves()
	for side, half := range [2]kd.Group{lower, upper} {
		switch {
		case half.Len() == 1:
			cut := overlap(0, 1, group.Len())
			deal(side, cut, draw(half.From, cut, b.depths[half.From]))
		case half.Len() > 1:
			for i, s := range b.exchange(half, draw) {
				cut := overlap(i, half.Len(), group.Len())
				deal(side, cut, promise.Parts(b.g, merge, mergeArgs{half, s.halves, cut}, cut.Count, b.on(s.part)))
			}
		}
	}
	return strips
}

// owners returns the part that takes each strip of a group. Strips go out in
// the order of the halves' strips' centres, so each stays with an executor that
// already holds some of its rows.
func owners(group kd.Group) []int {
	if group.Len() == 1 {
		return []int{group.From}
	}
	lower, upper := group.Halves()
	a, b, parts := owners(lower), owners(upper), make([]int, 0, group.Len())
	for i, j := 0, 0; i+j < group.Len(); {
		if j == len(b) || (i < len(a) && (2*i+1)*len(b) <= (2*j+1)*len(a)) {
			parts, i = append(parts, a[i]), i+1
		} else {
			parts, j = append(parts, b[j]), j+1
		}
	}
	return parts
}

// shareDepths merges the opaque strips of all executors, in place, and gives every part their depths.
func (b *builder) shareDepths(all kd.Group, strips []strip) {
	merged := make(Pieces, len(strips))
	for i, s := range strips {
		merged[i] = s.halves[1][0]
		if all.Len() > 1 {
			merged[i] = promise.Parts(b.g, merge, mergeArgs{all, s.halves, Cut{i, 1, all.Len()}}, 1, b.on(s.part))[0]
		}
		strips[i].halves = [2]Pieces{{merged[i]}}
	}
	b.spread(all, merged)
}

// spread is binary swap run backwards: strips are joined until each part has the whole picture.
func (b *builder) spread(group kd.Group, strips Pieces) {
	lower, upper := group.Halves()
	for _, half := range [2]kd.Group{lower, upper} {
		switch {
		case half.Len() == 1:
			b.depths[half.From] = strips
		case half.Len() > 1:
			joined := make(Pieces, half.Len())
			for i, part := range owners(half) {
				from := overlap(i, half.Len(), group.Len())
				joined[i] = promise.Exec(b.g, joinDepths, joinArgs{strips[from.First:][:from.Count], i, half.Len()}, b.on(part))
			}
			b.spread(half, joined)
		}
	}
}

// finished is the promise of consecutive bands, and the part that holds them.
type finished struct {
	part  int
	bands promise.Promise[[]Band]
}

func (b *builder) finish(all kd.Group, solid, cloud []strip) []finished {
	strips := make([]finished, all.Len())
	for i, part := range owners(all) {
		args := finishArgs{Strip: i, Of: all.Len()}
		if solid != nil {
			args.Opaque = solid[i].halves
		}
		if cloud != nil {
			args.Blended = cloud[i].halves
		}
		strips[i] = finished{part, promise.Exec(b.g, finish, args, b.on(part))}
	}
	return strips
}

// fanIn is the most strips that one task gathers, and so the most arrays that rank 0 fetches.
const fanIn = 8

func (b *builder) gather(strips []finished) promise.Promise[[]Band] {
	for len(strips) > 1 {
		var next []finished
		for from := 0; from < len(strips); from += fanIn {
			group, args := strips[from:min(from+fanIn, len(strips))], gatherArgs{Join: len(strips) > fanIn}
			for _, s := range group {
				args.Strips = append(args.Strips, s.bands)
			}
			next = append(next, finished{group[0].part, promise.Exec(b.g, gather, args, b.on(group[0].part))})
		}
		strips = next
	}
	return strips[0].bands
}
