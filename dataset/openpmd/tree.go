package openpmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
)

// A store is an HDF5 or an ADIOS2 file, seen as the tree that the standard describes.
type store interface {
	// root has the attributes of the series.
	root() *node
	// each passes on the iterations in order, each with a key for open.
	each(visit func(key string, number float64, iteration *node) error) error
	open(key string) (*node, error)
	// files lists what an iteration is read from, besides the store's own path.
	files() []string
}

// attribute holds numbers or texts.
type attribute struct {
	numbers []float64
	texts   []string
}

// node is a group or a data set.
type node struct {
	name      string
	attribute func(name string) attribute
	children  func() ([]*node, error)
	// array is nil in a group.
	array *array
}

// array is the values of a data set.
type array struct {
	shape []int
	// numeric is false for types such as complex numbers.
	numeric bool
	// slab returns so many values from a start along each axis, the last axis fastest.
	slab func(start, count []int) (dataset.Column, error)
	// tiles, unless nil, returns the boxes that are stored apart, if the array has up to three axes.
	tiles func() ([]dataset.Box, error)
}

func (n *node) text(name string) string {
	if texts := n.attribute(name).texts; len(texts) > 0 {
		return strings.TrimSpace(texts[0])
	}
	return ""
}

func (n *node) number(name string, fallback float64) float64 {
	if numbers := n.attribute(name).numbers; len(numbers) > 0 {
		return numbers[0]
	}
	return fallback
}

// under returns the children of the group at a path, in the order of their names. There are none if it is absent.
func (n *node) under(path string) (children []*node, err error) {
	children, err = n.children()
	for part := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if part == "." {
			continue
		}
		at := slices.IndexFunc(children, func(child *node) bool { return child.name == part })
		if at < 0 {
			return nil, err
		}
		children, err = children[at].children()
	}
	return slices.SortedFunc(slices.Values(children), func(a, b *node) int { return cmp.Compare(a.name, b.name) }), err
}

// iterationsPath is where the standard has always put the iterations.
const iterationsPath = "/data"

// checkVersion refuses a series whose layout may differ from that of versions 1 and 2.
func checkVersion(root *node) error {
	version := root.text("openPMD")
	if major, _, _ := strings.Cut(version, "."); major != "1" && major != "2" {
		return fmt.Errorf("version %q of openPMD is not supported; oriel reads versions 1 and 2", version)
	}
	return nil
}
