// Package fifo has a queue that reuses its memory, so that a steady flow through it allocates nothing.
package fifo

// Queue is a first-in, first-out list. The zero value is empty.
type Queue[T any] struct {
	items []T
	head  int
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return len(q.items) - q.head }

// Push adds an item at the back.
func (q *Queue[T]) Push(item T) {
	if len(q.items) == cap(q.items) && q.head >= q.Len() {
		q.items = q.items[:copy(q.items, q.items[q.head:])]
		clear(q.items[len(q.items):cap(q.items)])
		q.head = 0
	}
	q.items = append(q.items, item)
}

// Peek returns the item at the front.
func (q *Queue[T]) Peek() (item T, ok bool) {
	if q.Len() == 0 {
		return item, false
	}
	return q.items[q.head], true
}

// Pop removes and returns the item at the front.
func (q *Queue[T]) Pop() (item T, ok bool) {
	if q.Len() == 0 {
		return item, false
	}
	item, q.items[q.head] = q.items[q.head], item
	q.head++
	return item, true
}
