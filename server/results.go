package server

import (
	"cmp"
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/extract"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/session"
	"github.com/oriel-hpc/oriel/table"
)

// This file returns tables, extracts and fields as arrays. python/oriel/_results.py reads them.

// arrays are the buffers of a reply.
type arrays [][]byte

// array describes one of them.
type array struct {
	Buffer     int                 `json:"buffer"`
	Name       string              `json:"name"`
	On         dataset.Association `json:"on"`
	Type       dataset.Type        `json:"type"`
	Components int                 `json:"components"`
	// Dims, unless nil, counts the samples. Then x runs fastest, and each component is whole before the next.
	Dims []int `json:"dims,omitempty"`
	// Stored is the type of the data's own array, which Type may have had to widen.
	Stored dataset.Type `json:"stored,omitempty"`
	// Marked is that of [extract.Field], and Digits that of [table.Column].
	Marked bool     `json:"marked,omitempty"`
	Digits []string `json:"digits,omitempty"`
}

func (all *arrays) add(a export.Array) array {
	*all = append(*all, a.Bytes)
	return array{Buffer: len(*all) - 1, Name: a.Name, On: a.Association, Type: a.Type, Components: a.Components}
}

func addNumbers[T dataset.Number](all *arrays, name string, values []T) array {
	return all.add(export.ArrayOf(name, "", 1, values))
}

// table returns the rows of all the time steps that the keys leave.
func (c *Client) table(ctx context.Context, r Request, _ [][]byte) (rpc.Result, error) {
	w, err := c.prepare(ctx, r, jobs.ForTable)
	if err != nil {
		return rpc.Result{}, err
	}
	defer w.close()
	var all table.Table
	steps, err := w.openSteps()
	for index := 0; index < steps.Count && err == nil; index++ {
		err = steps.Use(ctx, index, func(step *session.OpenStep) error {
			rows, note, err := step.Table(ctx, &w.Tables[0])
			if note != "" && !slices.Contains(w.notes, note) {
				w.note(note)
			}
			if index > 0 {
				rows = all.Then(rows)
			}
			all = rows
			return err
		})
	}
	var buffers arrays
	columns := make([]any, len(all.Columns))
	for i, column := range all.Columns {
		if columns[i] = map[string]any{"name": column.Name, "texts": column.Texts}; column.Texts == nil {
			numbers := addNumbers(&buffers, column.Name, column.Numbers)
			numbers.Digits = column.Digits
			columns[i] = numbers
		}
	}
	return rpc.Result{Value: map[string]any{"columns": columns, "notes": w.notes}, Buffers: buffers}, err
}

// extract returns a source as a grid, as particles or as a mesh.
func (c *Client) extract(ctx context.Context, r Request, _ [][]byte) (rpc.Result, error) {
	o, err := c.Open(ctx, r)
	if err != nil {
		return rpc.Result{}, err
	}
	defer o.Close()
	request, err := o.Extract(&o.work.Extracts[0])
	if err != nil {
		return rpc.Result{}, err
	}
	var buffers arrays
	h, fields := o.Header(o.Source), []array{}
	about := map[string]any{"kind": h.Kind, "notes": o.work.notes}
	if h.Kind == dataset.KindVolume {
		grid := data.OwnGrid(h)
		if about["dims"], about["origin"], about["spacing"] = grid.Dims, grid.Origin, grid.Spacing; h.Oblique != nil {
			about["directions"] = h.Oblique.Directions
		} else if grid.Rectilinear() {
			about["coordinates"] = grid.Coordinates
		}
		about["fields"], err = o.gridFields(ctx, request.Fields, &buffers)
		return rpc.Result{Value: about, Buffers: buffers}, err
	}
	m, err := extract.Gather(ctx, o.Step.Step, o.Source, request.Fields)
	if err != nil {
		return rpc.Result{}, err
	}
	for _, a := range m.Arrays {
		fields = append(fields, buffers.add(a))
	}
	if about["fields"], about["points"], about["cell"] = fields, buffers.add(m.Points), h.Cell; h.Kind != dataset.KindParticles {
		m.Cells = m.AsFaceStreams()
		types := make([]uint8, len(m.Types))
		for i, kind := range m.Types {
			types[i] = uint8(kind)
		}
		about["cells"] = []array{addNumbers(&buffers, "", m.Connectivity), addNumbers(&buffers, "", m.Offsets), addNumbers(&buffers, "", types)}
	}
	return rpc.Result{Value: about, Buffers: buffers}, nil
}

