package data

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels/curved"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file refines curved cells as they are read, so that all that follows sees linear cells.

// The id of a piece of a curved cell is pieceBit, plus that cell's id times [curved.MostPieces], plus which piece it is.
const pieceBit = 1 << 62

// SourceID returns the place in the data set of the cell with one of the ids of [Cells], or of the curved cell that it is a piece of.
func SourceID(id int64) int64 {
	if id < pieceBit {
		return id
	}
	return (id - pieceBit) / curved.MostPieces
}

// splitCurved refines a run of cells over so many points.
func splitCurved(reader *dataset.Data, r run, cells dataset.Cells, points int) (*curved.Refined, error) {
	return splitCurvedBy(curved.Fineness(reader.Total().Points), reader, r, cells, points)
}

// splitCurvedBy is splitCurved with so many steps from one node to the next.
func splitCurvedBy(fineness int, reader *dataset.Data, r run, cells dataset.Cells, points int) (*curved.Refined, error) {
	c := curved.Cells{Cells: cells, Fineness: fineness, First: r.first}
	if array := reader.Find(dataset.DegreesArray, dataset.OnCells); array >= 0 && reader.Arrays[array].Components == len(c.Degrees) {
		for axis := range c.Degrees {
			c.Degrees[axis] = make([]float32, r.len())
			if _, err := reader.ReadRange(dataset.Field{Name: dataset.Component(dataset.DegreesArray, axis)}, r.piece, r.from, c.Degrees[axis]); err != nil {
				return nil, err
			}
		}
	}
	return c.Split(points)
}

// readCurved is the rest of readRun for a run that has curved cells. It can tell which pieces cross the deal's levels
// only once it has made them, since a cell may bulge across a level that none of its nodes reaches.
func (d *dealer) readCurved(reader *dataset.Data, r run, c *Cells) (*Cells, error) {
	used := compact(c.Connectivity, fromLeast(c.Connectivity))
	if err := d.fillCells(reader, r, c, nil); err != nil {
		return nil, err
	}
	if err := d.fillPoints(c, r.piece, used); err != nil {
		return nil, err
	}
	weights, err := readWeights(reader, r.piece, used)
	if err != nil {
		return nil, err
	}
	refined, err := splitCurved(reader, r, c.Cells, len(used))
	if err != nil {
		return nil, err
	}
	made := refined.Fill(c.Points, c.Values, weights)
	c.IDs = pieceIDs(r, c.Types, refined.From)
	c.Mesh, c.Values = made.Mesh, made.Fields
	if d.Levels != nil {
		d.selectPieces(c)
	}
	return c, nil
}

// pieceIDs returns the ids of the cells that were made from those of a run, which have some types.
func pieceIDs(r run, types []dataset.CellType, from []int32) []int64 {
	ids := make([]int64, len(from))
	for i, cell := range from {
		switch id := int64(r.first) + int64(cell); {
		case !types[cell].Curved():
			ids[i] = id
		case i > 0 && from[i-1] == cell:
			ids[i] = ids[i-1] + 1
		default:
			ids[i] = pieceBit + id*curved.MostPieces
		}
	}
	return ids
}

// selectPieces is selectCells for cells that have their points and values.
func (d *dealer) selectPieces(c *Cells) {
	places, values := slicex.View[mesh.Point](c.Points), make([][]float32, len(c.Values))
	for i, f := range c.Values {
		values[i] = f.Values
	}
	all, _ := sidesOf(d.Levels, d.holding.rim, places, d.Fields, values)
	kept := mesh.KeepMarked(&c.Cells, all, crossing)
	c.IDs = gather(c.IDs, kept)
	for i := range c.Values {
		if f := &c.Values[i]; f.OnCells {
			f.Values = gather(f.Values, kept)
		}
	}
}

// readWeights returns the rational weights of some points, which are in order, or nil if the data has none.
func readWeights(reader *dataset.Data, piece int, points []int32) ([]float32, error) {
	if reader.Find(dataset.WeightsArray, dataset.OnPoints) < 0 {
		return nil, nil
	}
	weights, some := make([]float32, 0, len(points)), make([]float32, chunkPoints)
	for len(points) > 0 {
		first := int(points[0])
		count, _ := slices.BinarySearch(points, int32(min(first+chunkPoints, dataset.MaxPiece)))
		if _, err := reader.ReadRange(dataset.Field{Name: dataset.WeightsArray}, piece, first, some[:int(points[count-1])-first+1]); err != nil {
			return nil, err
		}
		for _, point := range points[:count] {
			weights = append(weights, some[int(point)-first])
		}
		points = points[count:]
	}
	return weights, nil
}

// throughNodes returns a run of cells with linear pieces in the place of curved ones. It reports false if those would
// need more points than the nodes.
func throughNodes(reader *dataset.Data, r run, cells dataset.Cells) (_ dataset.Cells, ok bool, err error) {
	if !curved.Any(cells.Types) {
		return cells, true, nil
	}
	if curved.Fineness(reader.Total().Points) > 1 {
		return cells, false, nil
	}
	refined, err := splitCurved(reader, r, cells, 0)
	if err != nil {
		return cells, false, err
	}
	return refined.Cells, refined.Added == 0, nil
}

// weighCells returns about how many plain cells take as much memory as a mesh's do once they are dealt out. It only sizes
// patches and runs, so it goes by a few cells, and may depend on the executors.
func (s *Step) weighCells(ctx context.Context, src *source) (int, error) {
	if src.header.Made != nil {
		return src.product.surveyed().Cells, nil
	}
	if known := src.weight.Load(); known > 0 {
		return int(known), nil
	}
	weight, err := weigh.Run(ctx, s.Cluster, src.set)
	if err == nil {
		src.weight.Store(int64(weight))
	}
	return weight, err
}

var weigh = NewReduction("data.weigh", func(ctx *promise.Context, part Part, set Set) (int, error) {
	const sample, plainCorners = 128, 24
	reader, err := readers.Get(ctx, set.At(part))
	if err != nil {
		return 0, err
	}
	total := reader.Total()
	runs := runsOf(&reader.Header, dataset.OnCells, within(part.share(&reader.Header, dataset.OnCells, set.Provided()), span{0, sample}), sample)
	if len(runs) == 0 {
		return total.Cells, nil
	}
	cells, err := reader.ReadCells(runs[0].piece, runs[0].from, runs[0].to)
	if err != nil || !curved.Any(cells.Types) {
		if !slices.Contains(cells.Types, dataset.Polyhedron) {
			return total.Cells, err
		}
		return total.Cells * max(1, len(cells.Connectivity)/(plainCorners*len(cells.Types))), err
	}
	refined, err := splitCurved(reader, runs[0], cells, 0)
	if err != nil {
		return 0, err
	}
	// The first cells may be only the triangles of a solid's boundary, so the points have a say too.
	fineness := curved.Fineness(total.Points)
	return max(total.Cells*len(refined.Types)/len(cells.Types), total.Points*fineness*fineness*fineness), nil
}, func(a, b int) int { return max(a, b) })
