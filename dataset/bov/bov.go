// Package bov reads VisIt's brick of values: a text header that names a raw file.
package bov

import (
	"errors"
	"math"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

var (
	types = map[string]dataset.Type{
		"byte": dataset.Uint8, "char": dataset.Uint8, "short": dataset.Int16, "int": dataset.Int32,
		"float": dataset.Float32, "floats": dataset.Float32, "real": dataset.Float32, "double": dataset.Float64,
	}
	bigEndian  = map[string]bool{"": false, "little": false, "big": true}
	centerings = map[string]dataset.Association{"": dataset.OnCells, "zonal": dataset.OnCells, "nodal": dataset.OnPoints}
)

// Open describes a .bov file.
func Open(path string) (*dataset.Data, error) {
	h, err := parse(path)
	if err != nil {
		return nil, err
	}
	column, on := layout(h), text.Choose(h, centerings, "CENTERING")
	grid, directions := geometry(h, on)
	name, skip, time := h.Need("DATA_FILE"), h.Int("BYTE_OFFSET", 0, 0, math.MaxInt), h.Floats([]float64{0}, "TIME")[0]
	if strings.Contains(name, "%") {
		h.Fail(errors.New("a brick divided among files (DATA_BRICKLETS with a pattern in DATA_FILE) is not supported"))
	}
	if h.Fail(dataset.CheckDims(grid.Dims)); h.Err() != nil {
		return nil, h.Err()
	}
	count := grid.Samples(on).Count() * column.Components
	values, err := stream.Shares(path, []string{strings.Trim(name, `"`)}, count, column.Type, func(file stream.Source, _ int) (stream.Source, error) {
		if strings.HasSuffix(file.Path, ".gz") {
			file = file.Inflate(stream.Gzip)
		}
		return file.From(int64(skip)), nil
	})
	if err != nil {
		return nil, err
	}
	d, err := values.Volume(grid, directions, column, strings.Trim(h.Get("VARIABLE"), `"`), on)
	if err == nil {
		d.Time, d.HasTime = time, h.Get("TIME") != ""
	}
	return d, err
}

func parse(path string) (*text.Header, error) {
	file, err := stream.File(path)
	if err != nil {
		return nil, err
	}
	h := &text.Header{}
	return h, file.Scan(text.Mark{}, func(s *text.Scanner) error {
		for line, ok := s.Content(); ok; line, ok = s.Content() {
			uncommented, _, _ := strings.Cut(string(line), " #")
			if _, err := h.Add([]byte(uncommented), ":"); err != nil {
				return s.Errorf("%w", err)
			}
		}
		return s.Err()
	})
}

func layout(h *text.Header) dataset.Column {
	c := dataset.Column{Type: text.Choose(h, types, "DATA_FORMAT"), BigEndian: text.Choose(h, bigEndian, "DATA_ENDIAN", "BYTEORDER"), Components: 2}
	if !strings.EqualFold(h.Get("DATA_COMPONENTS"), "COMPLEX") {
		c.Components = h.Int("DATA_COMPONENTS", 1, 1, dataset.MaxComponents)
	}
	if c.Type == dataset.Uint8 && h.Get("VARIABLE_MIN", "VARIABLE_MAX") != "" {
		h.Fail(errors.New("bytes scaled by VARIABLE_MIN and VARIABLE_MAX are not supported; remove both, and scale with an expression"))
	}
	return c
}

func geometry(h *text.Header, on dataset.Association) (grid dataset.Grid, directions [3][3]float64) {
	grid.Dims = [3]int(h.Sizes("DATA_SIZE", 3))
	cells := make([]float64, 3)
	for a := range cells {
		if on == dataset.OnCells {
			grid.Dims[a]++
		}
		cells[a] = float64(max(grid.Dims[a]-1, 1))
	}
	size := h.Floats(cells, "BRICK_SIZE")
	grid.Origin = [3]float64(h.Floats(make([]float64, 3), "BRICK_ORIGIN"))
	for a, key := range [...]string{"BRICK_X_AXIS", "BRICK_Y_AXIS", "BRICK_Z_AXIS"} {
		grid.Spacing[a] = size[a] / cells[a]
		directions[a] = [3]float64(h.Floats(dataset.Identity[a][:], key))
		if size[a] == 0 && on == dataset.OnCells && grid.Dims[a] == 2 { // a flat brick
			grid.Dims[a] = 1
		}
	}
	return grid, directions
}
