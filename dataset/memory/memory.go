// Package memory reads a data set from arrays that a script holds, as it would from a file.
//
// A [Data] says what the arrays mean and where they lie. Any rank that can reach one of its places can read any part
// of it, so it is shared out, streamed and evicted like a file.
package memory

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/table"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// Name stands for the data where a file's path would.
const Name = "(arrays)"

// Data is a volume, particles or a mesh. It holds only plain fields, so it can travel between ranks.
// python/oriel/_arrays.py writes it.
type Data struct {
	Fields []Field `json:"fields"`

	// Dims counts a volume's points. Coordinates, unless empty, has those along each axis.
	Dims        [3]int         `json:"dims"`
	Origin      [3]float64     `json:"origin"`
	Spacing     [3]float64     `json:"spacing"`
	Directions  *[3][3]float64 `json:"directions"`
	Coordinates []Array        `json:"coordinates"`
	// Transposed says that z runs fastest in all its fields.
	Transposed bool `json:"transposed"`

	// Points is nil in a volume, and Cells in all but a mesh.
	Points *Array                  `json:"points"`
	Cell   *dataset.SimulationCell `json:"cell"`
	Cells  *Cells                  `json:"cells"`

	// Spans has the bytes of each array, and Places says where they all can be read.
	Spans  []Span  `json:"spans"`
	Places []Place `json:"places"`
}

// Array says how the bytes of a span are numbers.
type Array struct {
	Span       int          `json:"span"`
	Type       dataset.Type `json:"type"`
	BigEndian  bool         `json:"big_endian"`
	Tuples     int          `json:"tuples"`
	Components int          `json:"components"`
	// Planar says that each component is whole before the next.
	Planar bool `json:"planar"`
}

// Field is an array with a value for each point or cell.
type Field struct {
	Array
	Name string              `json:"name"`
	On   dataset.Association `json:"on"`
	// Names, unless empty, holds the texts that the array's int32 values are indexes of.
	Names []string `json:"names"`
}

// Cells are a mesh's, as in [dataset.CellColumns].
type Cells struct {
	Count        int              `json:"count"`
	Connectivity Array            `json:"connectivity"`
	Offsets      *Array           `json:"offsets"`
	Types        *Array           `json:"types"`
	Shape        dataset.CellType `json:"shape"`
}

// opening is a data set being opened. It remembers its first error.
type opening struct {
	*Data
	place Place
	err   error
}

// Open describes the data. An origin or a spacing that is not zero overrules a volume's own.
func (d *Data) Open(origin, spacing [3]float64) (*dataset.Data, error) {
	at := slices.IndexFunc(d.Places, Place.IsReadable)
	if at < 0 {
		return nil, errors.New("the script no longer holds the arrays")
	}
	if len(d.Fields) > dataset.MaxArrays {
		return nil, fmt.Errorf("they pass the limit of %d fields", dataset.MaxArrays)
	}
	o := &opening{Data: d, place: d.Places[at]}
	if d.Points == nil {
		return o.volume(cmp.Or(origin, d.Origin), cmp.Or(spacing, d.Spacing))
	}
	if cmp.Or(origin, spacing) != [3]float64{} {
		return nil, errors.New("only a grid has a spacing and an origin; scale or move the positions instead")
	}
	return o.pointSet()
}

func (o *opening) volume(origin, spacing [3]float64) (*dataset.Data, error) {
	grid := dataset.Grid{Dims: o.Dims, Origin: origin, Spacing: spacing}
	if err := dataset.CheckDims(grid.Dims); err != nil {
		return nil, err
	}
	for axis := 0; axis < 3 && len(o.Coordinates) == 3; axis++ {
		along := o.column("the coordinates", o.Coordinates[axis], grid.Dims[axis])
		if o.err == nil {
			grid.Coordinates[axis], o.err = dataset.ReadColumn[float64](along, grid.Dims[axis])
		}
	}
	arrays, values := o.fields(func(on dataset.Association) int { return grid.Samples(on).Count() })
	if o.err != nil {
		return nil, o.err
	}
	return topology.Orient(dataset.NewVolume(grid, arrays, values), *cmp.Or(o.Directions, &dataset.Identity))
}

