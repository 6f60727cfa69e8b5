package report

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset"
)

// measurable is a stored array or an expression, with the means to read it.
type measurable struct {
	dataset.Array
	// summarize takes the data or one of its pieces.
	summarize func(*dataset.Data) (dataset.Summary, error)
	// summarizeBlocks is for adaptive grids.
	summarizeBlocks func() (dataset.BlockSummary, error)
	probe           func(ijk [3]int) (value float64, fits bool, err error)
}

func storedArray(d *dataset.Data, index int) measurable {
	return measurable{
		Array:           d.Arrays[index],
		summarize:       func(part *dataset.Data) (dataset.Summary, error) { return part.Summarize(index) },
		summarizeBlocks: func() (dataset.BlockSummary, error) { return d.SummarizeBlocks(index) },
		probe:           func(ijk [3]int) (float64, bool, error) { return d.Probe(index, ijk) },
	}
}

// namedField returns the array that a field names, with all its components, or else the field's expression.
func namedField(d *dataset.Data, name string) (measurable, error) {
	if index := d.ArrayOf(name); index >= 0 {
		return storedArray(d, index), nil
	}
	field := dataset.Field{Name: name}
	array, err := d.Resolve(field)
	return measurable{
		Array:           array,
		summarize:       func(part *dataset.Data) (dataset.Summary, error) { return part.SummarizeField(field) },
		summarizeBlocks: func() (dataset.BlockSummary, error) { return d.SummarizeBlocksField(field) },
		probe:           func(ijk [3]int) (float64, bool, error) { return d.ProbeField(field, ijk) },
	}, err
}

// measurables returns the fields, or all arrays if there are none.
func measurables(d *dataset.Data, fields []string) (wanted []measurable, err error) {
	for _, name := range fields {
		m, err := namedField(d, name)
		if err != nil {
			return nil, err
		}
		wanted = append(wanted, m)
	}
	if len(fields) == 0 {
		for i := range d.Arrays {
			wanted = append(wanted, storedArray(d, i))
		}
	}
	return wanted, nil
}

func (m measurable) describe(s dataset.Summary, probes [][3]int) (Array, error) {
	none := Number(math.NaN())
	a := Array{Name: m.Name, Association: m.Association, Type: m.Type, Components: m.Components, Units: m.Units, Min: none, Max: none, Mean: none, NaN: s.NaN}
	if s.Count > 0 {
		a.Min, a.Max, a.Mean = Number(s.Min), Number(s.Max), Number(s.Mean())
	}
	for _, ijk := range probes {
		value, fits, err := m.probe(ijk)
		if err != nil {
			return a, err
		}
		if fits {
			a.Probes = append(a.Probes, Probe{ijk, Number(value)})
		}
	}
	return a, nil
}
