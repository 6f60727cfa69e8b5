package stream

import (
	"errors"
	"io"
)

const (
	// lookBack exceeds what a scanner reads ahead, so the start of the next frame of a text is still at hand.
	lookBack = 256 << 10
	// decodeStep bounds how far a cursor decodes beyond what is read.
	decodeStep = 32 << 10
)

// cursor is a decoder that has got some way into a compressed stream, and remembers the bytes that it gave last.
type cursor struct {
	// packed is the compressed bytes, as whoever holds the cursor has opened them. An idle cursor holds no file.
	packed  struct{ io.ReaderAt }
	codec   Codec
	decoder io.Reader
	// The byte at offset i is ring[i%len(ring)]. Decoding began at the offset origin, and has got to end.
	ring        []byte
	origin, end int64
	// err is what stopped the decoder at end.
	err error
}

// reaches reports whether the cursor can give the byte at an offset.
// The decoder may have written over the oldest part of the ring.
func (c *cursor) reaches(offset int64) bool {
	return offset >= max(c.origin, c.end-int64(len(c.ring)-decodeStep))
}

// ReadAt needs an offset that the cursor reaches. It decodes past what is read, so that reading a stream's last
// value also verifies its checksum.
func (c *cursor) ReadAt(p []byte, offset int64) (n int, err error) {
	size := int64(len(c.ring))
	for {
		at := offset + int64(n)
		switch {
		case at < c.end && n == len(p):
			return n, nil
		case at < c.end:
			n += copy(p[n:], c.ring[at%size:min(at%size+c.end-at, size)])
		case errors.Is(c.err, io.EOF):
			return n, io.EOF
		case c.err != nil:
			return n, c.codec.corrupt(c.err)
		default:
			var more int
			more, c.err = c.decoder.Read(c.ring[c.end%size : min(c.end%size+decodeStep, size)])
			c.end += int64(more)
		}
	}
}

// decoded reads a compressed stream at any offset, with the cursor or from the checkpoint that is nearest before it.
type decoded struct {
	id     identity
	codec  Codec
	packed *io.SectionReader
	// size is the most bytes that the stream can give.
	size int64
	held *cursor
}

func (d *decoded) ReadAt(p []byte, offset int64) (int, error) {
	if d.held == nil || !d.held.reaches(offset) || offset-d.held.end > firstSpacing {
		if err := d.moveTo(offset); err != nil {
			return 0, d.codec.corrupt(err)
		}
	}
	return d.held.ReadAt(p, offset)
}

func (d *decoded) moveTo(offset int64) (err error) {
	_ = d.Close() // cannot fail
	c, from := d.id.nearest(offset)
	if c != nil {
		c.packed.ReaderAt, d.held = d.packed, c
		return nil
	}
	c = &cursor{codec: d.codec, ring: make([]byte, min(lookBack, d.size)+decodeStep)}
	c.packed.ReaderAt = d.packed
	if from != nil {
		c.origin, c.end = from.offset, from.offset
	}
	if c.decoder, err = d.codec.open(newInput(&c.packed, d.packed.Size()), d.id, from); err == nil {
		d.held = c
	}
	return err
}

// Close leaves the cursor for the next reader of the stream.
func (d *decoded) Close() error {
	if c := d.held; c != nil && (c.err == nil || errors.Is(c.err, io.EOF)) {
		c.packed.ReaderAt = nil
		d.id.leave(c)
	}
	d.held = nil
	return nil
}
