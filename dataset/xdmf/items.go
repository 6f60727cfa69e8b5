package xdmf

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// reader opens the <DataItem>s of one step.
type reader struct {
	*document
	// files lists those that hold values. Each is looked for, and each of HDF5 opened, once.
	files map[string]*h5.Object
	paths map[[2]string]string
	// opened counts the items within the one that is being opened.
	opened, depth int
	// leftOut tells the user of an attribute that cannot be drawn.
	leftOut string
}

func (d *document) newReader() *reader {
	return &reader{document: d, files: map[string]*h5.Object{}, paths: map[[2]string]string{}}
}

// values is the content of an item. Its column has one component, unless a function has joined several.
type values struct {
	dataset.Column
	shape []int
	// set is the data set of HDF5 that starts with these values, if there is one.
	set *h5.Object
}

func (v values) count() int {
	n := 1
	for _, size := range v.shape {
		n *= size
	}
	return n
}

// tuples returns the values as tuples of so many components.
func (v values) tuples(components int) (dataset.Column, error) {
	if components < 1 || components > dataset.MaxComponents || v.count()%components != 0 || v.Components > 1 && v.Components != components {
		return v.Column, fmt.Errorf("values of the shape %v do not make tuples of %d", v.shape, components)
	}
	v.Components = components
	return v.Column, nil
}

// sizes parses Dimensions, or the like.
func sizes(value string) ([]int, error) {
	all, err := text.Ints("Dimensions", value, len(strings.Fields(value)))
	total := 1.0
	for _, size := range all {
		if total *= float64(max(1, size)); size < 0 || total > dataset.MaxSamples {
			return nil, fmt.Errorf("the sizes %.80q are negative, or pass the limit of 2^44 values", value)
		}
	}
	return all, err
}

// numbers reads all of an item, which may have so many at most.
func (r *reader) numbers(e *element, limit int) ([]float64, error) {
	v, err := r.item(e, exact)
	if err != nil {
		return nil, err
	}
	if v.count() > min(limit, 1<<26) {
		return nil, fmt.Errorf("a <DataItem> has %d values, which are too many for its place", v.count())
	}
	return dataset.ReadColumn[float64](v.Column, v.count()/v.Components)
}

// precision says whether inline numbers are rounded to the type that their item states, which is float32 by default.
type precision bool

const exact, asStated precision = true, false

func (r *reader) item(e *element, p precision) (v values, err error) {
	const mostWithin = 1 << 10
	if r.depth == 0 {
		r.opened = 0
	}
	r.opened++
	r.depth++
	defer func() { r.depth-- }()
	if r.depth > maxDepth || r.opened > mostWithin {
		return v, errTooDeep
	}
	if e, err = r.follow(e); e == nil {
		return v, cmp.Or(err, errors.New("a <DataItem> is missing"))
	}
	shape, err := sizes(e.get("Dimensions"))
	if err != nil {
		return v, err
	}
	if e.word("Major") == "column" {
		return v, unsupported(`a <DataItem> with Major="Column"`)
	}
	switch kind := e.word("ItemType", "Type"); kind {
	case "hyperslab":
		v, err = r.hyperslab(e.all("DataItem"), p)
	case "coordinates", "coordinate":
		v, err = r.picked(e.all("DataItem"), p)
	case "function":
		v, err = r.function(e, p)
	case "collection", "tree":
		err = unsupported("a <DataItem> that is a " + kind)
	default:
		return r.stored(e, shape, p)
	}
	if len(shape) > 0 && (values{shape: shape}).count() == v.count() {
		v.shape = shape
	}
	return v, err
}

func (r *reader) stored(e *element, shape []int, p precision) (values, error) {
	format := e.word("Format")
	if format == "hdf" || format == "hdf5" || format == "h5" {
		return r.inHDF5(e, shape)
	}
	t, err := typeOf(e)
	if err != nil {
		return values{}, err
	}
	v := values{Column: dataset.Column{Type: t, Components: 1}, shape: shape}
	var data stream.Source
	switch format {
	case "", "xml":
		if p == exact {
			v.Type = dataset.Float64
		}
		if data, err = r.inline(e, v.Type); len(shape) == 0 {
			v.shape = []int{int(data.Size) / v.Type.Size()}
		}
	case "binary":
		v.BigEndian = e.word("Endian") == "big"
		if data, err = r.binary(e, int64(v.count()*t.Size())); len(shape) == 0 {
			err = errors.New("a binary <DataItem> has no Dimensions")
		}
	default:
		err = unsupported(fmt.Sprintf("the Format %.40q", e.get("Format")))
	}
	if err != nil {
		return v, err
	}
	v.Column, err = data.Column(v.Column, v.count())
	v.Doubtful = false // a compressed file has been measured
	return v, stream.Blame(data.Path, err)
}

