package insitu

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
)

// order is what rank 0 asks one executor to fetch of a step.
type order struct {
	Serial int64 // by which the simulation knows the step
	Key    int64 // by which the executors do
	Part   data.Part
	Shares []share
	Ranks  map[int]endpoint
}

// slab is a box of a target whose bytes are consecutive, with the published arrays that reach into it.
type slab struct {
	target
	origins []origin
}

// batches cuts all the order's targets into slabs, and groups those, in order, into batches of at most so many bytes.
func (o order) batches(most int) (batches [][]slab) {
	filled := most
	for _, s := range o.Shares {
		origins := s.origins()
		for i, t := range s.Targets {
			for _, t.Box = range slabsOf(t.Box, max(most/t.sampleBytes(), 1)) {
				if filled += t.bytes(); filled > most {
					batches, filled = append(batches, nil), t.bytes()
				}
				misses := func(from origin) bool { return from.Box.Intersect(t.Box).Count() == 0 }
				batches[len(batches)-1] = append(batches[len(batches)-1], slab{t, slices.DeleteFunc(slices.Clone(origins[i]), misses)})
			}
		}
	}
	return batches
}

// slabsOf cuts a box into planes, rows or runs of at most so many samples, which follow each other with x fastest.
func slabsOf(box dataset.Box, most int) (slabs []dataset.Box) {
	if box.Count() == 0 {
		return nil
	}
	if box.Count() <= most {
		return []dataset.Box{box}
	}
	axis := 2
	for box.Dims()[axis] == 1 {
		axis--
	}
	depth := max(most/(box.Count()/box.Dims()[axis]), 1)
	for some := box; some.Min[axis] < box.Max[axis]; some.Min[axis] += depth {
		some.Max[axis] = min(some.Min[axis]+depth, box.Max[axis])
		slabs = append(slabs, slabsOf(some, most)...)
	}
	return slabs
}

// eachRank connects to the ranks that are a map's keys. They are asked in order, so where blocks overlap, the same one
// wins however many executors there are.
func eachRank[V any](ctx context.Context, o order, ranks map[int]V, ask func(l *link, rank int) error) error {
	for _, rank := range slices.Sorted(maps.Keys(ranks)) {
		l, err := o.Ranks[rank].dial(ctx, forData)
		if err != nil {
			return err
		}
		err = ask(l, rank)
		if l.close(); err != nil {
			return fmt.Errorf("rank %d: %w", rank, err)
		}
	}
	return nil
}

// fetch returns the bytes of a batch, in the memory of buffer if that has room.
func (o order) fetch(ctx context.Context, batch []slab, buffer []byte) ([]byte, error) {
	type read struct {
		from   origin
		to     target
		offset int
	}
	size, reads := 0, map[int][]read{}
	for _, s := range batch {
		for _, from := range s.origins {
			reads[from.Rank] = append(reads[from.Rank], read{from, s.target, size})
		}
		size += s.bytes()
	}
	buffer = slices.Grow(buffer[:0], size)
	for _, s := range batch {
		buffer = buffer[:len(buffer)+s.bytes()]
		s.blank(buffer[len(buffer)-s.bytes():])
	}
	return buffer, eachRank(ctx, o, reads, func(l *link, rank int) error {
		for _, r := range reads[rank] {
			if err := r.from.fetch(l, o.Serial, r.to, buffer[r.offset:]); err != nil {
				return err
			}
		}
		return nil
	})
}

// fetch reads what a published array has in common with a target into dst, the target's bytes.
func (from origin) fetch(l *link, serial int64, to target, dst []byte) error {
	if from.Type == to.Type {
		return newWalk(from, to).run(l, serial, from.Entry, dst)
	}
	common := target{Type: from.Type, Components: to.Components, Box: from.Box.Intersect(to.Box)}
	raw := make([]byte, common.bytes())
	if err := from.fetch(l, serial, common, raw); err != nil {
		return err
	}
	if to.Type == dataset.Float32 {
		return convert[float32](common.column(bytes.NewReader(raw), 0), common.Box, to, dst)
	}
	return convert[float64](common.column(bytes.NewReader(raw), 0), common.Box, to, dst)
}

