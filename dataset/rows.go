package dataset

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// maxGap is the most unwanted bytes between two rows that are read through; a disk page is read whole anyway.
const maxGap = 4096

// rowRead copies the part of a piece that lies in a box, in the order in which it is stored.
type rowRead[T Number] struct {
	*boxRead[T]
	sampler *sampler
	// all has that sampler, and then one for each of the other programs.
	all []*sampler
	// fast and slow are the axes that run fastest and slowest in the file. Axis 1 is always between them.
	fast, slow int
	held, want Box
	// at is the first sample of the run being computed.
	at      [3]int
	scratch []T
	flags   []uint8
}

func (r *boxRead[T]) readPiece(content *Content, held Box) error {
	rows := rowRead[T]{boxRead: r, slow: 2, held: held, want: held.Intersect(r.box)}
	if content.Extent != nil {
		rows.held = r.program.result.Association.Samples(*content.Extent)
	}
	if content.transposed() {
		rows.fast, rows.slow = 2, 0
	}
	rows.sampler = newSampler(r.program, content, rows.position)
	defer rows.sampler.close()
	rows.all = []*sampler{rows.sampler}
	for _, p := range r.others {
		rows.all = append(rows.all, rows.sampler.beside(p))
	}
	if r.owned != nil {
		rows.sampler.use(r.data.ghosts(r.program.result.Association))
	}
	read := rows.readPlanes
	if step := r.stride[rows.slow]; (step == 1 || step == -1) && r.isSimple() && rows.want.Dims()[rows.slow] >= 2*tileDepth {
		read = rows.readTiles
	}
	err := read(rows.want)
	r.rounded = r.rounded.Union(rows.sampler.rounded)
	return err
}

// isSimple reports whether there is one program, and no flags.
func (r *boxRead[T]) isSimple() bool { return r.owned == nil && len(r.others) == 0 }

func (r *rowRead[T]) readPlanes(box Box) error {
	for start := box.Min; start[r.slow] < box.Max[r.slow]; start[r.slow]++ {
		if err := r.readPlane(start); err != nil {
			return err
		}
	}
	return nil
}

const (
	// tileDepth is the values in a cache line.
	tileDepth = 16
	// tileSamples is about what the second cache holds.
	tileSamples = 1 << 18
)

// readTiles serves a file whose slowest axis is x. Placing its samples one by one would miss the cache for
// each, so a tile of a few planes is read as it is stored, and then written out turned.
func (r *rowRead[T]) readTiles(box Box) error {
	dims, out := box.Dims(), r.boxRead
	depth, rows := min(tileDepth, dims[r.slow]/8), dims[1] // the scratch stays within an eighth of the result
	if !r.sampler.chunked() && !r.sampler.sequential() {
		// Where the file can be read in any order, a part of more planes gives longer runs to write.
		depth = min(4*tileDepth, dims[r.slow])
		rows = max(min(tileSamples/(depth*dims[r.fast]), dims[1]/8), 1)
	}
	pitch := dims[r.fast]*rows + tileDepth // padded, so that the planes do not compete for cache sets
	var buffer scratch.Buffer
	defer buffer.Release()
	tile := *out
	tile.dst, tile.base = scratch.Borrow[T](&buffer, depth*pitch), 0
	tile.stride[r.fast], tile.stride[1], tile.stride[r.slow] = 1, dims[r.fast], pitch
	r.boxRead = &tile
	for start := box.Min; start[r.slow] < box.Max[r.slow]; start[r.slow] += depth {
		for start[1] = box.Min[1]; start[1] < box.Max[1]; start[1] += rows {
			tile.box = Box{Min: start, Max: box.Max}
			tile.box.Max[r.slow], tile.box.Max[1] = min(start[r.slow]+depth, box.Max[r.slow]), min(start[1]+rows, box.Max[1])
			r.want = tile.box
			if err := r.readPlanes(tile.box); err != nil {
				return err
			}
			r.turnInto(out)
		}
	}
	return nil
}

// turnInto copies the tile that has been read to its place, where its slowest axis runs fastest.
func (r *rowRead[T]) turnInto(out *boxRead[T]) {
	dims, corner := r.box.Dims(), out.offset(r.box.Min)
	planes, pitch, step, apart := dims[r.slow], r.stride[r.slow], out.stride[r.slow], out.stride[r.fast]
	for i := 0; i < dims[r.fast]; i += bulk.Strip {
		columns := min(bulk.Strip, dims[r.fast]-i)
		for j := range dims[1] {
			from, to := j*r.stride[1]+i, corner+j*out.stride[1]+i*apart
			if step == 1 && apart > 0 {
				bulk.Transpose(out.dst[to:], apart, r.dst[from:], pitch, planes, columns)
				continue
			}
			for column := range columns {
				for k := range planes {
					out.dst[to+column*apart+k*step] = r.dst[from+column+k*pitch]
				}
			}
		}
	}
}