func (o *opening) pointSet() (*dataset.Data, error) {
	size, content := dataset.Size{Points: o.Points.Tuples}, new(dataset.Content)
	if c := o.Cells; c != nil {
		cells := dataset.CellColumns{Count: c.Count, Shape: c.Shape, Length: c.Connectivity.Tuples}
		cells.Connectivity = o.column("the cells", c.Connectivity, cells.Length)
		if c.Offsets != nil {
			cells.Offsets = o.column("the offsets", *c.Offsets, c.Count+1)
		}
		if c.Types != nil {
			cells.Types = o.column("the shapes", *c.Types, c.Count)
		}
		size.Cells, content.Cells = c.Count, func(from, to int) (dataset.Cells, error) {
			some, err := cells.Read(from, to)
			if err != nil || !slices.Contains(some.Types, dataset.Polyhedron) {
				return some, err
			}
			return some.ParseFaceStreams(from)
		}
	}
	if max(size.Points, size.Cells) > dataset.MaxPiece {
		return nil, fmt.Errorf("they pass the limit of %d points or cells", dataset.MaxPiece)
	}
	if n := o.Points.Components; n < 1 || n > 3 {
		return nil, fmt.Errorf("a position has two or three numbers, not %d", n)
	}
	points := o.column("the positions", *o.Points, size.Points)
	arrays, values := o.fields(size.Of)
	if o.err != nil {
		return nil, o.err
	}
	content.Points, content.Columns = columns.InSpace(points, size.Points), values
	d := dataset.NewPointSet(size, arrays, content)
	d.Cell = o.Cell
	return d, nil
}

func (o *opening) fields(count func(dataset.Association) int) (arrays []dataset.Array, values []dataset.Column) {
	for _, f := range o.Fields {
		column := o.column(fmt.Sprintf("the field %q", f.Name), f.Array, count(f.On))
		array := column.Describe(f.Name, f.On)
		if len(f.Names) > 0 && o.err == nil {
			column, array.Labels, o.err = labeled(column, f.Names)
		}
		arrays, values = append(arrays, array), append(values, column)
	}
	return arrays, values
}

func (o *opening) column(what string, a Array, tuples int) (c dataset.Column) {
	c = dataset.Column{Type: a.Type, BigEndian: a.BigEndian, Components: a.Components, Transposed: o.Transposed}
	if a.Planar {
		c.Plane = tuples
	}
	switch {
	case o.err != nil:
	case a.Span < 0 || a.Span >= len(o.Spans) || a.Type.Size() == 0:
		o.err = fmt.Errorf("the description of %s is malformed", what)
	case a.Tuples != tuples:
		o.err = fmt.Errorf("%s must have %d values, and has %d", what, tuples, a.Tuples)
	default:
		source := stream.Source{Path: Name, Size: o.Spans[a.Span].Size(), Open: o.place.opener(o.Spans, a.Span)}
		c, o.err = source.Column(c, tuples)
	}
	return c
}

// labeled turns indexes of names into the numbers that the readers of files give those names.
func labeled(c dataset.Column, names []string) (_ dataset.Column, all []string, err error) {
	labels, numbers := table.NewLabels(nil), make([]int32, len(names))
	for i, name := range names {
		if err := labels.Add([]byte(name)); err != nil {
			return c, nil, err
		}
		number, _ := labels.Code([]byte(name)) // it has been added
		numbers[i] = int32(number)
	}
	return columns.Through(c, func(from io.ReaderAt, p []byte, offset int64) (int, error) {
		n, err := from.ReadAt(p, offset)
		values := columns.Numbers[int32](p[:n])
		for i, index := range values {
			values[i] = numbers[min(uint32(index), uint32(len(numbers)-1))]
		}
		return n, err
	}), labels.All(), nil
}
