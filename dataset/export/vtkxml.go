package export

import (
	"bytes"
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// document is one of VTK's XML files. Its arrays follow the text, raw.
type document struct {
	sequence
	// prefix is "P" in an index of pieces, whose arrays have no values.
	prefix   string
	appended []block
	offset   int
	// inParts, unless nil, splits a block to which a section adds in several places.
	inParts func(block) []block
}

func (d *document) line(format string, args ...any) { _, _ = fmt.Fprintf(d, format+"\n", args...) }

func escaped(text string) string {
	var out bytes.Buffer
	_ = xml.EscapeText(&out, []byte(text)) // into memory
	return out.String()
}

func numbers[T any](values ...T) string { return strings.Trim(fmt.Sprint(values), "[]") }

func (d *document) begin(kind, version, attributes string, at Moment) {
	d.line(`<?xml version="1.0"?>`)
	d.line(`<VTKFile type="%s%s" version="%s" byte_order="LittleEndian" header_type="UInt64">`, d.prefix, kind, version)
	d.line(`<%s%s%s>`, d.prefix, kind, attributes)
	if at.HasTime {
		d.line(`<FieldData><DataArray type="Float64" Name="TimeValue" NumberOfTuples="1" format="ascii">%v</DataArray></FieldData>`, at.Time)
	}
}

var typeNames = strings.NewReplacer("uint", "UInt", "int", "Int", "float", "Float")

// section writes an element with some arrays.
func (d *document) section(name, attributes string, blocks ...block) {
	d.line(`<%s%s%s>`, d.prefix, name, attributes)
	for _, b := range blocks {
		_, _ = fmt.Fprintf(d, `<%sDataArray type="%s" Name="%s"`, d.prefix, typeNames.Replace(string(b.Type)), escaped(b.Name))
		if b.Components > 1 {
			_, _ = fmt.Fprintf(d, ` NumberOfComponents="%d"`, b.Components)
		}
		if d.prefix == "" {
			_, _ = fmt.Fprintf(d, ` format="appended" offset="%d"`, d.offset)
			d.appended, d.offset = append(d.appended, b), d.offset+8+b.bytes()
		}
		d.line(`/>`)
	}
	d.line(`</%s%s>`, d.prefix, name)
}

// values writes the arrays on points and on cells, and marks those that VTK gives a meaning.
func (d *document) values(all []block) {
	for i, on := range []dataset.Association{dataset.OnPoints, dataset.OnCells} {
		blocks, attributes := blocksOn(all, on), ""
		if at := slices.IndexFunc(blocks, func(b block) bool { return b.Components == 1 && !b.IsGhosts() }); at >= 0 {
			attributes = fmt.Sprintf(` Scalars="%s"`, escaped(blocks[at].Name))
		}
		for _, b := range blocks {
			if b.Name == dataset.DegreesArray || b.Name == dataset.WeightsArray {
				attributes += fmt.Sprintf(` %s="%[1]s"`, b.Name)
			}
		}
		d.section([]string{"PointData", "CellData"}[i], attributes, blocks...)
	}
}

func (d *document) end(kind string) file {
	if d.prefix != "" {
		d.line("</%s%s>\n</VTKFile>", d.prefix, kind)
		return d.file()
	}
	_, _ = fmt.Fprintf(d, "</Piece>\n</%s>\n<AppendedData encoding=\"raw\">\n_", kind)
	for _, b := range d.appended {
		d.text = binary.LittleEndian.AppendUint64(d.text, uint64(b.bytes()))
		if d.inParts == nil {
			d.add(b)
			continue
		}
		for _, part := range d.inParts(b) {
			d.add(part)
		}
	}
	d.line("\n</AppendedData>\n</VTKFile>")
	return d.file()
}

// cellBlocks returns the connectivity and the offsets of the cells [from, to), as a part of some list. Both are in 32 bits if that is enough.
func cellBlocks(cells *dataset.Cells, from, to int, before, all Count) []block {
	start, end := cells.Offsets[from], cells.Offsets[to]
	offsets := indexBlock("offsets", indexType(all.Corners), cells.Offsets[from+1:to+1], start-int64(before.Corners))
	return []block{blockOf("connectivity", cells.Connectivity[start:end]).among(before.Corners, all.Corners), offsets.among(before.Cells, all.Cells)}
}

// indexBlock writes indices as Int32 or Int64, counted from a start.
func indexBlock[T int32 | int64](name string, kind dataset.Type, values []T, start T) block {
	write := writeFrom[int64, T]
	if kind == dataset.Int32 {
		write = writeFrom[int32, T]
	}
	return block{Array: dataset.Array{Name: name, Type: kind, Components: 1}, write: func(w io.Writer) error { return write(w, values, start) }}
}

// writeFrom writes some numbers in another type, counted from a start.
func writeFrom[To, From int32 | int64](w io.Writer, values []From, start From) error {
	var room [1 << 14]To
	for some := range slices.Chunk(values, len(room)) {
		for i, v := range some {
			room[i] = To(v - start)
		}
		if _, err := w.Write(slicex.View[byte](room[:len(some)])); err != nil {
			return err
		}
	}
	return nil
}

func planVTU(s *Section) (file, error) {
	var d document
	version, cells := "1.0", s.withFacesApart(s.All.Polyhedra > 0)
	if s.All.Curved {
		version = "2.2" // earlier ones number the nodes of some cells in another way, but more programs read them
	}
	d.begin("UnstructuredGrid", version, "", s.Moment)
	d.line(`<Piece NumberOfPoints="%d" NumberOfCells="%d">`, s.All.Points, s.All.Cells.Cells)
	d.values(s.blocks())
	d.section("Points", "", s.pointsBlock())
	blocks := append(cellBlocks(&cells.Cells, 0, len(s.Types), s.Before.Cells, s.All.Cells), s.typesBlock("types"))
	if s.All.Polyhedra > 0 {
		blocks = append(blocks, cells.faceStreams(&s.Before, &s.All)...)
	}
	d.section("Cells", "", blocks...)
	return d.end("UnstructuredGrid"), nil
}

func (s *Section) typesBlock(name string) block {
	return blockOf(name, slicex.View[uint8](s.Types)).among(s.Before.Cells.Cells, s.All.Cells.Cells)
}

// faceStreams returns the faces in the older of VTK's two layouts, which all its versions read.
func (p *polyhedra) faceStreams(before, all *Tally) []block {
	length := func(t *Tally) int { return t.Polyhedra + t.Faces.Cells + t.Faces.Corners }
	var streams []int64
	ends := slices.Repeat([]int64{-1}, len(p.Types))
	for cell, kind := range p.Types {
		if kind != dataset.Polyhedron {
			continue
		}
		streams = append(streams, p.ends[cell+1]-p.ends[cell])
		for face := p.ends[cell]; face < p.ends[cell+1]; face++ {
			corners := p.faces.Corners(int(face))
			streams = append(streams, int64(len(corners)))
			for _, point := range corners {
				streams = append(streams, int64(point))
			}
		}
		ends[cell] = int64(length(before) + len(streams))
	}
	return []block{blockOf("faces", streams).among(length(before), length(all)), blockOf("faceoffsets", ends).among(before.Cells.Cells, all.Cells.Cells)}
}

// polyLists names the four lists of polygonal data, in the order in which their cells are numbered.
var polyLists = [...]string{"Verts", "Lines", "Polys", "Strips"}

func polyListOf(kind dataset.CellType) int {
	switch kind {
	case dataset.EmptyCell, dataset.Vertex, dataset.PolyVertex:
		return 0
	case dataset.Line, dataset.PolyLine:
		return 1
	case dataset.TriangleStrip:
		return 3
	}
	return 2
}

// inLists returns the mesh with its cells in the order of the lists, and where each of those starts and the last ends.
func (m *Mesh) inLists() (_ *Mesh, starts [len(polyLists) + 1]int) {
	inOrder, last := true, 0
	for _, kind := range m.Types {
		list := polyListOf(kind)
		starts[list+1]++
		inOrder, last = inOrder && list >= last && kind != dataset.Pixel, list
	}
	if !inOrder {
		m = m.remake(len(polyLists), func(list int, kind dataset.CellType, corners []int32, to *dataset.Cells) {
			if kind == dataset.Pixel {
				corners = []int32{corners[0], corners[1], corners[3], corners[2]}
			}
			if polyListOf(kind) == list {
				to.Append(kind, corners)
			}
		})
	}
	for list := range polyLists {
		starts[list+1] += starts[list]
	}
	return m, starts
}

func planVTP(unordered *Section) (file, error) {
	var d document
	s, counts := *unordered, ""
	m, starts := s.inLists()
	s.Mesh = m
	for list, name := range polyLists {
		counts += fmt.Sprintf(` NumberOf%s="%d"`, name, s.All.Lists[list].Cells)
	}
	d.begin("PolyData", "1.0", "", s.Moment)
	d.line(`<Piece NumberOfPoints="%d"%s>`, s.All.Points, counts)
	d.values(s.blocks())
	d.section("Points", "", s.pointsBlock())
	for list, name := range polyLists {
		d.section(name, "", cellBlocks(&s.Cells, starts[list], starts[list+1], s.Before.Lists[list], s.All.Lists[list])...)
	}
	d.inParts = func(b block) (parts []block) { // each list has its own stretch of an array on cells
		if b.Association != dataset.OnCells {
			return []block{b}
		}
		for list := range polyLists {
			a := s.Arrays[b.array]
			a.Bytes = a.Bytes[starts[list]*a.TupleBytes() : starts[list+1]*a.TupleBytes()]
			parts = append(parts, a.block().among(s.Before.Lists[list].Cells, s.All.Lists[list].Cells))
		}
		return parts
	}
	return d.end("PolyData"), nil
}

func extentOf(points dataset.Box) string {
	return numbers(points.Min[0], points.Max[0]-1, points.Min[1], points.Max[1]-1, points.Min[2], points.Max[2]-1)
}

// direction returns the matrix whose columns are the grid's axes, row by row.
func (g *Grid) direction() (matrix []float64) {
	for i := range 9 {
		matrix = append(matrix, g.Directions[i%3][i/3])
	}
	return matrix
}

func (g *Grid) placement() string {
	return fmt.Sprintf(` Origin="%s" Spacing="%s" Direction="%s"`, numbers(g.Origin[:]...), numbers(g.Spacing[:]...), numbers(g.direction()...))
}

func (g *Grid) coordinates() (blocks []block) {
	for axis, name := range []string{"x", "y", "z"} {
		var positions []float64
		for i := g.Points.Min[axis]; i < g.Points.Max[axis]; i++ {
			positions = append(positions, g.Position(axis, i))
		}
		blocks = append(blocks, fixed(name, positions...))
	}
	return blocks
}

// grid writes all of a grid's text. That of an index lists some pieces.
func (d *document) grid(g *Grid, kind string, pieces []Piece) file {
	attributes := fmt.Sprintf(` WholeExtent="%s"`, extentOf(g.Points))
	if kind == "ImageData" {
		attributes += g.placement()
	}
	if d.begin(kind, "1.0", attributes, g.Moment); d.prefix == "" {
		d.line(`<Piece Extent="%s">`, extentOf(g.Points))
	}
	if d.values(g.blocks()); kind != "ImageData" {
		d.section("Coordinates", "", g.coordinates()...)
	}
	for _, p := range pieces {
		d.line(`<Piece Extent="%s" Source="%s"/>`, extentOf(p.Points), escaped(p.Path))
	}
	return d.end(kind)
}

func planVTI(g *Grid) file { return new(document).grid(g, "ImageData", nil) }
func planVTR(g *Grid) file { return new(document).grid(g, "RectilinearGrid", nil) }

// Piece is a file that an index lists.
type Piece struct {
	Path   string      // from the index's folder
	Points dataset.Box // of a grid
}

var pieceKinds = map[string]string{".vtp": "PolyData", ".vtu": "UnstructuredGrid", ".vti": "ImageData", ".vtr": "RectilinearGrid"}

// WriteGridIndex writes the index of a grid's pieces. It asks for no values.
func (f Format) WriteGridIndex(w io.Writer, g *Grid, pieces []Piece) error {
	return (&document{prefix: "P"}).grid(g, pieceKinds[f.Pieces], pieces).stream(w)
}

// WriteMeshIndex writes the index of some pieces, which have points and arrays of the same kinds as a mesh.
func (f Format) WriteMeshIndex(w io.Writer, like *Mesh, pieces []Piece) error {
	d, s := document{prefix: "P"}, Section{Mesh: like}
	d.begin(pieceKinds[f.Pieces], "1.0", ` GhostLevel="0"`, like.Moment)
	d.values(s.blocks())
	d.section("Points", "", s.pointsBlock())
	for _, p := range pieces {
		d.line(`<Piece Source="%s"/>`, escaped(p.Path))
	}
	return d.end(pieceKinds[f.Pieces]).stream(w)
}
