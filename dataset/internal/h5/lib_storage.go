package h5

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"github.com/oriel-hpc/oriel/dataset/internal/tiles"
	"github.com/oriel-hpc/oriel/internal/dynlib"
)

// storage says how a data set's values are kept.
type storage struct {
	// Offset, if it is not 0, is where all the values lie in the file, which has Size bytes of them.
	Offset, Size int64
	// Chunk is the shape of a chunk, if there are chunks. One that was never written is all Fill.
	Chunk   []int
	Filters []filter
	Fill    []byte
	// Opaque says that only the library can make sense of the chunks.
	Opaque bool
	// Elsewhere says that other files or data sets hold the values. Sources lists a virtual data set's files.
	Elsewhere bool
	Sources   []string
}

func (l *lib) storage(set, t id, d description) (s storage) {
	const contiguous, chunked, virtual = 1, 2, 3
	properties := l.open("H5Dget_create_plist", set)
	switch l.do("H5Pget_layout", properties) {
	case contiguous:
		s.Elsewhere = l.do("H5Pget_external_count", properties) > 0
		if s.Size = l.Call("H5Dget_storage_size", set); s.Size != 0 && !s.Elsewhere {
			s.Offset = max(0, l.Call("H5Dget_offset", set))
		}
	case chunked:
		s.Chunk, s.Filters = l.chunkShape(properties, len(d.Shape)), l.filters(properties)
		var options uint32 // the only one leaves the chunks at the edges unfiltered
		l.do("H5Pget_chunk_opts", properties, &options)
		s.Opaque = options != 0 || !l.Has("H5Dget_chunk_storage_size") || !l.Has(l.chunkReader())
		var defined int32
		if l.do("H5Pfill_value_defined", properties, &defined); defined == userDefined && d.Element.Type != "" {
			s.Fill = make([]byte, l.size(t))
			l.do("H5Pget_fill_value", properties, t, s.Fill)
		}
	case virtual:
		s.Elsewhere = true
		l.eachSource(properties, d.File, func(file, _ string) { s.Sources = append(s.Sources, file) })
		slices.Sort(s.Sources)
		s.Sources = slices.Compact(s.Sources)
	}
	return s
}

const userDefined = 2

func (l *lib) chunkShape(properties id, rank int) []int {
	shape := make([]int, rank)
	if l.do("H5Pget_chunk", properties, rank, shape) != rank || slices.Contains(shape, 0) {
		fail("the file is corrupt: its chunks do not fit its shape")
	}
	checkShape(shape)
	return shape
}

func (l *lib) filters(properties id) (filters []filter) {
	for i := range l.do("H5Pget_nfilters", properties) {
		var flags, configuration uint32
		settings, name := make([]uint32, 32), make([]byte, 64)
		count := len(settings)
		number := l.do("H5Pget_filter2", properties, i, &flags, &count, settings, len(name), name, &configuration)
		first, _, _ := strings.Cut(string(name), "\x00")
		first, _, _ = strings.Cut(first, ";") // some go on with a web address
		filters = append(filters, filter{number, first, settings[:min(count, len(settings))]})
	}
	return filters
}

// eachSource visits the data sets that a virtual one is made of. Files that a pattern names may be missing by design.
func (l *lib) eachSource(properties id, holder string, visit func(file, path string)) {
	var count int
	l.do("H5Pget_virtual_count", properties, &count)
	for i := range count {
		name, path := l.text("H5Pget_virtual_filename", properties, i), l.text("H5Pget_virtual_dsetname", properties, i)
		if strings.Contains(name+path, "%") {
			continue
		}
		beside := filepath.Dir(holder)
		places := []string{filepath.Join(beside, name), filepath.Join(os.Getenv("HDF5_VDS_PREFIX"), name), name, filepath.Join(beside, filepath.Base(name))}
		if name == "." {
			places = []string{holder}
		} else if filepath.IsAbs(name) {
			places[0] = name
		}
		visit(places[max(0, slices.IndexFunc(places, func(p string) bool { return sameFile(p, p) }))], path)
	}
}

// checkFilters refuses a data set that needs a plugin which is not there.
func (l *lib) checkFilters(set id) {
	for _, f := range l.filters(l.open("H5Dget_create_plist", set)) {
		if l.Int("H5Zfilter_avail", f.Number) <= 0 {
			fail("it is compressed with %v, which this HDF5 library lacks; set HDF5_PLUGIN_PATH to a folder with that plugin, or convert the file with 'h5repack -f GZIP=1' where there is one", f)
		}
	}
}

// checkSources refuses a virtual data set with a part missing, for which the library would give fill values.
func (l *lib) checkSources(set id) {
	const virtual = 3
	properties := l.open("H5Dget_create_plist", set)
	if l.do("H5Pget_layout", properties) != virtual {
		return
	}
	l.eachSource(properties, l.text("H5Fget_name", set), func(file, path string) {
		if err := l.try(func() {
			l.checkFilters(l.open("H5Dopen2", l.open("H5Fopen", file, readOnly, defaults), path, defaults))
		}); err != nil {
			fail("its part %s in %s cannot be read: %w", path, file, err)
		}
	})
}

// block is a box of a data set for the library to read.
type block struct {
	Place        place
	Element      element
	Start, Count []int
}

