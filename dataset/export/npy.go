package export

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
)

func writeNPYHeader(w *bufio.Writer, t dataset.Type, shape ...int) {
	const start, alignment = "\x93NUMPY\x01\x00", 64
	text := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': False, 'shape': (%s), }", t[0], t.Size(), strings.ReplaceAll(numbers(shape...), " ", ", "))
	text += strings.Repeat(" ", -(len(start)+2+len(text)+1)&(alignment-1)) + "\n"
	_, _ = w.WriteString(start)
	_ = binary.Write(w, binary.LittleEndian, uint16(len(text)))
	_, _ = w.WriteString(text)
}

// writeNPYGrid writes the grid's only array with the shape (z, y, x), and then its components if it has several.
func writeNPYGrid(w *bufio.Writer, g *Grid) error {
	a := g.Arrays[0]
	dims := g.samples(a).Dims()
	shape := dims[:]
	if slices.Reverse(shape); a.Components > 1 {
		shape = append(shape, a.Components)
	} else if shape[0] == 1 {
		shape = shape[1:]
	}
	writeNPYHeader(w, a.Type, shape...)
	return g.Write(w, 0)
}

// writeNPYPoints writes a row for each point, with its place and then its values.
func writeNPYPoints(w *bufio.Writer, m *Mesh) error {
	arrays, kind, width := append([]Array{m.Points}, m.arraysOn(dataset.OnPoints)...), dataset.Float32, 0
	if slices.ContainsFunc(arrays, func(a Array) bool { return a.Type != dataset.Float32 }) {
		kind = dataset.Float64
	}
	var columns [][]byte
	for _, a := range arrays {
		if width += a.Components; kind == dataset.Float64 {
			a.Bytes = view[byte](valuesAs[float64](&a))
		}
		columns = append(columns, a.Bytes)
	}
	writeNPYHeader(w, kind, m.Points.Tuples(), width)
	writeRecords(w, m.Points.Tuples(), columns...)
	return nil
}
