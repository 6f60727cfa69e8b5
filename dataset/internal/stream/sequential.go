package stream

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// Decode returns the sequential source, of at most size bytes, that a decoder makes of s.
func (s Source) Decode(size int64, decoder func(io.Reader) (io.Reader, error)) Source {
	encoded := s.Size
	s = s.Wrap(size, func(r io.ReaderAt) io.ReaderAt { return newCursor(io.NewSectionReader(r, 0, encoded), decoder) })
	s.Sequential = true
	return s
}

func newCursor(encoded *io.SectionReader, decoder func(io.Reader) (io.Reader, error)) *cursor {
	return &cursor{start: func() (io.Reader, error) {
		return decoder(bufio.NewReaderSize(io.NewSectionReader(encoded, 0, encoded.Size()), int(min(encoded.Size(), 64<<10))))
	}}
}

// cursor reads a stream at offsets, by skipping ahead, or by starting over to go back.
type cursor struct {
	start  func() (io.Reader, error)
	reader io.Reader
	offset int64
}

func (c *cursor) ReadAt(p []byte, offset int64) (n int, err error) {
	if c.reader == nil || offset < c.offset {
		reader, err := c.start()
		if err != nil {
			return 0, err
		}
		c.reader, c.offset = reader, 0
	}
	skipped, err := io.CopyN(io.Discard, c.reader, offset-c.offset)
	for err == nil && n < len(p) {
		var more int
		more, err = c.reader.Read(p[n:])
		n += more
	}
	c.offset += skipped + int64(n)
	return n, err
}

// Codec is a compression of a whole stream.
type Codec struct {
	name string
	// ratio is the most that the codec can expand its input.
	ratio float64
	open  func(io.Reader) (io.Reader, error)
}

// The codecs.
var (
	Gzip  = Codec{"gzip", 1032, func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }}
	Zlib  = Codec{"zlib", 1032, func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) }}
	Bzip2 = Codec{"bzip2", 1.5e6, func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }}
)

// Inflate returns the decompressed bytes of s.
func (s Source) Inflate(codec Codec) Source {
	s.packed = s.Size
	return s.Decode(int64(min(float64(s.Size)*codec.ratio, math.MaxInt64/32)), codec.decode)
}

// Reader returns the decompressed bytes of something already open.
func (c Codec) Reader(packed *io.SectionReader) io.ReaderAt { return newCursor(packed, c.decode) }

func (c Codec) decode(r io.Reader) (io.Reader, error) {
	inflated, err := c.open(r)
	if err != nil {
		return nil, c.corrupt(err)
	}
	return &checked{c, bufio.NewReaderSize(inflated, 32<<10)}, nil
}

func (c Codec) corrupt(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the file is truncated: its %s data ends early", c.name)
	}
	return fmt.Errorf("the %s data is corrupt: %w", c.name, err)
}

// checked looks one byte ahead, so that reading the last value also verifies the stream's checksum.
type checked struct {
	codec  Codec
	reader *bufio.Reader
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.reader.Read(p)
	if err == nil {
		_, err = c.reader.Peek(1)
	}
	// Bytes after a complete gzip stream show as a bad header of a further one.
	if errors.Is(err, io.EOF) || errors.Is(err, gzip.ErrHeader) {
		return n, io.EOF
	}
	if err != nil {
		return n, c.codec.corrupt(err)
	}
	return n, nil
}

// GzipMagic starts every gzip stream.
var GzipMagic = []byte{0x1f, 0x8b}
