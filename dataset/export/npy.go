package export

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// npyFile returns the file of an array, whose values are one block.
func npyFile(values block, t dataset.Type, shape ...int) file {
	const start, alignment = "\x93NUMPY\x01\x00", 64
	text := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': False, 'shape': (%s), }", t[0], t.Size(), strings.ReplaceAll(numbers(shape...), " ", ", "))
	text += strings.Repeat(" ", -(len(start)+2+len(text)+1)&(alignment-1)) + "\n"
	out := sequence{text: append(binary.LittleEndian.AppendUint16([]byte(start), uint16(len(text))), text...)}
	out.add(values)
	return out.file()
}

// planNPYGrid gives the grid's only array the shape (z, y, x), and then its components if it has several.
func planNPYGrid(g *Grid) file {
	a := g.Arrays[0]
	dims := g.samples(a).Dims()
	shape := dims[:]
	if slices.Reverse(shape); a.Components > 1 {
		shape = append(shape, a.Components)
	} else if shape[0] == 1 {
		shape = shape[1:]
	}
	return npyFile(g.blocks()[0], a.Type, shape...)
}

// planNPYPoints has a row for each point, with its place and then its values.
func planNPYPoints(s *Section) (file, error) {
	arrays, kind, width := append([]Array{s.Points}, s.arraysOn(dataset.OnPoints)...), dataset.Float32, 0
	if slices.ContainsFunc(arrays, func(a Array) bool { return a.Type != dataset.Float32 }) {
		kind = dataset.Float64
	}
	var columns [][]byte
	for _, a := range arrays {
		if width += a.Components; kind == dataset.Float64 {
			a.Bytes = slicex.View[byte](valuesAs[float64](&a))
		}
		columns = append(columns, a.Bytes)
	}
	rows := records(width*kind.Size(), s.Before.Points, s.All.Points, func(w io.Writer) error { return writeRecords(w, s.Points.Tuples(), columns...) })
	return npyFile(rows, kind, s.All.Points, width), nil
}
