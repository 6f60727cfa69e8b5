// Package extract writes a source of an open step as data that other programs read, in the formats of package export.
//
// A single file is the same to the byte for any executors and any budget. A small one is gathered on rank 0, and the executors
// write their own sections of a large one. They also write the files of a format with pieces, and rank 0 only their index.
package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// Request says what to write.
type Request struct {
	// Source is the index of one of the step's data sets.
	Source int
	// Fields names arrays or expressions, each of which keeps its components. Nil stands for all the arrays that the format can hold.
	Fields []string
	Format export.Format
	export.Moment
}

// Written counts what a file holds.
type Written struct{ Points, Cells int }

// Check refuses a request that a source's header rules out.
func (r *Request) Check(h *dataset.Header, derived []dataset.Definition) error {
	_, err := r.arrays(h, derived)
	return err
}

// asGrid reports whether the source is written as a grid, and not as cells.
func (r *Request) asGrid(h *dataset.Header) bool {
	return h.Kind == dataset.KindVolume && (r.Format.Rectilinear || r.Format.Uniform && !h.Grid.Rectilinear())
}

// CheckKind refuses a format that cannot hold the source.
func (r *Request) CheckKind(h *dataset.Header) error {
	switch f := r.Format; {
	case f.Holds == export.NoMesh && h.Kind != dataset.KindVolume:
		return fault.Inputf("a %s file holds a grid of one level, and this data is of the kind %q; write .vtu, or make a grid with the filter \"resample\"", f.Extension, h.Kind)
	case f.Holds == export.NoMesh && !r.asGrid(h):
		return fault.Inputf("a %s file holds evenly spaced points, and this grid's are not; write %sr", f.Extension, strings.TrimSuffix(f.Extension, "i"))
	case f.Holds == export.NoMesh && f.Rectilinear && h.Oblique != nil:
		return fault.Inputf("a %s file holds a grid along the axes, and this one is oblique; write .vti", f.Extension)
	case f.Extension == export.NumPy && h.Kind == dataset.KindAMR:
		return fault.Inputf("a .npy file cannot hold an adaptive grid; write .vtu, or make one grid with the filter \"resample\"")
	case f.Extension == ".stl" && h.Kind == dataset.KindParticles:
		return fault.Inputf("an STL file holds only triangles, and this is particles; write .vtp, .ply or .glb")
	}
	return nil
}

// array is one of a file's arrays.
type array struct {
	dataset.Array
	Field string
	// Parts has the field that each component is.
	Parts []string
}

func (r *Request) arrays(h *dataset.Header, derived []dataset.Definition) (all []array, err error) {
	if err := r.CheckKind(h); err != nil {
		return nil, err
	}
	holds := func(on dataset.Association) bool {
		return r.asGrid(h) || r.Format.OnCells || r.Format.OnPoints && (on == dataset.OnPoints || h.Kind == dataset.KindParticles)
	}
	fields := r.Fields
	for i, a := range h.Arrays {
		if r.Fields == nil && !a.IsGhosts() && holds(a.Association) {
			fields = append(fields, h.FieldName(i))
		}
	}
	for _, name := range fields {
		a, err := describe(h, dataset.Field{Name: name, Derived: derived})
		if err != nil {
			return nil, err
		}
		if !holds(a.Association) {
			return nil, fault.Inputf("a %s file cannot hold %q, which is on %ss; leave it out, or write .vtp or .vtu", r.Format.Extension, name, a.Association)
		}
		if !slices.ContainsFunc(all, func(other array) bool { return other.Name == a.Name && other.Association == a.Association }) {
			all = append(all, a)
		}
	}
	if r.Format.Extension == export.NumPy && r.asGrid(h) {
		return stacked(all, r.Fields == nil)
	}
	return all, nil
}

// describe keeps the name and the type of a stored array.
func describe(h *dataset.Header, f dataset.Field) (a array, err error) {
	a.Field = f.Name
	if a.Parts, err = h.Components(f); err != nil {
		return a, err
	}
	if a.Array, err = h.Resolve(dataset.Field{Name: a.Parts[0], Derived: f.Derived}); err != nil {
		return a, err
	}
	a.Name, a.Components = f.Name, len(a.Parts)
	if i := h.ArrayOf(f.Name); i >= 0 && !slices.ContainsFunc(f.Derived, func(d dataset.Definition) bool { return d.Name == f.Name }) {
		a.Name = cmp.Or(h.Arrays[i].Name, "value")
	}
	if a.Type == dataset.Float16 {
		a.Type = dataset.Float32
	}
	if h.Kind == dataset.KindParticles {
		a.Association = dataset.OnPoints
	}
	return a, nil
}

// stacked returns one array whose components are those of several, or else only the first of them.
func stacked(arrays []array, onlyFirst bool) ([]array, error) {
	if len(arrays) == 0 {
		return nil, fault.Inputf("a .npy file of a grid needs a field")
	}
	all := arrays[0]
	for _, a := range arrays[1:] {
		if onlyFirst {
			break
		}
		if a.Association != all.Association {
			return nil, fault.Inputf("a .npy file holds one array, so %q on %ss cannot join %q on %ss; give each an extract", a.Field, a.Association, all.Field, all.Association)
		}
		if all.Parts, all.Components = slices.Concat(all.Parts, a.Parts), all.Components+a.Components; a.Type != all.Type {
			all.Type = dataset.Float64
		}
	}
	return []array{all}, nil
}

