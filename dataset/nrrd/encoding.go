package nrrd

import (
	"encoding/hex"
	"io"

	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

var encodings = map[string]string{
	"raw": "raw", "hex": "hex", "ascii": "ascii", "text": "ascii", "txt": "ascii",
	"gzip": "gzip", "gz": "gzip", "bzip2": "bzip2", "bz2": "bzip2",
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
		return file.Inflate(stream.Gzip).From(skip), nil
	case "bzip2":
		return file.Inflate(stream.Bzip2).From(skip), nil
	case "ascii":
		return file.From(skip).ExactNumbers(s.kind, count)
	case "hex":
		return file.From(skip).Decode(file.Size/2, func(r io.Reader) (io.Reader, error) { return hex.NewDecoder(stream.WithoutSpace(r)), nil }), nil
	}
	if skip < 0 {
		return file.Tail(int64(count * s.kind.Size())), nil
	}
	return file.From(skip), nil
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