// checked is the data set whose filters and sources were last found complete.
var checked place

func (l *lib) readBlock(b block, dst []byte) {
	const selectSet = 0
	set := l.dataSet(b.Place)
	if b.Place.Now = 0; b.Place != checked {
		l.checkFilters(set)
		l.checkSources(set)
		checked = b.Place
	}
	t, inFile, inMemory := l.memoryType(l.open("H5Dget_type", set), b.Element), l.open("H5Dget_space", set), everything
	if shape, _ := l.shape(inFile); len(shape) != len(b.Count) || product(b.Count)*l.size(t) != len(dst) {
		fail("the file has changed while it was read")
	}
	if len(b.Count) > 0 {
		l.do("H5Sselect_hyperslab", inFile, selectSet, b.Start, nil, b.Count, nil)
		inMemory = l.open("H5Screate_simple", len(b.Count), b.Count, nil)
	}
	l.do("H5Dread", set, t, inMemory, inFile, defaults, dst)
}

// chunk is a chunk that has been written. Its Offset in the file is 0 if the library cannot tell it, cheaply and rightly.
type chunk struct {
	// Number counts the chunks of the whole shape, the last axis fastest.
	Number       int
	Offset, Size int64
	// Skipped has a bit for each filter that was not applied.
	Skipped uint32
}

// chunkGrid is a data set's chunks, for the shape that it had when it was described.
type chunkGrid struct {
	Place        place
	Shape, Chunk []int
}

func (l *lib) listChunks(g chunkGrid) (chunks []chunk) {
	set := l.dataSet(g.Place)
	space := l.open("H5Dget_space", set)
	shape, limits := l.shape(space)
	if len(shape) != len(g.Shape) {
		fail("the file has changed while it was read")
	}
	// Some versions leave the user block out of the offsets, and some mix up the axes if a later one alone is unlimited.
	var userBlock uint64
	l.do("H5Pget_userblock", l.open("H5Fget_create_plist", l.open("H5Iget_file_id", set)), &userBlock)
	unlimited := slices.Index(limits, -1)
	locatable := userBlock == 0 && (unlimited <= 0 || slices.Contains(limits[unlimited+1:], -1))
	if locatable && slices.Compare(l.version(), []uint32{1, 14}) >= 0 {
		return l.iterateChunks(set, g)
	}
	count, written := product(tiles.Along(g.Shape, g.Chunk)), -1
	if l.Has("H5Dget_num_chunks") {
		l.do("H5Dget_num_chunks", set, space, &written)
	}
	// Before 1.14, finding one chunk goes through them all. That soon costs more than having the library read them.
	locatable = locatable && written >= 0 && count*written < 1<<18+int(l.Call("H5Dget_storage_size", set))/32
	for number := 0; number < count && written != 0; number++ {
		c, start := chunk{Number: number}, tiles.Start(g.Shape, g.Chunk, number)
		if locatable {
			l.do("H5Dget_chunk_info_by_coord", set, start, &c.Skipped, &c.Offset, &c.Size)
		} else if l.Int("H5Dget_chunk_storage_size", set, start, &c.Size) < 0 {
			if stack := l.errorStack(); !strings.Contains(strings.Join(stack, " "), "not allocated") {
				panic(failure{explain(stack)})
			}
		}
		if c.Size != 0 {
			chunks = append(chunks, c)
		}
	}
	if len(chunks) < written && slices.Equal(shape, g.Shape) {
		fail("the file is corrupt: %d of its %d chunks lie outside its shape", written-len(chunks), written)
	}
	return chunks
}

func (l *lib) iterateChunks(set id, g chunkGrid) (chunks []chunk) {
	along := tiles.Along(g.Shape, g.Chunk)
	shape, _ := l.shape(l.open("H5Dget_space", set))
	stray := 0
	l.do("H5Dchunk_iter", set, defaults, dynlib.Callback(func(start, skipped, offset, size uintptr) int {
		c := chunk{Offset: int64(offset), Size: int64(size), Skipped: uint32(skipped)}
		for axis, at := range unsafe.Slice(dynlib.At[uint](start), len(along)) {
			if at >= uint(g.Shape[axis]) {
				stray++
				return 0
			}
			c.Number = c.Number*along[axis] + int(at)/g.Chunk[axis]
		}
		chunks = append(chunks, c)
		return 0
	}), nil)
	if stray > 0 && slices.Equal(shape, g.Shape) {
		fail("the file is corrupt: %d of its %d chunks lie outside its shape", stray, stray+len(chunks))
	}
	return chunks
}

func (l *lib) chunkReader() string { return l.either("H5Dread_chunk2", "H5Dread_chunk") }

// readPacked fills dst with a chunk as it is stored, and then four bytes that say which filters it skipped.
func (l *lib) readPacked(b block, dst []byte) {
	set, room := l.dataSet(b.Place), len(dst)-4
	var size int
	if l.do("H5Dget_chunk_storage_size", set, b.Start, &size); size != room {
		fail("the file has changed while it was read")
	}
	var skipped uint32
	l.do(l.chunkReader(), set, defaults, b.Start, &skipped, dst, &room)
	binary.NativeEndian.PutUint32(dst[size:], skipped)
}
