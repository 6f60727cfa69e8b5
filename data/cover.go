package data

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file deals a source's cells out again, so that each patch has all the cells that reach into its region of
// space. One patch can then tell what is at any place there.

// coverRequest says what a cover must have.
type coverRequest struct {
	Fields []dataset.Field
	// Averaged says that they are wanted on points, even if they are on cells.
	Averaged bool
	// Reach is how far outside a sheet or a line a place may be found, as a share of its size.
	Reach float64
}

// cover is one such dealing.
type cover struct {
	coverRequest
	Mesh      Mesh
	Partition partition
	Dimension int // the highest of any cell
	parts     int
}

// cover returns a source's cover for a request, which it makes if need be. It belongs within [Step.Retry].
func (s *Step) cover(ctx context.Context, source int, request coverRequest) (*cover, error) {
	const mostCovers = 3
	src := s.sources[source]
	src.covering.Lock()
	defer src.covering.Unlock()
	s.mu.Lock()
	covers := src.covers
	s.mu.Unlock()
	c := &cover{coverRequest: request, parts: s.Cluster.Parts()}
	if i := slices.IndexFunc(covers, func(old *cover) bool { return old.parts == c.parts && reflect.DeepEqual(old.coverRequest, request) }); i >= 0 {
		return covers[i], nil
	}
	var err error
	if len(covers) == mostCovers {
		covers, err = covers[1:], s.drop(ctx, covers[0].Mesh)
	}
	if err == nil {
		err = s.dealCover(ctx, source, c)
	}
	if err == nil {
		covers = append(slices.Clip(covers), c)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	src.covers = covers
	return c, err
}

func (s *Step) dealCover(ctx context.Context, source int, c *cover) error {
	rings := 0
	for _, f := range c.Fields {
		if array, _ := s.Header(source).Resolve(f); c.Averaged && array.Association == dataset.OnCells {
			rings = 1
		}
	}
	sweep, err := s.Sweep(ctx, source, c.Fields, rings)
	if err != nil {
		return err
	}
	where, err := s.locateSource(ctx, source)
	if err != nil {
		return err
	}
	c.Mesh, c.Partition = Mesh{Set: s.Set(source), Deal: lastDeal.Add(1)}, partitionPoints(where.Sample, sweep.Centre, s.Cluster.Parts(), s.Cluster.patchesFor(s.Size(source).Cells)/s.Cluster.Parts())
	_, err = s.fill(ctx, c.Mesh, c.Fields, func() error {
		return s.WithMail(ctx, func(mail Mail) (err error) {
			order := coverOrder{*c, sweep, mail}
			if c.Dimension, err = sendCover.Run(ctx, s.Cluster, order); err == nil {
				err = coverPost.Deliver(ctx, s.Cluster, mail)
			}
			if err == nil {
				_, err = keepCover.Run(ctx, s.Cluster, order)
			}
			return err
		})
	})
	return err
}

type coverOrder struct {
	Cover cover
	Sweep Sweep
	Mail  Mail
}

// coverLabel is a parcel's label without its ranges, which nothing asks of a cover.
type coverLabel struct {
	Label   label
	OnCells string // a 1 for each field that is
}

var coverPost = NewPost[coverLabel]("data.cover")

var sendCover = NewReduction("data.sendCover", func(ctx *promise.Context, part Part, o coverOrder) (int, error) {
	var highest atomicMax
	err := o.Sweep.Each(ctx, part, Everything, func(swept *Cells) error {
		c := swept.Only(o.Cover.Fields)
		for i := 0; i < len(c.Values) && o.Cover.Averaged; i++ {
			c.Values[i] = c.Data().OnPoints(c.Values[i])
		}
		lists, dimension := o.Cover.Partition.listByReach(c, float32(o.Cover.Reach))
		highest.raise(int64(dimension))
		var onCells []byte
		for _, f := range c.Values {
			onCells = append(onCells, bit(f.OnCells))
		}
		packer := newPacker(c)
		defer packer.release()
		for _, patch := range slices.Sorted(maps.Keys(lists.lists)) {
			p := packer.pack(patch, stars, *lists.of(patch), nil)
			p.Label.Ranges = nil
			if err := coverPost.Send(ctx, o.Mail, part, int(patch)%part.Of, coverLabel{p.Label, string(onCells)}, p.Bytes); err != nil {
				return err
			}
		}
		return nil
	})
	return int(highest.Load()), err
}, func(a, b int) int { return max(a, b) })

// listByReach lists each owned cell for the patches in which a place may be found in it, and returns their highest dimension.
func (p *partition) listByReach(c *Cells, reach float32) (lists *lister, highest int) {
	lists = new(lister)
	var patches []int32
	for cell, owned := range c.Owned {
		if !owned || c.Types[cell] == dataset.EmptyCell {
			continue
		}
		lo, hi := c.Reach(cell, reach)
		patches, highest = p.reached(patches[:0], p.Root, &lo, &hi), max(highest, c.Dimension(cell))
		for _, patch := range patches {
			lists.add(patch, int32(cell))
		}
	}
	return lists, highest
}

var keepCover = NewBroadcast("data.keepCover", func(_ *promise.Context, part Part, o coverOrder) error {
	h, err := o.Cover.Mesh.At(part).holding()
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.kept == nil {
		return errDropped
	}
	for _, letter := range coverPost.Take(o.Mail, part, nil) {
		l := letter.Label.Label
		h.kept[l.Patch], h.onCells = append(h.kept[l.Patch], &keptParcel{l, letter.Stash}), h.onCells[:0]
		for _, flag := range []byte(letter.Label.OnCells) {
			h.onCells = append(h.onCells, flag == 1)
		}
	}
	return nil
})

// atomicMax is the greatest of the numbers that several threads have offered, or 0.
type atomicMax struct{ atomic.Int64 }

func (m *atomicMax) raise(to int64) {
	for old := m.Load(); old < to && !m.CompareAndSwap(old, to); {
		old = m.Load()
	}
}
