package stream

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/mikelolasagasti/xz"
)

// Codec is a compression of a whole stream.
type Codec struct {
	Name string
	// Ratio is the most that the codec can expand its input.
	Ratio int64
	// open starts a decoder, at a checkpoint unless that is nil. Only gzip and zlib leave checkpoints.
	open func(in *input, id identity, from *checkpoint) (io.Reader, error)
}

// The codecs. LZ4 is one block without a frame, and LZMA is in the xz container.
var (
	Gzip  = Codec{"gzip", 1032, openGzip}
	Zlib  = Codec{"zlib", 1032, openZlib}
	LZ4   = Codec{"LZ4", 256, openLZ4}
	LZMA  = Codec{"LZMA", 8000, openLZMA}
	Bzip2 = Codec{"bzip2", 1.5e6, openBzip2}
)

func openLZMA(in *input, _ identity, _ *checkpoint) (io.Reader, error) {
	return xz.NewReader(in.Reader, xz.DefaultDictMax)
}

func openBzip2(in *input, _ identity, _ *checkpoint) (io.Reader, error) {
	return bzip2.NewReader(in.Reader), nil
}

// input is the compressed bytes that a decoder reads.
type input struct {
	*bufio.Reader
	section *io.SectionReader
}

func newInput(packed io.ReaderAt, size int64) *input {
	section := io.NewSectionReader(packed, 0, size)
	return &input{bufio.NewReaderSize(section, int(min(size, 64<<10))), section}
}

func (in *input) offset() int64 {
	read, _ := in.section.Seek(0, io.SeekCurrent) // cannot fail
	return read - int64(in.Buffered())
}

func (in *input) moveTo(offset int64) {
	_, _ = in.section.Seek(offset, io.SeekStart) // fails only for a negative offset
	in.Reset(in.section)
}

// packing is what a compressed stream tells of its length without being decoded.
type packing struct {
	// packed is the size before decompression, or 0.
	packed int64
	// trailer is the length, modulo 2^32, with which a gzip stream ends. It misleads if the stream is
	// truncated, has several members or is followed by other bytes.
	trailer    uint32
	hasTrailer bool
	doubted    bool
}

// confirms reports whether the trailer gives that length.
func (p packing) confirms(size int64) bool { return p.hasTrailer && p.trailer == uint32(size) }

// doubts reports whether the stream must be decoded before room is allocated for that many bytes of it.
func (p packing) doubts(size int64) bool {
	if p.hasTrailer && (!p.confirms(size) || size <= math.MaxUint32) {
		return !p.confirms(size)
	}
	return p.doubted || p.packed > 0 && size > max(64<<20, 16*p.packed)
}

// Inflate returns the decompressed bytes of s.
func (s Source) Inflate(codec Codec) Source { return s.inflate(codec, newIdentity()) }

func (s Source) inflate(codec Codec, id identity) Source {
	s.packed = s.Size
	if codec.Name == Gzip.Name {
		if last, err := s.Tail(4).Head(4); err == nil { // else decoding fails too
			s.trailer, s.hasTrailer = binary.LittleEndian.Uint32(last), true
		}
	}
	return s.decode(codec, id, int64(min(float64(s.Size)*float64(codec.Ratio), math.MaxInt64/32)))
}

// InflateTo is Inflate where the file states the size, and the caller has checked it against the codec's ratio.
func (s Source) InflateTo(codec Codec, size int64) Source {
	return s.decode(codec, newIdentity(), size)
}

func (s Source) decode(codec Codec, id identity, size int64) Source {
	packed := s.Size
	s.Sequential = true
	return s.Wrap(size, func(r io.ReaderAt) io.ReaderAt {
		return &decoded{id: id, codec: codec, packed: io.NewSectionReader(r, 0, packed), size: size}
	})
}

// Text returns the bytes of a text file, which may be compressed with gzip. What has been decoded through one such
// source need not be decoded again for another of the same file.
func Text(path string) (Source, error) {
	file, err := File(path)
	if err != nil {
		return file, err
	}
	if magic, _ := file.Head(2); !bytes.Equal(magic, GzipMagic) {
		return file, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return file, err
	}
	return file.inflate(Gzip, identity{file: info}), nil
}

// Measured returns the source with its exact size. It decodes a compressed one to find that, unless its
// trailer confirms the expected size.
func (s Source) Measured(expected int64) (Source, error) {
	if s.packed == 0 {
		return s, nil
	}
	if expected <= s.Size && s.confirms(expected) {
		s.Size = expected
		return s, nil
	}
	err := s.With(func(r io.ReaderAt) (err error) {
		s.Size, err = io.Copy(io.Discard, io.NewSectionReader(r, 0, s.Size))
		return err
	})
	s.packing = packing{}
	return s, err
}

func (c Codec) corrupt(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the file is truncated: its %s data ends early", c.Name)
	}
	return fmt.Errorf("the %s data is corrupt: %w", c.Name, err)
}

// GzipMagic starts every gzip stream.
var GzipMagic = []byte{0x1f, 0x8b}
