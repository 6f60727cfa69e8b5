package nrrd

import (
	"errors"
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/header"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

var encodings = map[string]string{
	"raw": "raw", "hex": "hex", "ascii": "ascii", "text": "ascii", "txt": "ascii",
	"gzip": "gzip", "gz": "gzip", "bzip2": "bzip2", "bz2": "bzip2",
}

// storage says how values are laid down in a data file.
type storage struct {
	encoding string
	kind     dataset.Type
	// A byteSkip of -1 says that the values come last.
	lineSkip, byteSkip int
}

// readStorage also sets the byte order of c.
func readStorage(h *header.Header, c *dataset.Column) storage {
	s := storage{
		encoding: header.Choose(h, encodings, "encoding"),
		kind:     c.Type,
		lineSkip: h.Int("line skip", 0, 0, math.MaxInt),
		byteSkip: h.Int("byte skip", 0, -1, math.MaxInt),
	}
	if c.Type.Size() > 1 && s.encoding != "ascii" {
		c.BigEndian = header.Choose(h, map[string]bool{"little": false, "big": true}, "endian")
	}
	if s.byteSkip < 0 && (s.encoding == "ascii" || s.encoding == "hex") {
		h.Fail(errors.New("a byte skip of -1 does not go with the ascii and hex encodings"))
	}
	return s
}

// decode returns the values in a data file. Lines are skipped before decompression, and bytes after it.
func (s storage) decode(file stream.Source, count int) (stream.Source, error) {
	file, err := skipLines(file, s.lineSkip)
	if err != nil {
		return file, err
	}
	skip := int64(s.byteSkip)
	switch s.encoding {
	case "gzip":
		file = file.Inflate(stream.Gzip)
	case "bzip2":
		file = file.Inflate(stream.Bzip2)
	case "ascii":
		return file.From(skip).ExactNumbers(s.kind, count)
	case "hex":
		return file.From(skip).WithoutSpace(file.Size).Hex(), nil
	}
	if skip >= 0 {
		return file.From(skip), nil
	}
	size := int64(count * s.kind.Size())
	file, err = file.Measured(size)
	return file.Tail(size), err
}

func skipLines(file stream.Source, n int) (rest stream.Source, err error) {
	if n == 0 {
		return file, nil
	}
	err = file.Scan(text.Mark{}, func(lines *text.Scanner) error {
		for range n {
			if _, ok := lines.Line(); !ok {
				return lines.Ended("the end of its line skip")
			}
		}
		rest = file.From(lines.Mark().Offset)
		return nil
	})
	return rest, err
}
