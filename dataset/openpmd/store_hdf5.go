package openpmd

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
)

type hdf5Store struct{ top *h5.Object }

func (s hdf5Store) root() *node { return hdf5Node(s.top) }

func (hdf5Store) files() []string { return nil }

func (s hdf5Store) each(visit func(string, float64, *node) error) error {
	if s.root().text("basePath") == "/" { // the extension for beams needs no iterations
		return visit("..", 0, s.root())
	}
	group, err := s.top.Find(iterationsPath)
	if group == nil {
		return err
	}
	if s.root().text("iterationEncoding") == variableBased { // HDF5 has no steps, so this is the only iteration
		only := hdf5Node(group)
		return visit(".", only.number("snapshot", 0), only)
	}
	children, err := group.Children()
	if err != nil {
		return err
	}
	numberOf := func(o *h5.Object) float64 {
		number, err := strconv.ParseUint(o.Name(), 10, 64)
		if err != nil {
			return -1
		}
		return float64(number)
	}
	for _, o := range slices.SortedFunc(slices.Values(children), func(a, b *h5.Object) int { return cmp.Compare(numberOf(a), numberOf(b)) }) {
		if numberOf(o) < 0 {
			continue
		}
		if err := cmp.Or(o.Err(), visit(o.Name(), numberOf(o), hdf5Node(o))); err != nil {
			return err
		}
	}
	return nil
}

func (s hdf5Store) open(key string) (*node, error) {
	o, err := s.top.Get(iterationsPath + "/" + key)
	if err != nil {
		return nil, err
	}
	return hdf5Node(o), nil
}

func hdf5Node(o *h5.Object) *node {
	n := &node{name: o.Name()}
	n.attribute = func(name string) attribute { return attribute{o.Attr(name).Numbers, o.Attr(name).Strings} }
	n.children = func() (nodes []*node, err error) {
		children, err := o.Children()
		for _, child := range children {
			nodes, err = append(nodes, hdf5Node(child)), cmp.Or(err, child.Err())
		}
		return nodes, err
	}
	if o.Kind == h5.DataSet {
		n.array = &array{shape: o.Shape, numeric: o.Type != "", slab: func(start, count []int) (dataset.Column, error) {
			return o.Slab(h5.Slab{Start: start, Count: count}, 1)
		}}
	}
	return n
}
