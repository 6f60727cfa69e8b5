package memory

import (
	"bytes"
	"crypto/rand"
	"io"
	"os"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
)

// Span is some bytes of a script's memory: runs of equal length, which lie along some axes.
type Span struct {
	Address uint64 `json:"address"`
	Run     int64  `json:"run"`
	// Axes has the count and the stride of each, the slowest first.
	Axes [][2]int64 `json:"axes"`
}

// Size returns the bytes of all the runs.
func (s Span) Size() int64 {
	size := s.Run
	for _, axis := range s.Axes {
		size *= axis[0]
	}
	return size
}

// addressOf returns where a byte of the span lies, and how many follow it in its run, itself included.
func (s Span) addressOf(offset int64) (address uint64, length int64) {
	run, within := offset/s.Run, offset%s.Run
	address = s.Address + uint64(within)
	for i := len(s.Axes) - 1; i >= 0; i-- {
		address, run = address+uint64(run%s.Axes[i][0]*s.Axes[i][1]), run/s.Axes[i][0]
	}
	return address, s.Run - within
}

// Place is a process that holds the arrays: the script itself, or a rank with a [Copy].
type Place struct {
	Host    string `json:"host"`
	Process int    `json:"process"`
	// Mark is some random text that lies at MarkAddress of the script, or at the start of a copy. It tells
	// the process from one that has its number in another container.
	Mark        string `json:"mark"`
	MarkAddress uint64 `json:"mark_address"`
	// Descriptor is that of a copy's file, and 0 in the script.
	Descriptor int `json:"-"`
}

// ThisHost returns the name that a [Place] on this node has.
var ThisHost = sync.OnceValue(func() string {
	name, _ := os.Hostname() // without it, the marks still tell places apart
	return name
})

// IsReadable reports whether this process can read the arrays at the place.
func (p Place) IsReadable() bool {
	if p.Host != ThisHost() || p.Mark == "" {
		return false
	}
	found := make([]byte, len(p.Mark))
	from, err := p.openAt(Span{Address: p.MarkAddress, Run: int64(len(found))}, 0)
	if err != nil {
		return false
	}
	defer from.Close()
	_, err = from.ReadAt(found, 0)
	return err == nil && bytes.Equal(found, []byte(p.Mark))
}

// opener returns the way to one of some spans. In a copy they follow the mark, one after another.
func (p Place) opener(spans []Span, index int) func() (dataset.Bytes, error) {
	offset := int64(len(p.Mark))
	for _, before := range spans[:index] {
		offset += before.Size()
	}
	return func() (dataset.Bytes, error) { return p.openAt(spans[index], offset) }
}

func (p Place) openAt(span Span, offsetInCopy int64) (dataset.Bytes, error) {
	if p.Descriptor == 0 {
		return inProcess{p.Process, span}, nil
	}
	file, err := openDescriptor(p.Process, p.Descriptor)
	if err != nil {
		return nil, err
	}
	return struct {
		io.ReaderAt
		io.Closer
	}{io.NewSectionReader(file, offsetInCopy, span.Size()), file}, nil
}

// inProcess reads a span where it lies in another process.
type inProcess struct {
	process int
	span    Span
}

func (inProcess) Close() error { return nil }

// CopyTo writes the bytes of all spans, in the order that a [Copy] wants them, as they are at one of the places.
func (d *Data) CopyTo(w io.Writer, at Place) error {
	chunk := make([]byte, 4<<20)
	for i, span := range d.Spans {
		from, err := at.opener(d.Spans, i)()
		if err == nil {
			_, err = io.CopyBuffer(struct{ io.Writer }{w}, io.NewSectionReader(from, 0, span.Size()), chunk)
			_ = from.Close() // it was only read
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Copy is a nameless file to which the arrays are written, for ranks that cannot read the script's memory.
type Copy struct {
	*os.File
	Place Place
}

// NewCopy begins a copy in an empty file.
func NewCopy(file *os.File) (Copy, error) {
	c := Copy{file, Place{Host: ThisHost(), Process: os.Getpid(), Mark: rand.Text(), Descriptor: int(file.Fd())}}
	_, err := file.WriteString(c.Place.Mark)
	return c, err
}
