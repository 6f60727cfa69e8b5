package table

import (
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset/element"
)

const maxLabels = 4096

// Labels numbers names from 1: the elements first, and others as they are met.
type Labels struct {
	all   []string
	codes map[string]int
}

// NewLabels starts with the elements, and the others that have been met.
func NewLabels(others []string) *Labels {
	l := &Labels{all: slices.Concat(element.Symbols, others), codes: map[string]int{}}
	for i, name := range l.all {
		l.codes[name] = i + 1
	}
	return l
}

// Others returns the names that are not elements.
func (l *Labels) Others() []string { return slices.Clip(l.all[len(element.Symbols):]) }

// All returns every name, for [dataset.Array.Labels].
func (l *Labels) All() []string { return l.all }

// Add numbers a name, unless it has been met.
func (l *Labels) Add(name []byte) error {
	if l.codes[string(name)] > 0 {
		return nil
	}
	if len(l.all) >= len(element.Symbols)+maxLabels {
		return fmt.Errorf("the kinds of particle pass the limit of %d names", maxLabels)
	}
	l.all = append(l.all, string(name))
	l.codes[string(name)] = len(l.all)
	return nil
}

// Code returns the number of a name that has been added.
func (l *Labels) Code(name []byte) (float64, error) {
	if code := l.codes[string(name)]; code > 0 {
		return float64(code), nil
	}
	return 0, fmt.Errorf("the file has changed since it was opened: %.40q is new", name)
}
