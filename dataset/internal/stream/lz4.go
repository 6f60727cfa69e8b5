package stream

import (
	"errors"
	"io"
)

// lz4Window is the farthest that a match can lie back.
const lz4Window = 64 << 10

// lz4Block decodes one block of LZ4 bit by bit. The lz4 package needs memory for all of a block, and some writers
// make a whole array one.
type lz4Block struct {
	input *input
	// out holds the window, and then from given on the bytes that have yet to be read.
	out   []byte
	given int
	// What is left of the current sequence is some literals, and then a match of so many bytes from distance back.
	literals, match, distance int
	// token starts the sequence. matchDue says that the match's distance and length have yet to be read.
	token    byte
	matchDue bool
	err      error
}

func openLZ4(in *input, _ identity, _ *checkpoint) (io.Reader, error) {
	return &lz4Block{input: in, out: make([]byte, 0, 2*lz4Window)}, nil
}

func (b *lz4Block) Read(p []byte) (int, error) {
	if b.given == len(b.out) {
		if b.err != nil {
			return 0, b.err
		}
		b.given = copy(b.out, b.out[max(0, len(b.out)-lz4Window):])
		for b.out = b.out[:b.given]; b.err == nil && len(b.out) < cap(b.out); {
			b.err = b.step()
		}
	}
	n := copy(p, b.out[b.given:])
	b.given += n
	return n, nil
}

// step decodes the next part of a sequence, or as much of it as there is room for.
func (b *lz4Block) step() (err error) {
	end := len(b.out)
	switch {
	case b.literals > 0:
		n, err := io.ReadFull(b.input, b.out[end:min(end+b.literals, cap(b.out))])
		b.out, b.literals = b.out[:end+n], b.literals-n
		return unexpected(err)
	case b.matchDue:
		return b.startMatch()
	case b.match > 0:
		// A match may overlap its own bytes. Each copy then doubles what the next can take.
		stop := min(end+b.match, cap(b.out))
		for start := end - b.distance; len(b.out) < stop; {
			b.out = append(b.out, b.out[start:min(len(b.out), start+stop-len(b.out))]...)
		}
		b.match -= stop - end
		return nil
	}
	if b.token, err = b.input.ReadByte(); err == nil {
		b.literals, err = b.length(b.token >> 4)
	}
	b.matchDue = true
	return unexpected(err)
}

func (b *lz4Block) startMatch() error {
	low, err := b.input.ReadByte()
	if err != nil {
		return err // the last sequence has no match
	}
	high, err := b.input.ReadByte()
	if err != nil {
		return unexpected(err)
	}
	if b.distance = int(low) | int(high)<<8; b.distance == 0 || b.distance > len(b.out) {
		return errors.New("a match lies before its block")
	}
	const minMatch = 4
	length, err := b.length(b.token & 15)
	b.match, b.matchDue = minMatch+length, false
	return unexpected(err)
}

// length completes a length from the four bits that a token has of it.
func (b *lz4Block) length(bits byte) (int, error) {
	length := int(bits)
	for more := bits == 15; more; {
		c, err := b.input.ReadByte()
		if err != nil {
			return 0, err
		}
		length, more = length+int(c), c == 255
	}
	return length, nil
}
