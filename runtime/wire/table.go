package wire

import "iter"

// Table maps ids to pointers. Live ids are mostly recent and so nearly consecutive, which lets their low bits
// index an array, several times faster than a Go map. The few that collide go to a map. The zero Table is empty.
type Table[T any] struct {
	cells    []cell[T]
	overflow map[ID]*T
	count    int
}

type cell[T any] struct {
	id    ID
	value *T
}

func (t *Table[T]) cell(id ID) *cell[T] { return &t.cells[int(id)&(len(t.cells)-1)] }

// Len returns the number of ids.
func (t *Table[T]) Len() int { return t.count }

// Get returns the value of an id, or nil.
func (t *Table[T]) Get(id ID) *T {
	if t.count == 0 {
		return nil
	}
	if c := t.cell(id); c.id == id && c.value != nil {
		return c.value
	}
	if len(t.overflow) == 0 {
		return nil
	}
	return t.overflow[id]
}

// Add enters an id that is not in the table.
func (t *Table[T]) Add(id ID, value *T) {
	if t.count++; 2*t.count > len(t.cells) {
		old := *t
		t.cells, t.overflow = make([]cell[T], max(2*len(old.cells), 8)), map[ID]*T{}
		for id, value := range old.All() {
			t.place(id, value)
		}
	}
	t.place(id, value)
}

func (t *Table[T]) place(id ID, value *T) {
	c := t.cell(id)
	if c.value != nil {
		t.overflow[c.id] = c.value
	}
	*c = cell[T]{id, value}
}

// Remove takes out an id that is in the table.
func (t *Table[T]) Remove(id ID) {
	t.count--
	if c := t.cell(id); c.id == id && c.value != nil {
		c.value = nil
	} else {
		delete(t.overflow, id)
	}
}

// All yields the entries in no particular order. The loop may remove the one that it is given.
func (t *Table[T]) All() iter.Seq2[ID, *T] {
	return func(yield func(ID, *T) bool) {
		for _, c := range t.cells {
			if c.value != nil && !yield(c.id, c.value) {
				return
			}
		}
		for id, value := range t.overflow {
			if !yield(id, value) {
				return
			}
		}
	}
}
