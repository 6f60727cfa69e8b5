package render

import (
	"context"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

// survey puts one question to every part and merges the answers up a tree. It
// is a recorded graph, so rank 0's work does not grow with the executors.
type survey[Q, A any] struct {
	ask   promise.Action[question[Q], A]
	merge promise.Action[[]promise.Promise[A], A]
}

type question[Q any] struct {
	Part  Part
	Query promise.Promise[Q]
}

// none is the answer of a survey that is run for its effect.
type none struct{}

// newSurvey registers a survey. add returns the answer of two neighbouring runs
// of parts, and must not write to the arrays of either.
func newSurvey[Q, A any](name string, ask func(*promise.Context, Part, Q) (A, error), add func(A, A) A) *survey[Q, A] {
	return &survey[Q, A]{
		ask: promise.Register(name, func(ctx *promise.Context, q question[Q]) (A, error) {
			return ask(ctx, q.Part, q.Query.Value())
		}),
		merge: promise.Register(name+".merge", func(_ *promise.Context, answers []promise.Promise[A]) (A, error) {
			sum := answers[0].Value()
			for _, answer := range answers[1:] {
				sum = add(sum, answer.Value())
			}
			return sum, nil
		}),
	}
}

// newErrand registers a survey that has no answer.
func newErrand[Q any](name string, do func(*promise.Context, Part, Q) error) *survey[Q, none] {
	ask := func(ctx *promise.Context, part Part, query Q) (none, error) { return none{}, do(ctx, part, query) }
	return newSurvey(name, ask, func(none, none) none { return none{} })
}

func (s *survey[Q, A]) graph(g *promise.Graph, query promise.Promise[Q]) promise.Promise[A] {
	const fanIn = 8
	executors := g.Executors()
	answers := make([]promise.Promise[A], len(executors))
	for i, rank := range executors {
		answers[i] = promise.Exec(g, s.ask, question[Q]{Part{i, len(executors)}, query}, promise.On(rank))
	}
	for stride := fanIn; len(answers) > 1; stride *= fanIn {
		var merged []promise.Promise[A]
		for from := 0; from < len(answers); from += fanIn {
			group := answers[from:min(from+fanIn, len(answers))]
			merged = append(merged, promise.Exec(g, s.merge, group, promise.On(executors[len(merged)*stride])))
		}
		answers = merged
	}
	return answers[0]
}

func (s *survey[Q, A]) run(ctx context.Context, r *Renderer, query Q) (answer A, err error) {
	err = replay(r, s, s.graph, query, func(p promise.Promise[A]) error {
		answer, err = promise.Get(ctx, r.rt, p)
		return err
	})
	return answer, err
}
