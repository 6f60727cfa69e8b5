package filter

import (
	"cmp"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file joins strands, the points that a walker gave in one patch, into whole lines.

// linesPerBundle is how many consecutive seeds' lines make one patch of the output.
const linesPerBundle = 32

// strandHead comes before a strand's points.
type strandHead struct {
	seed         int32
	backward     bool
	first, count int32 // among the points of its walker
}

const headLength = 3

func (h strandHead) put(numbers []float32) {
	line := 2 * h.seed
	if h.backward {
		line++
	}
	numbers[0], numbers[1], numbers[2] = float32(line), float32(h.first), float32(h.count) // all are below 2²⁴
}

// eachStrand passes on the strands in some letters, whose points have so many numbers each.
func eachStrand(letters []data.Letter[int], length int, use func(strandHead, []float32)) (err error) {
	for _, letter := range letters {
		err = cmp.Or(err, data.Read(letter, func(numbers []float32) error {
			for len(numbers) > 0 {
				h := strandHead{int32(numbers[0]) / 2, int32(numbers[0])%2 == 1, int32(numbers[1]), int32(numbers[2])}
				use(h, numbers[headLength:][:int(h.count)*length])
				numbers = numbers[headLength+int(h.count)*length:]
			}
			return nil
		}))
	}
	return err
}

type lineOrder struct {
	Mail data.Mail
	data.Space
	Alone bool // nothing else will search the space
	Late  lateFields
	Into  data.Mesh
}

var keepLines = data.NewBroadcast("filter.keepLines", func(ctx *promise.Context, part data.Part, o lineOrder) error {
	bundles := byLabel(linePost.Take(o.Mail, part, nil))
	errs := make([]error, len(bundles))
	if o.Alone { // the lines can then have its memory, which takes a while to free
		var freeing sync.WaitGroup
		freeing.Go(func() { o.Forget(ctx) })
		defer freeing.Wait()
	}
	cancelled := parallel.Do(ctx, ctx.Threads(), len(bundles), func(_, i int) {
		defer data.CollectGarbage(ctx)
		cells, err := o.join(bundles[i])
		data.Free(bundles[i])
		if bundles[i], errs[i] = nil, err; err == nil {
			errs[i] = o.Late.keep(ctx, o.Into.At(part), cells, o.Centre)
		}
	})
	data.Free(slices.Concat(bundles...))
	return cmp.Or(append(errs, cancelled)...)
})

// byLabel groups some letters.
func byLabel(letters []data.Letter[int]) (groups [][]data.Letter[int]) {
	slices.SortFunc(letters, func(a, b data.Letter[int]) int { return cmp.Compare(a.Label, b.Label) })
	for i, letter := range letters {
		if i == 0 || letter.Label != letters[i-1].Label {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], letter)
	}
	return groups
}

// join returns the lines of one bundle. Each runs with the flow, from the end of its backward part.
func (o *lineOrder) join(letters []data.Letter[int]) (*data.Cells, error) {
	var behind, ahead [linesPerBundle]int // the points on each side of the seed
	length, firstSeed := recordLength(o.Fields), letters[0].Label*linesPerBundle
	err := eachStrand(letters, length, func(h strandHead, _ []float32) {
		side := &ahead[int(h.seed)-firstSeed]
		if h.backward {
			side = &behind[int(h.seed)-firstSeed]
		}
		*side = max(*side, int(h.first+h.count)-1)
	})
	c, seedAt := &data.Cells{Fields: slices.Clip(o.Fields)}, [linesPerBundle]int{}
	c.Offsets = []int64{0}
	for i := range seedAt {
		first := int(c.Offsets[len(c.Offsets)-1])
		if seedAt[i] = first + behind[i]; behind[i]+ahead[i] > 0 {
			c.Types, c.Offsets = append(c.Types, dataset.PolyLine), append(c.Offsets, int64(seedAt[i]+1+ahead[i]))
			c.IDs, c.Owned = append(c.IDs, int64(firstSeed+i)), append(c.Owned, true)
		}
	}
	points := int(c.Offsets[len(c.Offsets)-1])
	if err != nil {
		return nil, err
	}
	c.Points, c.Connectivity = make([]float32, 3*points), make([]int32, points)
	for _, name := range lineArrays {
		c.Fields = append(c.Fields, addedField(name))
	}
	for range c.Fields {
		c.Values = append(c.Values, mesh.Field{Values: make([]float32, points)})
	}
	sampled, added := c.Values[:len(o.Fields)], c.Values[len(o.Fields):]
	return c, eachStrand(letters, length, func(h strandHead, records []float32) {
		line, way := int(h.seed)-firstSeed, 1
		if h.backward {
			way = -1
		}
		for at := seedAt[line] + way*int(h.first); len(records) > 0 && behind[line]+ahead[line] > 0; at, records = at+way, records[length:] {
			*(*mesh.Point)(c.Points[3*at:]), c.Connectivity[at] = mesh.Point(records), int32(at)
			added[0].Values[at], added[1].Values[at], added[2].Values[at] = float32(h.seed), records[recordDistance], records[recordTime]
			for k := range sampled {
				sampled[k].Values[at] = records[recordValues+k]
			}
		}
	})
}
