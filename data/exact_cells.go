package data

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// ExactCells is some consecutive cells of a mesh, or some particles, in double precision. Cells that are hidden or copy
// another piece's are empty, and some points may be in no cell.
type ExactCells struct {
	dataset.Cells
	Points  []float64
	Values  [][]float64 // for each field
	OnCells []bool      // likewise

	run    run
	ghosts []dataset.Ghost // of the points, or nil
	// The points' numbers in their piece are those of used, or else they go on from firstPoint.
	used       []int32
	firstPoint int
}

// First returns the place of the first cell or particle in the whole data set.
func (c *ExactCells) First() int { return c.run.first }

// Piece returns the number of the piece that has the cells.
func (c *ExactCells) Piece() int { return c.run.piece }

// Number returns the number of a point in its piece.
func (c *ExactCells) Number(point int32) int32 {
	if c.used != nil {
		return c.used[point]
	}
	return int32(c.firstPoint) + point
}

func (c *ExactCells) numbers() []int32 {
	numbers := make([]int32, len(c.Points)/3)
	for i := range numbers {
		numbers[i] = c.Number(int32(i))
	}
	return numbers
}

// Bytes returns the memory of the points and the values.
func (c *ExactCells) Bytes() int64 { return int64(8*len(c.Points)/3*(3+len(c.Values)) + len(c.ghosts)) }

// Cells passes a part's share of a mesh to use, on the task's threads and in any order. They are valid only during the
// call. Particles come as cells of one point.
func (w ExactSweep) Cells(ctx *promise.Context, part Part, use func(*ExactCells) error) error {
	r, err := w.open(ctx, part)
	if err != nil {
		return err
	}
	if HasCells(&r.reader.Header) {
		return r.eachRunOfCells(use)
	}
	return r.eachRunOfPoints(true, func(c *ExactCells) error {
		c.Cells = dataset.Cells{}
		for i := range c.run.len() {
			if c.Append(dataset.Vertex, []int32{int32(i)}); c.ghosts != nil && c.ghosts[i] != 0 {
				c.Types[i] = dataset.EmptyCell
			}
		}
		return use(c)
	})
}

// CellsBetween is [ExactSweep.Cells] for some of a mesh's cells, counted through all its pieces. They must be of the
// part's [Part.Share], unless they are in a file and the fields have no stages.
func (w ExactSweep) CellsBetween(ctx *promise.Context, part Part, from, to int, use func(*ExactCells) error) error {
	r, err := w.open(ctx, part)
	if err != nil {
		return err
	}
	r.only = []span{{from, to}}
	return r.eachRunOfCells(use)
}

var spareExactCells spare.Pool[ExactCells]

// eachRun gives use the memory for each of the part's runs of points or cells.
func (r *exactReader) eachRun(on dataset.Association, use func(*ExactCells) error) error {
	h, spans := &r.reader.Header, r.only
	if spans == nil {
		spans = r.Set.Part.share(h, on, r.Set.Provided())
	}
	runs := runsOf(h, on, spans, r.mostInHand(WorkingCellBytes+16*len(r.Fields), 1<<10, 2*runLength))
	return r.Set.eachRun(r.ctx, r.reader, runs, func(i int) error {
		defer CollectGarbage(r.ctx)
		c := spareExactCells.Get()
		defer spareExactCells.Put(c)
		c.run, c.used, c.firstPoint = runs[i], nil, runs[i].from
		c.Values, c.OnCells = slicex.Resized(c.Values, len(r.Fields)), r.onCells
		return use(c)
	})
}

// eachRunOfPoints reads all fields as if they were on points, as a particle's are.
func (r *exactReader) eachRunOfPoints(withPlaces bool, use func(*ExactCells) error) error {
	return r.eachRun(dataset.OnPoints, func(c *ExactCells) error {
		c.OnCells = make([]bool, len(r.Fields))
		if err := c.readPoints(r.reader, &r.ExactSweep, c.run, withPlaces); err != nil {
			return err
		}
		return use(c)
	})
}

// readRun reads one field of some points or cells.
func (w *ExactSweep) readRun(d *dataset.Data, f dataset.Field, r run, dst []float64) error {
	if w.KeepsBits {
		if array, err := d.Resolve(f); err == nil && array.Type.Size() == 8 {
			return d.ReadRangeAs(f, r.piece, r.from, array.Type, Bytes(dst))
		}
	}
	return d.ReadRange64(f, r.piece, r.from, dst)
}

