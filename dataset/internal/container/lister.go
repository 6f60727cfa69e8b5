package container

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// Lister lists the steps of a container whose items need not be written at every step. Its zero value is empty.
type Lister struct {
	steps []Step
	// held has the place in contents of each step's items. Most steps have the same.
	held     []int
	contents [][]dataset.Item
}

// UnchosenError says that no step has what is selected. A series of several files goes on without such a one.
type UnchosenError struct{ error }

// Add appends a step, and what can be chosen in it.
func (l *Lister) Add(step Step, items []dataset.Item) {
	at := slices.IndexFunc(l.contents, func(known []dataset.Item) bool {
		return slices.EqualFunc(known, items, func(a, b dataset.Item) bool { return a.Name == b.Name && slices.Equal(a.Arrays, b.Arrays) })
	})
	if at < 0 {
		at, l.contents = len(l.contents), append(l.contents, items)
	}
	l.steps, l.held = append(l.steps, step), append(l.held, at)
}

// Steps returns those in which a choice finds what it finds in the fullest of them.
func (l *Lister) Steps(choice dataset.Choice) (steps []Step, err error) {
	found := make([]finding, len(l.contents))
	var best finding
	for i, items := range l.contents {
		resolved, failure := choice.Resolve(items)
		if failure != nil && (err == nil || len(items) > 0) {
			err = UnchosenError{failure}
		}
		found[i] = findingOf(resolved, choice)
		if f := found[i]; f.fields > best.fields || f.fields == best.fields && f.items > best.items {
			best = f
		}
	}
	for i, step := range l.steps {
		f := found[l.held[i]]
		if f.fields == best.fields && f.isLike(best) {
			steps = append(steps, step)
		}
	}
	if len(steps) > 0 {
		return steps, nil
	}
	return nil, err
}

// finding is what a choice takes from one step: the names of items, and how many of its fields they hold.
type finding struct {
	names, arrays []string
	kind          dataset.Kind
	fields, items int
}

// isLike reports whether it has the other's first item. A grid that is named by its size is known by its first array.
func (f finding) isLike(other finding) bool {
	if other.kind == dataset.KindVolume && len(other.arrays) > 0 {
		return f.kind == other.kind && slices.Contains(f.arrays, other.arrays[0])
	}
	return len(other.names) > 0 && slices.Contains(f.names, other.names[0])
}

func findingOf(resolved []dataset.Item, choice dataset.Choice) finding {
	f := finding{items: len(resolved)}
	for _, i := range dataset.Chosen(resolved) {
		f.names, f.arrays, f.kind = append(f.names, resolved[i].Name), append(f.arrays, resolved[i].Arrays...), resolved[i].Kind
	}
	for _, name := range choice.Fields {
		if slices.Contains(f.arrays, name) {
			f.fields++
		}
	}
	return f
}
