package data

import (
	"math/bits"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// readRun reads a run of cells with the points that they use. Cells that are hidden or copy another piece's are empty.
func (d *dealer) readRun(reader *dataset.Data, r run) (c *Cells, err error) {
	c = &Cells{Fields: d.Fields, IDs: make([]int64, r.len())}
	if c.Cells, err = reader.ReadCells(r.piece, r.from, r.to); err != nil {
		return nil, err
	}
	for i := range c.IDs {
		c.IDs[i] = int64(r.first + i)
	}
	if err := hideGhosts(reader, dataset.OnCells, r, c.Types, dataset.EmptyCell); err != nil {
		return nil, err
	}
	used := compact(c.Connectivity)
	c.Points = make([]float32, 3*len(used))
	for i, f := range d.Fields {
		field := mesh.Field{Values: make([]float32, len(used))}
		if d.holding.onCells[i] {
			field = mesh.Field{Values: make([]float32, r.len()), OnCells: true}
			if _, err := reader.ReadRange(f, r.piece, r.from, field.Values); err != nil {
				return nil, err
			}
		}
		c.Values = append(c.Values, field)
	}
	return c, d.fillPoints(c, r.piece, used)
}

// compact numbers the points that some corners use from 0, in their order, and returns the numbers that they had.
func compact(corners []int32) (used []int32) {
	if len(corners) == 0 {
		return nil
	}
	least := slices.Min(corners)
	marks := make([]uint64, (slices.Max(corners)-least)/64+1)
	for _, point := range corners {
		marks[uint32(point-least)/64] |= 1 << (uint32(point-least) % 64)
	}
	before := make([]int32, len(marks))
	for i, word := range marks {
		for before[i] = int32(len(used)); word != 0; word &= word - 1 {
			used = append(used, least+int32(64*i+bits.TrailingZeros64(word)))
		}
	}
	for i, point := range corners {
		at := uint32(point - least)
		corners[i] = before[at/64] + int32(bits.OnesCount64(marks[at/64]&(1<<(at%64)-1)))
	}
	return used
}

// fillPoints gives some cells the places and values of their points, which are in order.
func (d *dealer) fillPoints(c *Cells, piece int, used []int32) error {
	var hidden []bool
	for from := 0; from < len(used); {
		which := chunk{piece, int(used[from]) / chunkPoints}
		count, _ := slices.BinarySearch(used[from:], int32(min((which.Index+1)*chunkPoints, dataset.MaxPiece)))
		d.mu.Lock()
		d.chunks[which] = true
		d.mu.Unlock()
		err := d.ctx.Scoped(func(ctx *promise.Context) error {
			points, err := pointChunks.Get(ctx, chunkKey{d.set, d.Centre, d.Fields, which})
			if err != nil {
				return err
			}
			if points.ghosts != nil && hidden == nil {
				hidden = make([]bool, len(used))
			}
			points.copyTo(c, hidden, from, used[from:from+count])
			return nil
		})
		if from += count; err != nil {
			return err
		}
	}
	for cell := 0; cell < len(c.Types) && hidden != nil; cell++ {
		if slices.ContainsFunc(c.Corners(cell), func(point int32) bool { return hidden[point] }) {
			c.Types[cell] = dataset.EmptyCell
		}
	}
	return nil
}

// chunkPoints is how many of a piece's points are read and cached together while its cells are dealt out.
const chunkPoints = 1 << 14

type chunk struct{ Piece, Index int }

type chunkKey struct {
	Set
	Centre geom.Vec
	Fields []dataset.Field
	Chunk  chunk
}

type pointChunk struct {
	places []mesh.Point
	values [][]float32 // for each field; nil for those on cells
	ghosts []dataset.Ghost
}

func (p *pointChunk) Bytes() int64 { return int64(len(p.places) * (13 + 4*len(p.values))) }

var pointChunks = NewCache("data.pointChunk", func(ctx *promise.Context, k chunkKey) (*pointChunk, error) {
	d, err := readers.Get(ctx, k.Set)
	if err != nil {
		return nil, err
	}
	r := run{piece: k.Chunk.Piece, span: span{k.Chunk.Index * chunkPoints, min((k.Chunk.Index+1)*chunkPoints, d.Sizes[k.Chunk.Piece].Points)}}
	p := &pointChunk{places: make([]mesh.Point, r.len()), values: make([][]float32, len(k.Fields))}
	if err := readPoints(d, r, k.Centre, p.places); err != nil {
		return nil, err
	}
	for i, f := range k.Fields {
		if array, _ := d.Resolve(f); array.Association == dataset.OnPoints {
			p.values[i] = make([]float32, r.len())
			if _, err := d.ReadRange(f, r.piece, r.from, p.values[i]); err != nil {
				return nil, err
			}
		}
	}
	p.ghosts, err = d.ReadGhosts(dataset.OnPoints, r.piece, r.from, r.to)
	return p, err
})

// copyTo writes some of the chunk's points, by their numbers in the piece, to those of c from first on.
func (p *pointChunk) copyTo(c *Cells, hidden []bool, first int, points []int32) {
	places := view[mesh.Point](c.Points)[first:]
	for i, point := range points {
		places[i] = p.places[point%chunkPoints]
	}
	for n, values := range p.values {
		for i := 0; i < len(points) && values != nil; i++ {
			c.Values[n].Values[first+i] = values[points[i]%chunkPoints]
		}
	}
	for i := 0; i < len(points) && p.ghosts != nil; i++ {
		hidden[first+i] = p.ghosts[points[i]%chunkPoints]&dataset.Hidden != 0
	}
}
