package h5

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/tiles"
	"github.com/oriel-hpc/oriel/internal/strided"
)

// tiling cuts a data set into tiles of one shape, which are read whole. They are its chunks, if it has chunks.
type tiling struct {
	*Object
	// array has the data set's shape without the axes of its elements.
	array tiles.Array
	// source is the file, unless only the library can read the tiles.
	source *stream.Source
	// chunks holds those that have been written, if they are decoded here.
	chunks map[int]chunk
}

// rowTile returns the shape of a tile of about so many elements that follow each other in the data set.
func rowTile(shape []int, elements int) []int {
	tile := make([]int, len(shape))
	for axis, size := range slices.Backward(shape) {
		tile[axis] = max(1, min(size, elements))
		elements /= max(1, size)
	}
	return tile
}

func (o *Object) askTiles() (*tiling, error) {
	// A call to a helper costs more than one to the system, so its tiles are larger.
	const fileTile, libraryTile, smallestChunk, largestChunk, mostChunks = 256 << 10, 4 << 20, 512, 1 << 32, 1 << 22
	s, e := o.about.Storage, o.about.Element
	t := &tiling{Object: o}
	t.array = tiles.Array{Shape: o.about.Shape, Tile: s.Chunk, Size: o.Type.Size() * product(e.Inner), Load: t.load, PlainAt: t.plainAt, Blame: o.blame}
	asStored := !e.Converted && e.Member == ""
	source, err := stream.File(o.about.File)
	if err != nil {
		return nil, err
	}
	switch {
	case s.Offset != 0 && asStored:
		if need := int64(product(t.array.Shape) * t.array.Size); need > s.Size || need > source.Size-s.Offset {
			return nil, errors.New("the file is truncated or corrupt: it ends before these values do")
		}
		t.array.Tile, t.source = rowTile(t.array.Shape, fileTile/t.array.Size), &source
	case s.Chunk == nil:
		t.array.Tile = rowTile(t.array.Shape, libraryTile/t.array.Size)
	case product(s.Chunk) > largestChunk/t.array.Size || t.array.TileBytes()>>28 > 0 && int64(t.array.TileBytes()>>12) > source.Size:
		return nil, fmt.Errorf("the file is corrupt: it cannot hold a chunk of the shape %v", s.Chunk)
	case asStored && !s.Opaque && canDecode(s.Filters) && product(tiles.Along(t.array.Shape, t.array.Tile)) <= mostChunks:
		t.source = &source
		return t, t.findChunks()
	case t.array.TileBytes() < smallestChunk:
		t.array.Tile = rowTile(t.array.Shape, fileTile/t.array.Size)
	}
	return t, nil
}

func (t *tiling) findChunks() error {
	list, err := listChunks(chunkGrid{t.file.place(t.Path), t.array.Shape, t.array.Tile})
	t.chunks = make(map[int]chunk, len(list))
	for _, c := range list {
		if _, twice := t.chunks[c.Number]; twice || c.Offset < 0 || c.Size <= 0 || c.Size > t.source.Size-c.Offset {
			return fmt.Errorf("the file is truncated or corrupt: it does not hold the chunk at %v", tiles.Start(t.array.Shape, t.array.Tile, c.Number))
		}
		t.chunks[c.Number] = c
	}
	return err
}

// plainAt returns where a tile lies in the file, if it lies there just as it is wanted, and otherwise 0.
func (t *tiling) plainAt(number int) int64 {
	switch {
	case t.source == nil:
		return 0
	case t.chunks == nil:
		first := 0
		for axis, at := range tiles.Start(t.array.Shape, t.array.Tile, number) {
			first = first*t.array.Shape[axis] + at
		}
		return t.about.Storage.Offset + int64(first*t.array.Size)
	case len(t.about.Storage.Filters) == 0 && t.chunks[number].Size == int64(t.array.TileBytes()):
		return t.chunks[number].Offset
	}
	return 0
}

// load fills dst, which has room for a whole tile.
func (t *tiling) load(file io.ReaderAt, number int, dst []byte) error {
	start, count := t.array.Extent(number)
	switch {
	case t.source == nil:
		return t.loadByLibrary(start, count, dst)
	case t.chunks == nil:
		return stream.ReadFull(file, dst[:product(count)*t.array.Size], t.plainAt(number))
	case t.plainAt(number) != 0:
		return stream.ReadFull(file, dst, t.plainAt(number))
	}
	c, written := t.chunks[number]
	if !written {
		tiles.Fill(dst, t.about.Storage.Fill)
		return nil
	}
	var buffer scratch.Buffer
	defer buffer.Release()
	packed := scratch.Borrow[byte](&buffer, int(c.Size)+4)
	var err error
	if c.Offset != 0 {
		err = stream.ReadFull(file, packed[:c.Size], c.Offset)
	} else {
		err = readPacked(block{Place: t.file.place(t.Path), Start: start}, packed)
		c.Skipped = binary.NativeEndian.Uint32(packed[c.Size:])
	}
	if err != nil {
		return err
	}
	if err := decodeChunk(dst, packed[:c.Size], t.about.Storage.Filters, c.Skipped); err != nil {
		return fmt.Errorf("the chunk at %v is corrupt: %w", start, err)
	}
	return nil
}

func (t *tiling) loadByLibrary(start, count []int, dst []byte) error {
	b := block{t.file.place(t.Path), t.about.Element, start, count}
	if slices.Equal(count, t.array.Tile) {
		return readBlock(b, dst)
	}
	var buffer scratch.Buffer
	defer buffer.Release()
	part := scratch.Borrow[byte](&buffer, product(count)*t.array.Size)
	if err := readBlock(b, part); err != nil {
		return err
	}
	strided.Copy(dst, part, t.array.Size, count, strided.Pitches(t.array.Tile, t.array.Size), strided.Pitches(count, t.array.Size))
	return nil
}
