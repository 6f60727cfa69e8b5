package vtkxml

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/combine"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// extent parses an attribute such as "0 63 0 63 0 31". An empty extent gives the zero box.
func extent(e *element, name string) (dataset.Box, error) {
	v, err := text.Ints(name, e.get(name), 6)
	if err != nil {
		return dataset.Box{}, err
	}
	box := dataset.Box{Min: [3]int{v[0], v[2], v[4]}, Max: [3]int{v[1] + 1, v[3] + 1, v[5] + 1}}
	if d := box.Dims(); min(d[0], d[1], d[2]) == 0 {
		return dataset.Box{}, nil
	}
	return box, dataset.CheckDims(box.Dims())
}

// block is a piece of a volume, in the file's own numbering of points.
type block struct {
	extent dataset.Box
	// path is the piece's own file, if it has one.
	path string
	find func() (*stored, error)
}

// stored is a <Piece> that holds values.
type stored struct {
	doc     *document
	piece   *element
	extent  dataset.Box
	arrays  []dataset.Array
	columns []dataset.Column
}

func (d *document) parallel() bool {
	return strings.HasPrefix(d.kind(), "PI") || strings.HasPrefix(d.kind(), "PR")
}

// blocks lists the pieces that are not empty. The files of a parallel volume are opened only when needed.
func (d *document) blocks() (blocks []block, err error) {
	for _, e := range d.body().all("Piece") {
		b := block{}
		if b.extent, err = extent(e, "Extent"); err != nil {
			return nil, err
		}
		if b.extent.Count() == 0 || d.parallel() && e.word("Source") == "" {
			continue
		}
		find := func() (*stored, error) { return d.store(e, b.extent) }
		if d.parallel() {
			b.path = d.source(e.word("Source"))
			find = func() (*stored, error) { return d.findInFile(b.path, b.extent) }
		}
		b.find = sync.OnceValues(find)
		blocks = append(blocks, b)
	}
	if blocks == nil {
		return nil, errors.New("its extent is empty")
	}
	return blocks, nil
}

func (d *document) store(piece *element, extent dataset.Box) (s *stored, err error) {
	s = &stored{doc: d, piece: piece, extent: extent}
	s.arrays, s.columns, err = d.arrays(piece, dataset.SizeOf(extent))
	return s, err
}

func (d *document) findInFile(path string, want dataset.Box) (*stored, error) {
	doc, err := d.loadPiece(path)
	if err != nil {
		return nil, err
	}
	blocks, err := doc.blocks()
	if err != nil {
		return nil, err
	}
	for _, b := range blocks {
		if b.extent.Intersect(want) == want {
			return b.find()
		}
	}
	return nil, fmt.Errorf("no piece in it covers the Extent that %s gives it", d.file.Path)
}

// blame names the block's file in an error.
func (d *document) blame(b block, err error) error {
	return stream.Blame(cmp.Or(b.path, d.file.Path), err)
}

func (d *document) volume() (*dataset.Data, error) {
	blocks, err := d.blocks()
	if err != nil {
		return nil, err
	}
	data := &dataset.Data{Header: dataset.Header{Kind: dataset.KindVolume}}
	if data.Arrays, err = d.volumeArrays(blocks[0]); err != nil {
		return nil, err
	}
	whole, err := d.wholeExtent(blocks)
	if err != nil {
		return nil, err
	}
	for _, b := range blocks {
		data.Pieces = append(data.Pieces, d.piece(b, whole, data.Arrays))
		if b.path != "" {
			data.Files = append(data.Files, b.path)
		}
	}
	data.Grid.Dims = whole.Dims()
	if strings.HasSuffix(d.kind(), "ImageData") {
		return d.placeImage(data, whole.Min)
	}
	if data.Grid.Coordinates, err = d.coordinates(blocks, whole); err != nil {
		return nil, err
	}
	return data, data.Orient(dataset.Identity)
}

// volumeArrays returns the arrays that a parallel file declares, or else those of the first piece.
func (d *document) volumeArrays(first block) (arrays []dataset.Array, err error) {
	err = eachArray(d.body(), "P", func(e *element, on dataset.Association) error {
		column, err := describe(e)
		arrays = append(arrays, column.Describe(e.get("Name"), on))
		return err
	})
	if err != nil || arrays != nil {
		return arrays, err
	}
	s, err := first.find()
	if err != nil {
		return nil, d.blame(first, err)
	}
	return s.arrays, nil
}

