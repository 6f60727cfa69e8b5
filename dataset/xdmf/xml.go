package xdmf

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

const maxDepth = 32

// element is an XML element. Once it is included elsewhere, it has several parents.
type element struct {
	name       string
	attributes []xml.Attr
	children   []*element
	text       []byte
	source     *source
}

// source is one XML file.
type source struct {
	path string
	// top has the root element as its child.
	top *element
}

// get returns the first of some attributes that is given, or "". XDMF's readers ignore the case of names.
func (e *element) get(names ...string) string {
	for _, name := range names {
		for _, a := range e.attributes {
			if strings.EqualFold(a.Name.Local, name) {
				return strings.TrimSpace(a.Value)
			}
		}
	}
	return ""
}

// word is get in lower case.
func (e *element) word(names ...string) string { return strings.ToLower(e.get(names...)) }

func (e *element) all(name string) (found []*element) {
	for _, c := range e.children {
		if strings.EqualFold(c.name, name) {
			found = append(found, c)
		}
	}
	return found
}

// child returns the first child of a name, or nil.
func (e *element) child(name string) *element { return cmp.Or(e.all(name)...) }

// readText returns a file as UTF-8.
func readText(path string) ([]byte, error) {
	file, err := stream.File(path)
	if err != nil {
		return nil, err
	}
	text, err := file.Head(file.Size)
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(text, []byte("\xff\xfe")), bytes.HasPrefix(text, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(text)
	case !utf8.Valid(text):
		return charmap.Windows1252.NewDecoder().Bytes(text)
	}
	return text, nil
}

func parse(path string) (*source, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	s := &source{path: path}
	s.top = &element{source: s}
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.Strict, decoder.Entity = false, map[string]string{}
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for open := []*element{s.top}; ; {
		token, err := decoder.RawToken()
		line, _ := decoder.InputPos()
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok && !strings.HasPrefix(syntax.Msg, "unexpected EOF") {
			return nil, fmt.Errorf("the XML is corrupt on line %d: %.200s", line, syntax.Msg)
		} else if err != nil {
			return nil, errors.New("the file is truncated, or is not XDMF: it ends before </Xdmf>")
		}
		switch top := open[len(open)-1]; t := token.(type) {
		case xml.Directive:
			declareEntities(decoder.Entity, string(t))
		case xml.CharData:
			if len(top.text) > 0 || len(bytes.TrimSpace(t)) > 0 {
				top.text = append(top.text, t...)
			}
		case xml.StartElement:
			e := &element{name: t.Name.Local, attributes: t.Attr, source: s}
			if top.children, open = append(top.children, e), append(open, e); len(open) > maxDepth {
				return nil, errTooDeep
			}
		case xml.EndElement:
			if t.Name.Local != top.name {
				return nil, fmt.Errorf("the XML is corrupt on line %d: </%.40s> closes <%.40s>", line, t.Name.Local, top.name)
			}
			if top.text, open = bytes.TrimSpace(top.text), open[:len(open)-1]; len(open) == 1 {
				return s, nil
			}
		}
	}
}

var errTooDeep = fmt.Errorf("the XML includes or refers to itself, or passes the limit of %d nested elements", maxDepth)

var (
	entityDeclaration = regexp.MustCompile(`<!ENTITY\s+([^\s%]+)\s+(?:"([^"]*)"|'([^']*)')`)
	entityReference   = regexp.MustCompile(`&[^;&\s]+;`)
)

// declareEntities reads those of a document type, with which writers name a file or a size once.
func declareEntities(entities map[string]string, doctype string) {
	const longest = 512 // else a short file could expand without bounds
	for _, m := range entityDeclaration.FindAllStringSubmatch(doctype, -1) {
		if len(m[0]) > longest {
			continue
		}
		value := entityReference.ReplaceAllStringFunc(m[2]+m[3], func(reference string) string {
			return cmp.Or(entities[reference[1:len(reference)-1]], reference)
		})
		if len(value) <= longest {
			entities[m[1]] = value
		}
	}
}
