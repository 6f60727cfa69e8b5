package stream

import (
	"fmt"
	"io"
	"regexp"

	"github.com/oriel-hpc/oriel/dataset"
)

// MaxFiles bounds the data files of one header.
const MaxFiles = 1 << 20

var numberedName = regexp.MustCompile(`^[^%]*%[0-9]{0,2}(\.[0-9]{1,2})?d[^%]*$`)

// Numbered returns the names that a pattern such as slice%03d.raw gives from first to last.
func Numbered(pattern string, first, last, step int) ([]string, error) {
	if !numberedName.MatchString(pattern) || step == 0 || (last-first)/step < 0 || (last-first)/step >= MaxFiles {
		return nil, fmt.Errorf("the data files %.80q from %d to %d by %d need one %%d, and must number 1 to %d", pattern, first, last, step, MaxFiles)
	}
	names := make([]string, (last-first)/step+1)
	for i := range names {
		names[i] = fmt.Sprintf(pattern, first+i*step)
	}
	return names, nil
}

// Shares returns the values of a header that are shared equally among the files it names.
// Decode returns the values within a file, given how many it should hold.
func Shares(header string, names []string, values int, t dataset.Type, decode func(file Source, values int) (Source, error)) (all Source, err error) {
	if len(names) == 0 || values%len(names) != 0 {
		return all, fmt.Errorf("%d data files cannot share %d values equally", len(names), values)
	}
	each := values / len(names)
	parts, paths := make([]Source, len(names)), make([]string, len(names))
	for i, name := range names {
		paths[i] = Beside(header, name)
		if parts[i], err = File(paths[i]); err != nil {
			return all, fmt.Errorf("its data file: %w", err)
		}
		if parts[i], err = decode(parts[i], each); err == nil {
			_, err = parts[i].Column(dataset.Column{Type: t, Components: 1}, each)
		}
		if err != nil {
			return all, fmt.Errorf("its data file %s: %w", paths[i], err)
		}
	}
	if len(parts) == 1 {
		parts[0].files = paths
		return parts[0], nil
	}
	size := int64(each * t.Size())
	open := func() (dataset.Bytes, error) { return &concatenation{parts: parts, size: size}, nil }
	return Source{Path: header, Size: size * int64(len(parts)), Open: open, files: paths}, nil
}

// concatenation reads parts of equal size as one, with one open at a time.
type concatenation struct {
	parts []Source
	size  int64
	index int64
	open  dataset.Bytes
}

func (c *concatenation) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		index, at := (offset+int64(n))/c.size, (offset+int64(n))%c.size
		if index >= int64(len(c.parts)) {
			return n, io.EOF
		}
		if err := c.turnTo(index); err != nil {
			return n, err
		}
		part := p[n:][:min(int64(len(p)-n), c.size-at)]
		if err := ReadFull(c.open, part, at); err != nil {
			return n, Blame(c.parts[index].Path, err)
		}
		n += len(part)
	}
	return n, nil
}

func (c *concatenation) turnTo(index int64) error {
	if c.open != nil && index == c.index {
		return nil
	}
	if err := c.Close(); err != nil {
		return err
	}
	open, err := c.parts[index].Open()
	if err == nil {
		c.open, c.index = open, index
	}
	return err
}

func (c *concatenation) Close() (err error) {
	if c.open != nil {
		err, c.open = c.open.Close(), nil
	}
	return err
}
