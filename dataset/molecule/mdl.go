package molecule

import (
	"bytes"
	"cmp"
	"errors"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset/element"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// MDL reads molfiles and SD files, of the versions V2000 and V3000.
var MDL = formatOf(indexRecords, parseMolfile)

// indexRecords finds each molecule's line of counts. That is the fourth, unless blank lines before it have been lost.
func indexRecords(s *text.Scanner) (records []place) {
	found, lines := false, 0
	for at := s.Mark(); ; at, lines = s.Mark(), lines+1 {
		line, ok := s.Line()
		switch line = bytes.TrimSpace(line); {
		case !ok:
			return records
		case bytes.HasPrefix(line, []byte("$$$$")):
			found, lines = false, -1
		case !found && (bytes.HasSuffix(line, []byte("V2000")) || bytes.HasSuffix(line, []byte("V3000")) || lines == 3 && len(line) > 0 && len(bytes.Trim(line, " 0123456789")) == 0):
			records, found = append(records, place{Start: at}), true
		}
	}
}

func parseMolfile(s *text.Scanner, _ place, m *molecule) error {
	counts, _ := s.Line()
	if bytes.Contains(counts, []byte("V3000")) {
		return parseExtended(s, m)
	}
	atoms, err := strconv.Atoi(string(columns(counts, 1, 3)))
	bonds, other := strconv.Atoi(string(columns(counts, 4, 6)))
	if err != nil || other != nil || min(atoms, bonds) < 0 {
		return s.Errorf("%.40q does not count the atoms and the bonds", counts)
	}
	for i := range atoms + bonds {
		line, ok := s.Line()
		switch {
		case !ok:
			return s.Ended("the last atom or bond")
		case i < atoms:
			err = m.addAtom([]byte(strconv.Itoa(i+1)), element.OfSymbol(string(columns(line, 32, 34))), columns(line, 1, 10), columns(line, 11, 20), columns(line, 21, 30))
		default:
			err = m.addBond(columns(line, 1, 3), columns(line, 4, 6))
		}
		if err != nil {
			return s.Errorf("%w", err)
		}
	}
	return nil
}

// parseExtended reads the rows "M  V30 index symbol x y z" and "M  V30 index order first second".
func parseExtended(s *text.Scanner, m *molecule) (err error) {
	var block string
	var words [][]byte
	for goesOn := false; err == nil; {
		line, ok := s.Content()
		if !ok {
			return s.Ended("M  END")
		}
		words = text.Split(words, line)
		switch {
		case len(words) < 3:
			return nil
		case goesOn:
		case string(words[2]) == "BEGIN" || string(words[2]) == "END":
			block = string(bytes.Join(words[2:], nil))
		case block == "BEGINATOM" && len(words) >= 7:
			err = m.addAtom(words[2], element.OfSymbol(string(words[3])), words[4:7]...)
		case block == "BEGINBOND" && len(words) >= 6:
			err = m.addBond(words[4], words[5])
		case block == "BEGINATOM" || block == "BEGINBOND":
			err = errShortRow
		}
		goesOn = line[len(line)-1] == '-'
	}
	return s.Errorf("%w", err)
}

var errShortRow = errors.New("an atom or a bond has too few values; the file is truncated or corrupt")

// MOL2 reads Tripos's format.
var MOL2 = formatOf(indexMolecules, parseMol2)

const recordMark = "@<TRIPOS>"

func indexMolecules(s *text.Scanner) (molecules []place) {
	for line, ok := s.Content(); ok; line, ok = s.Content() {
		if string(line) == recordMark+"MOLECULE" {
			molecules = append(molecules, place{Start: s.Mark()})
		}
	}
	return molecules
}

func parseMol2(s *text.Scanner, _ place, m *molecule) (err error) {
	s.Line() // the name
	line, _ := s.Content()
	atoms, _ := strconv.Atoi(string(text.Nth(line, 0)))
	bonds, _ := strconv.Atoi(string(text.Nth(line, 1)))
	var record string
	var words [][]byte
	charges := column{name: "charge"}
	for line, ok := s.Content(); ok && string(line) != recordMark+"MOLECULE" && err == nil; line, ok = s.Content() {
		name, starts := bytes.CutPrefix(line, []byte(recordMark))
		switch words = text.Split(words, line); {
		case starts:
			record = string(name)
		case line[0] == '#':
		case record == "ATOM" && len(words) >= 6:
			charge, _ := text.Float(text.Nth(line, 8)) // it may be left out
			charges.values, err = append(charges.values, float32(charge)), m.addAtom(words[0], elementOfType(words[5], words[1]), words[2:5]...)
		case record == "BOND" && len(words) >= 3:
			err = m.addBond(words[1], words[2])
		case record == "ATOM" || record == "BOND":
			err = errShortRow
		}
		if err != nil {
			return s.Errorf("%w", err)
		}
	}
	if m.more = []column{charges}; len(m.elements) < max(atoms, 1) || len(m.bonds) < bonds {
		return s.Ended("the last atom or bond")
	}
	return nil
}

// elementOfType takes Tripos's types, such as C.ar. Amber's are in lower case, and there the atom's name tells.
func elementOfType(kind, name []byte) int {
	symbol, _, _ := bytes.Cut(kind, []byte("."))
	if kind[0] >= 'a' {
		symbol = nil
	}
	return cmp.Or(element.OfName(string(symbol)), element.OfName(string(name)))
}
