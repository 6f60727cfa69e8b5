package amrex

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// multiFab is the boxes of one level, as its Cell_H lists them. A FAB holds the values of one box, a field at a time.
type multiFab struct {
	dimensions, components int
	on                     dataset.Association
	// first is the index of the domain's first cell, which need not be 0.
	first  [3]int
	ghosts [3]int
	fabs   []fab
	// number is set in the versions whose FABs have no header of their own.
	number number
	// files holds the Cell_H, and then each file of values once.
	files []string
}

type fab struct {
	// samples is the box without its ghosts, as the file numbers it.
	samples dataset.Box
	file    *valuesFile
	offset  int64
	found   atomic.Pointer[fabValues]
}

// valuesFile is a file of FABs. It is looked at when it is first needed, and only then, since that is slow on a cluster.
type valuesFile struct {
	path   string
	source func() (stream.Source, error)
}

// fabValues says where and how a FAB's values are stored.
type fabValues struct {
	number
	samples dataset.Box
	offset  int64
}

func readMultiFab(prefix string, p *plotfile, l level) (*multiFab, error) {
	m := &multiFab{dimensions: p.dimensions, components: len(p.names), first: l.domain.Min, files: []string{prefix + "_H"}}
	return m, readText(m.files[0], func(w *words) {
		version := w.integer("the version", 1, 4)
		w.word("the way of writing")
		w.integer("the number of fields", m.components, m.components)
		m.parseGhosts(w)
		m.parseBoxes(w, l.boxes)
		m.parsePlaces(w)
		if version > 1 {
			w.skipTo("(", "the description of its numbers")
			m.number = w.number()
		}
	})
}

// parseGhosts reads one width for all axes, or one for each.
func (m *multiFab) parseGhosts(w *words) {
	for a := range m.dimensions {
		if m.ghosts[a] = m.ghosts[0]; a == 0 || w.moreOnLine() {
			m.ghosts[a] = w.integer("the number of ghost cells", 0, 1<<16)
		}
	}
}

func (m *multiFab) parseBoxes(w *words, count int) {
	w.integer("the number of boxes", count, count)
	w.word("the boxes")
	if w.err != nil {
		return
	}
	m.fabs = make([]fab, count) // the plotfile's Header had words for so many
	for i := range m.fabs {
		box, nodal := w.box(m.dimensions)
		on := map[int]dataset.Association{0: dataset.OnCells, m.dimensions: dataset.OnPoints}[nodal[0]+nodal[1]+nodal[2]]
		if on == "" || i > 0 && on != m.on {
			w.fail("values on the faces or edges of cells are not supported; write them at centres or at nodes")
		}
		m.fabs[i].samples, m.on = box, on
	}
}

func (m *multiFab) parsePlaces(w *words) {
	w.integer("the number of FABs", len(m.fabs), len(m.fabs))
	files := map[string]*valuesFile{}
	for i := range m.fabs {
		w.word("the places of the FABs")
		name := w.word("a FAB's file")
		if files[string(name)] == nil {
			path := stream.Beside(m.files[0], string(name))
			files[string(name)] = &valuesFile{path, sync.OnceValues(func() (stream.Source, error) { return stream.File(path) })}
			m.files = append(m.files, path)
		}
		m.fabs[i].file = files[string(name)]
		m.fabs[i].offset = int64(w.integer("a FAB's offset", 0, 1<<62))
	}
}

// cells returns the cells of a box of the file's samples, counted from the domain's first.
func (m *multiFab) cells(samples dataset.Box) dataset.Box {
	for a := 0; a < m.dimensions && m.on == dataset.OnPoints; a++ {
		samples.Max[a]--
	}
	return samples.Shift([3]int{-m.first[0], -m.first[1], -m.first[2]})
}

func (m *multiFab) blocks(level int) []dataset.StoredBlock {
	blocks := make([]dataset.StoredBlock, len(m.fabs))
	for i := range m.fabs {
		f := &m.fabs[i]
		blocks[i] = dataset.StoredBlock{Block: dataset.Block{Level: level, Cells: m.cells(f.samples)}, Load: func() (*dataset.Content, error) { return m.load(f) }}
	}
	return blocks
}

