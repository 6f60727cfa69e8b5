// Package export writes meshes and grids in the formats that other programs read. Each format is one row of a table.
//
// A file is written from start to end, so any [io.Writer] will do, or else [Section] by section in any order. The same data
// always gives the same bytes.
package export

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// Format is a kind of file.
type Format struct {
	Extension string
	// Holds says which cells a [Mesh] may have.
	Holds Cells
	// Uniform and Rectilinear say which kinds of [Grid] it takes.
	Uniform, Rectilinear bool
	// OnPoints and OnCells say which of a mesh's arrays it keeps.
	OnPoints, OnCells bool
	// WidestFloat, unless empty, is the type that a mesh's whole numbers take where the format lacks their own.
	WidestFloat dataset.Type
	// Unnumbered says that each cell spells out the places of its corners.
	Unnumbered bool
	// Pieces, unless empty, says that the file is an index of pieces, and is their extension.
	Pieces string

	mesh         func(*Section) (file, error)
	grid         func(*Grid) file
	statesBounds bool
	// check, unless nil, reports what this machine lacks to write the format.
	check func() error
}

// Cells is a class of cells.
type Cells int

// The classes of cells.
const (
	NoMesh    Cells = iota
	Triangles       // and lines and dots
	Sheets          // all linear cells but solids
	AnyCells
)

var formats = []Format{
	{Extension: ".vtp", Holds: Sheets, OnPoints: true, OnCells: true, mesh: planVTP},
	{Extension: ".vtu", Holds: AnyCells, OnPoints: true, OnCells: true, mesh: planVTU},
	{Extension: ".vti", Uniform: true, grid: planVTI},
	{Extension: ".vtr", Uniform: true, Rectilinear: true, grid: planVTR},
	{Extension: ".vtkhdf", Holds: AnyCells, Uniform: true, OnPoints: true, OnCells: true, mesh: planHDFMesh, grid: planHDFGrid, check: checkHDF},
	{Extension: ".ply", Holds: Triangles, OnPoints: true, OnCells: true, WidestFloat: dataset.Float64, mesh: planPLY},
	{Extension: ".stl", Holds: Triangles, Unnumbered: true, mesh: planSTL},
	{Extension: ".glb", Holds: Triangles, OnPoints: true, WidestFloat: dataset.Float32, mesh: planGLB, statesBounds: true},
	{Extension: NumPy, Holds: AnyCells, Uniform: true, Rectilinear: true, OnPoints: true, WidestFloat: dataset.Float64, mesh: planNPYPoints, grid: planNPYGrid},
	{Extension: ".pvtp", Holds: Sheets, OnPoints: true, OnCells: true, Pieces: ".vtp"},
	{Extension: ".pvtu", Holds: AnyCells, OnPoints: true, OnCells: true, Pieces: ".vtu"},
	{Extension: ".pvti", Uniform: true, Pieces: ".vti"},
	{Extension: ".pvtr", Uniform: true, Rectilinear: true, Pieces: ".vtr"},
}

// NumPy is the extension of the format that holds a single array.
const NumPy = ".npy"

// Extensions lists those of all formats.
func Extensions() (all []string) {
	for _, f := range formats {
		all = append(all, f.Extension)
	}
	return all
}

// FormatOf returns the format that a path's extension names.
func FormatOf(path string) (Format, error) {
	i := slices.Index(Extensions(), strings.ToLower(filepath.Ext(path)))
	if i < 0 {
		return Format{}, fault.Inputf("%q names no format to export to; end it in one of %s", filepath.Base(path), strings.Join(Extensions(), ", "))
	}
	return formats[i], nil
}

// Check reports what this machine lacks to write the format.
func (f Format) Check() error {
	if f.check == nil {
		return nil
	}
	return f.check()
}

// WriteMesh writes a mesh of the cells that the format holds.
func (f Format) WriteMesh(w io.Writer, m *Mesh) error {
	planned, err := f.mesh(&Section{Mesh: m, All: f.Tally(m)})
	if err != nil {
		return err
	}
	return planned.stream(w)
}

// WriteGrid writes a grid of a kind that the format takes.
func (f Format) WriteGrid(w io.Writer, g *Grid) error { return f.grid(g).stream(w) }

// Moment is the time of a step, if the data states one.
type Moment struct {
	Time    float64
	HasTime bool
}

// Grid is a volume, or a piece of one. Its values are asked for as they are written.
type Grid struct {
	dataset.Grid
	// Directions holds a unit vector for each axis.
	Directions [3][3]float64
	// Points is the part of the grid that the file holds.
	Points dataset.Box
	Arrays []dataset.Array
	// Write writes all of an array's values there, x fastest, in the machine's byte order.
	Write func(w io.Writer, array int) error
	Moment
}

// samples returns the box of an array's values.
func (g *Grid) samples(a dataset.Array) dataset.Box { return a.Association.Samples(g.Points) }

func (g *Grid) blocks() (all []block) {
	for i, a := range g.Arrays {
		all = append(all, block{Array: a, tuples: g.samples(a).Count(), write: func(w io.Writer) error { return g.Write(w, i) }, array: i})
	}
	return all
}
