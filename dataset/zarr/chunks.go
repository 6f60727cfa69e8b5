package zarr

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/tiles"
)

// array finds and decodes chunks. A file holds one chunk, or a shard of several with their index.
type array struct {
	tiles.Array
	decoder
	folder string
	// A file's name is the prefix, and its place along each axis, joined by the separator.
	prefix    []string
	separator string
	// fileShape counts the elements of a file.
	fileShape []int
	fill      []byte
	shards    *shards
}

// shards describes the index of each shard, which holds the offset and the length of each of its chunks.
type shards struct {
	decoder
	bytes   int
	atStart bool
	indexes recent.Memo
}

const largestChunk = 1 << 30

// bytesOf returns the size of a chunk, if it has so many axes and is within the limits.
func bytesOf(shape []int, axes, size int) (int, error) {
	total := float64(size)
	for _, n := range shape {
		total *= float64(max(n, 0))
	}
	if len(shape) != axes || total < 1 || total > largestChunk {
		return 0, fmt.Errorf("its chunks of the shape %v do not fit its %d axes, or pass the limit of 1 GiB", shape, axes)
	}
	return int(total), nil
}

func (m *metadata) array(folder string, t dataset.Type) (a *array, err error) {
	a = &array{folder: folder, fileShape: m.Grid.Settings.ChunkShape, separator: cmp.Or(m.Keys.Settings.Separator, ".")}
	a.Array = tiles.Array{
		Shape: m.Shape, Tile: a.fileShape, Size: t.Size(), Load: a.load,
		PlainAt: func(int) int64 { return 0 }, Blame: func(err error) error { return err },
	}
	switch {
	case m.Grid.Name != "regular":
		return a, unsupported(fmt.Sprintf("the chunk grid %q", m.Grid.Name))
	case len(m.Transformers) > 0:
		return a, unsupported(fmt.Sprintf("the storage transformer %q", m.Transformers[0].Name))
	case m.Keys.Name == "default":
		a.prefix, a.separator = []string{"c"}, cmp.Or(m.Keys.Settings.Separator, "/")
	case m.Keys.Name != "v2":
		return a, unsupported(fmt.Sprintf("the encoding of keys %q", m.Keys.Name))
	}
	codecs := m.Codecs
	if len(codecs) == 1 && codecs[0].Name == "sharding_indexed" {
		if err := a.setShards(codecs[0].Settings); err != nil {
			return a, err
		}
		codecs = codecs[0].Settings.Codecs
	}
	if _, err := bytesOf(a.Tile, len(a.Shape), a.Size); err != nil {
		return a, err
	}
	a.decoder, err = newDecoder(codecs, a.Tile, a.Size)
	a.fill = m.fillBytes(t, a.bigEndian)
	return a, err
}

func (a *array) setShards(s settings) (err error) {
	a.Tile, a.shards = s.ChunkShape, &shards{atStart: s.IndexLocation == "start"}
	if _, err := bytesOf(a.Tile, len(a.fileShape), a.Size); err != nil {
		return err
	}
	for axis, n := range a.fileShape {
		if n%a.Tile[axis] != 0 {
			return fmt.Errorf("it is corrupt: chunks of %v do not fill shards of %v", a.Tile, a.fileShape)
		}
	}
	along := tiles.Along(a.fileShape, a.Tile)
	if a.shards.bytes, err = bytesOf(along, len(a.Shape), 16); err != nil {
		return err
	}
	a.shards.decoder, err = newDecoder(s.IndexCodecs, append(along, 2), 8)
	return err
}

func (a *array) open() (dataset.Bytes, error) {
	if len(a.Shape) == 0 || slices.Contains(a.Shape, 0) {
		value := make([]byte, a.Size)
		if len(a.Shape) == 0 {
			if err := a.load(nil, 0, value); err != nil {
				return nil, err
			}
		}
		return dataset.Memory(value, 1).Open()
	}
	return a.Reader(tiles.Slab{Start: make([]int, len(a.Shape)), Count: a.Shape, Stride: slices.Repeat([]int{1}, len(a.Shape))}, nil), nil
}

func (a *array) load(_ io.ReaderAt, number int, dst []byte) error {
	key, within := slices.Clone(a.prefix), 0
	for axis, start := range tiles.Start(a.Shape, a.Tile, number) {
		side := a.fileShape[axis]
		key, within = append(key, strconv.Itoa(start/side)), within*(side/a.Tile[axis])+start%side/a.Tile[axis]
	}
	path := filepath.Join(a.folder, cmp.Or(strings.Join(key, a.separator), "0"))
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		tiles.Fill(dst, a.fill)
		return nil
	}
	chunk, err := stream.File(path)
	if err != nil {
		return err
	}
	written := true
	if a.shards != nil {
		chunk, written, err = a.shards.find(chunk, within)
	}
	switch {
	case err == nil && !written:
		tiles.Fill(dst, a.fill)
	case err == nil:
		err = a.read(dst, chunk)
	}
	if err != nil {
		return fmt.Errorf("%s is truncated or corrupt: %w", path, err)
	}
	return nil
}

func (d decoder) read(dst []byte, from stream.Source) error {
	if from.Size > 2*int64(len(dst))+1<<16 { // no codec adds so much
		return errLength
	}
	var buffer scratch.Buffer
	defer buffer.Release()
	packed := scratch.Borrow[byte](&buffer, int(from.Size))
	if err := from.With(func(r io.ReaderAt) error { return stream.ReadFull(r, packed, 0) }); err != nil {
		return err
	}
	return d.decode(dst, packed)
}

// find returns one of a shard's chunks.
func (s *shards) find(shard stream.Source, number int) (chunk stream.Source, written bool, err error) {
	index, err := recent.Once(&s.indexes, shard.Path, func() ([]uint64, error) {
		size := int64(s.bytes)
		if s.checksum {
			size += 4
		}
		if size > shard.Size {
			return nil, errLength
		}
		raw, stored := make([]byte, s.bytes), shard.Tail(size)
		if s.atStart {
			stored = shard.Section(0, size)
		}
		if err := s.read(raw, stored); err != nil {
			return nil, err
		}
		numbers := dataset.Memory(raw, 1)
		numbers.Type, numbers.BigEndian = dataset.Uint64, s.bigEndian
		return dataset.ReadColumn[uint64](numbers, s.bytes/8)
	})
	if err != nil || index[2*number] == math.MaxUint64 {
		return chunk, false, err
	}
	offset, length := index[2*number], index[2*number+1]
	if offset > uint64(shard.Size) || length > uint64(shard.Size)-offset {
		return chunk, false, errLength
	}
	return shard.Section(int64(offset), int64(length)), true, nil
}
