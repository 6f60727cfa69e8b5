package data

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file deals out a mesh that is drawn as a volume, but has cells too thin for a grid. Each patch is a box, and
// has the cells that reach it. Boxes are small where the points are dense, and have an order of visibility.

// ErrThinCells says that a mesh was not dealt out, since it has a cell thinner than [MeshRequest.Thinnest].
var ErrThinCells = errors.New("the mesh has cells that are too thin for its grid")

// KnownThinner reports whether a source has been found to have a cell that is thinner than a width.
func (s *Step) KnownThinner(source int, width float64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.sources[source].thinnerThan
	return known > 0 && known <= width
}

var anyThin = NewReduction("data.anyThin", func(_ *promise.Context, part Part, m Mesh) (bool, error) {
	h, err := m.At(part).holding()
	return err == nil && h.thin.Load(), err
}, func(a, b bool) bool { return a || b })

// refuseThinCells drops a deal that has met any, and remembers why.
func (s *Step) refuseThinCells(ctx context.Context, d *deal) error {
	if d.Thinnest == 0 {
		return nil
	}
	if thin, err := anyThin.Run(ctx, s.Cluster, d.Mesh); err != nil || !thin {
		return err
	}
	s.mu.Lock()
	d.source.thinnerThan = d.Thinnest
	s.mu.Unlock()
	if err := s.dropDeal(ctx, d); err != nil {
		return err
	}
	return ErrThinCells
}

// partitionBoxes returns the partition that some sources share, and its number of patches.
func (s *Step) partitionBoxes(ctx context.Context, sources []int, centre geom.Vec) (p partition, patches int, err error) {
	var sample []geom.Vec
	cells := 0
	for _, source := range sources {
		where, err := s.locate(ctx, s.sources[source])
		if err != nil {
			return p, 0, err
		}
		weight, err := s.weighCells(ctx, s.sources[source])
		if err != nil {
			return p, 0, err
		}
		sample, cells = append(sample, where.Sample...), cells+weight
	}
	parts, patches := s.Cluster.Parts(), s.Cluster.patchesFor(cells)
	p = partitionPoints(sample, centre, parts, patches/parts)
	p.ByBounds = true
	return p, patches, nil
}

// ringAroundBoxes lists, for each other patch, the cells that it lacks among those that share a corner in this
// patch's box with one that it has.
func (d *dealer) ringAroundBoxes(c *Cells, own int32) *lister {
	place, places := mesh.Places(c.Points)
	patchOf, wanted := make([]int32, len(place)), make([][]int32, places) // the patches that need all the cells at a place
	d.Partition.patchesAt(patchOf, slicex.View[mesh.Point](c.Points))
	var reached []int32
	reach := func(cell int) {
		lo, hi := c.box(cell)
		reached = d.Partition.reached(reached[:0], d.Partition.Root, &lo, &hi)
	}
	for cell := range c.Types {
		reach(cell)
		for _, patch := range reached {
			for i, corners := 0, c.Corners(cell); patch != own && i < len(corners); i++ {
				if at := &wanted[place[corners[i]]]; patchOf[corners[i]] == own && !slices.Contains(*at, patch) {
					*at = append(*at, patch)
				}
			}
		}
	}
	lists := new(lister)
	for cell := range c.Types {
		reached = reached[:0]
		for _, point := range c.Corners(cell) {
			for _, patch := range wanted[place[point]] {
				if len(reached) == 0 {
					reach(cell)
				}
				if !slices.Contains(reached, patch) {
					lists.add(patch, int32(cell))
				}
			}
		}
	}
	return lists
}

// PatchBox is a patch, and the box that it draws. Sides that face no other patch are infinite.
type PatchBox struct {
	Index int
	Box   geom.Box
}

// Boxes is how space is divided among the patches of a mesh that has been dealt out in boxes.
type Boxes struct {
	partition
	part Part
}

// Boxes returns those of a mesh for which [MeshRequest.InBoxes] was given.
func (m Mesh) Boxes() (Boxes, error) {
	h, err := m.holding()
	if err != nil {
		return Boxes{}, err
	}
	return Boxes{h.partition, m.Set.Part}, nil
}

// FrontToBack lists the part's patches so that none hides one before it, and counts the parts that come before this
// one in such an order. The eye counts from the step's centre.
func (b Boxes) FrontToBack(eye kd.Eye) (patches []PatchBox, place int) {
	var visit func(node int32, g kd.Group, box geom.Box)
	visit = func(node int32, g kd.Group, box geom.Box) {
		switch {
		case b.part.Index < g.From || b.part.Index >= g.To:
			if patches == nil {
				place += g.Len()
			}
		case node < 0:
			patches = append(patches, PatchBox{int(^node), box})
		default:
			n, groups, boxes := &b.Nodes[node], [2]kd.Group{g, g}, [2]geom.Box{box, box}
			if g.Len() > 1 {
				groups[0], groups[1] = g.Halves()
			}
			at, front := float64(n.Top), 0
			boxes[0].Max[n.Axis], boxes[1].Min[n.Axis] = min(at, box.Max[n.Axis]), max(at, box.Min[n.Axis])
			if eye[n.Axis] > at {
				front = 1
			}
			visit(n.Children[front], groups[front], boxes[front])
			visit(n.Children[1-front], groups[1-front], boxes[1-front])
		}
	}
	far := math.Inf(1)
	visit(b.Root, kd.Group{To: b.part.Of}, geom.Box{Min: geom.Vec{-far, -far, -far}, Max: geom.Vec{far, far, far}})
	return patches, place
}