func typeOf(e *element) (dataset.Type, error) {
	name := cmp.Or(e.word("NumberType", "DataType"), "float")
	family, known := map[string]struct{ prefix, size string }{
		"float": {"float", "4"}, "double": {"float", "8"}, "int": {"int", "4"}, "uint": {"uint", "4"},
		"char": {"int", "1"}, "uchar": {"uint", "1"}, "short": {"int", "2"}, "ushort": {"uint", "2"},
	}[name]
	if family.size == "4" {
		family.size = cmp.Or(e.get("Precision"), "4")
	}
	size, _ := text.Count("Precision", family.size, 8)
	t := dataset.Type(fmt.Sprint(family.prefix, 8*size))
	if !known || t.Size() == 0 {
		return t, unsupported(fmt.Sprintf("the NumberType %.40q with the Precision %.40q", name, family.size))
	}
	return t, nil
}

// inline returns the numbers in an element's text. Every step may use the same, so they are counted once.
func (r *reader) inline(e *element, t dataset.Type) (stream.Source, error) {
	const short = 4 << 10
	count := func() (stream.Source, error) {
		return stream.Source{Path: e.source.path, Size: int64(len(e.text)), Open: func() (dataset.Bytes, error) {
			return struct {
				io.ReaderAt
				io.Closer
			}{bytes.NewReader(e.text), io.NopCloser(nil)}, nil
		}}.AllNumbers(t)
	}
	if len(e.text) < short {
		return count()
	}
	return recent.Once(r.searches, [2]any{e, t}, count)
}

// find returns the path of a file that an element names. A path from another machine is also sought beside the XML.
func (r *reader) find(e *element, name string) string {
	key := [2]string{e.source.path, name}
	if r.paths[key] == "" {
		first := stream.Beside(e.source.path, name)
		r.paths[key] = first
		for _, path := range []string{first, stream.Beside(r.path, name), stream.Beside(e.source.path, filepath.Base(first))} {
			if _, err := os.Stat(path); err == nil {
				r.paths[key] = path
				break
			}
		}
	}
	return r.paths[key]
}

func (r *reader) binary(e *element, size int64) (data stream.Source, err error) {
	path := r.find(e, string(e.text))
	r.files[path] = nil
	seek, err := text.Count("Seek", cmp.Or(e.get("Seek"), "0"), 1<<53)
	if err == nil {
		data, err = stream.File(path)
	}
	if err != nil {
		return data, err
	}
	switch compression := e.word("Compression"); compression {
	case "", "raw":
		return data.From(int64(seek)), nil
	case "bzip2":
		data = data.Inflate(stream.Bzip2)
	case "zlib": // XDMF's own writer makes gzip
		if start, _ := data.Head(2); bytes.Equal(start, stream.GzipMagic) {
			data = data.Inflate(stream.Gzip)
		} else {
			data = data.Inflate(stream.Zlib)
		}
	default:
		return data, unsupported(fmt.Sprintf("the Compression %.40q", compression))
	}
	return data.From(int64(seek)).Measured(size)
}

// address is a file, a data set, and perhaps the start, stride and count of a hyperslab as XDMF 3 adds them.
var address = regexp.MustCompile(`(?s)^(?i:FILE:)?((?:[A-Za-z]:[\\/].*\.\w+|.+?)):([^|]+)(?:\|([^:]*):([^:]*):([^:]*).*)?$`)

