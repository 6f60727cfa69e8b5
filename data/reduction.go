package data

import (
	"context"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Reduction puts one question to every part, and merges the answers up a tree. It
// is a recorded graph, so rank 0's work does not grow with the executors.
type Reduction[Q, A any] struct {
	ask   promise.Action[question[Q], A]
	merge promise.Action[[]promise.Promise[A], A]
}

type question[Q any] struct {
	Part  Part
	Query promise.Promise[Q]
}

// None is the query or the answer of a reduction that needs none.
type None struct{}

// NewReduction registers a reduction, and so belongs in a package variable. merge returns the answer
// of two neighbouring runs of parts, and must not write to the arrays of either.
func NewReduction[Q, A any](name string, ask func(*promise.Context, Part, Q) (A, error), merge func(A, A) A) *Reduction[Q, A] {
	return &Reduction[Q, A]{
		ask: promise.Register(name, func(ctx *promise.Context, q question[Q]) (A, error) {
			return ask(ctx, q.Part, q.Query.Value())
		}),
		merge: promise.Register(name+".merge", func(_ *promise.Context, answers []promise.Promise[A]) (A, error) {
			all := answers[0].Value()
			for _, answer := range answers[1:] {
				all = merge(all, answer.Value())
			}
			return all, nil
		}),
	}
}

// NewBroadcast registers a reduction that is run for its effect on every part.
func NewBroadcast[Q any](name string, do func(*promise.Context, Part, Q) error) *Reduction[Q, None] {
	ask := func(ctx *promise.Context, part Part, query Q) (None, error) { return None{}, do(ctx, part, query) }
	return NewReduction(name, ask, func(None, None) None { return None{} })
}

// Graph adds the reduction's tasks to g.
func (r *Reduction[Q, A]) Graph(g *promise.Graph, query promise.Promise[Q]) promise.Promise[A] {
	const fanIn = 8
	executors := g.Executors()
	answers := make([]promise.Promise[A], len(executors))
	for i, rank := range executors {
		answers[i] = promise.Exec(g, r.ask, question[Q]{Part{i, len(executors)}, query}, promise.On(rank))
	}
	for stride := fanIn; len(answers) > 1; stride *= fanIn {
		var merged []promise.Promise[A]
		for from := 0; from < len(answers); from += fanIn {
			group := answers[from:min(from+fanIn, len(answers))]
			merged = append(merged, promise.Exec(g, r.merge, group, promise.On(executors[len(merged)*stride])))
		}
		answers = merged
	}
	return answers[0]
}

// Run returns the answer of all the parts.
func (r *Reduction[Q, A]) Run(ctx context.Context, c *Cluster, query Q) (A, error) {
	return evaluate(ctx, c, r, r.Graph, query)
}
