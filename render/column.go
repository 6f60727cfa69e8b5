package render

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

type columnKey struct {
	Input input
	Field dataset.Field
	Spans []span
}

func (k columnKey) owner() stepID { return k.Input.owner() }

// column is a field's values on some points or cells of a mesh or of particles.
type column struct {
	values  []float32
	rounded dataset.Range
}

func (c *column) Bytes() int64 { return 4 * int64(len(c.values)) }

var columns = newStepNeed("render.column", func(ctx *promise.Context, k columnKey) (*column, error) {
	d, _, err := fieldKey{k.Input, k.Field}.open(ctx)
	if err != nil {
		return nil, err
	}
	c, rounded := &column{values: make([]float32, length(k.Spans))}, make([]dataset.Range, len(k.Spans))
	err = readSpans(ctx, k.Spans, func(i int, s span) (err error) {
		rounded[i], err = d.ReadRange(k.Field, s.Piece, s.From, c.values[s.At:][:s.To-s.From])
		return err
	})
	for _, r := range rounded {
		c.rounded = c.rounded.Union(r)
	}
	return c, err
})

// withoutGhosts returns the values of k's column, with NaN for those that are hidden or are copies.
func (k columnKey) withoutGhosts(ctx *promise.Context, values []float32) ([]float32, error) {
	const flagsName = "vtkGhostType"
	d, on, err := fieldKey{k.Input, k.Field}.open(ctx)
	if err != nil {
		return nil, err
	}
	k.Field = dataset.Field{Name: flagsName}
	if array, err := d.Resolve(k.Field); err != nil || array.Association != on {
		return values, nil
	}
	flags, err := columns.Get(ctx, k)
	if err != nil {
		return nil, err
	}
	values = slices.Clone(values)
	for i, flag := range flags.values {
		if flag != 0 {
			values[i] = nan
		}
	}
	return values, nil
}

// span is some points or cells of one piece. At is their place among those of a list of spans.
type span struct{ Piece, From, To, At int }

// share returns the points or cells that the part draws: an equal share of them.
func (in input) share(h *dataset.Header, on dataset.Association) []span {
	total := h.Total().Of(on)
	from, to := total*in.Part.Index/in.Part.Of, total*(in.Part.Index+1)/in.Part.Of
	var spans []span
	for piece, size := range h.Sizes {
		if s := (span{piece, max(from, 0), min(to, size.Of(on)), length(spans)}); s.From < s.To {
			spans = append(spans, s)
		}
		from, to = from-size.Of(on), to-size.Of(on)
	}
	return spans
}

func length(spans []span) int {
	if len(spans) == 0 {
		return 0
	}
	last := spans[len(spans)-1]
	return last.At + last.To - last.From
}

// readSpans calls read for each span, on the task's threads, and returns the earliest span's error.
func readSpans(ctx *promise.Context, spans []span, read func(i int, s span) error) error {
	errs := make([]error, len(spans))
	cancelled := kernels.Parallel(ctx, ctx.Threads(), len(spans), func(_, i int) { errs[i] = read(i, spans[i]) })
	return cmp.Or(append(errs, cancelled)...)
}
