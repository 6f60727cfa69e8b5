package openfoam

import (
	"runtime"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// A mesh lists the cells of each face, and drawing needs the faces of each cell. This file turns that round for a run
// of cells, and reads only the blocks of faces that touch it.

const (
	blockFaces  = 1 << 8
	bucketCells = 1 << 11
	// Where cells are numbered with little regard to their faces, a short run would read most of the files. The faces of
	// a longer slab of cells are then gathered, and serve several runs.
	shortestSlab, longestSlab = 1 << 16, 1 << 19
)

// leastSlab is 0 but in tests, whose meshes are too small to need slabs.
var leastSlab int

// faceIndex tells where the faces of some cells lie.
type faceIndex struct {
	// blocks lists, for each bucket of cells, the blocks that hold its faces.
	blocks [][]int32
	// slab is the number of cells whose faces are gathered together, or 0 if each run is read by itself.
	slab int
}

// sides holds the owner and the neighbour of some faces. Both are one more than the cell's number, and 0 means none.
type sides struct{ owner, neighbour []int32 }

func (t *topology) readSides(from, to int, dst *sides) error {
	dst.owner, dst.neighbour = slicex.Resized(dst.owner, to-from), slicex.Resized(dst.neighbour, to-from)
	// Old versions list the neighbour of a boundary face as -1.
	inner := max(min(to, t.neighbour.count)-from, 0)
	clear(dst.neighbour[inner:])
	if err := t.owner.readLabels(from, -1, dst.owner); err != nil {
		return err
	}
	return t.neighbour.readLabels(from, -1, dst.neighbour[:inner])
}

// indexFaces passes over the owners and neighbours of all faces.
func (t *topology) indexFaces(cells int) (*faceIndex, error) {
	const atOnce = 1 << 16
	x := &faceIndex{slab: leastSlab, blocks: make([][]int32, (cells+bucketCells-1)/bucketCells)}
	latest := make([]int32, len(x.blocks)) // one more than the block that each bucket listed last
	var s sides
	for from := 0; from < t.owner.count; from += atOnce {
		if err := t.readSides(from, min(from+atOnce, t.owner.count), &s); err != nil {
			return nil, err
		}
		for at := 0; at < len(s.owner); at += blockFaces {
			block, end := int32((from+at)/blockFaces), min(at+blockFaces, len(s.owner))
			for side, labels := range [][]int32{s.owner[at:end], s.neighbour[at:end]} {
				for _, label := range labels {
					cell := uint32(label - 1)
					if cell >= uint32(cells) {
						if side == 1 && label == 0 {
							continue
						}
						return nil, t.noSuchCell(side, label-1, cells)
					}
					if bucket := cell / bucketCells; latest[bucket] != block+1 {
						latest[bucket], x.blocks[bucket] = block+1, append(x.blocks[bucket], block)
					}
				}
			}
		}
	}
	x.chooseSlab(cells, 1+t.owner.count/blockFaces)
	return x, nil
}

// chooseSlab takes the shortest slabs with which the files are read no more than a few times over.
func (x *faceIndex) chooseSlab(cells, blocks int) {
	const mostTimesOver = 4
	for size := shortestSlab; size < min(cells, longestSlab); size *= 2 {
		read := 0
		for from := 0; from < cells; from += size {
			read += len(x.blocksOf(from, min(from+size, cells)))
		}
		if read <= mostTimesOver*blocks {
			return
		}
		x.slab = 2 * size
	}
}

// blocksOf returns, in order, the blocks that hold the faces of the cells [from, to).
func (x *faceIndex) blocksOf(from, to int) (blocks []int32) {
	var listed []bool
	for _, bucket := range x.blocks[from/bucketCells : (to+bucketCells-1)/bucketCells] {
		if n := len(bucket); n > 0 && int(bucket[n-1]) >= len(listed) {
			listed = append(listed, make([]bool, int(bucket[n-1])+1-len(listed))...)
		}
		for _, block := range bucket {
			if !listed[block] {
				listed[block], blocks = true, append(blocks, block)
			}
		}
	}
	slices.Sort(blocks)
	return blocks
}

// cellFaces holds the faces of a run of cells.
type cellFaces struct {
	polygons
	// first is the number of the run's first cell. The uses of cell first+i are uses[starts[i]:starts[i+1]].
	first  int
	starts []int32
	uses   []faceUse

	// cells holds, at the place of each use, the cell's place in the run, or its length for a cell outside it.
	cells []int32
	read  struct {
		sides
		polygons
	}
}

// faceUse is twice the place of a face among the polygons, plus one if the face points into the cell.
type faceUse int32

func (u faceUse) face() int    { return int(u >> 1) }
func (u faceUse) inward() bool { return u&1 != 0 }

func (c *cellFaces) of(cell int) []faceUse {
	return c.uses[c.starts[cell-c.first]:c.starts[cell-c.first+1]]
}

var (
	spareCellFaces = sync.Pool{New: func() any { return new(cellFaces) }}
	slabs          = recent.Cache[slabKey, *cellFaces]{Least: runtime.GOMAXPROCS(0) + 1}
)

type slabKey struct {
	index *faceIndex
	first int
}

// eachRun passes the faces of the cells [from, to) to use, in one or more runs.
func (m *mesh) eachRun(from, to int, use func(faces *cellFaces, from, to int) error) error {
	t, err := m.topology()
	if err != nil {
		return err
	}
	x, err := m.index()
	if err != nil {
		return err
	}
	own := spareCellFaces.Get().(*cellFaces)
	defer spareCellFaces.Put(own)
	var end int
	for ; from < to && err == nil; from = end {
		faces := own
		if x.slab == 0 {
			end = min(from+2*shortestSlab, to)
			err = own.gather(t, x, from, end)
		} else {
			first := from / x.slab * x.slab
			end = min(first+x.slab, to)
			faces, err = slabs.Get(slabKey{x, first}, 0, func() (*cellFaces, error) {
				slab := new(cellFaces)
				defer func() { slab.cells = nil }()
				return slab, slab.gather(t, x, first, min(first+x.slab, m.size.Cells))
			})
		}
		if err == nil {
			err = use(faces, from, end)
		}
	}
	return err
}

func (c *cellFaces) gather(t *topology, x *faceIndex, from, to int) error {
	// Reading through a short gap costs less than another read.
	const longestGap, longestRead = 3, 64
	c.first, c.cells = from, c.cells[:0]
	c.reset()
	for blocks := x.blocksOf(from, to); len(blocks) > 0; {
		n := 1
		for n < len(blocks) && blocks[n]-blocks[n-1] <= longestGap && blocks[n]-blocks[0] < longestRead {
			n++
		}
		first, end := int(blocks[0])*blockFaces, min(int(blocks[n-1]+1)*blockFaces, t.owner.count)
		if err := t.readSides(first, end, &c.read.sides); err != nil {
			return err
		}
		if err := t.faces.read(first, end, &c.read.polygons); err != nil {
			return err
		}
		if len(c.points)+len(c.read.points) > dataset.MaxPiece/4 {
			return t.tooManyFaces(from, to)
		}
		c.keep(to - from)
		blocks = blocks[n:]
	}
	c.sortByCell(to - from)
	return nil
}

// keep takes from the faces just read those that touch the run, a stretch at a time.
func (c *cellFaces) keep(length int) {
	owner, neighbour := c.read.owner, c.read.neighbour[:len(c.read.owner)]
	base, outside := uint32(c.first+1), uint32(length)
	for i := 0; i < len(owner); i++ {
		first, cells := i, c.cells
		for ; i < len(owner); i++ {
			a, b := min(uint32(owner[i])-base, outside), min(uint32(neighbour[i])-base, outside)
			if a == outside && b == outside {
				break
			}
			cells = append(cells, int32(a), int32(b))
		}
		if c.cells = cells; i > first {
			c.append(&c.read.polygons, first, i)
		}
	}
}

// sortByCell lists the faces of each cell, in the order of the file.
func (c *cellFaces) sortByCell(length int) {
	starts := slicex.Resized(c.starts, length+3)
	clear(starts)
	for _, cell := range c.cells {
		starts[cell+2]++
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	uses := slicex.Resized(c.uses, len(c.cells))
	for use, cell := range c.cells {
		uses[starts[cell+1]] = faceUse(use)
		starts[cell+1]++
	}
	c.starts, c.uses = starts, uses
}
