// Package metaimage reads MetaImage volumes, with attached (.mha) or detached (.mhd) headers.
package metaimage

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

const maxDims = 10

var types = map[string]dataset.Type{
	"met_char": dataset.Int8, "met_uchar": dataset.Uint8, "met_short": dataset.Int16, "met_ushort": dataset.Uint16,
	"met_int": dataset.Int32, "met_uint": dataset.Uint32, "met_long": dataset.Int32, "met_ulong": dataset.Uint32,
	"met_long_long": dataset.Int64, "met_ulong_long": dataset.Uint64, "met_float": dataset.Float32, "met_double": dataset.Float64,
	"met_uchar_array": dataset.Uint8, "met_float_array": dataset.Float32, "met_double_array": dataset.Float64,
}

type header struct {
	text.Header
	// end is where attached data starts.
	end text.Mark
	// listed holds the lines after "ElementDataFile = LIST".
	listed []string
}

// Open describes a MetaImage file.
func Open(path string) (*dataset.Data, error) {
	file, err := stream.File(path)
	if err != nil {
		return nil, err
	}
	var h header
	if err := file.Scan(text.Mark{}, h.parse); err != nil {
		return nil, err
	}
	text.Choose(&h.Header, map[string]bool{"": true, "image": true}, "ObjectType")
	column := dataset.Column{
		Type:       text.Choose(&h.Header, types, "ElementType"),
		Components: h.Int("ElementNumberOfChannels", 1, 1, dataset.MaxComponents),
	}
	s := storage{kind: column.Type, binary: h.flag(true, "BinaryData"), compressed: h.flag(false, "CompressedData"), skip: h.Int("HeaderSize", 0, -1, math.MaxInt)}
	column.BigEndian = s.binary && h.flag(false, "BinaryDataByteOrderMSB", "ElementByteOrderMSB")
	grid, directions := h.geometry()
	if h.Fail(dataset.CheckDims(grid.Dims)); h.Err() != nil {
		return nil, h.Err()
	}
	values, err := h.values(file, s, grid.Dims, column.Components)
	if err != nil {
		return nil, err
	}
	return values.Volume(grid, directions, column, "", dataset.OnPoints)
}

func (h *header) parse(s *text.Scanner) error {
	for {
		line, ok := s.Content()
		if !ok && h.Get("ElementDataFile") == "" {
			return s.Ended("ElementDataFile")
		}
		if !ok {
			return s.Err()
		}
		if h.lists() {
			h.listed = append(h.listed, string(line))
			continue
		}
		if _, err := h.Add(line, "="); err != nil {
			return s.Errorf("%w", err)
		}
		if h.end = s.Mark(); h.local() {
			return nil
		}
	}
}

func (h *header) local() bool { return strings.EqualFold(h.Get("ElementDataFile"), "LOCAL") }

func (h *header) lists() bool {
	words := strings.Fields(h.Get("ElementDataFile"))
	return len(words) > 0 && words[0] == "LIST"
}

func (h *header) flag(fallback bool, keys ...string) bool {
	return text.Choose(&h.Header, map[string]bool{"": fallback, "true": true, "t": true, "1": true, "false": false, "f": false, "0": false}, keys...)
}

func (h *header) geometry() (grid dataset.Grid, directions [3][3]float64) {
	h.Need("NDims")
	n := h.Int("NDims", 1, 1, maxDims)
	identity := make([]float64, n*n)
	for a := range n {
		identity[a*n+a] = 1
	}
	sizes := h.Sizes("DimSize", n)
	spacing := h.Floats(slices.Repeat([]float64{1}, n), "ElementSpacing", "ElementSize")
	origin := h.Floats(make([]float64, n), "Offset", "Origin", "Position")
	matrix := h.Floats(identity, "TransformMatrix", "Rotation", "Orientation")
	if n > 3 && slices.Max(sizes[3:]) > 1 {
		h.Fail(errors.New("more than three dimensions are not supported; save each time step as a file of its own"))
	}
	grid, directions = dataset.Grid{Dims: [3]int{1, 1, 1}, Spacing: [3]float64{1, 1, 1}}, dataset.Identity
	for a := range min(n, 3) {
		grid.Dims[a], grid.Spacing[a], grid.Origin[a] = sizes[a], spacing[a], origin[a]
		copy(directions[a][:], matrix[a*n:][:n])
	}
	return grid, directions
}

func (h *header) values(file stream.Source, s storage, dims [3]int, components int) (values stream.Source, err error) {
	count := dims[0] * dims[1] * dims[2] * components
	names := []string{h.Get("ElementDataFile")}
	switch words := strings.Fields(names[0]); {
	case h.local():
		if s.skip <= 0 { // a HeaderSize counts from the start of the file
			file = file.From(h.end.Offset)
		}
		return s.decode(file, count)
	case h.lists():
		names = h.listed
	case strings.Contains(words[0], "%"):
		given, err := text.Ints("ElementDataFile", strings.Join(words[1:], " "), min(len(words)-1, 3))
		if err != nil {
			return values, err
		}
		n := [3]int{1, 0, 1} // first, last and step
		if copy(n[:], given) < 2 {
			n[1] = n[0] + dims[2] - 1
		}
		if names, err = stream.Numbered(words[0], n[0], n[1], n[2]); err != nil {
			return values, err
		}
	}
	return stream.Shares(file.Path, names, count, s.kind, s.decode)
}

// storage says how values are laid down in a data file.
type storage struct {
	kind               dataset.Type
	binary, compressed bool
	skip               int
}

func (s storage) decode(file stream.Source, count int) (stream.Source, error) {
	if s.skip < 0 && s.binary && !s.compressed {
		return file.Tail(int64(count * s.kind.Size())), nil
	}
	file = file.From(int64(max(s.skip, 0)))
	if !s.binary {
		return file.ExactNumbers(s.kind, count)
	}
	if !s.compressed {
		return file, nil
	}
	magic, err := file.Head(2)
	if bytes.Equal(magic, stream.GzipMagic) {
		return file.Inflate(stream.Gzip), nil
	}
	return file.Inflate(stream.Zlib), err
}