func (r *reader) inHDF5(e *element, shape []int) (v values, err error) {
	m := address.FindStringSubmatch(string(e.text))
	if m == nil {
		return v, fmt.Errorf("%.80q is not the name of a file, a colon and the path of a data set", e.text)
	}
	path := r.find(e, strings.TrimSpace(m[1]))
	defer func() { err = stream.Blame(path, err) }()
	if r.files[path] == nil {
		if r.files[path], err = h5.Open(path); err != nil {
			return v, err
		}
	}
	set, err := r.files[path].Get(strings.TrimSpace(m[2]))
	if err != nil {
		return v, err
	}
	v = values{shape: set.Shape, set: set}
	if v.Column, err = set.Column(1); err != nil {
		return v, err
	}
	if m[3] != "" {
		corners, err := text.Floats("the hyperslab", strings.Join(m[3:], " "), 3*len(set.Shape))
		if err != nil {
			return v, err
		}
		return v.slab(corners)
	}
	// Writers are often wrong about Dimensions, and the data set knows better, unless its start is meant.
	switch {
	case len(shape) == 0 || slices.Equal(shape, set.Shape):
	case (values{shape: shape}).count() == set.Count():
		v.shape = shape
	case len(shape) == len(set.Shape):
		if start, err := set.Slab(h5.Slab{Start: make([]int, len(shape)), Count: shape}, 1); err == nil {
			v = values{Column: start, shape: shape, set: set}
		}
	}
	return v, nil
}

// operands opens the two items of a selection: the numbers that select, and what they select from.
func (r *reader) operands(items []*element, p precision) (selection []float64, from values, err error) {
	if len(items) != 2 {
		return nil, from, fmt.Errorf("a selection has %d <DataItem>s, not 2", len(items))
	}
	if selection, err = r.numbers(items[0], dataset.MaxPiece); err == nil {
		from, err = r.item(items[1], p)
	}
	if err == nil && from.Components > 1 {
		err = unsupported("a selection from a JOIN")
	}
	if err == nil && (h5.Value{Numbers: selection}).Ints() == nil {
		err = errors.New("a selection needs whole numbers")
	}
	return selection, from, err
}

func (r *reader) hyperslab(items []*element, p precision) (values, error) {
	corners, from, err := r.operands(items, p)
	if err != nil {
		return from, err
	}
	return from.slab(corners)
}

// slab returns a hyperslab, given its starts, its strides and its counts.
func (v values) slab(corners []float64) (part values, err error) {
	numbers := h5.Value{Numbers: corners}.Ints()
	rank := len(numbers) / 3
	if v.set != nil && rank == len(v.set.Shape) { // the numbers then count in the data set, whatever Dimensions says
		v.shape = v.set.Shape
	} else {
		v.set = nil
	}
	if len(numbers) != 3*len(v.shape) {
		return part, fmt.Errorf("a hyperslab has %d numbers, but needs three for each axis of the shape %v", len(corners), v.shape)
	}
	s := h5.Slab{Start: numbers[:rank], Stride: numbers[rank : 2*rank], Count: numbers[2*rank:]}
	if part.shape = s.Count; !s.Fits(v.shape) {
		return part, fmt.Errorf("a hyperslab of %v values from %v, %v apart, does not fit the shape %v", s.Count, s.Start, s.Stride, v.shape)
	}
	if v.set != nil {
		part.Column, err = v.set.Slab(s, 1)
		return part, err
	}
	part.Column = columns.Gather(v.Column, func(first int, indices []int) {
		for i := range indices {
			index, rest, pitch := 0, first+i, 1
			for axis := rank - 1; axis >= 0; axis-- {
				index += (s.Start[axis] + rest%s.Count[axis]*s.Stride[axis]) * pitch
				rest, pitch = rest/s.Count[axis], pitch*v.shape[axis]
			}
			indices[i] = index
		}
	})
	return part, nil
}

// picked returns the values at a list of places.
func (r *reader) picked(items []*element, p precision) (values, error) {
	places, from, err := r.operands(items, p)
	if rank := len(from.shape); err != nil || rank == 0 || len(places)%rank != 0 {
		return from, cmp.Or(err, fmt.Errorf("%d coordinates do not make places in the shape %v", len(places), from.shape))
	}
	var indices []int
	for place := range slices.Chunk(places, len(from.shape)) {
		index := 0
		for axis, at := range place {
			if at < 0 || int(at) >= from.shape[axis] {
				return from, fmt.Errorf("the place %v is outside the shape %v", place, from.shape)
			}
			index = index*from.shape[axis] + int(at)
		}
		indices = append(indices, index)
	}
	return values{Column: columns.Pick(from.Column, indices), shape: []int{len(indices)}}, nil
}
