package data

import (
	"math/bits"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/kernels/curved"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// readRun reads a run of cells with the points that they use.
func (d *dealer) readRun(reader *dataset.Data, r run) (c *Cells, err error) {
	c = &Cells{Fields: d.Fields, Values: make([]mesh.Field, len(d.Fields))}
	if c.Cells, err = readShownCells(reader, r); err != nil || len(c.Connectivity) == 0 {
		return new(Cells), err
	}
	if curved.Any(c.Types) {
		return d.readCurved(reader, r, c)
	}
	points := fromLeast(c.Connectivity)
	kept, err := d.selectCells(c, r.piece, points)
	if err != nil || len(c.Types) == 0 {
		return c, err
	}
	c.IDs = make([]int64, len(c.Types))
	for i := range c.IDs {
		if c.IDs[i] = int64(r.first + i); kept != nil {
			c.IDs[i] = int64(r.first) + int64(kept[i])
		}
	}
	if err := d.fillCells(reader, r, c, kept); err != nil {
		return nil, err
	}
	return c, d.fillPoints(c, r.piece, compact(c.Connectivity, points))
}

// fillCells gives the kept ones of a run of cells their values, or all of them if kept is nil.
func (d *dealer) fillCells(reader *dataset.Data, r run, c *Cells, kept []int32) error {
	for i, onCells := range d.holding.onCells {
		if !onCells {
			continue
		}
		values := make([]float32, r.len())
		if _, err := reader.ReadRange(d.Fields[i], r.piece, r.from, values); err != nil {
			return err
		}
		if kept != nil {
			values = gather(values, kept)
		}
		c.Values[i] = mesh.Field{Values: values, OnCells: true}
	}
	return nil
}

// readShownCells reads a run of cells. Those that are hidden or copy another piece's are empty.
func readShownCells(reader *dataset.Data, r run) (dataset.Cells, error) {
	cells, err := reader.ReadCells(r.piece, r.from, r.to)
	if err != nil {
		return cells, err
	}
	return cells, hideGhosts(reader, dataset.OnCells, r, cells.Types, dataset.EmptyCell)
}

// fromLeast counts some corners from the least of them, and returns the points from that one to the greatest.
func fromLeast(corners []int32) span {
	least, greatest := bulk.Extremes(corners)
	bulk.Subtract(corners, least)
	return span{int(least), int(greatest) + 1}
}

// selectCells drops the cells that cross none of the deal's levels, if it has any, and returns the indices of the rest.
// Their corners count from the first of some points.
func (d *dealer) selectCells(c *Cells, piece int, points span) (kept []int32, err error) {
	if d.Levels == nil {
		return nil, nil
	}
	first := points.from / chunkPoints * chunkPoints
	all, union := make([]sides, 0, points.to-first+chunkPoints), sides(0)
	for at := first; at < points.to && err == nil; at += chunkPoints {
		err = d.withChunk(chunk{piece, at / chunkPoints}, func(p *pointChunk) { all, union = append(all, p.sides...), union|p.anySides })
	}
	if err != nil || !crossing[union] {
		c.Types = nil
		return nil, err
	}
	return mesh.KeepMarked(&c.Cells, all[points.from-first:], crossing), nil
}

// compact numbers the points that some corners use from 0, in their order, and returns the numbers that they had. The
// corners count from the first of some points. If they lie close together, the few between them come along, which is
// quicker than leaving them out.
func compact(corners []int32, points span) (used []int32) {
	least := int32(points.from)
	if 3*points.len() <= len(corners) {
		used = make([]int32, points.len())
		for i := range used {
			used[i] = least + int32(i)
		}
		return used
	}
	marks := make([]uint64, points.len()/64+1)
	for _, point := range corners {
		marks[uint32(point)/64] |= 1 << (uint32(point) % 64)
	}
	before, count := make([]int32, len(marks)), 0
	for i, word := range marks {
		before[i], count = int32(count), count+bits.OnesCount64(word)
	}
	used = make([]int32, count)
	for i, point := range corners {
		at := uint32(point)
		index := before[at/64] + int32(bits.OnesCount64(marks[at/64]&(1<<(at%64)-1)))
		corners[i], used[index] = index, least+point
	}
	return used
}

// fillPoints gives some cells the places and values of their points, which are in order.
func (d *dealer) fillPoints(c *Cells, piece int, used []int32) (err error) {
	c.Points = make([]float32, 3*len(used))
	for i := range c.Values {
		if !c.Values[i].OnCells {
			c.Values[i].Values = make([]float32, len(used))
		}
	}
	var hidden []bool
	for from, count := 0, 0; from < len(used) && err == nil; from += count {
		which := chunk{piece, int(used[from]) / chunkPoints}
		count, _ = slices.BinarySearch(used[from:], int32(min((which.Index+1)*chunkPoints, dataset.MaxPiece)))
		err = d.withChunk(which, func(p *pointChunk) {
			if p.ghosts != nil && hidden == nil {
				hidden = make([]bool, len(used))
			}
			p.copyTo(c, hidden, from, used[from:from+count])
		})
	}
	for cell := 0; cell < len(c.Types) && hidden != nil; cell++ {
		if slices.ContainsFunc(c.Corners(cell), func(point int32) bool { return hidden[point] }) {
			c.Types[cell] = dataset.EmptyCell
		}
	}
	return err
}

// withChunk lends a chunk of points to use. Cells in random order use all the points of their piece, and every part
// would end up holding them all, so only the first few shares' worth stay cached.
func (d *dealer) withChunk(which chunk, use func(*pointChunk)) error {
	const shares, fewest = 2, 16
	key := chunkKey{d.Mesh.At(d.set.Part), d.Centre, d.Fields, d.Levels, d.Operands, which}
	d.mu.Lock()
	if len(d.chunks) < max(shares*d.Points/(chunkPoints*d.set.Part.Of), fewest) {
		d.chunks[which] = true
	} else if !d.chunks[which] {
		defer pointChunks.Drop(d.ctx, key)
	}
	d.mu.Unlock()
	return d.ctx.Scoped(func(ctx *promise.Context) error {
		points, err := pointChunks.Get(ctx, key)
		if err == nil {
			use(points)
		}
		return err
	})
}

// chunkPoints is how many of a piece's points are read and cached together while its cells are dealt out.
const chunkPoints = 1 << 14

type chunk struct{ Piece, Index int }

func (c chunk) points(d *dataset.Data) run {
	return run{piece: c.Piece, span: span{c.Index * chunkPoints, min((c.Index+1)*chunkPoints, d.Sizes[c.Piece].Points)}}
}

type chunkKey struct {
	Mesh
	Centre   geom.Vec
	Fields   []dataset.Field
	Levels   []Level
	Operands *operands
	Chunk    chunk
}

func (k chunkKey) Owner() StepID { return k.Set.Step }

type pointChunk struct {
	places []mesh.Point
	values [][]float32 // for each field; nil for those on cells
	ghosts []dataset.Ghost

	sides    []sides
	anySides sides
}

var spareChunks spare.Pool[pointChunk]

// Close lets the chunk's memory be used again.
func (p *pointChunk) Close() error {
	p.sides, p.anySides = nil, 0
	spareChunks.Put(p)
	return nil
}

func (p *pointChunk) Bytes() int64 { return int64(len(p.places) * (14 + 4*len(p.values))) }

var pointChunks = NewCache("data.pointChunk", func(ctx *promise.Context, k chunkKey) (*pointChunk, error) {
	d, err := readers.Get(ctx, k.Set)
	if err != nil {
		return nil, err
	}
	r := k.Chunk.points(d)
	if k.Operands != nil {
		return k.Operands.readChunk(k.Set.Part, d, r, k.Centre)
	}
	h, err := k.holding()
	if err != nil {
		return nil, err
	}
	p, err := readChunk(d, r, k.Centre, k.Fields, func(field int) bool { return h.onCells[field] })
	if err == nil && k.Levels != nil {
		p.sides, p.anySides = sidesOf(k.Levels, h.rim, p.places, k.Fields, p.values)
	}
	return p, err
})

func readChunk(d *dataset.Data, r run, centre geom.Vec, fields []dataset.Field, onCells func(field int) bool) (p *pointChunk, err error) {
	p = spareChunks.Get()
	p.places, p.values = slicex.Resized(p.places, r.len()), slicex.Resized(p.values, len(fields))
	if err := readPoints(d, r, centre, p.places); err != nil {
		return nil, err
	}
	for i, f := range fields {
		if onCells(i) {
			p.values[i] = nil
			continue
		}
		p.values[i] = slicex.Resized(p.values[i], r.len())
		if _, err := d.ReadRange(f, r.piece, r.from, p.values[i]); err != nil {
			return nil, err
		}
	}
	p.ghosts, err = d.ReadGhosts(dataset.OnPoints, r.piece, r.from, r.to)
	return p, err
}

// copyTo writes some of the chunk's points, by their numbers in the piece, to those of c from first on.
func (p *pointChunk) copyTo(c *Cells, hidden []bool, first int, points []int32) {
	start := points[0] / chunkPoints * chunkPoints
	pick(slicex.View[mesh.Point](c.Points)[first:], p.places, points, start)
	for n, values := range p.values {
		if values != nil {
			pick(c.Values[n].Values[first:], values, points, start)
		}
	}
	for i := 0; i < len(points) && p.ghosts != nil; i++ {
		hidden[first+i] = p.ghosts[points[i]%chunkPoints]&dataset.Hidden != 0
	}
}
