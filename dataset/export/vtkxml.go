package export

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
)

// document is one of VTK's XML files. Its arrays follow the text, raw.
type document struct {
	*bufio.Writer
	// prefix is "P" in an index of pieces, whose arrays have no values.
	prefix string
	blocks []block
	offset int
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
			d.blocks, d.offset = append(d.blocks, b), d.offset+8+b.bytes()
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

func (d *document) end(kind string) error {
	if d.prefix != "" {
		d.line("</%s%s>\n</VTKFile>", d.prefix, kind)
		return nil
	}
	_, _ = fmt.Fprintf(d, "</Piece>\n</%s>\n<AppendedData encoding=\"raw\">\n_", kind)
	for _, b := range d.blocks {
		_ = binary.Write(d, binary.LittleEndian, uint64(b.bytes()))
		if err := b.write(d); err != nil {
			return err
		}
	}
	d.line("\n</AppendedData>\n</VTKFile>")
	return nil
}

func (m *Mesh) pointsBlock() block {
	b := m.Points.block()
	b.Name = "Points"
	return b
}

// cellBlocks returns the connectivity and the offsets of the cells [from, to), both in 32 bits if that is enough.
func cellBlocks(cells *dataset.Cells, from, to int) []block {
	start, end := cells.Offsets[from], cells.Offsets[to]
	offsets := block{dataset.Array{Name: "offsets", Type: dataset.Int32, Components: 1}, to - from, func(w io.Writer) error {
		return writeFrom[int32](w, cells.Offsets[from+1:to+1], start)
	}}
	if end-start > math.MaxInt32 {
		offsets.Type, offsets.write = dataset.Int64, func(w io.Writer) error { return writeFrom[int64](w, cells.Offsets[from+1:to+1], start) }
	}
	return []block{blockOf("connectivity", cells.Connectivity[start:end]), offsets}
}

// writeFrom writes some numbers in another type, counted from a start.
func writeFrom[To, From int32 | int64](w io.Writer, values []From, start From) error {
	var room [1 << 14]To
	for some := range slices.Chunk(values, len(room)) {
		for i, v := range some {
			room[i] = To(v - start)
		}
		if _, err := w.Write(view[byte](room[:len(some)])); err != nil {
			return err
		}
	}
	return nil
}

func writeVTU(w *bufio.Writer, m *Mesh) error {
	d, version, cells := document{Writer: w}, "1.0", m.withFacesApart()
	if slices.ContainsFunc(m.Types, dataset.CellType.Curved) {
		version = "2.2" // earlier ones number the nodes of some cells in another way, but more programs read them
	}
	d.begin("UnstructuredGrid", version, "", m.Moment)
	d.line(`<Piece NumberOfPoints="%d" NumberOfCells="%d">`, m.Points.Tuples(), len(m.Types))
	d.values(m.blocks())
	d.section("Points", "", m.pointsBlock())
	blocks := append(cellBlocks(&cells.Cells, 0, len(m.Types)), blockOf("types", view[uint8](m.Types)))
	if cells.ends != nil {
		blocks = append(blocks, cells.faceStreams()...)
	}
	d.section("Cells", "", blocks...)
	return d.end("UnstructuredGrid")
}

// faceStreams returns the faces in the older of VTK's two layouts, which all its versions read.
func (p *polyhedra) faceStreams() []block {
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
		ends[cell] = int64(len(streams))
	}
	return []block{blockOf("faces", streams), blockOf("faceoffsets", ends)}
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

func writeVTP(w *bufio.Writer, m *Mesh) error {
	var starts [len(polyLists) + 1]int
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
	d, counts := document{Writer: w}, ""
	for list, name := range polyLists {
		counts += fmt.Sprintf(` NumberOf%s="%d"`, name, starts[list+1])
		starts[list+1] += starts[list]
	}
	d.begin("PolyData", "1.0", "", m.Moment)
	d.line(`<Piece NumberOfPoints="%d"%s>`, m.Points.Tuples(), counts)
	d.values(m.blocks())
	d.section("Points", "", m.pointsBlock())
	for list, name := range polyLists {
		d.section(name, "", cellBlocks(&m.Cells, starts[list], starts[list+1])...)
	}
	return d.end("PolyData")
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
		blocks = append(blocks, blockOf(name, positions))
	}
	return blocks
}

// grid writes all of a grid's text. That of an index lists some pieces.
func (d *document) grid(g *Grid, kind string, pieces []Piece) error {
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

func writeVTI(w *bufio.Writer, g *Grid) error {
	return (&document{Writer: w}).grid(g, "ImageData", nil)
}

func writeVTR(w *bufio.Writer, g *Grid) error {
	return (&document{Writer: w}).grid(g, "RectilinearGrid", nil)
}

// Piece is a file that an index lists.
type Piece struct {
	Path   string      // from the index's folder
	Points dataset.Box // of a grid
}

var pieceKinds = map[string]string{".vtp": "PolyData", ".vtu": "UnstructuredGrid", ".vti": "ImageData", ".vtr": "RectilinearGrid"}

// WriteGridIndex writes the index of a grid's pieces. It asks for no values.
func (f Format) WriteGridIndex(w io.Writer, g *Grid, pieces []Piece) error {
	return buffered(w, func(w *bufio.Writer) error {
		return (&document{Writer: w, prefix: "P"}).grid(g, pieceKinds[f.Pieces], pieces)
	})
}

// WriteMeshIndex writes the index of some pieces, which have points and arrays of the same kinds as a mesh.
func (f Format) WriteMeshIndex(w io.Writer, like *Mesh, pieces []Piece) error {
	return buffered(w, func(w *bufio.Writer) error {
		d := document{Writer: w, prefix: "P"}
		d.begin(pieceKinds[f.Pieces], "1.0", ` GhostLevel="0"`, like.Moment)
		d.values(like.blocks())
		d.section("Points", "", like.pointsBlock())
		for _, p := range pieces {
			d.line(`<Piece Source="%s"/>`, escaped(p.Path))
		}
		return d.end(pieceKinds[f.Pieces])
	})
}
