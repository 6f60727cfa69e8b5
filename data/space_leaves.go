package data

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/data/amr"
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// leafSpace is the layout of an adaptive grid.
type leafSpace struct {
	*Space
	tree   *amr.Tree
	partOf []int32 // for each brick
	own    []LeafPatch
}

func newLeafSpace(ctx *promise.Context, sp *Space) (s *leafSpace, err error) {
	s = &leafSpace{Space: sp}
	if s.tree, err = sp.Set.Tree(ctx); err != nil {
		return nil, err
	}
	s.partOf = make([]int32, len(s.tree.Bricks))
	for part := range sp.Set.Part.Of {
		for brick, end := s.tree.Span(s.tree.Part(part, sp.Set.Part.Of)); brick < end; brick++ {
			s.partOf[brick] = int32(part)
		}
	}
	s.own, err = sp.Set.LeafPatches(ctx, len(sp.Fields), nil, kd.Eye{})
	slices.SortFunc(s.own, func(a, b LeafPatch) int { return cmp.Compare(a.Node, b.Node) })
	return s, err
}

func (s *leafSpace) home(at geom.Vec) (part, patch int) {
	leaf, found := s.tree.LeafAt(at)
	if !found {
		return -1, 0
	}
	patch, _ = slices.BinarySearchFunc(s.own, leaf.Brick, func(p LeafPatch, brick int) int {
		_, end := s.tree.Span(p.Node)
		return cmp.Compare(end-1, brick)
	})
	return int(s.partOf[leaf.Brick]), patch
}

func (s *leafSpace) patches() []int { return indices(len(s.own)) }

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func (s *leafSpace) load(patch int) Load[region] {
	own, rings := s.own[patch], 0
	if s.Flowing {
		rings = amr.SmoothRings
	}
	return Load[region]{Bytes: own.Bytes, Get: func(ctx *promise.Context) (region, error) {
		r := &leafRegion{leafSpace: s, node: own.Node}
		for _, f := range s.Fields {
			field, err := LeafField{Set: s.Set, Field: f}.WithMargin(ctx, own, rings)
			if r.fields = append(r.fields, field); err != nil {
				return nil, err
			}
		}
		return r, nil
	}}
}

type leafRegion struct {
	*leafSpace
	node   amr.Node
	fields []*amr.Field
}

func (r *leafRegion) sample(use func(Sampler) error) error { return use(r) }

func (r *leafRegion) bounds() geom.Box { return r.tree.Reach(r.node, geom.Vec{}) }

func (r *leafRegion) Sample(places []Place, first, count int, values []float64) {
	from, to := r.tree.Span(r.node)
	for i := range places {
		p := &places[i]
		leaf, found := r.tree.LeafAt(p.At)
		if p.Outcome = Outside; !found {
			continue
		}
		if p.Outcome = Elsewhere; leaf.Brick < from || leaf.Brick >= to {
			continue
		}
		p.Outcome, p.Size, p.Normal = Found, r.tree.Spacing(r.tree.Bricks[leaf.Brick].Level), geom.Vec{}
		if axis := r.tree.Flatten(&p.At); axis >= 0 {
			p.Normal[axis] = 1
		}
		shares := r.tree.SharesOf(leaf, p.At)
		for k, f := range r.fields[first : first+count] {
			if r.Flowing {
				values[i*count+k] = f.Smooth(leaf, shares)
			} else {
				values[i*count+k] = f.Within(leaf, shares)
			}
		}
	}
}
