// Package swap composites the executors' partial pictures, as a promise graph.
//
// It is binary swap, for any number of executors. A group of n executors holds
// its picture in n equal strips of rows, one each. Two groups, the halves of a
// node of the k-d tree, become one by cutting their strips to the thinner ones
// of the whole, so an executor sends and receives at most four pieces a round,
// of active pixels only. With a power of two, that is the usual exchange of
// halves. The finished strips are then gathered up a tree.
//
// The first three rounds, which move seven eighths of the pixels, are fused: up
// to eight neighbours exchange directly. They mostly share a node and read each
// other's pixels in place, so no half-merged picture is written and read again.
//
// The graph depends on the number of executors alone. The picture's size and the
// visibility order travel with the pieces, so one recording serves every frame.
package swap

import (
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Pieces is the promises of some pieces, from the top of the picture down.
type Pieces = []promise.Promise[Piece]

// Drawer adds the task that draws one part's picture, on the executor of that
// index, and returns its cut.Count outputs, which [Cut.Split] makes.
type Drawer func(part int, cut Cut, seen Seen) Pieces

// Seen is what has been composited before a drawer's turn. Any may be missing.
type Seen struct {
	Depths, Sheets Pieces // whole pictures
	Strip          Pieces // for Shade: the part's own strip of the opaque picture, with its colours
}

// Drawers has one for each kind of picture that a frame has, and is otherwise nil. Each picture is laid over the one before.
type Drawers struct {
	Opaque Drawer
	// Shade darkens the opaque picture. Each part draws only its own strip of that, so there is nothing to composite.
	Shade           Drawer
	Sheets, Blended Drawer
}

// Build adds a frame's tasks to g and returns the finished picture, for [Assemble].
//
// Opaque pictures are composited first, and their depths spread back down the tree, so that what follows is drawn up
// to the nearest surface wherever that came from. Translucent sheets are next, and are spread in turn for volumes to
// be seen through. Geometry may therefore be divided among the executors in any way.
func Build(g *promise.Graph, d Drawers) promise.Promise[[]Band] {
	b := newBuilder(g)
	solid := b.exchange(b.all, d.Opaque)
	if d.Shade != nil || d.Sheets != nil || d.Blended != nil {
		b.share(solid, false)
	}
	shade := make([]strip, b.all.Len())
	for i, part := range owners(b.all) {
		if d.Shade != nil {
			seen := Seen{Depths: b.seen[part].Depths, Strip: solid[i].sides[0]}
			shade[i].sides = []Pieces{d.Shade(part, Cut{i, 1, len(shade)}, seen)}
		}
	}
	sheets := b.exchange(b.all, d.Sheets)
	if d.Blended != nil {
		b.share(sheets, true)
	}
	return b.gather(b.finish(solid, shade, sheets, b.exchange(b.all, d.Blended)))
}

// Depths adds the tasks that composite an opaque picture to g, and returns its depths for each part.
func Depths(g *promise.Graph, opaque Drawer) []Pieces {
	b := newBuilder(g)
	b.share(b.exchange(b.all, opaque), false)
	depths := make([]Pieces, len(b.seen))
	for part := range depths {
		depths[part] = b.seen[part].Depths
	}
	return depths
}

type builder struct {
	g         *promise.Graph
	executors []int
	all       kd.Group
	seen      []Seen // for each part
}

func newBuilder(g *promise.Graph) *builder {
	executors := g.Executors()
	return &builder{g, executors, kd.Group{To: len(executors)}, make([]Seen, len(executors))}
}

// direct is the size of the largest group whose members exchange in one round.
const direct = 8

// sides returns the groups whose pictures are merged into a group's.
func sides(group kd.Group) []kd.Group {
	if group.Len() > direct {
		lower, upper := group.Halves()
		return []kd.Group{lower, upper}
	}
	members := make([]kd.Group, group.Len())
	for i := range members {
		members[i] = kd.Group{From: group.From + i, To: group.From + i + 1}
	}
	return members
}

// strip is one of a group's strips before it is merged: what each of its sides has of it.
type strip struct {
	part  int // the executor that takes it
	sides []Pieces
}

func (b *builder) on(part int) promise.Option { return promise.On(b.executors[part]) }

// exchange composites the sides of a group, and deals their pieces to the group's strips. With no drawer, those have no sides.
func (b *builder) exchange(group kd.Group, draw Drawer) []strip {
	strips, members := make([]strip, group.Len()), sides(group)
	if draw == nil {
		return strips
	}
	for i, part := range owners(group) {
		strips[i] = strip{part, make([]Pieces, len(members))}
	}
	for side, member := range members {
		deal := func(cut Cut, pieces Pieces) {
			for i, piece := range pieces {
				has := &strips[cut.First+i].sides[side]
				*has = append(*has, piece)
			}
		}
		if member.Len() == 1 {
			cut := overlap(0, 1, group.Len())
			deal(cut, draw(member.From, cut, b.seen[member.From]))
			continue
		}
		for i, s := range b.exchange(member, draw) {
			cut := overlap(i, member.Len(), group.Len())
			deal(cut, promise.Parts(b.g, merge, mergeArgs{member, s.sides, cut}, cut.Count, b.on(s.part)))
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

// share merges the strips of all executors, in place, and lets every part see their sheets, or else their depths.
func (b *builder) share(strips []strip, sheets bool) {
	if strips[0].sides == nil {
		return
	}
	all, merged := b.all, make(Pieces, len(strips))
	for i, s := range strips {
		merged[i] = s.sides[0][0]
		if all.Len() > 1 {
			merged[i] = promise.Parts(b.g, merge, mergeArgs{all, s.sides, Cut{i, 1, all.Len()}}, 1, b.on(s.part))[0]
		}
		strips[i].sides = []Pieces{{merged[i]}}
	}
	b.spread(all, merged, sheets)
}

// spread is the swap run backwards: strips are joined until each part has the whole picture.
func (b *builder) spread(group kd.Group, strips Pieces, sheets bool) {
	for _, member := range sides(group) {
		if member.Len() == 1 {
			if seen := &b.seen[member.From]; sheets {
				seen.Sheets = strips
			} else {
				seen.Depths = strips
			}
			continue
		}
		joined := make(Pieces, member.Len())
		for i, part := range owners(member) {
			from := overlap(i, member.Len(), group.Len())
			joined[i] = promise.Exec(b.g, join, joinArgs{strips[from.First:][:from.Count], i, member.Len(), sheets}, b.on(part))
		}
		b.spread(member, joined, sheets)
	}
}

// finished is the promise of consecutive bands, and the part that holds them.
type finished struct {
	part  int
	bands promise.Promise[[]Band]
}

func (b *builder) finish(solid, shade, sheets, cloud []strip) []finished {
	strips := make([]finished, b.all.Len())
	for i, part := range owners(b.all) {
		args := finishArgs{solid[i].sides, shade[i].sides, sheets[i].sides, cloud[i].sides, i, len(strips)}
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
