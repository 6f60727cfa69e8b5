package executor

import (
	"container/heap"

	"github.com/oriel-hpc/oriel/internal/fifo"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// readyQueue gives out the task with the lowest id. Most come in order, and skip the heap.
type readyQueue struct {
	inOrder fifo.Queue[*Task]
	newest  wire.ID
	others  oldestFirst
}

func (q *readyQueue) len() int { return q.inOrder.Len() + len(q.others) }

func (q *readyQueue) push(t *Task) {
	if t.ID > q.newest || q.inOrder.Len() == 0 {
		q.newest = t.ID
		q.inOrder.Push(t)
	} else {
		heap.Push(&q.others, t)
	}
}

func (q *readyQueue) pop() *Task {
	if t, ok := q.inOrder.Peek(); ok && (len(q.others) == 0 || t.ID < q.others[0].ID) {
		q.inOrder.Pop()
		return t
	}
	return heap.Pop(&q.others).(*Task)
}

type oldestFirst []*Task

func (h oldestFirst) Len() int           { return len(h) }
func (h oldestFirst) Less(i, j int) bool { return h[i].ID < h[j].ID }
func (h oldestFirst) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *oldestFirst) Push(t any)        { *h = append(*h, t.(*Task)) }

func (h *oldestFirst) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return t
}
