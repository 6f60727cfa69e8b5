package filter

import (
	"context"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Patch is some cells of a chain's output. Each cell is in one patch, but a point may be in several, and some may be in
// no cell. A particle is a cell of one point.
type Patch struct {
	// Data has the points and the values as they are held. [Patch.Point] and [Patch.Value] give the true ones.
	// It has a field for each component of each of the request's fields, in order, and perhaps some more.
	mesh.Data
	// IDs holds, for each cell, the place in the source of the cell or particle that it was made from.
	IDs    []int64
	Centre geom.Vec

	// Private lists the points of a joined patch that were not to be welded.
	Private []int32

	carried []dataset.Field
	rests   rests
	order   []int64 // is IDs, but tells the pieces of a curved cell apart
}

// sourceIDs applies [data.SourceID] in place.
func sourceIDs(ids []int64) []int64 {
	for i, id := range ids {
		ids[i] = data.SourceID(id)
	}
	return ids
}

// Point returns where a point is, in the data's coordinates.
func (p *Patch) Point(i int) (at geom.Vec) {
	for axis := range at {
		at[axis] = p.withRests(p.Points[3*i+axis], p.rests.OfPoints[axis], i) + p.Centre[axis]
	}
	return at
}

// HoldsTruePoints reports whether [Patch.Point] gives no more than the points as they are held.
func (p *Patch) HoldsTruePoints() bool { return p.Centre == geom.Vec{} && p.rests.OfPoints[0] == nil }

// Value returns a field's value at a point, or in a cell if it is on cells, in the data's units.
func (p *Patch) Value(field, i int) float64 {
	var rests []int
	if field < len(p.rests.OfFields) {
		rests = p.rests.OfFields[field]
	}
	return p.carried[field].Rescale.Undo(p.withRests(p.Fields[field].Values[i], rests, i))
}

// Reduction puts one question to every patch of a chain's output, on the executor that makes it, and merges the answers.
type Reduction[Q, A any] struct {
	parts *data.Reduction[question[Q], A]
}

type question[Q any] struct {
	Chain chain
	Query Q
}

// NewReduction registers a reduction, and so belongs in a package variable. ask runs on several threads at once, and
// may read a patch only until it returns. Answers are merged in any order, with each other and with the zero A, so add
// floating-point numbers with a [data.Sum]. merge must not write to the arrays of either answer.
func NewReduction[Q, A any](name string, ask func(*Patch, Q) (A, error), merge func(A, A) A) *Reduction[Q, A] {
	return &Reduction[Q, A]{data.NewReduction(name, func(ctx *promise.Context, part data.Part, q question[Q]) (all A, err error) {
		var mu sync.Mutex
		err = q.Chain.each(ctx, part, func(p *Patch) error {
			answer, err := ask(p, q.Query)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				all = merge(all, answer)
			}
			return err
		})
		return all, err
	}, merge)}
}

// Run returns the answer of all the patches.
func (r *Reduction[Q, A]) Run(ctx context.Context, step *data.Step, request Request, query Q) (answer A, err error) {
	answer, _, err = r.run(ctx, step, request, query)
	return answer, err
}

func (r *Reduction[Q, A]) run(ctx context.Context, step *data.Step, request Request, query Q) (answer A, c chain, err error) {
	err = step.Retry(func() error {
		if c, err = request.prepare(ctx, step); err == nil {
			err = c.deal(ctx, step)
		}
		if err == nil {
			answer, err = r.parts.Run(ctx, step.Cluster, question[Q]{c, query})
		}
		return err
	})
	return answer, c, err
}