// tuple returns the place of a sample in the piece's columns.
func (r *rowRead[T]) tuple(p [3]int) int {
	dims, lo := r.held.Dims(), r.held.Min
	return ((p[r.slow]-lo[r.slow])*dims[1]+p[1]-lo[1])*dims[r.fast] + p[r.fast] - lo[r.fast]
}

func (r *rowRead[T]) readPlane(start [3]int) error {
	width, pitch := r.want.Dims()[r.fast], r.held.Dims()[r.fast]
	if done, err := r.readInPlace(start, width, pitch); done {
		return err
	}
	chunk := max(1, chunkBytes/r.sampler.tupleBytes())
	batch := 1
	if pitch == width || !r.sampler.chunked() && (pitch-width)*r.sampler.tupleBytes() <= maxGap {
		batch = max(1, chunk/pitch)
	}
	for p := start; p[1] < r.want.Max[1]; p[1] += batch {
		rows := min(batch, r.want.Max[1]-p[1])
		for q := p; q[r.fast] < r.want.Max[r.fast]; q[r.fast] += chunk {
			n := min(chunk, r.want.Max[r.fast]-q[r.fast])
			if err := r.sampler.load(r.tuple(q), (rows-1)*pitch+n); err != nil {
				return err
			}
			r.emitRows(q, n, rows)
		}
	}
	return nil
}

// readInPlace reads a plane straight into dst, if it is stored as it is wanted.
func (r *rowRead[T]) readInPlace(start [3]int, width, pitch int) (done bool, err error) {
	w := storedAs[T](r.sampler)
	if w == nil || !r.isSimple() || width != pitch || r.stride[r.fast] != 1 || r.stride[1] != width {
		return false, nil
	}
	plane := r.dst[r.offset(start):][:width*r.want.Dims()[1]]
	return true, w.loadInto(slicex.View[byte](plane), r.tuple(start))
}

func (r *rowRead[T]) emitRows(start [3]int, width, rows int) {
	for row := range rows {
		for done := 0; done < width; done += maxRun {
			r.at = start
			r.at[1] += row
			r.at[r.fast] += done
			for i, s := range r.all {
				r.emit(s, r.offset(r.at)+i*r.apart, min(maxRun, width-done))
			}
		}
	}
}

// emit computes n samples from r.at along the fast axis, and puts them in dst from to on.
func (r *rowRead[T]) emit(s *sampler, to, n int) {
	first, step := r.tuple(r.at), r.stride[r.fast]
	if step == 1 && r.owned == nil {
		sample(s, r.dst[to:to+n], first)
		return
	}
	r.scratch = slicex.Resized(r.scratch, n)
	sample(s, r.scratch, first)
	if r.owned != nil {
		r.emitFlagged(first, to, step)
		return
	}
	for i, v := range r.scratch {
		r.dst[to+i*step] = v
	}
}

func (r *rowRead[T]) emitFlagged(first, to, step int) {
	ghosts := r.data.ghosts(r.program.result.Association)
	array := r.data.Arrays[ghosts]
	r.flags = slicex.Resized(r.flags, len(r.scratch))
	readComponent(r.flags, r.sampler.windows[ghosts], 0, first)
	next := r.at
	next[r.fast]++
	bit, bitStep := r.box.Index(r.at), r.box.Index(next)-r.box.Index(r.at)
	for i, v := range r.scratch {
		word, mask := &r.owned[(bit+i*bitStep)/64], uint64(1)<<((bit+i*bitStep)%64)
		ghost := array.classify(r.flags[i])
		isDuplicate := ghost&Duplicate != 0
		if isDuplicate && *word&mask != 0 {
			continue
		}
		if !isDuplicate {
			*word |= mask
		}
		if r.mode == hideGhosts && ghost.leavesOut(array.Association) {
			v = T(math.NaN())
		}
		r.dst[to+i*step] = v
	}
}

// position fills dst with a world coordinate of the run being computed. A cell's is its centre.
func (r *rowRead[T]) position(dst []float64, world int) {
	if world == levelComponent {
		for n := range dst {
			dst[n] = float64(*r.data.OfLevel)
		}
		return
	}
	grid, on := r.data.Grid, r.program.result.Association
	if o := r.data.Oblique; o != nil {
		var ijk [3]float64
		for a, i := range r.at {
			if ijk[a] = float64(i); on == OnCells {
				ijk[a] += 0.5
			}
		}
		for n := range dst {
			dst[n] = o.at(world, ijk)
			ijk[r.fast]++
		}
		return
	}
	for a, axis := range r.data.axes() {
		if axis.World != world {
			continue
		}
		for n := range dst {
			i := r.at[a]
			if a == r.fast {
				i += n
			}
			if axis.Reversed {
				i = grid.Samples(on).Max[world] - 1 - i
			}
			dst[n] = grid.Position(world, i)
			if on == OnCells {
				dst[n] = (dst[n] + grid.Position(world, min(i+1, grid.Dims[world]-1))) / 2
			}
		}
	}
}
