package export

import (
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

var plyTypes = map[dataset.Type]string{
	dataset.Int8: "char", dataset.Uint8: "uchar", dataset.Int16: "short", dataset.Uint16: "ushort", dataset.Int32: "int", dataset.Uint32: "uint",
	dataset.Float32: "float", dataset.Float64: "double",
}

var notInWord = regexp.MustCompile(`\W+`)

// wordFor returns a name of letters, digits and underscores, and not too long for readers with fixed buffers.
func wordFor(name string) string {
	const longest = 64
	word := notInWord.ReplaceAllString(name, "_")
	return word[:min(len(word), longest)]
}

// plyElement is a table, each of whose records has some indices and then a tuple of each array.
type plyElement struct {
	name          string
	before, count int
	head          string // declares the indices
	corners       int
	counted       bool // whether the indices follow their number
	indices       []int32
	arrays        []Array
}

func planPLY(s *Section) (file, error) {
	elements := []plyElement{{name: "vertex", before: s.Before.Points, count: s.All.Points, arrays: append([]Array{s.Points}, s.arraysOn(dataset.OnPoints)...)}}
	elements[0].arrays[0].Name = ""
	faces := s.triangles()
	elements = append(elements, plyElement{"face", s.Before.Triangles, s.All.Triangles, "property list uchar int vertex_indices\n", 3, true, faces.Connectivity, faces.arraysOn(dataset.OnCells)})
	if s.All.Segments > 0 {
		edges := s.segments()
		elements = append(elements, plyElement{"edge", s.Before.Segments, s.All.Segments, "property int vertex1\nproperty int vertex2\n", 2, false, edges.Connectivity, edges.arraysOn(dataset.OnCells)})
	}
	out := sequence{text: []byte("ply\nformat binary_little_endian 1.0\n")}
	for i := range elements {
		elements[i].declare(&out)
	}
	out.text = append(out.text, "end_header\n"...)
	for i := range elements {
		out.add(elements[i].block())
	}
	return out.file(), nil
}

// declare gives each component a property. PLY has no whole numbers of 64 bits.
func (e *plyElement) declare(w *sequence) {
	_, _ = fmt.Fprintf(w, "element %s %d\n%s", e.name, e.count, e.head)
	taken := names{"vertex_indices": true, "vertex1": true, "vertex2": true}
	for i := range e.arrays {
		a := &e.arrays[i]
		if plyTypes[a.Type] == "" {
			*a = ArrayOf(a.Name, a.Association, a.Components, valuesAs[float64](a))
		}
		for k := range a.Components {
			name := wordFor(a.Name)
			switch {
			case name == "":
				name = "xyz"[k : k+1]
			case a.Components > 3:
				name += fmt.Sprint("_", k)
			case a.Components > 1:
				name += "_" + "xyz"[k:k+1]
			}
			_, _ = fmt.Fprintf(w, "property %s %s\n", plyTypes[a.Type], taken.unique(name))
		}
	}
}

func (e *plyElement) block() block {
	size, own, columns := 4*e.corners, len(e.indices)/max(e.corners, 1), [][]byte{slicex.View[byte](e.indices)}
	if e.counted {
		size, columns = size+1, slices.Insert(columns, 0, slices.Repeat([]byte{byte(e.corners)}, own))
	}
	for _, a := range e.arrays {
		size, own, columns = size+a.TupleBytes(), a.Tuples(), append(columns, a.Bytes)
	}
	return records(size, e.before, e.count, func(w io.Writer) error { return writeRecords(w, own, columns...) })
}

// writeRecords writes so many records, each of which has its share of every column.
func writeRecords(w io.Writer, count int, columns ...[]byte) error {
	const atOnce = 1 << 11
	size := 0
	for _, column := range columns {
		size += len(column) / max(count, 1)
	}
	rows := make([]byte, min(count, atOnce)*size)
	for first := 0; first < count; first += atOnce {
		n, at := min(atOnce, count-first), 0
		for _, column := range columns {
			width := len(column) / count
			spread(rows[at:], size, column[first*width:][:n*width], width)
			at += width
		}
		if _, err := w.Write(rows[:n*size]); err != nil {
			return err
		}
	}
	return nil
}

// spread copies runs of some width from src to places in dst that lie a stride apart. The usual widths need no call.
func spread(dst []byte, stride int, src []byte, width int) {
	switch width {
	case 0:
	case 1:
		spreadRuns[[1]byte](dst, stride, src)
	case 4:
		spreadRuns[[4]byte](dst, stride, src)
	case 12:
		spreadRuns[[12]byte](dst, stride, src)
	default:
		for i := range len(src) / width {
			copy(dst[i*stride:][:width], src[i*width:])
		}
	}
}

func spreadRuns[Run [1]byte | [4]byte | [12]byte](dst []byte, stride int, src []byte) {
	for i, run := range slicex.View[Run](src) {
		slicex.View[Run](dst[i*stride:])[0] = run
	}
}
