package nc

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
)

// layout says where the variables of a classic, 64-bit offset or CDF-5 file lie. The library does not tell, and gives
// zeros for whatever a short file lacks.
type layout struct {
	records int64
	// pitch is the bytes from one record to the next.
	pitch     int64
	variables []extent
}

// extent is where a variable's values lie, or those of its first record.
type extent struct {
	begin, bytes int64
	inRecords    bool
}

var (
	errCorrupt   = errors.New("the file is corrupt: its header does not follow the NetCDF format")
	errShortHead = errors.New("the file is truncated or corrupt: it ends within its header")
)

// maxBytes bounds every size, so that adding some cannot overflow.
const maxBytes = 1 << 56

// readLayout returns nil for a file that is not of the classic kinds.
func readLayout(path string) (*layout, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size := func() int64 {
		info, err := file.Stat()
		if err != nil {
			return 0
		}
		return info.Size()
	}
	l, err := parseLayout(file, size())
	if l == nil {
		return nil, err
	}
	return l, l.check(size()) // a writer may have added a record meanwhile
}

// walker steps through a header. After an error it gives zeros.
type walker struct {
	in   *bufio.Reader
	left int64
	// countBytes and offsetBytes are the widths of those numbers.
	countBytes, offsetBytes int
	err                     error
}

func (w *walker) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *walker) number(width int) int64 {
	var raw [8]byte
	if _, err := io.ReadFull(w.in, raw[8-width:]); err != nil {
		w.fail(errShortHead)
	}
	w.left -= int64(width)
	n := binary.BigEndian.Uint64(raw[:])
	if n > maxBytes {
		w.fail(errCorrupt)
	}
	if w.err != nil {
		return 0
	}
	return int64(n)
}

// count reads the length of something that must fit in the rest of the file.
func (w *walker) count() int64 {
	n := w.number(w.countBytes)
	if n > w.left {
		w.fail(errShortHead)
		return 0
	}
	return n
}

func padded(bytes int64) int64 { return (bytes + 3) &^ 3 }

func (w *walker) skip(bytes int64) {
	if _, err := w.in.Discard(int(padded(bytes))); err != nil {
		w.fail(errShortHead)
	}
	w.left -= padded(bytes)
}

// list calls entry for each of a list's entries, after passing over its name.
func (w *walker) list(tag int64, entry func()) {
	found, n := w.number(4), w.count()
	if found != tag && (found != 0 || n != 0) {
		w.fail(errCorrupt)
	}
	for ; n > 0 && w.err == nil; n-- {
		length := w.count()
		if length > maxName {
			w.fail(errCorrupt)
		}
		w.skip(length)
		entry()
	}
}

func (w *walker) valueBytes() int64 {
	size := typeOf(int32(w.number(4))).Size()
	if size == 0 {
		w.fail(errCorrupt)
	}
	return int64(size)
}

// The tags of a header's lists.
const (
	tagDimensions = 10 + iota
	tagVariables
	tagAttributes
)

func (w *walker) skipAttributes() {
	w.list(tagAttributes, func() { w.skip(w.valueBytes() * w.count()) })
}

func parseLayout(file io.Reader, size int64) (*layout, error) {
	w := &walker{in: bufio.NewReaderSize(file, 16<<10), left: size}
	switch magic := w.number(4); magic - ('C'<<24 | 'D'<<16 | 'F'<<8) {
	case 1:
		w.countBytes, w.offsetBytes = 4, 4
	case 2:
		w.countBytes, w.offsetBytes = 4, 8
	case 5:
		w.countBytes, w.offsetBytes = 8, 8
	default:
		return nil, w.err
	}
	l := &layout{records: w.number(w.countBytes)}
	var lengths []int64
	w.list(tagDimensions, func() { lengths = append(lengths, w.number(w.countBytes)) })
	w.skipAttributes()
	var recordVariables, last int64
	w.list(tagVariables, func() {
		e := w.variable(lengths)
		if l.variables = append(l.variables, e); e.inRecords {
			l.pitch, last, recordVariables = min(l.pitch+padded(e.bytes), maxBytes), e.bytes, recordVariables+1
		}
	})
	if recordVariables == 1 { // the format pads the records only of several variables
		l.pitch = last
	}
	if w.err != nil {
		return nil, w.err
	}
	return l, nil
}

func (w *walker) variable(lengths []int64) (e extent) {
	values := 1.0
	for i := range w.count() {
		switch id := w.number(w.countBytes); {
		case w.err != nil || id >= int64(len(lengths)) || lengths[id] == 0 && i > 0:
			w.fail(errCorrupt)
			return e
		case lengths[id] == 0:
			e.inRecords = true
		default:
			values *= float64(lengths[id])
		}
	}
	w.skipAttributes()
	e.bytes = int64(min(values*float64(w.valueBytes()), maxBytes))
	w.skip(int64(w.countBytes)) // its size, which is wrong for a large variable
	e.begin = w.number(w.offsetBytes)
	return e
}

// check refuses a file that ends before its last value.
func (l *layout) check(size int64) error {
	need := 0.0
	for _, e := range l.variables {
		if end := float64(e.begin + e.bytes); !e.inRecords {
			need = max(need, end)
		} else if l.records > 0 {
			need = max(need, end+float64(l.records-1)*float64(l.pitch))
		}
	}
	if need > float64(size) {
		return fmt.Errorf("the file is truncated: it has %d bytes, but its header describes %.0f", size, need)
	}
	return nil
}

// reconcile limits the library's account to the records that were checked, since a writer may have added more.
func (l *layout) reconcile(h *Header) error {
	limit := func(dimensions []Dimension) {
		for i := range dimensions {
			if dimensions[i].Unlimited {
				dimensions[i].Length = int(l.records)
			}
		}
	}
	if limit(h.Dimensions); len(h.Variables) != len(l.variables) {
		return errCorrupt
	}
	for i, v := range h.Variables {
		limit(v.Dimensions)
		bytes := l.variables[i].bytes
		if l.variables[i].inRecords {
			bytes *= l.records
		}
		if bytes != int64(v.Count()*v.Type.Size()) {
			return errCorrupt
		}
	}
	return nil
}
