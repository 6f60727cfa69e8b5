package vtkxml

import (
	"encoding/base64"
	"errors"
	"io"
	"slices"

	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// decodeBase64 returns the bytes that unbroken base64 stands for, reading only the characters that a read needs.
func decodeBase64(s stream.Source) stream.Source {
	return s.Wrap(s.Size/4*3, func(r io.ReaderAt) io.ReaderAt { return &base64Reader{text: r} })
}

type base64Reader struct {
	text           io.ReaderAt
	chars, decoded []byte
	// first is the offset of decoded.
	first int64
}

func (r *base64Reader) ReadAt(p []byte, offset int64) (int, error) {
	// Two reads in a row share a group of characters. Reading it again would rewind a sequential source.
	n := 0
	if at := offset - r.first; at >= 0 && at < int64(len(r.decoded)) {
		n = copy(p, r.decoded[at:])
	}
	if n == len(p) {
		return n, nil
	}
	offset += int64(n)
	skip := int(offset % 3)
	groups := (skip + len(p) - n + 2) / 3
	r.chars = slices.Grow(r.chars[:0], 4*groups)[:4*groups]
	if err := stream.ReadFull(r.text, r.chars, offset/3*4); err != nil {
		return n, err
	}
	decoded, err := base64.StdEncoding.AppendDecode(r.decoded[:0], r.chars)
	if r.decoded = nil; err != nil || len(decoded) < skip+len(p)-n {
		return n, errors.New("the base64 data is corrupt or truncated")
	}
	r.decoded, r.first = decoded, offset-int64(skip)
	return n + copy(p[n:], decoded[skip:]), nil
}

// withoutSpace removes the line breaks that some writers put in base64.
func withoutSpace(s stream.Source, spaces int64) stream.Source {
	if spaces == 0 {
		return s
	}
	return s.Decode(s.Size-spaces, func(r io.Reader) (io.Reader, error) { return stream.WithoutSpace(r), nil })
}