// convert writes the samples of a box to their places in dst, the bytes of a target whose values are of type T.
func convert[T float32 | float64](samples dataset.Column, box dataset.Box, to target, dst []byte) error {
	values, err := dataset.ReadColumn[T](samples, box.Count())
	rows, length := box, box.Dims()[0]*to.Components
	rows.Max[0] = rows.Min[0] + 1
	for first := range rows.All() {
		if err != nil {
			break
		}
		_, err = binary.Encode(dst[to.Box.Index(first)*to.sampleBytes():], binary.LittleEndian, values[:length])
		values = values[length:]
	}
	return err
}

// blankBits is the value of the samples that no block holds. In holes it is NaN, which is transparent.
func (t target) blankBits() uint64 {
	switch {
	case !t.Holes:
		return 0
	case t.Type == dataset.Float32:
		return uint64(math.Float32bits(float32(math.NaN())))
	}
	return math.Float64bits(math.NaN())
}

// blank gives all the target's bytes that value.
func (t target) blank(b []byte) {
	if !t.Holes {
		clear(b)
		return
	}
	copy(b, binary.LittleEndian.AppendUint64(nil, t.blankBits())[:t.Type.Size()])
	for filled := t.Type.Size(); filled < len(b); filled *= 2 {
		copy(b[filled:], b[:filled])
	}
}

// loop is one axis of a transfer, with its strides in bytes.
type loop struct{ count, from, to int }

// walk visits the values of a transfer in the order in which the simulation holds them, innermost loop first.
type walk struct {
	loops    [4]loop
	size     int
	from, to int // the first value's offsets
}

func newWalk(from origin, to target) walk {
	common, dims := from.Box.Intersect(to.Box), to.Box.Dims()
	w := walk{size: to.Type.Size()}
	w.loops[0] = loop{from.Components, int(from.Stride[0]), w.size}
	stride := w.size * to.Components
	for axis, count := range common.Dims() {
		l := loop{count, int(from.Stride[axis+1]), stride}
		w.from += (common.Min[axis] - from.Box.Min[axis]) * l.from
		w.to += (common.Min[axis] - to.Box.Min[axis]) * l.to
		w.loops[axis+1], stride = l, stride*dims[axis]
	}
	slices.SortStableFunc(w.loops[:], func(a, b loop) int { return cmp.Compare(a.from, b.from) })
	return w
}

// join drops the loops that do nothing, and folds into a run of bytes those for which adjacent holds.
func (w walk) join(adjacent func(l loop, run int) bool) (run int, rest []loop) {
	run = w.size
	for _, l := range w.loops {
		switch {
		case l.count == 1:
		case len(rest) == 0 && adjacent(l, run):
			run *= l.count
		default:
			rest = append(rest, l)
		}
	}
	return run, rest
}

func (w walk) run(l *link, serial int64, entry int, dst []byte) error {
	// A published array has no gaps, so its innermost loop always joins the run, and three at most are left.
	run, loops := w.join(func(l loop, run int) bool { return l.from == run })
	if len(loops) > 3 {
		return errProtocol
	}
	r := request{Serial: serial, Entry: int64(entry), Offset: int64(w.from), Run: int64(run), Count: [3]int64{1, 1, 1}}
	wanted := r.Run
	for i, l := range loops {
		r.Count[i], r.Stride[i] = int64(l.count), int64(l.from)
		wanted *= r.Count[i]
	}
	if length, err := l.ask(r); err != nil || length != wanted {
		return cmp.Or(err, errProtocol)
	}
	run, loops = w.join(func(l loop, run int) bool { return l.to == run })
	return scatter(l.in, dst[w.to:], run, loops, make([]byte, min(wanted, scratchBytes)))
}

const scratchBytes = 64 << 10

// scatter reads runs of bytes into their places.
func scatter(in io.Reader, dst []byte, run int, loops []loop, scratch []byte) error {
	const short = 256 // bytes of a run that is not worth a read of its own
	if len(loops) == 0 {
		_, err := io.ReadFull(in, dst[:run])
		return err
	}
	outer, inner := loops[len(loops)-1], loops[:len(loops)-1]
	for done := 0; done < outer.count; {
		if len(inner) > 0 || run > short {
			if err := scatter(in, dst[done*outer.to:], run, inner, scratch); err != nil {
				return err
			}
			done++
			continue
		}
		some := scratch[:run*min(outer.count-done, len(scratch)/run)]
		if _, err := io.ReadFull(in, some); err != nil {
			return err
		}
		for ; len(some) > 0; some, done = some[run:], done+1 {
			copy(dst[done*outer.to:], some[:run])
		}
	}
	return nil
}
