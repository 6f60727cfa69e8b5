// Package molecule reads chemists' files of atoms and their bonds: PDB, MDL's molfiles and SDF, and Tripos's MOL2.
// Each model or molecule of a file is a step. Lengths are in ångströms.
package molecule

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/element"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// place says where a molecule lies in its file. Its JSON is the name of its step.
type place struct {
	Start text.Mark
	// Cell and Bonds, unless nil, are those that the models of a PDB file share.
	Cell, Bonds *text.Mark `json:",omitempty"`
}

// formatOf returns the format whose molecules index finds and parse reads.
func formatOf(index func(*text.Scanner) []place, parse func(*text.Scanner, place, *molecule) error) *container.Format {
	scan := func(path string, from text.Mark, use func(*text.Scanner) error) error {
		file, err := stream.Text(path)
		if err != nil {
			return err
		}
		return file.Scan(from, func(s *text.Scanner) error { return cmp.Or(use(s), s.Err()) })
	}
	steps := func(path string, _ dataset.Choice) (steps []container.Step, _ error) {
		err := scan(path, text.Mark{}, func(s *text.Scanner) error {
			for _, at := range index(s) {
				name, _ := json.Marshal(at) // it holds only numbers
				steps = append(steps, container.Step{Name: string(name)})
			}
			return nil
		})
		if err == nil && steps == nil {
			err = errors.New("it holds no atoms; it is truncated, or not of the format that its name says")
		}
		return steps, err
	}
	open := func(path, step string, _ dataset.Choice) (*dataset.Data, error) {
		var at place
		if err := json.Unmarshal([]byte(step), &at); err != nil {
			return nil, err
		}
		m := &molecule{ids: map[string]int64{}}
		if err := scan(path, at.Start, func(s *text.Scanner) error { return parse(s, at, m) }); err != nil {
			return nil, err
		}
		return m.data(path), nil
	}
	return &container.Format{Steps: steps, Open: open}
}

// molecule is what has been parsed. Its atoms' ids count from 1, whatever the file calls them.
type molecule struct {
	positions []float64
	elements  []uint16
	more      []column
	ids       map[string]int64 // by the file's own names for the atoms

	bonds        []dataset.Bond
	bondsImplied bool
	cell         *dataset.SimulationCell
}

type column struct {
	name   string
	labels []string
	values []float32
}

// symbols ends with that of an atom whose element is not known.
var symbols = append(slices.Clip(element.Symbols), "X")

// addAtom adds one that bonds know by a name. An atomic number of 0 stands for any other kind.
func (m *molecule) addAtom(name []byte, number int, coordinates ...[]byte) error {
	for _, word := range coordinates {
		x, err := text.Float(word)
		if err != nil {
			return fmt.Errorf("an atom's position is cut short or corrupt: %w", err)
		}
		m.positions = append(m.positions, x)
	}
	if m.elements = append(m.elements, uint16(cmp.Or(number, len(symbols)))); name != nil {
		m.ids[string(name)] = int64(len(m.elements))
	}
	return nil
}

func (m *molecule) addBond(a, b []byte) error {
	bond := dataset.Bond{m.ids[string(a)], m.ids[string(b)]}
	if min(bond[0], bond[1]) == 0 {
		return fmt.Errorf("a bond joins the atoms %.20q and %.20q, and the file lacks one of them", a, b)
	}
	m.bonds = append(m.bonds, bond)
	return nil
}

func (m *molecule) data(path string) *dataset.Data {
	ids := make([]int32, len(m.elements))
	for i := range ids {
		ids[i] = int32(i + 1)
	}
	content := &dataset.Content{Points: dataset.Memory(m.positions, 3)}
	content.Points.Source = path
	var arrays []dataset.Array
	add := func(name string, labels []string, values dataset.Column) {
		array := values.Describe(name, dataset.OnPoints)
		array.Labels = labels
		arrays, content.Columns = append(arrays, array), append(content.Columns, values)
	}
	add("element", symbols, dataset.Memory(m.elements, 1))
	add("id", nil, dataset.Memory(ids, 1))
	for _, c := range m.more {
		add(c.name, c.labels, dataset.Memory(c.values, 1))
	}
	d := dataset.NewPointSet(dataset.Size{Points: len(ids)}, arrays, content)
	d.Cell, d.LengthUnits, d.Bonds, d.BondsImplied = m.cell, [3]string{"Å", "Å", "Å"}, len(m.bonds), m.bondsImplied
	for some := range slices.Chunk(m.bonds, dataset.BondsPerPiece) {
		d.BondPieces = append(d.BondPieces, func() ([]dataset.Bond, error) { return some, nil })
	}
	return d
}
