package zarr

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/internal/strided"
)

// decoder undoes the codecs of a chunk.
type decoder struct {
	// steps each fill dst from src, in the order of encoding. Only the last may change the length.
	steps     []func(dst, src []byte) error
	checksum  bool
	bigEndian bool
}

var errLength = errors.New("its length is wrong")

var compressors = map[string]func(dst, src []byte) error{
	"blosc": stream.UnpackBlosc, "zstd": stream.UnpackZstd, "zlib": stream.UnpackZlib, "bz2": stream.UnpackBzip2,
	"gzip": func(dst, src []byte) error {
		r, err := gzip.NewReader(bytes.NewReader(src))
		if err != nil {
			return err
		}
		return stream.ReadExactly(r, dst)
	},
	"lz4": func(dst, src []byte) error { return stream.UnpackLZ4(dst, src[min(4, len(src)):]) }, // after its length
}

// newDecoder takes the codecs of chunks of a shape, whose elements have a size.
func newDecoder(codecs []stage, shape []int, size int) (d decoder, err error) {
	compressed := false
	for _, codec := range codecs {
		name, s := strings.TrimPrefix(codec.Name, "numcodecs."), codec.Settings
		switch {
		case d.checksum || compressed && name != "crc32c":
			return d, unsupported(fmt.Sprintf("the codec %q after compression", name))
		case name == "bytes":
			d.bigEndian = s.Endian == "big"
		case name == "crc32c":
			d.checksum = true
		case name == "shuffle":
			d.steps = append(d.steps, func(dst, src []byte) error {
				stream.Unshuffle(dst, src, max(1, s.ElementSize))
				return nil
			})
		case name == "transpose" && len(d.steps) == 0:
			step, err := untranspose(s.Order, shape, size)
			if d.steps = append(d.steps, step); err != nil {
				return d, err
			}
		case compressors[name] != nil:
			d.steps, compressed = append(d.steps, compressors[name]), true
		default:
			return d, unsupported(fmt.Sprintf("the codec %q", name))
		}
	}
	if !compressed {
		d.steps = append(d.steps, func(dst, src []byte) error {
			if copy(dst, src); len(src) != len(dst) {
				return errLength
			}
			return nil
		})
	}
	return d, nil
}

// untranspose returns the step for chunks whose axis i is the array's axis order[i].
func untranspose(order, shape []int, size int) (func(dst, src []byte) error, error) {
	stored := make([]int, len(shape))
	for a := range shape {
		if len(order) != len(shape) || !slices.Contains(order, a) {
			return nil, fmt.Errorf("it is corrupt: %v is no order of %d axes", order, len(shape))
		}
		stored[slices.Index(order, a)] = shape[a]
	}
	from := make([]int, len(shape))
	for i, pitch := range strided.Pitches(stored, size) {
		from[order[i]] = pitch
	}
	return func(dst, src []byte) error {
		strided.Copy(dst, src, size, shape, strided.Pitches(shape, size), from)
		return nil
	}, nil
}

func (d decoder) decode(dst, src []byte) error {
	if d.checksum {
		end := len(src) - 4
		if end < 0 || crc32.Checksum(src[:end], crc32.MakeTable(crc32.Castagnoli)) != binary.LittleEndian.Uint32(src[end:]) {
			return errors.New("its checksum is wrong")
		}
		src = src[:end]
	}
	var buffers [2]scratch.Buffer
	defer buffers[0].Release()
	defer buffers[1].Release()
	for i, step := range slices.Backward(d.steps) {
		out := dst
		if i > 0 {
			out = scratch.Borrow[byte](&buffers[i%2], len(dst))
		}
		if err := step(out, src); err != nil {
			return err
		}
		src = out
	}
	return nil
}