// load makes the columns anew each time, since those of every field of every box would take much memory.
func (m *multiFab) load(f *fab) (*dataset.Content, error) {
	v := f.found.Load()
	if v == nil {
		var err error
		if v, err = m.find(f); err != nil {
			return nil, stream.Blame(f.file.path, err)
		}
		f.found.Store(v)
	}
	points := m.cells(v.samples)
	for a := range m.dimensions {
		points.Max[a]++
	}
	content := &dataset.Content{Extent: &points, Columns: make([]dataset.Column, m.components)}
	size := int64(v.samples.Count() * v.kind.Size())
	file, _ := f.file.source() // find has had it
	for k := range content.Columns {
		content.Columns[k] = dataset.Column{Type: v.kind, BigEndian: v.bigEndian, Components: 1, Source: f.file.path, Open: func() (dataset.Bytes, error) {
			return file.Section(v.offset+int64(k)*size, size).Open()
		}}
	}
	return content, nil
}

// find reads a FAB's header, if it has one, and checks that the file is long enough for its values.
func (m *multiFab) find(f *fab) (*fabValues, error) {
	file, err := f.file.source()
	if err != nil {
		return nil, err
	}
	v := &fabValues{number: m.number, samples: f.samples, offset: f.offset}
	for a, width := range m.ghosts {
		v.samples.Min[a], v.samples.Max[a] = v.samples.Min[a]-width, v.samples.Max[a]+width
	}
	if m.number.kind == "" {
		if err := file.With(func(r io.ReaderAt) error { return m.readFabHeader(r, file.Size, v) }); err != nil {
			return nil, err
		}
	}
	if v.samples.Intersect(f.samples) != f.samples {
		return nil, fmt.Errorf("the FAB at byte %d does not hold the box that %s gives it", f.offset, m.files[0])
	}
	if err := dataset.CheckDims(v.samples.Dims()); err != nil {
		return nil, err
	}
	_, err = file.From(v.offset).Column(dataset.Column{Type: v.kind, Components: m.components}, v.samples.Count())
	return v, err
}

// readFabHeader reads the line before a FAB's values, and moves the offset past it.
func (m *multiFab) readFabHeader(r io.ReaderAt, size int64, v *fabValues) error {
	const longest = 320
	start := make([]byte, max(0, min(longest, size-v.offset)))
	if err := stream.ReadFull(r, start, v.offset); err != nil {
		return err
	}
	line, _, ended := bytes.Cut(start, []byte("\n"))
	switch {
	case !ended && len(start) < longest:
		return fmt.Errorf("the file is truncated: it ends before the FAB at byte %d", v.offset)
	case bytes.HasPrefix(line, []byte("FAB:")):
		return fmt.Errorf("the FAB at byte %d is text, of 8 bits or of an early BoxLib, which is not supported; write with fab.format = NATIVE", v.offset)
	case !ended || !bytes.HasPrefix(line, []byte("FAB ")):
		return fmt.Errorf("the file is corrupt: there is no FAB at byte %d, where %s puts one", v.offset, m.files[0])
	}
	w := words{rest: line[len("FAB "):]}
	v.number = w.number()
	v.samples, _ = w.box(m.dimensions)
	w.integer("the number of fields", m.components, m.components)
	if w.err != nil {
		return fmt.Errorf("the FAB at byte %d: %w", v.offset, w.err)
	}
	v.offset += int64(len(line)) + 1
	return nil
}

// verify checks the FAB that could reach farthest into each file, which bounds the sizes of the others.
func (m *multiFab) verify() error {
	last := map[string]*fab{}
	reach := func(f *fab) float64 { return float64(f.offset) + float64(f.samples.Count())*float64(4*m.components) }
	for i := range m.fabs {
		if f := &m.fabs[i]; last[f.file.path] == nil || reach(f) > reach(last[f.file.path]) {
			last[f.file.path] = f
		}
	}
	for _, path := range m.files[1:] {
		if _, err := m.load(last[path]); err != nil {
			return err
		}
	}
	return nil
}
