package lammps

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/element"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// describeBonds gives d those of the Bonds section.
func (f *dataFile) describeBonds(d *dataset.Data) {
	for piece, start := range f.bonds.starts {
		d.Bonds = f.counts["bonds"]
		d.BondPieces = append(d.BondPieces, func() ([]dataset.Bond, error) {
			bonds := make([]dataset.Bond, min(pieceAtoms, f.counts["bonds"]-piece*pieceAtoms))
			return bonds, stream.Blame(f.file.Path, f.file.Scan(start, func(s *text.Scanner) error { return parseBonds(s, bonds) }))
		})
	}
}

// parseBonds reads rows of an id, a type and two atoms.
func parseBonds(s *text.Scanner, bonds []dataset.Bond) error {
	for i := range bonds {
		row, _, ok := content(s)
		if !ok {
			return s.Ended("the last bond")
		}
		at := 0
		for range 2 {
			at = text.SkipSpace(row, text.WordEnd(row, at))
		}
		for end := range bonds[i] {
			id, after, err := text.Number(row, at)
			if at == len(row) || err != nil || id != math.Trunc(id) {
				return s.Errorf("a bond needs an id, a type and the ids of two atoms, but is %.60q", row)
			}
			bonds[i][end], at = int64(id), text.SkipSpace(row, after)
		}
	}
	return nil
}

// elementsByMass returns the element of each type, or nil unless all the masses are those of elements. Models in
// reduced units have whole masses, most often 1.
func (f *dataFile) elementsByMass() map[int]float64 {
	elements, allWhole := map[int]float64{}, true
	for kind, mass := range f.masses {
		if elements[kind], allWhole = float64(element.OfMass(mass)), allWhole && mass == math.Trunc(mass); elements[kind] == 0 {
			return nil
		}
	}
	if allWhole {
		return nil
	}
	return elements
}