// extraction is a request that has been checked against its step.
type extraction struct {
	Request
	step   *data.Step
	header *dataset.Header
	arrays []array
}

func newExtraction(step *data.Step, r Request) (e *extraction, err error) {
	if err := step.Check(r.Source); err != nil {
		return nil, err
	}
	e = &extraction{Request: r, step: step, header: step.Header(r.Source)}
	e.arrays, err = r.arrays(e.header, step.Field(r.Source, "").Derived)
	return e, err
}

// isStored reports whether the source's cells or particles can be written as they are stored. All else passes through package filter.
func (e *extraction) isStored() bool {
	return !e.header.HasGrid() && e.header.Made == nil && (e.Format.Holds == export.AnyCells || !data.HasCells(e.header))
}

// throughFilter calls run with the request for the source, or for its outer surface if the format cannot hold its solids.
func (e *extraction) throughFilter(run func(filter.Request, filter.Gathering) error) error {
	request := filter.Request{Source: e.Source, Exact: e.Format.Extension != ".stl" && e.Format.Extension != ".glb"} // those have single precision
	for _, a := range e.arrays {
		request.Fields = append(request.Fields, a.Field)
	}
	if e.Format.Holds == export.AnyCells {
		return run(request, filter.Gathering{})
	}
	if e.header.Made != nil { // most filters leave no solids, and then the search for outer faces is saved
		if err := run(request, filter.Gathering{NoSolids: true}); !errors.Is(err, filter.ErrSolids) {
			return err
		}
	}
	request.Chain = []filter.Filter{{Kind: filter.Surface}}
	return run(request, filter.Gathering{})
}

// Write writes a source as one file.
func Write(ctx context.Context, step *data.Step, r Request, w io.Writer) (Written, error) {
	return write(ctx, step, r, destination{stream: w})
}

func write(ctx context.Context, step *data.Step, r Request, to destination) (Written, error) {
	e, err := newExtraction(step, r)
	switch {
	case err != nil:
		return Written{}, err
	case r.Format.Pieces != "":
		return Written{}, fault.Inputf("a %s file lists others, so it needs a folder", r.Format.Extension)
	case r.asGrid(e.header):
		return e.writeGrid(ctx, to)
	case r.Format.WidestFloat != "":
		if err := e.avoidRounding(ctx, r.Format.WidestFloat, "write .vtp or .vtu"); err != nil {
			return Written{}, err
		}
	}
	if !e.isStored() {
		return e.writeFiltered(ctx, to)
	}
	pointBytes, cellBytes := e.storedBytes()
	if size := e.header.Total(); size.Points*pointBytes+max(size.Cells, size.Points)*cellBytes > e.mostGathered() {
		return e.writeStored(ctx, to)
	}
	m, err := e.gatherStored(ctx)
	if err != nil {
		return Written{}, err
	}
	return countOf(m), r.Format.WriteMesh(to.stream, m)
}

func countOf(m *export.Mesh) Written { return Written{m.Points.Tuples(), len(m.Types)} }

// mostGathered returns the bytes from which an extract is large. Gathering takes a few times as many.
func (e *extraction) mostGathered() int {
	most := min(e.step.Cluster.Budget/16, 512<<20)
	if e.step.Cluster.Runtime.Ranks() > 1 || e.isStored() { // one rank joins a filter's patches faster than it sorts them
		most = min(most, 32<<20)
	}
	return int(max(most, 1))
}

// arrayBytes returns the size of all the values of one point, and of one cell.
func (e *extraction) arrayBytes() (point, cell int) {
	for _, a := range e.arrays {
		if size := a.Components * a.Type.Size(); a.Association == dataset.OnCells {
			cell += size
		} else {
			point += size
		}
	}
	return point, cell
}

// storedBytes is arrayBytes with a point's place, and a usual cell's corners.
func (e *extraction) storedBytes() (point, cell int) {
	point, cell = e.arrayBytes()
	return point + 24, cell + 40
}

func (e *extraction) writeFiltered(ctx context.Context, to destination) (written Written, err error) {
	err = e.throughFilter(func(request filter.Request, how filter.Gathering) error {
		how.MostBytes = e.mostGathered()
		all, arrays, err := filter.Gather(ctx, e.step, request, how)
		if errors.Is(err, filter.ErrLarge) {
			written, err = e.writeMade(ctx, request, how, to)
		} else if err == nil {
			m := e.target().meshOf(all, arrays)
			written, err = countOf(m), e.Format.WriteMesh(to.stream, m)
		}
		return err
	})
	return written, err
}

// Save writes a source to a path, where it appears whole or not at all. The pieces of a format that has them go in [PiecesFolder].
func Save(ctx context.Context, step *data.Step, r Request, path string) (written Written, err error) {
	if r.Format.Pieces != "" {
		e, err := newExtraction(step, r)
		if err != nil {
			return written, err
		}
		return e.savePieces(ctx, path)
	}
	err = atomicfile.WriteEither(path, func(w io.Writer, draft *os.File) (err error) {
		if written, err = write(ctx, step, r, destination{w, draft}); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
	return written, err
}
