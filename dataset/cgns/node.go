package cgns

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
)

// node is an entry of a file's tree, whichever way that is stored.
type node struct {
	name, label string
	// path leads to it from the root, for messages.
	path  string
	store store
	memo  recent.Memo
}

// store is a node as HDF5 or ADF has it.
type store interface {
	children() ([]*node, error)
	data() (array, error)
}

// array is the data of a node, whose first dimension runs fastest.
type array struct {
	dataset.Column
	dims []int
}

func (a array) count() int {
	count := min(1, len(a.dims))
	for _, n := range a.dims {
		count *= n
	}
	return count
}

type (
	childrenKey struct{}
	dataKey     struct{}
)

// walk reads from a tree until something fails, and keeps that error. After it, and for a nil node, all is empty.
type walk struct{ err error }

func (w *walk) fail(format string, arguments ...any) {
	if w.err == nil {
		w.err = fmt.Errorf(format, arguments...)
	}
}

// all returns the children that have a label.
func (w *walk) all(n *node, label string) (found []*node) {
	return slices.DeleteFunc(slices.Clone(w.children(n)), func(child *node) bool { return child.label != label })
}

func (w *walk) children(n *node) (children []*node) {
	if n != nil && w.err == nil {
		children, w.err = recent.Once(&n.memo, childrenKey{}, n.store.children)
	}
	return children
}

// first returns the first child that has a label, or nil.
func (w *walk) first(n *node, label string) *node {
	if found := w.all(n, label); len(found) > 0 {
		return found[0]
	}
	return nil
}

// child returns the child of that name, or nil.
func (w *walk) child(n *node, name string) *node {
	for _, child := range w.children(n) {
		if child.name == name {
			return child
		}
	}
	return nil
}

func (w *walk) array(n *node) (a array) {
	if n != nil && w.err == nil {
		a, w.err = recent.Once(&n.memo, dataKey{}, n.store.data)
	}
	return a
}

// maxWhole is the most values of a node that is read whole. A compressed one may claim any number, and store none.
const maxWhole = 1 << 28

func read[T dataset.Number](w *walk, n *node) []T {
	a := w.array(n)
	if a.count() > maxWhole {
		w.fail("%s passes the limit of %d values", n.path, maxWhole)
	}
	if w.err != nil || a.count() == 0 {
		return nil
	}
	values, err := dataset.ReadColumn[T](a.Column, a.count())
	if w.err = err; err != nil {
		return nil
	}
	return values
}

// integers reads a node that must have so many.
func (w *walk) integers(n *node, count int) []int {
	values, whole := read[int64](w, n), make([]int, count)
	if len(values) < count || slices.ContainsFunc(values, func(v int64) bool { return v < -dataset.MaxSamples || v > dataset.MaxSamples }) {
		w.fail("the file is corrupt: %s should hold %d sizes or indices", n.path, count)
		return whole
	}
	for i := range whole {
		whole[i] = int(values[i])
	}
	return whole
}

// need returns the child of that name, or fails and returns the node itself.
func (w *walk) need(n *node, name string) *node {
	if child := w.child(n, name); child != nil {
		return child
	}
	w.fail("the file is corrupt or incomplete: %s lacks its %s", n.path, name)
	return n
}

// texts returns the strings of a node.
func (w *walk) texts(n *node) (rows []string) {
	if all := read[byte](w, n); all != nil {
		for row := range slices.Chunk(all, w.array(n).dims[0]) {
			row, _, _ = bytes.Cut(row, []byte{0})
			rows = append(rows, strings.TrimSpace(string(row)))
		}
	}
	return rows
}

func (w *walk) text(n *node) string { return strings.Join(w.texts(n), "") }

// inHDF5 is a node that is a group. Names that start with a space are the storage's own.
type inHDF5 struct{ *h5.Object }

func (group inHDF5) children() (nodes []*node, err error) {
	objects, err := group.Children()
	for _, o := range objects {
		if strings.HasPrefix(o.Name(), " ") || o.Kind == h5.DataSet {
			continue
		}
		n := &node{name: o.Name(), path: strings.ReplaceAll(o.Path, "/ link", "")}
		for range 100 { // as many links as the CGNS library follows
			if o.Err() != nil {
				return nil, o.Err()
			}
			if o.Attr("type").Text() != "LK" {
				break
			}
			if o, err = o.Get(" link"); err != nil {
				return nil, fmt.Errorf("the link %s cannot be followed: %w", n.path, err)
			}
		}
		n.label, n.store = o.Attr("label").Text(), inHDF5{o}
		nodes = append(nodes, n)
	}
	return nodes, err
}

func (group inHDF5) data() (a array, err error) {
	set, err := group.Find(" data")
	if set == nil || set.Type == "" { // complex numbers are passed over
		return a, err
	}
	a.dims = slices.Clone(set.Shape)
	slices.Reverse(a.dims)
	a.Column, err = set.Column(1)
	return a, err
}
