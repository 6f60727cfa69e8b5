package xdmf

import (
	"errors"
	"fmt"
	"slices"

	"github.com/antchfx/xpath"
)

var errEndless = errors.New("it takes too long")

// search returns the elements that an XPath selects, starting from the top of a document.
func search(top *element, path string) (found []*element, err error) {
	const longest, mostMoves = 1024, 1 << 24
	defer func() { // the library panics at what it lacks, and the cursor when its moves run out
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = fmt.Errorf("cannot follow the XPath %.200q: %.200s", path, err.Error())
		}
	}()
	if len(path) > longest {
		return nil, errEndless
	}
	compiled, err := xpath.Compile(path)
	if err != nil {
		return nil, err
	}
	seen := map[*element]bool{}
	for matches := compiled.Select(&cursor{at: &position{element: top}, attribute: -1, moves: new(mostMoves)}); matches.MoveNext(); {
		c := matches.Current().(*cursor)
		if c.spend(); c.NodeType() == xpath.ElementNode && !seen[c.at.element] {
			found, seen[c.at.element] = append(found, c.at.element), true
		}
	}
	return slices.Clip(found), nil
}

// position is an element, and the way to it.
type position struct {
	*element
	parent *position
	index  int
}

// cursor walks the elements for the XPath library. It shows no nodes of text.
type cursor struct {
	at        *position
	attribute int
	// moves is what is left for all the cursors of a search.
	moves *int
}

func (c *cursor) spend() {
	if *c.moves--; *c.moves < 0 {
		panic(errEndless)
	}
}

func (c *cursor) NodeType() xpath.NodeType {
	switch c.spend(); {
	case c.attribute >= 0:
		return xpath.AttributeNode
	case c.at.parent == nil:
		return xpath.RootNode
	}
	return xpath.ElementNode
}

func (c *cursor) LocalName() string {
	if c.attribute >= 0 {
		return c.at.attributes[c.attribute].Name.Local
	}
	return c.at.name
}

func (c *cursor) Value() string {
	if c.attribute >= 0 {
		return c.at.attributes[c.attribute].Value
	}
	return string(c.at.text[:min(len(c.at.text), 256)])
}

func (c *cursor) Prefix() string { return "" }

func (c *cursor) Copy() xpath.NodeNavigator {
	c.spend()
	return new(*c)
}

func (c *cursor) MoveTo(other xpath.NodeNavigator) bool {
	*c = *other.(*cursor)
	return true
}

func (c *cursor) MoveToRoot() {
	for c.MoveToParent() {
		continue
	}
}

func (c *cursor) MoveToParent() bool {
	switch c.spend(); {
	case c.attribute >= 0:
		c.attribute = -1
	case c.at.parent == nil:
		return false
	default:
		c.at = c.at.parent
	}
	return true
}

func (c *cursor) MoveToNextAttribute() bool {
	if c.attribute+1 == len(c.at.attributes) {
		return false
	}
	c.attribute++
	return true
}

func (c *cursor) MoveToChild() bool    { return c.moveWithin(c.at, 0) }
func (c *cursor) MoveToFirst() bool    { return c.at.index > 0 && c.moveWithin(c.at.parent, 0) }
func (c *cursor) MoveToNext() bool     { return c.moveWithin(c.at.parent, c.at.index+1) }
func (c *cursor) MoveToPrevious() bool { return c.moveWithin(c.at.parent, c.at.index-1) }

func (c *cursor) moveWithin(parent *position, index int) bool {
	if c.spend(); c.attribute >= 0 || parent == nil || index < 0 || index >= len(parent.children) {
		return false
	}
	c.at = &position{parent.children[index], parent, index}
	return true
}
