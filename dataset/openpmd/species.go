package openpmd

import (
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
)

// species is one kind of particles.
type species struct {
	name  string
	count int
	// position and offset add up to where the particles are. Offset may have no parts.
	position, offset field
	fields           []field
}

// speciesItem returns nothing for a group that has no positions, as a species of earlier steps in ADIOS2.
func speciesItem(n *node) ([]item, error) {
	children, err := n.under("")
	if err != nil {
		return nil, err
	}
	s := &species{name: n.name}
	var constants []field
	for _, child := range children {
		if child.name == "particlePatches" {
			continue
		}
		r, err := recordOf(child)
		switch {
		case err != nil:
			return nil, err
		case len(r.components) == 0 || r.check() != nil:
		case r.name == "position":
			s.position = r.fields()[0]
		case r.name == "positionOffset":
			s.offset = r.fields()[0]
		case r.isConstant():
			constants = append(constants, r.fields()...)
		default:
			s.fields = append(s.fields, r.fields()...)
		}
	}
	if s.fields = append(s.fields, constants...); s.position.parts == nil {
		return nil, nil
	}
	if err := s.measure(); err != nil {
		return []item{unsupported(s.name, dataset.KindParticles, namesOf(s.fields), err)}, nil
	}
	about := fmt.Sprintf("species of %d particles", s.count)
	return []item{{species: s, Item: dataset.Item{Name: s.name, Kind: dataset.KindParticles, About: about, Arrays: namesOf(s.fields)}}}, nil
}

// measure counts the particles, and checks that every record has a value for each.
func (s *species) measure() error {
	if len(s.position.parts) != 3 || s.offset.parts != nil && len(s.offset.parts) != 3 {
		return fmt.Errorf("the positions of %s have components other than x, y and z", s.name)
	}
	var stored, constant []*component
	for _, f := range append([]field{s.position, s.offset}, s.fields...) {
		for _, c := range f.parts {
			if c != nil && c.array != nil {
				stored = append(stored, c)
			} else if c != nil {
				constant = append(constant, c)
			}
		}
	}
	// A constant's shape counts only if nothing is stored, since BP4 cannot change it from step to step.
	first := slices.Concat(stored, constant)[0]
	if len(first.shape) != 1 || first.shape[0] > dataset.MaxSamples {
		return fmt.Errorf("%s/%s has the shape %v, which is not that of a list of particles", s.name, first.path, first.shape)
	}
	s.count = first.shape[0]
	for _, c := range stored {
		if !slices.Equal(c.shape, first.shape) {
			return fmt.Errorf("%s has %d particles, but its %s has the shape %v", s.name, s.count, c.path, c.shape)
		}
	}
	return nil
}

func (s *species) open() (*dataset.Data, error) {
	const pieceSize = 1 << 30
	d := &dataset.Data{Header: dataset.Header{Kind: dataset.KindParticles}}
	for from := 0; from == 0 || from < s.count; from += pieceSize {
		count := min(pieceSize, s.count-from)
		content, err := s.content(from, count)
		if err != nil {
			return nil, err
		}
		d.Arrays = arraysOf(s.fields, content.Columns)
		d.Sizes, d.Pieces = append(d.Sizes, dataset.Size{Points: count}), append(d.Pieces, dataset.Piece{Load: dataset.Ready(content)})
	}
	return d, nil
}

func (s *species) content(from, count int) (content *dataset.Content, err error) {
	read := func(c *component) (dataset.Column, error) { return c.slab([]int{from}, []int{count}) }
	content = new(dataset.Content)
	if content.Columns, err = columnsOf(s.fields, count, read); err != nil {
		return nil, err
	}
	if content.Points, err = s.position.column(count, read); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.offset.parts, func(c *component) bool { return c != nil && (c.array != nil || c.number("value", 0) != 0) }) {
		return content, nil
	}
	offset, err := s.offset.column(count, read)
	content.Points = columns.Sum(1, content.Points, offset)
	return content, err
}
