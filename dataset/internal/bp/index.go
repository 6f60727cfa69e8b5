package bp

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// The library takes a truncated folder for one that is still being written, and waits or leaves steps out. The index
// tells the two apart.

// formatsName is the file in which BP5 describes the records of its metadata.
const formatsName = "mmd.0"

const (
	indexHeader = 64
	maxSteps    = 1 << 24
)

// index is what md.idx says.
type index struct {
	version int
	// active says that the writer has not closed the file. It may still be running, or have been killed.
	active bool
	// ends holds the size that md.0 had after each step.
	ends []uint64
	// whole says that no record is cut off.
	whole bool
}

func parseIndex(raw []byte) (x index, err error) {
	const byteOrderAt, versionAt = 36, 37
	if len(raw) < indexHeader {
		return x, errors.New("it is truncated, or its writer has only just begun: md.idx has no header")
	}
	if !bytes.HasPrefix(raw, []byte("ADIOS-BP")) {
		return x, errors.New("it is corrupt: md.idx does not start as an index does")
	}
	var order binary.ByteOrder = binary.LittleEndian
	if raw[byteOrderAt] == 1 {
		order = binary.BigEndian
	}
	switch x.version = int(raw[versionAt]); {
	case x.version == 4:
		x.active = raw[versionAt+1] != 0
		x.parseBP4(raw[indexHeader:], order)
	case x.version == 5 && raw[versionAt+1] >= 2:
		x.active = raw[versionAt+2] != 0
		x.parseBP5(raw[indexHeader:], order)
	default:
		return x, fmt.Errorf("md.idx is corrupt, or of version %d.%d of BP, which is not supported; convert it with adios2_reorganize", x.version, raw[versionAt+1])
	}
	return x, nil
}

// parseBP4 reads records of eight numbers, of which the sixth is the end of the step's metadata.
func (x *index) parseBP4(records []byte, order binary.ByteOrder) {
	const size = 64
	for ; len(records) >= size; records = records[size:] {
		x.ends = append(x.ends, order.Uint64(records[40:]))
	}
	x.whole = len(records) == 0
}

// parseBP5 reads records of a letter, a length and that many bytes. A step's starts with the place and size of its metadata.
func (x *index) parseBP5(records []byte, order binary.ByteOrder) {
	const head = 9
	for len(records) >= head && order.Uint64(records[1:]) <= uint64(len(records)-head) {
		body := records[head:][:order.Uint64(records[1:])]
		if records[0] == 's' && len(body) >= 16 {
			x.ends = append(x.ends, order.Uint64(body)+order.Uint64(body[8:]))
		}
		records = records[head+len(body):]
	}
	x.whole = len(records) == 0
}

// check compares the index with the size of md.0, and returns the number of steps that can be read.
func (x index) check(metadata uint64) (steps int, err error) {
	for steps < len(x.ends) && x.ends[steps] <= metadata {
		steps++
	}
	switch {
	case x.active:
	case steps < len(x.ends):
		return 0, fmt.Errorf("it is truncated: md.0 has %d bytes, but step %d needs %d", metadata, steps, x.ends[steps])
	case !x.whole || steps > 0 && x.ends[steps-1] < metadata || steps == 0 && metadata > indexHeader:
		return 0, fmt.Errorf("it is truncated: md.idx breaks off after %d steps", steps)
	}
	return steps, nil
}

// checkFormats looks at BP5's file of formats, since the library crashes on a broken one.
func checkFormats(path string, isActive bool) error {
	file, err := stream.File(path)
	if err != nil || isActive {
		return err
	}
	records, err := file.Head(file.Size)
	if err == nil && !areWhole(records) {
		return fmt.Errorf("it is truncated or corrupt: %s breaks off within a record", formatsName)
	}
	return err
}

// areWhole walks through records of two lengths and that many bytes.
func areWhole(records []byte) bool {
	const head = 16
	var order binary.ByteOrder = binary.LittleEndian
	if len(records) > 0 && records[0] == 0 { // the first length is small, and not 0
		order = binary.BigEndian
	}
	for len(records) >= head {
		id, format, left := order.Uint64(records), order.Uint64(records[8:]), uint64(len(records)-head)
		if id > left || format > left-id {
			return false
		}
		records = records[head+id+format:]
	}
	return len(records) == 0
}

func (f *File) readIndex() error {
	f.Files = []string{f.Beside(indexName), f.Beside(metadataName)}
	source, err := stream.File(f.Files[0])
	if err != nil {
		return err
	}
	raw, err := source.Head(source.Size)
	if err != nil {
		return err
	}
	x, err := parseIndex(raw)
	if err != nil {
		return err
	}
	if x.version == 5 {
		if err := checkFormats(f.Beside(formatsName), x.active); err != nil {
			return err
		}
	}
	if _, err := stream.File(f.Beside(firstDataName)); err != nil && !x.active && len(x.ends) > 0 {
		return err
	}
	if source, err = stream.File(f.Files[1]); err != nil {
		return err
	}
	info, err := os.Stat(f.Files[0])
	if err != nil {
		return err
	}
	f.engine, f.stamp = fmt.Sprint("BP", x.version), stampOf(info)
	f.steps, err = x.check(uint64(source.Size))
	return err
}
