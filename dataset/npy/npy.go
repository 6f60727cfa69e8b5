// Package npy reads NumPy arrays. The last axis of space is x, whatever the order in memory.
package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

const (
	maxHeader = 1 << 20
	// maxComponents is the longest last axis that is taken for a vector or tensor, not for space.
	maxComponents = 9
)

var (
	descrEntry = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([a-zA-Z])(\d*)[^'"]*['"]|\[)`)
	orderEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
	errType    = errors.New("is not supported; complex, structured and text arrays must be saved as real numbers")
	kinds      = map[string]string{"b": "uint", "u": "uint", "i": "int", "f": "float"}
)

// Open describes a .npy file. Shapes (y, x), (z, y, x) and (z, y, x, components) are volumes with the given
// origin and spacing. An array of two axes may also be a table of particles: kind settles that, or else its shape does.
func Open(path string, kind dataset.Kind, origin, spacing [3]float64) (*dataset.Data, error) {
	file, err := stream.File(path)
	if err != nil {
		return nil, err
	}
	header, values, err := split(file)
	if err != nil {
		return nil, err
	}
	column, shape, err := parse(header)
	if err != nil {
		return nil, err
	}
	var assumed string
	if kind == "" {
		kind, assumed = guessKind(shape)
	}
	var d *dataset.Data
	if kind == dataset.KindParticles && len(shape) == 2 {
		d, err = particles(values, column, shape[0], shape[1])
	} else {
		d, err = volume(values, column, shape, dataset.Grid{Origin: origin, Spacing: spacing})
	}
	if err != nil {
		return nil, err
	}
	d.Assumed = assumed
	return d, nil
}

func volume(values stream.Source, column dataset.Column, shape []int, grid dataset.Grid) (*dataset.Data, error) {
	for len(shape) > 3 && shape[0] == 1 && shape[len(shape)-1] > maxComponents {
		shape = shape[1:]
	}
	if len(shape) == 4 && shape[3] <= maxComponents {
		column.Components, shape = shape[3], shape[:3]
	}
	if len(shape) < 2 || len(shape) > 3 {
		return nil, fmt.Errorf("the shape %v is not supported; (y, x), (z, y, x), (z, y, x, up to %d components) and (n, 3) are", shape, maxComponents)
	}
	slices.Reverse(shape)
	grid.Dims = [3]int(append(shape, 1))
	if column.Transposed && dataset.CheckDims(grid.Dims) == nil {
		column.Plane = grid.Samples(dataset.OnPoints).Count()
	}
	return values.Volume(grid, dataset.Identity, column, "", dataset.OnPoints)
}

// split returns the header's dictionary, and the values after it.
func split(file stream.Source) (header string, values stream.Source, err error) {
	start, err := file.Head(12)
	if err != nil && file.Sequential {
		return "", values, err
	}
	if err != nil || !bytes.HasPrefix(start, []byte(Magic)) {
		return "", values, errors.New("it does not start as a .npy file does")
	}
	offset, length := int64(10), int64(binary.LittleEndian.Uint16(start[8:]))
	if version := start[6]; version == 2 || version == 3 {
		offset, length = 12, int64(binary.LittleEndian.Uint32(start[8:]))
	} else if version != 1 {
		return "", values, fmt.Errorf("version %d of .npy is not supported", version)
	}
	if length > maxHeader {
		return "", values, errors.New("its header passes the limit of 1 MiB")
	}
	dictionary, err := file.From(offset).Head(length)
	return string(dictionary), file.From(offset + length), err
}

func parse(header string) (c dataset.Column, shape []int, err error) {
	descr, order, sizes := descrEntry.FindStringSubmatch(header), orderEntry.FindStringSubmatch(header), shapeEntry.FindStringSubmatch(header)
	if descr == nil || order == nil || sizes == nil {
		return c, nil, errors.New("its header is corrupt: it needs descr, fortran_order and shape")
	}
	size, _ := strconv.Atoi(descr[3]) // none gives no type
	c = dataset.Column{Type: dataset.Type(kinds[descr[2]] + strconv.Itoa(8*size)), Components: 1, BigEndian: descr[1] == ">", Transposed: order[1] == "True"}
	if c.Type.Size() == 0 || c.Type.Size() != size {
		return c, nil, fmt.Errorf("the dtype (%.40s) %w", descr[0], errType)
	}
	numbers := strings.NewReplacer(",", " ", "L", "").Replace(sizes[1])
	shape, err = text.Ints("shape", numbers, len(strings.Fields(numbers)))
	return c, shape, err
}
