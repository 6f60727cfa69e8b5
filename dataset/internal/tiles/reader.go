package tiles

import (
	"io"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/parallel"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/internal/strided"
)

// reader gives one goroutine the values of a selection, from the tiles that hold them.
type reader struct {
	Slab
	array *Array
	bytes dataset.Bytes
	// along counts the tiles on each axis. A step along an axis moves by pitch in the selection, and by tilePitch in a tile.
	along, pitch, tilePitch []int

	// held keeps the tiles of one layer from the cache's evictions, since each row of a box comes back to them.
	held  map[int]*tile
	layer int

	low, count []int
	parts      []part
}

// part is what one tile holds of a box: the part starts at from in the tile, and at to in the box.
type part struct {
	number, from, to int
	box              strided.Runs
}

func (r *reader) ReadAt(p []byte, offset int64) (n int, err error) {
	size := r.array.Size
	p, wanted := p[:max(0, min(int64(len(p)), int64(product(r.Count)*size)-offset))], len(p)
	for n < len(p) && err == nil {
		at := int(offset) + n
		var done int
		if at%size == 0 && len(p)-n >= size {
			done, err = r.readBox(p[n:], at)
		} else {
			element := make([]byte, size)
			_, err = r.readBox(element, at-at%size)
			done = copy(p[n:], element[at%size:])
		}
		n += done
	}
	if err != nil {
		return 0, r.array.Blame(err)
	}
	if n < wanted {
		return n, io.EOF
	}
	return n, nil
}

// readBox reads the largest box of the selection that starts at an offset and fits dst, and returns its size.
func (r *reader) readBox(dst []byte, offset int) (size int, err error) {
	r.low, r.count, r.parts, size = r.low[:0], r.count[:0], r.parts[:0], r.array.Size
	for axis, pitch := range r.pitch {
		low, count := offset/pitch, 1
		if offset %= pitch; offset == 0 {
			count = max(1, min(r.Count[axis]-low, len(dst)/pitch))
		}
		r.low, r.count, size = append(r.low, low), append(r.count, count), size*count
	}
	r.cut(0, part{}, make([]strided.Step, 0, len(r.pitch)))
	if err := r.hold(); err != nil {
		return 0, err
	}
	for _, p := range r.parts {
		if t := r.held[p.number]; t != nil {
			p.box.Copy(dst[p.to:], t.data[p.from:])
			t.served.Add(int64(p.box.Bytes()))
		} else if err := stream.ReadFull(r.bytes, dst[p.to:][:p.box.Length], r.array.PlainAt(p.number)+int64(p.from)); err != nil {
			return 0, err
		}
	}
	return size, nil
}

// cut lists the parts of the box, from an axis on.
func (r *reader) cut(axis int, p part, outer []strided.Step) {
	if axis == len(r.pitch) {
		p.box = strided.Simplify(r.array.Size, outer)
		r.parts = append(r.parts, p)
		return
	}
	side, stride := r.array.Tile[axis], r.Stride[axis]
	for done := 0; done < r.count[axis]; {
		at := r.Start[axis] + (r.low[axis]+done)*stride
		count := min(r.count[axis]-done, (side-1-at%side)/stride+1)
		next := part{number: p.number*r.along[axis] + at/side, from: p.from + at%side*r.tilePitch[axis], to: p.to + done*r.pitch[axis]}
		r.cut(axis+1, next, append(outer, strided.Step{Count: count, To: r.pitch[axis], From: stride * r.tilePitch[axis]}))
		done += count
	}
}

// hold makes sure of the tiles of the box's parts, except for those parts that are better read straight from the file.
func (r *reader) hold() error {
	const shortestRead = 8 << 10
	if layer := r.layerOfBox(); layer != r.layer || len(r.held)*r.array.TileBytes() > max(heldBytes, len(r.parts)*r.array.TileBytes()) {
		r.layer = layer
		r.release()
	}
	var taken []*tile
	for _, p := range r.parts {
		if r.held[p.number] != nil {
			continue
		}
		// A tile that is large and plain is not worth reading whole for the sake of a short run.
		if isRun := len(p.box.Outer) == 0; isRun && (p.box.Length >= shortestRead || r.array.TileBytes() > 16<<20) && r.array.PlainAt(p.number) != 0 {
			continue
		}
		if r.held == nil {
			r.held = map[int]*tile{}
		}
		r.held[p.number] = cache.take(r.array, p.number)
		taken = append(taken, r.held[p.number])
	}
	if len(taken) == 0 {
		return nil
	}
	// Readers of neighbouring rows want the same tiles. Each loads those that no other has begun, and only then waits.
	_ = parallel.Each(len(taken), func(i int) error {
		taken[i].loadUnlessBegun(r.bytes)
		return nil
	})
	for _, t := range taken {
		if <-t.loaded; t.err != nil {
			err := t.err
			r.release()
			return err
		}
	}
	return nil
}

// layerOfBox returns the place of the box's first tile on the slowest axis that the selection extends along.
func (r *reader) layerOfBox() int {
	axis := slices.IndexFunc(r.Count, func(count int) bool { return count > 1 })
	if axis < 0 {
		return 0
	}
	return (r.Start[axis] + r.low[axis]*r.Stride[axis]) / r.array.Tile[axis]
}

func (r *reader) release() {
	for _, t := range r.held {
		cache.give(t)
	}
	clear(r.held)
}

func (r *reader) Close() error {
	if r.release(); r.bytes == nil {
		return nil
	}
	return r.bytes.Close()
}
