package report

import "slices"

// best keeps the first few of many values, in an order that has no ties.
type best[T any] struct {
	most    int
	compare func(a, b T) int
	values  []T
	full    bool // the first most of values are sorted
}

func newBest[T any](most int, compare func(a, b T) int) *best[T] {
	return &best[T]{most: most, compare: compare}
}

func (b *best[T]) add(value T) {
	if b.full && b.compare(value, b.values[b.most-1]) >= 0 {
		return
	}
	if b.values = append(b.values, value); len(b.values) >= 2*b.most {
		b.list()
	}
}

// list returns the values kept, in order.
func (b *best[T]) list() []T {
	slices.SortFunc(b.values, b.compare)
	b.values, b.full = b.values[:min(len(b.values), b.most)], len(b.values) >= b.most
	return b.values
}
