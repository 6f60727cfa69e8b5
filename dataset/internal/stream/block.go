package stream

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

var errBlock = errors.New("its length or checksum is wrong")

// ReadExactly fills dst, and reads on to the end of the stream, where its checksum is verified.
func ReadExactly(r io.Reader, dst []byte) error {
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	if _, err := io.ReadFull(r, make([]byte, 1)); !errors.Is(err, io.EOF) {
		return errBlock
	}
	return nil
}

// inflaters spares each block the tables and the window of a decoder.
var inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}

// UnpackZlib fills dst with all of a zlib stream.
// It reads zlib's frame itself, since the checksum of the zlib package can take longer than the decoding.
func UnpackZlib(dst, src []byte) error {
	const headerBytes, methodAndWindow, deflate, dictionary = 2, 0x8f, 8, 0x20
	if len(src) < headerBytes || src[0]&methodAndWindow != deflate || src[1]&dictionary != 0 || binary.BigEndian.Uint16(src)%31 != 0 {
		return zlib.ErrHeader
	}
	r, rest := inflaters.Get().(io.ReadCloser), bytes.NewReader(src[headerBytes:])
	defer inflaters.Put(r)
	if err := r.(flate.Resetter).Reset(rest, nil); err != nil {
		return err
	}
	if err := ReadExactly(r, dst); err != nil {
		return err
	}
	if rest.Len() < 4 || binary.BigEndian.Uint32(src[len(src)-rest.Len():]) != adlerSum(dst) {
		return errBlock
	}
	return nil
}

// UnpackLZ4 fills dst with all of an LZ4 block.
func UnpackLZ4(dst, src []byte) error {
	if n, err := lz4.UncompressBlock(src, dst); err != nil || n != len(dst) {
		return errBlock
	}
	return nil
}

// UnpackBzip2 fills dst with all of a bzip2 stream.
func UnpackBzip2(dst, src []byte) error {
	return ReadExactly(bzip2.NewReader(bytes.NewReader(src)), dst)
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// UnpackZstd fills dst with all of a zstd stream.
func UnpackZstd(dst, src []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	out, err := decoder.DecodeAll(src, dst[:0:len(dst)])
	if err == nil && len(out) != len(dst) {
		return errBlock
	}
	copy(dst, out)
	return err
}

// Repeat continues data at an offset with length bytes from a distance back, if those are within it.
func Repeat(data []byte, at, distance, length int) bool {
	if distance > at || length > len(data)-at {
		return false
	}
	for from, end := at-distance, at+length; at < end; {
		at += copy(data[at:end], data[from:at])
	}
	return true
}
