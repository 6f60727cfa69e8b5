package openfoam

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// encoding says how a file stores its lists.
type encoding struct {
	binary, bigEndian bool
	// The widths are 0 where the header does not state them.
	labelBytes, scalarBytes int
}

// header is what the FoamFile dictionary at the start of a file says.
type header struct {
	encoding
	class, note string
}

// file is one of OpenFOAM's files, or one processor's block of a collated file.
type file struct {
	header
	source stream.Source
	// body is the offset of what follows the header.
	body int64
}

var errNoHeader = errors.New("it does not start with a FoamFile header; it is empty, corrupt, or not OpenFOAM's")

// stored returns the name under which a file is kept, which ends in .gz if it is compressed.
func stored(path string) (name string, ok bool) {
	if stream.Exists(path) {
		return path, true
	}
	if stream.Exists(path + ".gz") {
		return path + ".gz", true
	}
	return path, false
}

func find(path string) (stream.Source, error) {
	path, _ = stored(path)
	return stream.Text(path)
}

func openFile(path string) (*file, error) {
	source, err := find(path)
	if err != nil {
		return nil, stream.Blame(path, err)
	}
	return readHeader(source, nil)
}

// readHeader opens a source. If that has no header of its own, it takes the inherited one.
func readHeader(source stream.Source, inherited *header) (*file, error) {
	f := &file{source: source}
	return f, f.read(func(l *lexer) error {
		if l.skipSpace(); !l.startsWith("FoamFile") {
			if inherited == nil {
				return errNoHeader
			}
			f.encoding, f.class = inherited.encoding, inherited.class
			return nil
		}
		l.next()
		var d dictionary
		if err := l.expect('{', "after FoamFile"); err != nil {
			return err
		}
		if err := new(parser).entries(l, &d, "}"); err != nil {
			return err
		}
		f.body, f.class, f.note, f.binary = l.offset(), d.word("class"), d.word("note"), d.word("format") == "binary"
		if format := d.word("format"); !f.binary && format != "ascii" && format != "" {
			return fmt.Errorf("the format %.40q is not supported; set writeFormat to ascii or binary", format)
		}
		return f.setArch(d.word("arch"))
	})
}

func (e *encoding) setArch(arch string) error {
	for item := range strings.SplitSeq(arch, ";") {
		name, bits, _ := strings.Cut(strings.TrimSpace(item), "=")
		width := map[string]int{"32": 4, "64": 8}[bits]
		switch {
		case name == "MSB":
			e.bigEndian = true
		case (name == "label" || name == "scalar") && width == 0 && e.binary:
			return fmt.Errorf("%.40s is not supported; write 32 or 64 bits, or set writeFormat to ascii", item)
		case name == "label":
			e.labelBytes = width
		case name == "scalar":
			e.scalarBytes = width
		}
	}
	return nil
}

// read calls use with a lexer that stands after the header, and names the file in its error.
func (f *file) read(use func(*lexer) error) error {
	return f.blame(lex(f.source, f.encoding, f.body, use))
}

func (f *file) blame(err error) error { return stream.Blame(f.source.Path, err) }

// dictionary reads the file's entries, up to the one with a key unless that is empty.
func (f *file) dictionary(caseFolder, until string) (*dictionary, error) {
	d, p := new(dictionary), parser{caseFolder: caseFolder, until: until}
	return d, f.read(func(l *lexer) error {
		if err := p.entries(l, d, ""); !errors.Is(err, errFound) {
			return err
		}
		return nil
	})
}

// namedDictionaries reads a list of dictionaries with names, such as the patches or the zones.
func (f *file) namedDictionaries() ([]*entry, error) {
	var d dictionary
	err := f.read(func(l *lexer) error {
		count, err := l.count()
		if err != nil || count == 0 {
			return err
		}
		closing := "" // the zones of OpenFOAM 13 are a plain dictionary
		if next := l.skipSpace(); count > 0 || next == '(' || next < 0 {
			closing, err = ")", l.expect('(', "that starts the list")
		}
		if err == nil {
			err = new(parser).entries(l, &d, closing)
		}
		for _, e := range d.entries {
			if e.dict == nil && err == nil {
				err = fmt.Errorf("the file is corrupt: %.40q is no dictionary", e.key.text)
			}
		}
		return err
	})
	return d.entries, err
}

// list reads a file that is one list.
func (f *file) list(of element) (values *list, err error) {
	err = f.read(func(l *lexer) error {
		values, err = l.list(of)
		return err
	})
	return values, err
}

// length returns that of a file's list, and reads the list only if it does not say.
func (f *file) length(of element) (count int, err error) {
	const fewEqual = 1 << 16
	err = f.read(func(l *lexer) (err error) {
		if count, err = l.count(); count > dataset.MaxPiece || int64(count) > max(f.source.Size, fewEqual) {
			return fmt.Errorf("a list of %d passes the limit of %d, or is too long for the file", count, dataset.MaxPiece)
		}
		return err
	})
	if err != nil || count >= 0 {
		return count, err
	}
	values, err := f.list(of)
	if err != nil {
		return 0, err
	}
	return values.count, nil
}

const collatedClass = "decomposedBlockData"

// blocks returns the processors' shares of a collated file. Only the first that is not empty need have a header.
func (f *file) blocks() (blocks []stream.Source, first *header, err error) {
	err = f.read(func(l *lexer) error {
		for l.skipSpace() >= 0 {
			size, err := l.count()
			if err != nil {
				return err
			}
			start := l.offset()
			if size != 0 || l.skipSpace() == '(' {
				if err := l.expect('(', "that starts a processor's block"); err != nil {
					return err
				}
				start = l.offset()
				l.moveTo(start + int64(max(size, 0)))
				if err := l.expect(')', fmt.Sprint("that ends the block of processor ", len(blocks))); err != nil {
					return err
				}
			}
			blocks = append(blocks, f.source.Section(start, int64(max(size, 0))))
		}
		return nil
	})
	for _, block := range blocks {
		if block.Size > 0 && first == nil && err == nil {
			var inner *file
			inner, err = readHeader(block, nil)
			first = &inner.header
		}
	}
	return blocks, cmp.Or(first, &f.header), err
}
