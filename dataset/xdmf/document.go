package xdmf

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// document is an XDMF file with all that it includes.
type document struct {
	*source
	sources map[string]*source
	grids   []grid
	// searches remembers what XPaths select: first in the files as they are written, and later with their includes done.
	searches *recent.Memo
}

var documents recent.Files[*document]

func load(path string) (*document, error) {
	return documents.Get(path, func() (*document, error) {
		main, err := parse(path)
		if err != nil {
			return nil, err
		}
		if root := main.top.children[0]; !strings.EqualFold(root.name, "Xdmf") {
			return nil, fmt.Errorf("it is not XDMF: it starts with <%.40s>, not <Xdmf>", root.name)
		}
		d := &document{source: main, sources: map[string]*source{path: main}, searches: &recent.Memo{}}
		if err := d.include(); err != nil {
			return nil, err
		}
		d.searches = &recent.Memo{}
		return d, d.findGrids()
	})
}

// included lists the other XML files.
func (d *document) included() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.sources)), func(path string) bool { return path == d.path })
}

func (d *document) search(s *source, path string) ([]*element, error) {
	type key struct {
		*source
		path string
	}
	return recent.Once(d.searches, key{s, path}, func() ([]*element, error) { return search(s.top, path) })
}

// expansion is the children of an element once its includes are done, and how many elements lie under it then.
type expansion struct {
	children    []*element
	size, depth int
}

// include replaces each <xi:include> with what it names. Writers misspell the namespace, so it is not looked at.
func (d *document) include() error {
	const mostElements = 1 << 26
	done := map[*element]expansion{}
	var expand func(e *element, depth int) (expansion, error)
	expand = func(e *element, depth int) (x expansion, err error) {
		x, known := done[e]
		if depth+x.depth > maxDepth {
			return x, errTooDeep
		}
		if known || len(e.children) == 0 && e.name != "include" {
			return x, nil
		}
		children := e.children
		if e.name == "include" {
			if children, err = d.target(e); err != nil {
				return x, err
			}
		}
		for _, child := range children {
			under, err := expand(child, depth+1)
			if err != nil {
				return x, err
			}
			if x.size, x.depth = x.size+under.size+1, max(x.depth, under.depth+1); x.size > mostElements {
				return x, fmt.Errorf("with its includes, the XML passes the limit of %d elements", mostElements)
			}
			if child.name != "include" {
				under.children = []*element{child}
			}
			x.children = append(x.children, under.children...)
		}
		done[e] = x
		return x, nil
	}
	if _, err := expand(d.top, 0); err != nil {
		return err
	}
	for e, x := range done {
		e.children = x.children
	}
	return nil
}

var (
	xpointer      = regexp.MustCompile(`(?s)xpointer\s*\((.*)\)\s*$`)
	childSequence = regexp.MustCompile(`^element\(((?:/\d+)+)\)$`)
	childNumber   = regexp.MustCompile(`\d+`)
)

// target returns what an include names.
func (d *document) target(include *element) (found []*element, err error) {
	if include.word("parse") == "text" {
		return nil, unsupported(`an include with parse="text"`)
	}
	from, fallback := include.source, include.child("fallback")
	if name := include.get("href"); name != "" {
		path := stream.Beside(from.path, name)
		if from = d.sources[path]; from == nil {
			if from, err = parse(path); err != nil && fallback != nil {
				return fallback.children, nil
			} else if err != nil {
				return nil, stream.Blame(path, err)
			}
			d.sources[path] = from
		}
	}
	pointer := include.get("xpointer")
	if m := xpointer.FindStringSubmatch(pointer); m != nil {
		pointer = m[1]
	} else if m := childSequence.FindStringSubmatch(pointer); m != nil {
		pointer = childNumber.ReplaceAllString(m[1], "*[$0]")
	}
	found, err = d.search(from, cmp.Or(pointer, "/*"))
	switch {
	case err != nil || len(found) > 0:
		return found, err
	case fallback != nil:
		return fallback.children, nil
	}
	return nil, fmt.Errorf("an include names %.200q, which selects nothing in %s", pointer, from.path)
}

// follow returns the element that one refers to, or else itself.
func (d *document) follow(e *element) (*element, error) {
	for range maxDepth {
		if e == nil || e.get("Reference") == "" {
			return e, nil
		}
		path := e.get("Reference")
		if strings.EqualFold(path, "XML") {
			path = string(e.text)
		}
		found, err := d.search(e.source, path)
		if err == nil && len(found) == 0 {
			found, err = d.search(d.source, path)
		}
		if len(found) == 0 {
			return nil, cmp.Or(err, fmt.Errorf("a <%s> refers to %.200q, which selects nothing", e.name, path))
		}
		e = found[0]
	}
	return nil, errTooDeep
}

func unsupported(what string) error {
	return fmt.Errorf("%s is not supported; save the data as VTKHDF or VTK XML from ParaView", what)
}
