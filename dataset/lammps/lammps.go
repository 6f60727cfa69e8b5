// Package lammps reads the data files of LAMMPS, and its text dumps of the styles atom and custom.
package lammps

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/table"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// Format finds and opens the frames of a dump.
var Format table.Format = parseHeader

var integers = map[string]dataset.Type{
	"id": dataset.Int64, "mol": dataset.Int64, "type": dataset.Int32, "proc": dataset.Int32, "procp1": dataset.Int32,
	"ix": dataset.Int32, "iy": dataset.Int32, "iz": dataset.Int32,
}

// header gathers the items before a frame's atoms.
type header struct {
	table.Layout
	counted bool
}

func parseHeader(s *text.Scanner) (*table.Layout, error) {
	var h header
	for first := true; ; first = false {
		line, ok := s.Content()
		if !ok && first {
			return nil, nil
		}
		if !ok {
			return nil, s.Ended("ITEM: ATOMS")
		}
		item, ok := strings.CutPrefix(string(line), "ITEM:")
		if !ok {
			return nil, s.Errorf("expected ITEM:, but found %.60q; is the number of atoms wrong?", line)
		}
		words := strings.Fields(item)
		if len(words) > 0 && words[0] == "ATOMS" {
			if err := h.setColumns(words[1:]); err != nil {
				return nil, s.Errorf("%w", err)
			}
			return &h.Layout, nil
		}
		if err := h.parseItem(s, strings.Join(words, " ")); err != nil {
			return nil, s.Errorf("%w", err)
		}
	}
}

func (h *header) parseItem(s *text.Scanner, item string) (err error) {
	if flags, ok := strings.CutPrefix(item, "BOX BOUNDS"); ok {
		h.Cell, err = parseCell(s, strings.Fields(flags))
		return err
	}
	if !slices.Contains([]string{"TIMESTEP", "TIME", "UNITS", "NUMBER OF ATOMS"}, item) {
		return fmt.Errorf("ITEM: %.40s is not supported; dumps of atoms are, but not dump local or dump grid", item)
	}
	value, ok := s.Content()
	if !ok {
		return s.Ended("the value of " + item)
	}
	switch {
	case item == "NUMBER OF ATOMS":
		h.Rows, err = text.Count(item, string(value), dataset.MaxPiece)
		h.counted = true
	case item == "TIME" || item == "TIMESTEP" && !h.HasTime:
		h.Time, err = text.Float(text.Nth(value, 0))
		h.HasTime, h.TimeIsStep = true, item == "TIMESTEP"
	}
	return err
}

func (h *header) setColumns(names []string) error {
	if !h.counted {
		return errors.New("ITEM: NUMBER OF ATOMS is missing")
	}
	if len(names) == 0 { // old versions name none
		names = []string{"id", "type", "xs", "ys", "zs"}
	}
	if h.Width = len(names); h.Width > dataset.MaxArrays {
		return fmt.Errorf("the columns pass the limit of %d", dataset.MaxArrays)
	}
	if err := h.setPosition(names); err != nil {
		return err
	}
	for i, name := range names {
		if slices.Contains(h.Position[:], i) {
			continue
		}
		c := table.Column{Name: name, Type: dataset.Float64, First: i, Components: 1}
		if t, ok := integers[name]; ok {
			c.Type = t
		}
		c.MayBeLabel = name == "element" || name == "type" || name == "typelabel"
		h.Columns = append(h.Columns, c)
	}
	return nil
}

// setPosition prefers coordinates that are wrapped into the box, and then those that are not scaled.
func (h *header) setPosition(names []string) error {
	var scaled [3]bool
	for a, axis := range []string{"x", "y", "z"} {
		for _, suffix := range []string{"", "s", "u", "su"} {
			if h.Position[a] = slices.Index(names, axis+suffix); h.Position[a] >= 0 {
				scaled[a] = strings.HasPrefix(suffix, "s")
				break
			}
		}
	}
	if h.Position[0] < 0 || h.Position[1] < 0 {
		return errors.New("the atoms have no positions; add x y z to the dump command")
	}
	if scaled == [3]bool{} {
		return nil
	}
	if h.Cell == nil {
		return errors.New("scaled coordinates need ITEM: BOX BOUNDS")
	}
	scaled[2] = scaled[2] || h.Position[2] < 0 && isTilted(h.Cell)
	if isTilted(h.Cell) && scaled != [3]bool{true, true, true} {
		return errors.New("scaled and unscaled coordinates cannot be mixed in a triclinic box")
	}
	h.Place = unscale(h.Cell, scaled)
	return nil
}
