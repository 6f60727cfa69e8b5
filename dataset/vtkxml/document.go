package vtkxml

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

const maxDepth = 32

// element is an XML element whose text stays in the file.
type element struct {
	name       string
	attributes []xml.Attr
	children   []*element
	text       span
}

// span is a run of text without the space around it.
type span struct {
	start, end int64
	// spaces counts the space within it.
	spaces int64
}

// get returns an attribute, or "".
func (e *element) get(name string) string {
	for _, a := range e.attributes {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// word returns an attribute that is one word, which Fortran writers pad with spaces.
func (e *element) word(name string) string { return strings.TrimSpace(e.get(name)) }

func (e *element) count(name, fallback string, limit int) (int, error) {
	return text.Count(name, cmp.Or(e.word(name), fallback), limit)
}

func (e *element) all(name string) (found []*element) {
	for _, c := range e.children {
		if c.name == name {
			found = append(found, c)
		}
	}
	return found
}

// child returns the first child of that name, or an empty element.
func (e *element) child(name string) *element {
	if found := e.all(name); found != nil {
		return found[0]
	}
	return &element{}
}

// document is a VTK XML file up to its appended data.
type document struct {
	file stream.Source
	root *element
	// appended is the offset of the appended data, or 0.
	appended int64
	choice   dataset.Choice
}

// parser gives the tags to encoding/xml and skips the text itself, since text may be gigabytes of values.
type parser struct {
	section *io.SectionReader
	input   *bufio.Reader
	decoder *xml.Decoder
}

func parse(path string) (*document, error) {
	file, err := stream.File(path)
	if err != nil {
		return nil, err
	}
	doc := &document{file: file}
	err = file.With(func(r io.ReaderAt) error {
		p := parser{section: io.NewSectionReader(r, 0, file.Size)}
		p.input = bufio.NewReaderSize(p.section, 16<<10)
		p.decoder = xml.NewDecoder(p.input)
		p.decoder.Strict = false // VTK's writers leave an & in a name as it is
		p.decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
		return p.run(doc)
	})
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); errors.Is(err, io.EOF) || ok && syntax.Msg == "unexpected EOF" {
		return nil, errors.New("the file is truncated, or is not VTK XML: it ends before </VTKFile>")
	}
	return doc, err
}

func (p *parser) offset() int64 {
	read, _ := p.section.Seek(0, io.SeekCurrent) // cannot fail
	return read - int64(p.input.Buffered())
}

func (p *parser) run(doc *document) error {
	open := []*element{{}}
	for {
		top := open[len(open)-1]
		token, err := p.next(top)
		if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.StartElement:
			e := &element{name: t.Name.Local, attributes: t.Attr}
			if doc.root = cmp.Or(doc.root, e); doc.root.name != "VTKFile" {
				return fmt.Errorf("it is not VTK XML: it starts with <%.40s>, not <VTKFile>", e.name)
			}
			top.children, open = append(top.children, e), append(open, e)
			if len(open) > maxDepth {
				return fmt.Errorf("the XML passes the limit of %d nested elements", maxDepth)
			}
			if e.name == "AppendedData" {
				return p.findAppended(doc)
			}
		case xml.EndElement:
			if t.Name.Local != top.name {
				return fmt.Errorf("the XML is corrupt at byte %d: </%.40s> closes <%.40s>", p.offset(), t.Name.Local, top.name)
			}
			if open = open[:len(open)-1]; len(open) == 1 {
				return nil
			}
		}
	}
}

// next returns the next tag, and notes the text before it if that is the element's first.
func (p *parser) next(top *element) (xml.Token, error) {
	between, err := p.skipText()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if top.text == (span{}) {
		top.text = between
	}
	token, err := p.decoder.RawToken()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok && syntax.Msg != "unexpected EOF" {
		return nil, fmt.Errorf("the XML is corrupt at byte %d: %.200s", p.offset(), syntax.Msg)
	}
	return token, err
}

const space = " \t\r\n"

// skipText moves to the next tag.
func (p *parser) skipText() (s span, err error) {
	var trailing int64
	for {
		start := p.offset()
		chunk, err := p.input.ReadSlice('<')
		if err == nil {
			chunk = chunk[:len(chunk)-1]
		}
		body := bytes.TrimRight(chunk, space)
		end := start + int64(len(body))
		if s.end == 0 {
			body, trailing = bytes.TrimLeft(body, space), 0
		}
		if len(body) > 0 {
			if s.end == 0 {
				s.start = end - int64(len(body))
			}
			s.end, s.spaces, trailing = end, s.spaces+trailing, 0
			for i := range len(space) {
				s.spaces += int64(bytes.Count(body, []byte{space[i]}))
			}
		}
		trailing += start + int64(len(chunk)) - end
		if err == nil {
			return s, p.input.UnreadByte()
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return s, err
		}
	}
}

// findAppended finds the underscore before the appended data. An empty element has none.
func (p *parser) findAppended(doc *document) error {
	for {
		c, err := p.input.ReadByte()
		if c == '_' {
			doc.appended = p.offset()
		}
		if err != nil || !strings.ContainsRune(space, rune(c)) {
			return err
		}
	}
}
