package dataset

import (
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/element"
)

// Bond joins the two atoms that have these values of the array "id".
type Bond [2]int64

// BondsPerPiece is the length of all the pieces of [Data.BondPieces] but the last.
const BondsPerPiece = 1 << 16

// AsRead returns the header of the data that a filter's output comes from, or else the header itself.
func (h *Header) AsRead() *Header {
	for h.Made != nil {
		h = h.Made.From
	}
	return h
}

// HasBonds reports whether the data is particles whose file lists bonds between them.
func (h *Header) HasBonds() bool { return h.Kind == KindParticles && h.AsRead().Bonds > 0 }

// atomicNumbers are the names that programs give to an array of those.
var atomicNumbers = []string{"element", "species", "atomic_number", "atomic_numbers", "atomic number", "atomic numbers", "atomicnumber"}

// NamesElements reports whether the array's values are chemical elements, or names that may stand for some.
func (a Array) NamesElements() bool {
	return len(a.Labels) >= len(element.Symbols) && slices.Equal(a.Labels[:2], element.Symbols[:2]) ||
		a.Labels == nil && a.Components == 1 && slices.Contains(atomicNumbers[2:], strings.ToLower(a.Name))
}

// Element returns the atomic number that a value of an array that [Array.NamesElements] stands for, or 0.
func (a Array) Element(value int) int {
	switch {
	case value >= 1 && value <= len(element.Symbols):
		return value
	case value >= 1 && value <= len(a.Labels):
		return element.OfName(a.Labels[value-1])
	}
	return 0
}

// Names returns the labels of the array's values, which for atomic numbers are the elements' symbols.
func (a Array) Names() []string {
	if a.Labels == nil && a.NamesElements() {
		return element.Symbols
	}
	return a.Labels
}

// Elements returns the index of the array that tells the element of each point, or -1.
func (h *Header) Elements() int {
	tells := func(a Array) bool { return a.Association == OnPoints && a.NamesElements() }
	if named := slices.IndexFunc(h.Arrays, func(a Array) bool { return tells(a) && slices.Contains(atomicNumbers, strings.ToLower(a.Name)) }); named >= 0 {
		return named
	}
	return slices.IndexFunc(h.Arrays, tells)
}
