// Package cube reads Gaussian's cube files, in which quantum chemistry codes write densities and orbitals.
package cube

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

type header struct {
	grid       dataset.Grid
	directions [3][3]float64
	units      string
	// names has one for each value at a point.
	names []string
	// values is where the numbers start. The third axis runs fastest in them.
	values int64
}

// Open describes the grid of a cube file, and passes over its atoms.
func Open(path string) (*dataset.Data, error) {
	file, err := stream.Text(path)
	if err != nil {
		return nil, err
	}
	var h header
	if err := file.Scan(text.Mark{}, h.parse); err != nil {
		return nil, err
	}
	if err := dataset.CheckDims(h.grid.Dims); err != nil {
		return nil, err
	}
	points, each := h.grid.Samples(dataset.OnPoints).Count(), len(h.names)
	numbers, err := file.From(h.values).ExactNumbers(dataset.Float64, points*each)
	if err != nil {
		return nil, err
	}
	all, err := numbers.Column(dataset.Column{Type: dataset.Float64, Components: 1, Transposed: true}, points*each)
	if err != nil {
		return nil, err
	}
	arrays, values := make([]dataset.Array, each), make([]dataset.Column, each)
	for i, name := range h.names {
		arrays[i], values[i] = all.Describe(name, dataset.OnPoints), columns.Strided(columns.From(all, i), [3]int{points, 1, 1}, [3]int{each})
	}
	d := dataset.NewVolume(h.grid, arrays, values)
	d.LengthUnits = [3]string{h.units, h.units, h.units}
	return topology.Orient(d, h.directions)
}

// row reads a line of a count and three or more numbers.
func row(lines *text.Scanner, what string) (count int, numbers []float64, err error) {
	line, ok := lines.Content()
	if !ok {
		return 0, nil, lines.Ended(what)
	}
	all, err := text.Floats(what, string(line), max(4, len(text.Split(nil, line))))
	if err != nil {
		return 0, nil, lines.Errorf("%v", err)
	}
	if all[0] != math.Trunc(all[0]) || math.Abs(all[0]) > dataset.MaxPiece {
		return 0, nil, lines.Errorf("%s starts with %g, which is not a count", what, all[0])
	}
	return int(all[0]), all[1:], nil
}

func (h *header) parse(lines *text.Scanner) error {
	lines.Line()
	lines.Line() // after two lines of comments
	atoms, origin, err := row(lines, "the origin")
	if err != nil {
		return err
	}
	h.grid.Origin, h.grid.Spacing, h.units = [3]float64(origin), [3]float64{1, 1, 1}, "bohr"
	for a := range 3 {
		count, step, err := row(lines, "an axis")
		if err != nil {
			return err
		}
		if a == 0 && count < 0 {
			h.units = "Å"
		}
		h.grid.Dims[a], h.directions[a] = max(count, -count), [3]float64(step)
	}
	for range max(atoms, -atoms) {
		if _, _, err := row(lines, "an atom"); err != nil {
			return err
		}
	}
	// A negative number of atoms says that the orbitals are listed. Otherwise a number may follow the origin.
	if atoms < 0 {
		err = h.parseOrbitals(lines)
	} else if each := append(origin, 1)[3]; each >= 0 && each <= dataset.MaxArrays {
		for i := range cmp.Or(int(each), 1) {
			h.names = append(h.names, fmt.Sprint("value", i+1))
		}
	} else {
		err = fmt.Errorf("%g values at a point are outside the limits of 1 to %d", each, dataset.MaxArrays)
	}
	if slices.Equal(h.names, []string{"value1"}) {
		h.names[0] = ""
	}
	h.values = lines.Mark().Offset
	return err
}

func (h *header) parseOrbitals(lines *text.Scanner) error {
	next := func(limit int) (int, error) {
		word, ok := lines.Word()
		if !ok {
			return 0, lines.Ended("the list of orbitals")
		}
		return text.Count("the list of orbitals", string(word), limit)
	}
	count, err := next(dataset.MaxArrays)
	for err == nil && len(h.names) < max(count, 1) {
		var number int
		number, err = next(dataset.MaxPiece)
		h.names = append(h.names, fmt.Sprint("orbital", number))
	}
	return err
}