// readPoints reads the ghost flags of some points, their values, and perhaps their places.
func (c *ExactCells) readPoints(d *dataset.Data, w *ExactSweep, points run, withPlaces bool) (err error) {
	for i, f := range w.Fields {
		if c.OnCells[i] {
			continue
		}
		c.Values[i] = slicex.Resized(c.Values[i], points.len())
		if err := w.readRun(d, f, points, c.Values[i]); err != nil {
			return err
		}
	}
	if c.ghosts, err = d.ReadGhosts(dataset.OnPoints, points.piece, points.from, points.to); err != nil || !withPlaces {
		return err
	}
	c.Points = slicex.Resized(c.Points, 3*points.len())
	return d.ReadPoints(points.piece, points.from, points.to, func(first int, xyz []float64) { copy(c.Points[3*(first-points.from):], xyz) })
}

func (r *exactReader) eachRunOfCells(use func(*ExactCells) error) error {
	defer exactChunks.Forget(r.ctx, r.Set.Step, func(k exactChunkKey) bool { return k.Set.Part == r.Set.Part })
	return r.eachRun(dataset.OnCells, func(c *ExactCells) (err error) {
		if c.Cells, err = readShownCells(r.reader, c.run); err != nil || len(c.Connectivity) == 0 {
			return err
		}
		defer c.Release()
		for i, f := range r.Fields {
			if c.OnCells[i] && err == nil {
				c.Values[i] = slicex.Resized(c.Values[i], c.run.len())
				err = r.readRun(r.reader, f, c.run, c.Values[i])
			}
		}
		if err == nil {
			err = r.readCorners(c)
		}
		if err != nil {
			return err
		}
		hideCellsAt(&c.Cells, c.ghosts)
		return use(c)
	})
}

// readCorners reads the points that some cells use. Mostly they lie close together in the file, and all from the
// first to the last are read. Otherwise they are picked from chunks, which stay for other runs.
func (r *exactReader) readCorners(c *ExactCells) error {
	points := fromLeast(c.Connectivity)
	if c.firstPoint = points.from; points.len() <= max(len(c.Connectivity)/2, 2*len(c.Types), chunkPoints) {
		return c.readPoints(r.reader, &r.ExactSweep, run{span: points, piece: c.run.piece}, true)
	}
	c.used = compact(c.Connectivity, points)
	c.Points, c.ghosts = c.Points[:0], c.ghosts[:0]
	for i := range c.Values {
		if !c.OnCells[i] {
			c.Values[i] = c.Values[i][:0]
		}
	}
	for used := c.used; len(used) > 0; {
		key := exactChunkKey{r.ExactSweep, r.onCells, chunk{c.run.piece, int(used[0]) / chunkPoints}}
		count, _ := slices.BinarySearch(used, int32(min((key.Chunk.Index+1)*chunkPoints, dataset.MaxPiece)))
		err := r.ctx.Scoped(func(ctx *promise.Context) error {
			from, err := exactChunks.Get(ctx, key)
			if err == nil {
				c.addPoints(from, used[:count])
			}
			return err
		})
		if used = used[count:]; err != nil {
			return err
		}
	}
	return nil
}

// addPoints appends some of a chunk's points, by their numbers in the piece.
func (c *ExactCells) addPoints(from *ExactCells, points []int32) {
	for _, point := range points {
		at := int(point) % chunkPoints
		if c.Points = append(c.Points, from.Points[3*at], from.Points[3*at+1], from.Points[3*at+2]); from.ghosts != nil {
			c.ghosts = append(c.ghosts, from.ghosts[at])
		}
		for i, values := range from.Values {
			if !c.OnCells[i] {
				c.Values[i] = append(c.Values[i], values[at])
			}
		}
	}
}

type exactChunkKey struct {
	ExactSweep
	OnCells []bool
	Chunk   chunk
}

func (k exactChunkKey) Owner() StepID { return k.Set.Step }

var exactChunks = NewCache("data.exactChunk", func(ctx *promise.Context, k exactChunkKey) (*ExactCells, error) {
	d, err := readers.Get(ctx, k.Set)
	if err != nil {
		return nil, err
	}
	c := &ExactCells{Values: make([][]float64, len(k.Fields)), OnCells: slices.Clone(k.OnCells)}
	return c, c.readPoints(d, &k.ExactSweep, k.Chunk.points(d), true)
})
