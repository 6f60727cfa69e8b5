package stream

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
)

// Convert returns what a function makes of each value of s. Both are little-endian, and are read whole.
func Convert[From, To dataset.Number](s Source, convert func(From) To) Source {
	from, to := int64(binary.Size(From(0))), int64(binary.Size(To(0)))
	s.trailer = s.trailer / uint32(from) * uint32(to)
	return s.Wrap(s.Size/from*to, func(r io.ReaderAt) io.ReaderAt {
		return readFunc(func(p []byte, offset int64) (int, error) {
			n := int64(len(p)) / to
			raw, stored, converted := make([]byte, n*from), make([]From, n), make([]To, n)
			if err := ReadFull(r, raw, offset/to*from); err != nil {
				return 0, err
			}
			if _, err := binary.Decode(raw, binary.LittleEndian, stored); err != nil {
				return 0, err
			}
			for i, v := range stored {
				converted[i] = convert(v)
			}
			return binary.Encode(p, binary.LittleEndian, converted)
		})
	})
}

// Strided returns width bytes, from an offset, of each record of pitch bytes. They are read whole.
func (s Source) Strided(offset, width, pitch int64) Source {
	if width == pitch {
		return s
	}
	return s.Wrap(s.Size/pitch*width, func(r io.ReaderAt) io.ReaderAt {
		return readFunc(func(p []byte, at int64) (int, error) {
			var buffer scratch.Buffer
			defer buffer.Release()
			first, batch := at/width, max(1, (256<<10)/pitch)
			for part := range slices.Chunk(p, int(batch*width)) {
				n := int64(len(part)) / width
				records := scratch.Borrow[byte](&buffer, int(n*pitch))
				if err := ReadFull(r, records, first*pitch); err != nil {
					return 0, err
				}
				for i := range n {
					copy(part[i*width:][:width], records[i*pitch+offset:])
				}
				first += n
			}
			return len(p), nil
		})
	})
}

// Bits returns a byte for each of the first bits of s, most significant first.
func (s Source) Bits(count int) Source {
	return s.Wrap(min(int64(count), s.Size*8), func(r io.ReaderAt) io.ReaderAt {
		return readFunc(func(p []byte, offset int64) (int, error) {
			skip := int(offset % 8)
			packed := make([]byte, (skip+len(p)+7)/8)
			if err := ReadFull(r, packed, offset/8); err != nil {
				return 0, err
			}
			for i := range p {
				p[i] = packed[(skip+i)/8] >> (7 - (skip+i)%8) & 1
			}
			return len(p), nil
		})
	})
}

type readFunc func(p []byte, offset int64) (int, error)

func (f readFunc) ReadAt(p []byte, offset int64) (int, error) { return f(p, offset) }