// wholeExtent returns the box that the pieces fill. A piece of a parallel volume, opened alone, may state
// the extent of all.
func (d *document) wholeExtent(blocks []block) (dataset.Box, error) {
	whole, err := extent(d.body(), "WholeExtent")
	if err != nil {
		return whole, err
	}
	if len(blocks) == 1 && !d.parallel() && blocks[0].extent.Intersect(whole) == blocks[0].extent {
		return blocks[0].extent, nil
	}
	held := 0
	for _, b := range blocks {
		if held += b.extent.Intersect(whole).Count(); !d.parallel() && b.extent.Intersect(whole) != b.extent {
			return whole, errors.New("a piece's Extent lies outside the WholeExtent")
		}
		held = min(held, whole.Count())
	}
	if held < whole.Count() || held == 0 {
		return whole, fmt.Errorf("the WholeExtent has %d points, but the pieces hold only %d", whole.Count(), held)
	}
	return whole, nil
}

func (d *document) piece(b block, whole dataset.Box, arrays []dataset.Array) dataset.Piece {
	shift := [3]int{-whole.Min[0], -whole.Min[1], -whole.Min[2]}
	return dataset.Piece{Extent: b.extent.Intersect(whole).Shift(shift), Load: func() (*dataset.Content, error) {
		s, err := b.find()
		if err != nil {
			return nil, d.blame(b, err)
		}
		columns, err := combine.Columns(s.columns, s.arrays, arrays)
		return &dataset.Content{Columns: columns, Extent: new(s.extent.Shift(shift))}, d.blame(b, err)
	}}
}

// placeImage sets the geometry of image data whose first point has the given index.
func (d *document) placeImage(data *dataset.Data, first [3]int) (*dataset.Data, error) {
	var errs []error
	floats := func(name, fallback string) []float64 {
		v, err := text.Floats(name, cmp.Or(d.body().word(name), fallback), len(strings.Fields(fallback)))
		errs = append(errs, err)
		return v
	}
	origin, spacing, matrix := floats("Origin", "0 0 0"), floats("Spacing", "1 1 1"), floats("Direction", "1 0 0 0 1 0 0 0 1")
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	data.Grid.Origin, data.Grid.Spacing = [3]float64(origin), [3]float64(spacing)
	var directions [3][3]float64
	for a := range 3 {
		for w := range 3 {
			directions[a][w] = matrix[3*w+a]
			data.Grid.Origin[w] += directions[a][w] * float64(first[a]) * spacing[a]
		}
	}
	return topology.Orient(data, directions)
}

// coordinates gathers a rectilinear grid's positions, opening only the pieces that add some.
func (d *document) coordinates(blocks []block, whole dataset.Box) (all [3][]float64, err error) {
	for a := range all {
		for next := whole.Min[a]; next < whole.Max[a]; next = whole.Min[a] + len(all[a]) {
			more, err := d.coordinatesFrom(blocks, a, next)
			if err != nil {
				return all, err
			}
			all[a] = append(all[a], more[:min(len(more), whole.Max[a]-next)]...)
		}
	}
	return all, nil
}

// coordinatesFrom returns the positions along an axis, from an index to the end of a piece that holds it.
func (d *document) coordinatesFrom(blocks []block, axis, first int) ([]float64, error) {
	for _, b := range blocks {
		if first < b.extent.Min[axis] || first >= b.extent.Max[axis] {
			continue
		}
		s, err := b.find()
		if err != nil {
			return nil, d.blame(b, err)
		}
		values, err := s.coordinates(axis)
		if err != nil {
			return nil, d.blame(b, err)
		}
		return values[first-s.extent.Min[axis]:], nil
	}
	return nil, fmt.Errorf("no piece holds point %d of the %c axis", first, "xyz"[axis])
}

func (s *stored) coordinates(axis int) ([]float64, error) {
	arrays := s.piece.child("Coordinates").all("DataArray")
	if len(arrays) != 3 {
		return nil, fmt.Errorf("<Coordinates> has %d arrays, not 3", len(arrays))
	}
	column, n, err := s.doc.column(arrays[axis], s.extent.Dims()[axis])
	if err != nil {
		return nil, err
	}
	return topology.Coordinates(column, n)
}
