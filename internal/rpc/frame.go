// Package rpc carries calls between a script and oriel's server. python/oriel/_channel.py is its other end.
//
// A connection begins with a handshake, in which each end proves that it has the server's key. Frames follow.
// A frame is, in little-endian order:
//
//	kind uint8, length of the name uint8, 2 unused bytes, length of the body uint32, number of buffers uint32, id uint64
//	the length of each buffer, uint64
//	the method's name, the body, and the buffers
//
// A call's id comes back in its reply, and replies come in any order. A call with the id 0 gets none.
package rpc

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
)

// Kind says what a frame is for.
type Kind uint8

// The kinds of frame.
const (
	KindCall    Kind = iota + 1
	KindReply        // answers the call with its id
	KindFailure      // likewise; its body is a [Failure] as JSON
	KindCancel       // says that nobody waits for the call with its id
	KindBeat         // says that the client is not stalled
)

const (
	headerSize = 20
	maxBody    = 1 << 30
	maxBuffers = 1 << 20
	maxBuffer  = 1 << 46
)

var errMalformed = errors.New("a malformed frame was received")

// Frame is a frame without its buffers.
type Frame struct {
	Kind   Kind
	ID     uint64
	Method []byte
	Body   []byte
	Sizes  []int64 // of the buffers
}

// Stream reads and writes frames. One goroutine may read, and any number may write.
type Stream struct {
	conn   net.Conn
	source *spinReader
	in     *bufio.Reader
	space  []byte  // holds the frame that was read last
	sizes  []int64 // of its buffers
	unread []int64 // the end of sizes

	writing sync.Mutex
	out     []byte
}

// NewStream returns a stream on a connection that is past its handshake.
func NewStream(conn net.Conn) *Stream {
	source := newSpinReader(conn)
	return &Stream{conn: conn, source: source, in: bufio.NewReaderSize(source, 64<<10)}
}

// Read returns the next frame, which is valid until the next Read. Buffers of the last one that were not read are skipped.
func (s *Stream) Read() (Frame, error) {
	for ; len(s.unread) > 0; s.unread = s.unread[1:] {
		if _, err := io.CopyN(io.Discard, s.in, s.unread[0]); err != nil {
			return Frame{}, err
		}
	}
	header, err := s.fill(headerSize)
	if err != nil {
		return Frame{}, err
	}
	f := Frame{Kind: Kind(header[0]), ID: binary.LittleEndian.Uint64(header[12:])}
	name, body, buffers := int(header[1]), int(binary.LittleEndian.Uint32(header[4:])), int(binary.LittleEndian.Uint32(header[8:]))
	if body > maxBody || buffers > maxBuffers {
		return Frame{}, errMalformed
	}
	rest, err := s.fill(8*buffers + name + body)
	if err != nil {
		return Frame{}, err
	}
	for s.sizes = s.sizes[:0]; len(s.sizes) < buffers; rest = rest[8:] {
		size := binary.LittleEndian.Uint64(rest)
		if size > maxBuffer {
			return Frame{}, errMalformed
		}
		s.sizes = append(s.sizes, int64(size))
	}
	f.Method, f.Body, f.Sizes, s.unread = rest[:name], rest[name:], s.sizes, s.sizes
	return f, nil
}

func (s *Stream) fill(size int) ([]byte, error) {
	const mostKept = 1 << 20
	if cap(s.space) > mostKept {
		s.space = nil
	}
	s.space = slices.Grow(s.space[:0], size)[:size]
	_, err := io.ReadFull(s.in, s.space)
	return s.space, err
}

// ReadBuffer reads the next buffer of the last frame into memory of its size.
func (s *Stream) ReadBuffer(into []byte) error {
	if len(s.unread) == 0 || s.unread[0] != int64(len(into)) {
		return errors.New("the frame has no further buffer of that size")
	}
	s.unread = s.unread[1:]
	_, err := io.ReadFull(s.in, into)
	return err
}

// ReadBuffers reads the last frame's remaining buffers into new memory.
func (s *Stream) ReadBuffers() (buffers [][]byte, err error) {
	for len(s.unread) > 0 && err == nil {
		buffers = append(buffers, make([]byte, s.unread[0]))
		err = s.ReadBuffer(buffers[len(buffers)-1])
	}
	return buffers, err
}

// Write sends a frame, whose Sizes are taken from the buffers. It waits while the other end does not read.
func (s *Stream) Write(f Frame, buffers ...[]byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	out := append(s.out[:0], byte(f.Kind), byte(len(f.Method)), 0, 0)
	out = binary.LittleEndian.AppendUint32(out, uint32(len(f.Body)))
	out = binary.LittleEndian.AppendUint32(out, uint32(len(buffers)))
	out = binary.LittleEndian.AppendUint64(out, f.ID)
	for _, buffer := range buffers {
		out = binary.LittleEndian.AppendUint64(out, uint64(len(buffer)))
	}
	s.out = append(out, f.Method...)
	parts := append(net.Buffers{s.out, f.Body}, buffers...)
	_, err := parts.WriteTo(s.conn)
	return err
}

// Close ends reads and writes, also those that wait.
func (s *Stream) Close() error { return s.conn.Close() }