// gridFields reads some whole fields of a volume. Nil names stand for all its arrays.
func (o *Opened) gridFields(ctx context.Context, names []string, buffers *arrays) (fields []array, err error) {
	h, all := o.Header(o.Source), names == nil
	for i, a := range h.Arrays {
		if all && !a.IsGhosts() {
			names = append(names, h.FieldName(i))
		}
	}
	fields = make([]array, len(names))
	for i, name := range names {
		f, err := extract.OpenField(o.Step.Step, o.Source, name)
		if err == nil {
			fields[i], err = o.readField(ctx, f, name, f.All(), buffers)
		}
		if err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func (o *Opened) readField(ctx context.Context, f *extract.Field, name string, s extract.Selection, buffers *arrays) (array, error) {
	stored := f.Type
	if h := o.Header(o.Source); stored == dataset.Float32 && h.ArrayOf(name) >= 0 && h.Arrays[h.ArrayOf(name)].Type == dataset.Float16 {
		stored = dataset.Float16
	}
	values, err := f.Read(ctx, s)
	a := buffers.add(export.Array{Array: f.Array, Bytes: values})
	a.Dims, a.Stored, a.Marked = s.Count[:], stored, f.Marked
	return a, err
}

// openField is a field whose shape a client has been told, so that it can choose a part.
type openField struct {
	*Opened
	*extract.Field
	name string
}

// fetch opens the one field of a request, or its source's own. If that has no shape until it is read, it returns the values at once.
func (c *Client) fetch(ctx context.Context, r Request, _ [][]byte) (result rpc.Result, err error) {
	o, err := c.Open(ctx, r)
	if err != nil {
		return result, err
	}
	h, name := o.Header(o.Source), cmp.Or(append(o.work.Extracts[0].Reads(), o.Sources[o.Source].Field)...)
	if name == "" && len(h.Arrays) == 0 {
		o.Close()
		return result, fault.Inputf("the data has no arrays; name an expression, such as %q", "vector(x, y, z)")
	}
	about := map[string]any{"notes": o.work.notes}
	if !extract.HasFields(h) {
		defer o.Close()
		m, err := extract.Gather(ctx, o.Step.Step, o.Source, []string{name})
		if err != nil {
			return result, err
		}
		var buffers arrays
		about["values"] = buffers.add(m.Arrays[0])
		return rpc.Result{Value: about, Buffers: buffers}, nil
	}
	f, err := extract.OpenField(o.Step.Step, o.Source, name)
	if err != nil {
		o.Close()
		return result, err
	}
	about["dims"], about["axes"], about["components"] = f.Dims, axesOf(h), f.Components
	about["field"] = c.KeepFor(ctx, openField{o, f, name}, o.Close)
	return rpc.Result{Value: about}, nil
}

// axesOf returns how many indexes a sample has. A grid that is flat in z has two.
func axesOf(h *dataset.Header) (axes int) {
	if h.Kind != dataset.KindVolume {
		return 1
	}
	dims := data.OwnGrid(h).Dims
	for axes = 3; axes > 1 && dims[axes-1] == 1; {
		axes--
	}
	return axes
}

type readParams struct {
	Field rpc.Handle `json:"field"`
	extract.Selection
}

// read returns a part of a field that fetch has opened.
func (c *Client) read(ctx context.Context, p readParams, _ [][]byte) (rpc.Result, error) {
	f, done, err := rpc.Borrow[openField](c.Conn, p.Field)
	if err != nil {
		return rpc.Result{}, err
	}
	defer done()
	var buffers arrays
	a, err := f.readField(ctx, f.Field, f.name, p.Selection, &buffers)
	return rpc.Result{Value: a, Buffers: buffers}, err
}
