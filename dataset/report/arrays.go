package report

import (
	"math"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/oriel-hpc/oriel/dataset"
)

// measurable is a stored array or an expression, with the means to read it.
type measurable struct {
	dataset.Array
	summarize func() (dataset.Summary, error)
	probe     func(ijk [3]int) (value float64, fits bool, err error)
}

func storedArray(d *dataset.Data, index int) measurable {
	return measurable{
		Array:     d.Arrays[index],
		summarize: func() (dataset.Summary, error) { return d.Summarize(index) },
		probe:     func(ijk [3]int) (float64, bool, error) { return d.Probe(index, ijk) },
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
		Array:     array,
		summarize: func() (dataset.Summary, error) { return d.SummarizeField(field) },
		probe:     func(ijk [3]int) (float64, bool, error) { return d.ProbeField(field, ijk) },
	}, err
}

func (r *Report) describeArrays(d *dataset.Data, probes [][3]int, fields []string) error {
	var wanted []measurable
	for _, name := range fields {
		m, err := namedField(d, name)
		if err != nil {
			return err
		}
		wanted = append(wanted, m)
	}
	if len(fields) == 0 {
		for i := range d.Arrays {
			wanted = append(wanted, storedArray(d, i))
		}
	}
	r.Arrays = make([]Array, len(wanted))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, m := range wanted {
		group.Go(func() (err error) {
			r.Arrays[i], err = m.describe(probes)
			return err
		})
	}
	return group.Wait()
}

func (m measurable) describe(probes [][3]int) (Array, error) {
	s, err := m.summarize()
	if err != nil {
		return Array{}, err
	}
	none := Number(math.NaN())
	a := Array{Name: m.Name, Association: m.Association, Type: m.Type, Components: m.Components, Min: none, Max: none, Mean: none, NaN: s.NaN}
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
