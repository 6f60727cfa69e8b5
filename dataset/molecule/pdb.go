package molecule

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/element"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// PDB reads the Protein Data Bank's format, and the trajectories that simulations write in it.
var PDB = formatOf(indexModels, parseModel)

// columns returns the text of a line from one column to another, counted from 1, without space.
func columns(line []byte, first, last int) []byte {
	return bytes.TrimSpace(line[min(first-1, len(line)):min(last, len(line))])
}

// recordOf returns the kind of a line. Large serial numbers run into the name, and a model may end in two ways.
func recordOf(line []byte) string {
	for _, kind := range [...]string{"ATOM", "HETATM", "CONECT", "CRYST1", "END", "MODEL"} {
		if len(line) >= len(kind) && string(line[:len(kind)]) == kind {
			return kind
		}
	}
	return ""
}

func indexModels(s *text.Scanner) (models []place) {
	var cell *text.Mark
	inModel := false
	for at := s.Mark(); ; at = s.Mark() {
		line, ok := s.Line()
		if !ok {
			return models
		}
		switch recordOf(line) {
		case "ATOM", "HETATM":
			if !inModel {
				models, inModel = append(models, place{Start: at, Cell: cell}), true
			}
		case "CRYST1":
			cell = new(at)
		case "CONECT":
			for i := len(models) - 1; i >= 0 && models[i].Bonds == nil; i-- {
				models[i].Bonds = new(at)
			}
		case "END", "MODEL":
			inModel = false
		}
	}
}

// chains names the values of the array "chain". The last stands for none.
var chains = strings.Split("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-", "")

func parseModel(s *text.Scanner, at place, m *molecule) error {
	m.more = []column{{name: "chain", labels: chains}, {name: "residue"}, {name: "occupancy"}, {name: "b_factor"}}
	for line, ok := s.Line(); ok && recordOf(line) != "END" && recordOf(line) != "MODEL"; line, ok = s.Line() {
		// Of an atom that has several alternate locations, the first is shown.
		if kind := recordOf(line); kind != "ATOM" && kind != "HETATM" || !strings.Contains("A1", string(columns(line, 17, 17))) {
			continue
		}
		if err := m.addRecord(line, at.Bonds != nil); err != nil {
			return s.Errorf("%w", err)
		}
	}
	if at.Cell != nil {
		s.MoveTo(*at.Cell)
		line, _ := s.Line()
		m.cell = cellOf(line)
	}
	bonded := 0
	if at.Bonds != nil {
		s.MoveTo(*at.Bonds)
		bonded = m.addConnections(s)
	}
	// The bank lists only the bonds of what is no standard residue.
	m.bondsImplied = 10*bonded < 9*len(m.elements)
	return nil
}

func (m *molecule) addRecord(line []byte, named bool) error {
	var serial []byte
	if named {
		serial = columns(line, 7, 11)
	}
	chain := len(chains)
	if name := columns(line, 22, 22); len(name) > 0 {
		chain = cmp.Or(1+slices.Index(chains, string(name)), chain)
	}
	m.more[0].values = append(m.more[0].values, float32(chain))
	for i, span := range [][2]int{{23, 26}, {55, 60}, {61, 66}} {
		var value float64
		if word := columns(line, span[0], span[1]); len(word) > 0 {
			value, _ = text.Float(word) // programs put anything there
		}
		m.more[i+1].values = append(m.more[i+1].values, float32(value))
	}
	return m.addAtom(serial, elementOf(line), columns(line, 31, 38), columns(line, 39, 46), columns(line, 47, 54))
}

// elementOf goes by the atom's name if the line does not end with its element.
func elementOf(line []byte) int {
	symbol, name := string(columns(line, 77, 78)), strings.TrimLeft(string(columns(line, 13, 16)), "0123456789")
	switch number := element.OfSymbol(symbol); {
	case number > 0:
		return number
	case symbol == "D":
		return 1
	case name == string(columns(line, 18, 20)) && element.OfSymbol(name) > 0: // an ion is its own residue
		return element.OfSymbol(name)
	}
	return cmp.Or(element.OfName(name), element.OfSymbol(name[:min(len(name), 1)]))
}

// addConnections adds each bond of some CONECT records once, and counts the atoms that have any.
func (m *molecule) addConnections(s *text.Scanner) (bonded int) {
	for line, ok := s.Content(); ok && recordOf(line) == "CONECT"; line, ok = s.Content() {
		for first := 12; first <= 27; first += 5 {
			a, b := m.ids[string(columns(line, 7, 11))], m.ids[string(columns(line, first, first+4))]
			if min(a, b) > 0 && a != b { // an alternate location is not there
				m.bonds = append(m.bonds, dataset.Bond{min(a, b), max(a, b)})
			}
		}
	}
	slices.SortFunc(m.bonds, func(p, q dataset.Bond) int { return slices.Compare(p[:], q[:]) })
	m.bonds = slices.Compact(m.bonds)
	has := make([]bool, len(m.elements)+1)
	for _, bond := range m.bonds {
		for _, id := range bond {
			if !has[id] {
				has[id], bonded = true, bonded+1
			}
		}
	}
	return bonded
}

// cellOf returns the cell of a CRYST1 record, if the atoms are all that it holds. With any symmetry, they are only a part.
func cellOf(line []byte) *dataset.SimulationCell {
	var size [6]float64
	for i, span := range [][2]int{{7, 15}, {16, 24}, {25, 33}, {34, 40}, {41, 47}, {48, 54}} {
		size[i], _ = text.Float(columns(line, span[0], span[1])) // a cell that cannot be read is none
	}
	cosine := func(degrees float64) float64 { return math.Sin((90 - degrees) * math.Pi / 180) } // exactly 0 for a right angle
	a, b, c, alpha, beta, gamma := size[0], size[1], size[2], cosine(size[3]), cosine(size[4]), cosine(size[5])
	across := math.Sqrt(1 - gamma*gamma)
	y := (alpha - beta*gamma) / across
	z := math.Sqrt(1 - beta*beta - y*y)
	if group := strings.ReplaceAll(string(columns(line, 56, 66)), " ", ""); group != "" && group != "P1" || !(z > 0 && min(a, b, c) > 0) || max(a, b, c) == 1 {
		return nil
	}
	cell := &dataset.SimulationCell{Edges: [3][3]float64{{a}, {b * gamma, b * across}, {c * beta, c * y, c * z}}}
	if cell.IsPlaceholder() {
		return nil
	}
	return cell
}
