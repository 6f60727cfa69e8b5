package insitu

import (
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

// fetch returns the bytes of each share's targets. Ranks are asked in order, so where blocks overlap, the same
// one wins however many executors there are.
func (o order) fetch(ctx context.Context) ([][][]byte, error) {
	type errand struct {
		transfer
		share int
	}
	held, errands := make([][][]byte, len(o.Shares)), map[int][]errand{}
	for i, s := range o.Shares {
		for _, t := range s.Targets {
			held[i] = append(held[i], t.allocate())
		}
		for _, t := range s.Transfers {
			errands[t.From.Rank] = append(errands[t.From.Rank], errand{t, i})
		}
	}
	for _, rank := range slices.Sorted(maps.Keys(errands)) {
		l, err := o.Ranks[rank].dial(ctx, forData)
		if err != nil {
			return nil, err
		}
		for _, e := range errands[rank] {
			if err == nil {
				err = e.From.fetch(l, o.Serial, o.Shares[e.share].Targets[e.To], held[e.share][e.To])
			}
		}
		if l.close(); err != nil {
			return nil, fmt.Errorf("rank %d: %w", rank, err)
		}
	}
	return held, nil
}

// fetch reads what a published array has in common with a target into dst, the target's bytes.
func (from origin) fetch(l *link, serial int64, to target, dst []byte) error {
	if from.Type == to.Type {
		return newWalk(from, to).run(l, serial, from.Entry, dst)
	}
	common := target{Type: from.Type, Components: to.Components, Box: from.Box.Intersect(to.Box)}
	raw := common.allocate()
	if err := from.fetch(l, serial, common, raw); err != nil {
		return err
	}
	if to.Type == dataset.Float32 {
		return convert[float32](common.column(raw), common.Box, to, dst)
	}
	return convert[float64](common.column(raw), common.Box, to, dst)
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
		_, err = binary.Encode(dst[to.Box.Index(first)*to.Components*to.Type.Size():], binary.LittleEndian, values[:length])
		values = values[length:]
	}
	return err
}

// allocate gives samples that no block holds NaN, which is transparent.
func (t target) allocate() []byte {
	b := make([]byte, t.Box.Count()*t.Components*t.Type.Size())
	switch {
	case len(b) == 0 || !t.Holes:
		return b
	case t.Type == dataset.Float32:
		binary.LittleEndian.PutUint32(b, math.Float32bits(float32(math.NaN())))
	default:
		binary.LittleEndian.PutUint64(b, math.Float64bits(math.NaN()))
	}
	for filled := t.Type.Size(); filled < len(b); filled *= 2 {
		copy(b[filled:], b[:filled])
	}
	return b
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
