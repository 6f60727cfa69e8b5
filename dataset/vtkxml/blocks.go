package vtkxml

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"sync"

	"github.com/mikelolasagasti/xz"

	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// A block larger than streamedBlock is decoded as it is read; some writers make a whole array one block.
const streamedBlock = 1 << 20

// compressor decodes blocks: large ones with its codec, and the others whole.
type compressor struct {
	stream.Codec
	decode func(dst, src []byte) error
}

var compressors = map[string]compressor{
	"vtkZLibDataCompressor": {stream.Zlib, stream.UnpackZlib},
	"vtkLZ4DataCompressor":  {stream.LZ4, stream.UnpackLZ4},
	"vtkLZMADataCompressor": {stream.LZMA, unXZ},
}

// blockTable says where the compressed blocks of an array lie.
type blockTable struct {
	compressor
	// Block i is at starts[i]:starts[i+1], and all but the last hold size bytes.
	starts      []int64
	size, total int64
}

// blocks returns the bytes of compressed blocks. A last size of 0 means a full block.
func (c compressor) blocks(data stream.Source, size, last int64, packed []int64) (stream.Source, error) {
	last = cmp.Or(last, size)
	if len(packed) == 1 {
		size = last
	}
	t := &blockTable{compressor: c, starts: make([]int64, len(packed)+1), size: size}
	if size == 0 || last > size {
		return data, fmt.Errorf("the block sizes, %d and a last one of %d, are corrupt", size, last)
	}
	for i, n := range packed {
		if t.starts[i+1] = t.starts[i] + n; t.starts[i+1] > data.Size {
			return data, fmt.Errorf("the file is truncated: it ends in compressed block %d of %d", i+1, len(packed))
		}
		holds := size
		if i == len(packed)-1 {
			holds = last
		}
		if t.total += holds; holds/c.Ratio > n {
			return data, fmt.Errorf("the data is corrupt: %d bytes of %s cannot hold %d", n, c.Name, holds)
		}
	}
	if size <= streamedBlock {
		return data.Wrap(t.total, func(r io.ReaderAt) io.ReaderAt { return &blockReader{blockTable: t, packed: r, index: -1} }), nil
	}
	parts := make([]stream.Source, len(packed))
	for i, n := range packed {
		parts[i] = data.Section(t.starts[i], n).InflateTo(c.Codec, size)
	}
	return stream.Concatenate(data.Path, parts, size).Section(0, t.total), nil
}

// blockReader decodes only the blocks that are read, and keeps the last that was read in part.
type blockReader struct {
	*blockTable
	packed io.ReaderAt
	// block holds the bytes of the block numbered index.
	index    int64
	block    []byte
	src, dst scratch.Buffer
}

func (r *blockReader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if at >= r.total {
			return n, io.EOF
		}
		if index := at / r.size; index != r.index {
			size := int(min(r.size, r.total-index*r.size))
			if at%r.size == 0 && size <= len(p)-n { // a block that is wanted whole is not copied
				if err := r.load(index, p[n:][:size]); err != nil {
					return n, err
				}
				n += size
				continue
			}
			r.index, r.block = -1, scratch.Borrow[byte](&r.dst, size)
			if err := r.load(index, r.block); err != nil {
				return n, err
			}
			r.index = index
		}
		n += copy(p[n:], r.block[at%r.size:])
	}
	return n, nil
}

func (r *blockReader) load(index int64, dst []byte) error {
	src := scratch.Borrow[byte](&r.src, int(r.starts[index+1]-r.starts[index]))
	err := stream.ReadFull(r.packed, src, r.starts[index])
	if err == nil {
		err = r.decode(dst, src)
	}
	if err != nil {
		return fmt.Errorf("the %s data is corrupt, in block %d of %d: %w", r.Name, index+1, len(r.starts)-1, err)
	}
	return nil
}

func (r *blockReader) Close() error {
	r.src.Release()
	r.dst.Release()
	return nil
}

// xzReaders spares each array and piece a dictionary of its own: 8 to 64 MiB, for blocks of 32 KiB.
var xzReaders sync.Pool

func unXZ(dst, src []byte) (err error) {
	r, reused := xzReaders.Get().(*xz.Reader)
	if reused {
		err = r.Reset(bytes.NewReader(src))
	} else {
		r, err = xz.NewReader(bytes.NewReader(src), xz.DefaultDictMax)
	}
	if err != nil {
		return err
	}
	defer xzReaders.Put(r)
	return stream.ReadExactly(r, dst)
}
