package dataset

import (
	"errors"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// loadRange returns the content of a piece that has the points or cells [from, to), or nil if that range is empty.
func (d *Data) loadRange(on Association, piece, from, to int) (*Content, error) {
	if piece < 0 || piece >= len(d.Sizes) || from < 0 || to < from || to > d.Sizes[piece].Of(on) {
		return nil, fmt.Errorf("dataset: piece %d of %d does not have the %ss from %d to %d", piece, len(d.Sizes), on, from, to)
	}
	if from == to {
		return nil, nil
	}
	return d.Pieces[piece].Load()
}

// ReadPoints passes on the positions of the points [from, to) of a piece, in order and a few thousand at a time.
// First is the number in the piece of the point that xyz starts with, and xyz is valid only during the call.
// Coordinates that are not finite are refused.
func (d *Data) ReadPoints(piece, from, to int, use func(first int, xyz []float64)) error {
	content, err := d.loadRange(OnPoints, piece, from, to)
	if content == nil || err != nil {
		return err
	}
	return eachChunkOf(content.Points, from, to, func(first int, xyz []float64) error {
		if at := firstNotFinite(xyz); at >= 0 {
			return fault.Inputf("%s: point %d has the coordinate %g, which is not finite", content.Points.Source, first+at/3, xyz[at])
		}
		use(first, xyz)
		return nil
	})
}

// ReadCells returns the cells [from, to) of a piece, checked against their types and the piece's size. Their offsets
// start at 0, and their connectivity numbers the points of the piece. The caller owns the slices.
func (d *Data) ReadCells(piece, from, to int) (Cells, error) {
	content, err := d.loadRange(OnCells, piece, from, to)
	if content == nil || err != nil {
		return Cells{Offsets: []int64{0}}, err
	}
	if content.Cells == nil {
		return Cells{}, fmt.Errorf("dataset: piece %d counts cells, but has no way to read them", piece)
	}
	cells, err := content.Cells(from, to)
	if err == nil {
		cells.renameFirstOrder()
		err = cells.checkRun(from, Size{Points: d.Sizes[piece].Points, Cells: to - from})
	}
	if err != nil {
		return Cells{}, Blame(content.Points.Source, err)
	}
	return cells, nil
}

// ReadRange fills dst with a field on the points or cells of a piece, as [Header.Resolve] says, starting at the one
// numbered from. The range that it returns is that of [Data.ReadBox].
func (d *Data) ReadRange(f Field, piece, from int, dst []float32) (rounded Range, err error) {
	p, err := d.compile(f)
	if err != nil {
		return Range{}, err
	}
	return readRange(d, p, piece, from, dst)
}

// ReadRange64 is [Data.ReadRange] in double precision.
func (d *Data) ReadRange64(f Field, piece, from int, dst []float64) error {
	p, err := d.compile(f)
	if err != nil {
		return err
	}
	p.rounds = false
	_, err = readRange(d, p, piece, from, dst)
	return err
}

func readRange[T Number](d *Data, p *program, piece, from int, dst []T) (rounded Range, err error) {
	to := from + len(dst)
	content, err := d.loadRange(p.result.Association, piece, from, to)
	if content == nil || err != nil {
		return Range{}, err
	}
	if p.stage != nil {
		return readPrepared(d, p, piece, from, dst)
	}
	if d.Kind == KindParticles && p.result.Association == OnCells {
		if err := d.checkCellPerPoint(piece, from, to); err != nil {
			return Range{}, err
		}
	}
	s := newSampler(p, content, nil)
	defer s.close()
	w := storedAs[T](s)
	chunk := max(1, chunkBytes/s.tupleBytes())
	for first := from; first < to; first += chunk {
		part := dst[first-from : min(first+chunk, to)-from]
		if w != nil {
			err = w.loadInto(slicex.View[byte](part), first)
		} else if err = s.load(first, len(part)); err == nil {
			for at := 0; at < len(part); at += maxRun {
				sample(s, part[at:min(at+maxRun, len(part))], first+at)
			}
		}
		if err != nil {
			return Range{}, err
		}
	}
	return s.rounded, nil
}

// cellRun is how many cells are held at a time while they are only checked.
const cellRun = 1 << 16

// CheckCells reads through all the cells of a mesh, and returns the error that drawing them would meet.
func (d *Data) CheckCells() error {
	for piece, size := range d.Sizes {
		for from := 0; from < size.Cells; from += cellRun {
			if _, err := d.ReadCells(piece, from, min(from+cellRun, size.Cells)); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkCellPerPoint refuses the cell data of the particles [from, to), unless cell i is particle i.
func (d *Data) checkCellPerPoint(piece, from, to int) error {
	same := d.Sizes[piece].Cells == d.Sizes[piece].Points
	for first := from; same && first < to; first += cellRun {
		cells, err := d.ReadCells(piece, first, min(first+cellRun, to))
		if err != nil {
			return err
		}
		for i := 0; same && i < len(cells.Types); i++ {
			same = slices.Equal(cells.Corners(i), []int32{int32(first + i)})
		}
	}
	if !same {
		return fault.Inputf("cell data on particles is supported only where vertex i is point i; use an array on points")
	}
	return nil
}

// ids returns the index of the array that numbers the points, or -1.
func (h *Header) ids() int {
	if array := h.Find("id", OnPoints); array >= 0 && h.Arrays[array].Components == 1 {
		return array
	}
	return -1
}

// HasIDs reports whether the points have an array "id" of one component.
func (h *Header) HasIDs() bool { return h.ids() >= 0 }

// ReadIDs fills dst with the low 32 bits of the array "id" of a piece, starting at the point numbered from.
func (d *Data) ReadIDs(piece, from int, dst []uint32) error {
	if !d.HasIDs() {
		return errors.New(`dataset: the points have no array "id"`)
	}
	content, err := d.loadRange(OnPoints, piece, from, from+len(dst))
	if content == nil || err != nil {
		return err
	}
	// Text gives ids as floats, and Go defines their conversion only to a type that holds them.
	return eachChunkOf(content.Columns[d.ids()], from, from+len(dst), func(first int, ids []int64) error {
		convert(dst[first-from:][:len(ids)], ids, 1)
		return nil
	})
}
