package stream

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// checkpoint is a place between two blocks of a gzip or zlib stream, with all that decoding needs to go on from there.
type checkpoint struct {
	// offset counts the decoded bytes of all members before it.
	offset int64
	member
	block flate.InflateCheckpoint
}

// member is one of the deflate streams that follow each other in a gzip file. A zlib stream has one.
type member struct {
	// packedStart and start are the offsets of its first block, before and after decoding.
	packedStart, start int64
	// sum is the checksum of what it has given so far.
	sum hash.Hash32
}

func (m member) clone() (member, error) {
	sum, err := m.sum.(hash.Cloner).Clone()
	m.sum, _ = sum.(hash.Hash32)
	return m, err
}

// inflater decodes gzip or zlib, and leaves checkpoints as it goes. The readers of those two packages cannot resume,
// so they only parse the headers here.
type inflater struct {
	id    identity
	input *input
	// gzip is nil for a zlib stream.
	gzip *gzip.Reader
	member
	blocks io.Reader
	offset int64
	// pending is a checkpoint that awaits its checksum, since blocks decodes ahead of what it gives.
	pending *checkpoint
}

func openGzip(in *input, id identity, from *checkpoint) (io.Reader, error) {
	return (&inflater{id: id, input: in, gzip: new(gzip.Reader)}).open(from)
}

func openZlib(in *input, id identity, from *checkpoint) (io.Reader, error) {
	return (&inflater{id: id, input: in}).open(from)
}

func (f *inflater) open(from *checkpoint) (_ io.Reader, err error) {
	if from == nil {
		return f, f.startMember()
	}
	f.input.moveTo(from.packedStart + from.block.CompressedOffset)
	f.offset, f.blocks = from.offset, flate.NewReaderOpts(f.input.Reader, flate.WithResumeFrom(from.block), flate.WithEobCallback(f.endOfBlock))
	f.member, err = from.clone()
	return f, err
}

func (f *inflater) startMember() (err error) {
	if f.gzip != nil {
		f.sum, err = crc32.NewIEEE(), f.gzip.Reset(f.input.Reader)
	} else {
		f.sum = adler32.New()
		_, err = zlib.NewReader(f.input.Reader)
	}
	f.packedStart, f.start = f.input.offset(), f.offset
	f.blocks = flate.NewReaderOpts(f.input.Reader, flate.WithEobCallback(f.endOfBlock))
	return err
}

func (f *inflater) endOfBlock(block flate.InflateCheckpoint) {
	if offset := f.start + block.UncompressedOffset; f.pending == nil && f.id.lacks(offset) {
		block.Window = bytes.Clone(block.Window)
		f.pending = &checkpoint{offset: offset, block: block}
	}
}

func (f *inflater) Read(p []byte) (int, error) {
	n, err := f.blocks.Read(p)
	given := p[:n]
	if c := f.pending; c != nil && c.offset <= f.offset+int64(n) {
		before := c.offset - f.offset
		f.sum.Write(given[:before])
		if m, err := f.clone(); err == nil {
			c.member = m
			f.id.keep(c)
		}
		given, f.pending = given[before:], nil
	}
	f.sum.Write(given)
	if f.offset += int64(n); errors.Is(err, io.EOF) {
		err = f.endMember()
	}
	return n, err
}

// endMember verifies a member's trailer, and starts the next member or returns io.EOF.
func (f *inflater) endMember() error {
	want := binary.BigEndian.AppendUint32(nil, f.sum.Sum32())
	if f.gzip != nil {
		want = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, f.sum.Sum32()), uint32(f.offset-f.start))
	}
	trailer := make([]byte, len(want))
	if _, err := io.ReadFull(f.input, trailer); err != nil {
		return unexpected(err)
	}
	if !bytes.Equal(trailer, want) {
		return errors.New("invalid checksum")
	}
	// Other bytes may follow a complete stream.
	if next, _ := f.input.Peek(len(GzipMagic)); f.gzip == nil || !bytes.Equal(next, GzipMagic) {
		return io.EOF
	}
	err := unexpected(f.startMember())
	if errors.Is(err, gzip.ErrHeader) {
		return io.EOF
	}
	return err
}

// unexpected takes the end of the input as an error.
func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
