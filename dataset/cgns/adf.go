package cgns

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/internal/dynlib"
)

// ADF is CGNS's older storage, which only its own library reads.
var library = dynlib.Declare(dynlib.Library{
	Name: "CGNS",
	For:  "CGNS files stored as ADF",
	Files: []string{
		"libcgns.so", "libcgns.so.4.5", "libcgns.so.4.4", "libcgns.so.4.3", "libcgns.so.4.2", "libcgns.so.4.1", "libcgns.so.3.4",
		"libcgns.so.3.3", "libcgns.dylib",
	},
	Variable: "ORIEL_CGNS_LIBRARY",
	Homes:    []string{"CGNS_DIR", "CGNS_ROOT", "CGNS_HOME", "EBROOTCGNS"},
	Install:  "install libcgns-dev (Debian, Ubuntu), cgnslib (Fedora) or cgns (conda-forge), or 'module load cgns'",
	Needs:    []string{"cgio_open_file", "cgio_children_ids"},
})

func init() { library.Serve() }

const adfMagic = "\xc0\xa8\xa3\xa9ADF Database"

// checkADF refuses a file that ends before its header says. The library would take stale bytes for the missing ones.
func checkADF(file stream.Source) error {
	const versionAt, byteOrderAt, endAt, blockBytes = 25, 100, 146, 4096
	head, err := file.Head(endAt + 12)
	if err != nil {
		return err
	}
	end := head[endAt:]
	block, _ := strconv.ParseUint(string(end[:8]), 16, 64) // the library refuses what is no number
	offset, _ := strconv.ParseUint(string(end[8:]), 16, 64)
	if head[versionAt] != 'A' {
		var order binary.ByteOrder = binary.BigEndian
		if head[byteOrderAt] == 'L' {
			order = binary.LittleEndian
		}
		block, offset = order.Uint64(end), uint64(order.Uint32(end[8:]))
	}
	if last := float64(block)*blockBytes + float64(offset); last >= float64(file.Size) {
		return fmt.Errorf("the file is truncated: it has %d bytes, but its header describes %.0f", file.Size, last+1)
	}
	return nil
}

// inADF is a node of an ADF file, as the file was at some time.
type inADF struct {
	File string
	Seen int64
	Path string

	Name, Label, Type string
	Dims              []int
}

func adfRoot(file stream.Source) (store, error) {
	path, err := filepath.Abs(file.Path)
	return inADF{File: path, Seen: time.Now().UnixNano()}, errors.Join(err, checkADF(file))
}

func (n inADF) children() (nodes []*node, err error) {
	children, err := listADF(n)
	for _, child := range children {
		nodes = append(nodes, &node{name: child.Name, label: child.Label, path: child.Path, store: child})
	}
	return nodes, err
}

var adfTypes = map[string]dataset.Type{
	"C1": dataset.Uint8, "B1": dataset.Uint8, "I4": dataset.Int32, "I8": dataset.Int64, "U4": dataset.Uint32, "U8": dataset.Uint64,
	"R4": dataset.Float32, "R8": dataset.Float64,
}

func (n inADF) data() (array, error) {
	t, count := adfTypes[n.Type], 1.0
	if t == "" {
		return array{}, nil
	}
	for _, length := range n.Dims {
		count *= float64(uint(length))
	}
	if count > dataset.MaxSamples {
		return array{}, fmt.Errorf("the file is corrupt: %s claims %.3g values", n.Path, count)
	}
	open := func() (dataset.Bytes, error) { return adfBytes{n, int64(count)}, nil }
	return array{dataset.Column{Type: t, Components: 1, Source: n.File, Open: open}, n.Dims}, nil
}

type adfBytes struct {
	Node  inADF
	count int64
}

func (adfBytes) Close() error { return nil }

func (b adfBytes) ReadAt(p []byte, offset int64) (int, error) {
	size := int64(adfTypes[b.Node.Type].Size())
	if offset+int64(len(p)) > b.count*size {
		return 0, io.ErrUnexpectedEOF
	}
	if len(p) == 0 {
		return 0, nil
	}
	return len(p), readADF(adfRun{b.Node, offset / size, int64(len(p)) / size}, p)
}

// The rest runs in a helper.

// cgio calls the library until a call fails, and keeps that error.
type cgio struct {
	*dynlib.Handle
	err error
}

func (c *cgio) call(function string, arguments ...any) {
	if c.err == nil && c.Int(function, arguments...) != 0 {
		message := make([]byte, 256)
		c.Int("cgio_error_message", message)
		c.err = fmt.Errorf("the file is corrupt, or one that it links to is missing (%s)", unix.ByteSliceToString(message))
	}
}

// text calls a function that gives one of a node's strings.
func (c *cgio) text(function string, id float64) string {
	text := make([]byte, 64)
	c.call(function, current.number, id, text)
	return unix.ByteSliceToString(text)
}

// current is the file that a helper has open.
var current struct {
	path   string
	seen   int64
	number int32
}

// find returns the id of a node.
func (c *cgio) find(n inADF) (id float64) {
	const readOnly, adf = 0, 1
	if current.path != n.File || current.seen < n.Seen {
		if current.path != "" {
			c.Int("cgio_close_file", current.number)
		}
		current.path = ""
		if c.call("cgio_open_file", n.File, readOnly, adf, &current.number); c.err == nil {
			current.path, current.seen = n.File, n.Seen
		}
	}
	if c.call("cgio_get_root_id", current.number, &id); n.Path != "" {
		c.call("cgio_get_node_id", current.number, id, n.Path, &id)
	}
	return id
}

// dims returns a node's dimensions, whose width is a choice of the library's builder.
func (c *cgio) dims(id float64) (dims []int) {
	const most = 12
	var rank int32
	halves := slices.Repeat([]int32{math.MinInt32}, 2*most)
	if c.call("cgio_get_dimensions", current.number, id, &rank, halves); c.err != nil || rank <= 0 {
		return nil
	}
	isWide := halves[2*rank-1] != math.MinInt32
	for i := range rank {
		if dims = append(dims, int(halves[i])); isWide {
			dims[i] = int(halves[2*i+1])<<32 | int(uint32(halves[2*i]))
		}
	}
	return dims
}

var listADF = dynlib.Guard(library, func(h *dynlib.Handle, n inADF) (children []inADF, _ error) {
	c := cgio{Handle: h}
	var count, found int32
	id := c.find(n)
	c.call("cgio_number_children", current.number, id, &count)
	for i := int32(1); i <= count && c.err == nil; i++ {
		var child float64
		c.call("cgio_children_ids", current.number, id, i, 1, &found, &child)
		name := c.text("cgio_get_name", child)
		children = append(children, inADF{
			n.File, n.Seen, n.Path + "/" + name, name, c.text("cgio_get_label", child), c.text("cgio_get_data_type", child), c.dims(child),
		})
	}
	return children, c.err
})

type adfRun struct {
	Node         inADF
	First, Count int64
}

var readADF = dynlib.GuardRead(library, func(h *dynlib.Handle, r adfRun, dst []byte) error {
	c := cgio{Handle: h}
	id := c.find(r.Node)
	if t := c.text("cgio_get_data_type", id); c.err == nil && t != r.Node.Type {
		return errors.New("the file was replaced while it was read")
	}
	if h.Has("cgio_read_block_data_type") { // since version 4
		c.call("cgio_read_block_data_type", current.number, id, r.First+1, r.First+r.Count, r.Node.Type, dst)
	} else {
		c.call("cgio_read_block_data", current.number, id, r.First+1, r.First+r.Count, dst)
	}
	return c.err
})
