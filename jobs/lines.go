package jobs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/auto"
)

// Locate puts the file and line before an error that a setting.Checker found in a key. Other errors pass unchanged,
// and so does one that has them.
func (j *Job) Locate(err error) error {
	bad, ok := errors.AsType[*setting.Error](err)
	if !ok || j.Path == "" || strings.Contains(err.Error(), j.Path) {
		return err
	}
	lines := map[place]int{}
	walk(j.Text, func(at place, line int, _ *unstable.Node) { lines[at] = cmp.Or(lines[at], line) })
	places := enclosing(place{bad.Key, bad.Index})
	if in, ok := errors.AsType[*auto.PanelError](err); ok { // the key is the panel's own, or one that it takes from the job
		panel := numberedPanel(in.Index)
		own := enclosing(place{panel + "." + strings.TrimPrefix(bad.Key, panelKey+"."), bad.Index})
		places = slices.Concat(own[:len(own)-1], places[:1], []place{{key: panel}, {key: panelKey}})
	}
	for _, at := range places {
		if line, found := lines[at]; found {
			return fault.Inputf("%s, line %d: %w", j.Path, line, err)
		}
	}
	return fault.Inputf("%s: %w", j.Path, err)
}

// enclosing returns a key's place, and then those of the tables that it is in.
func enclosing(at place) (places []place) {
	for ; at.key != ""; at.key = at.key[:max(0, strings.LastIndex(at.key, "."))] {
		places = append(places, at)
	}
	return places
}

// numberedPanel is the key by which [walk] tells one [[panel]] from another. A place's index is left to its layers and keyframes.
func numberedPanel(index int) string { return fmt.Sprint(panelKey, "#", index) }

// walker goes through a file's keys in order.
type walker struct {
	text   []byte
	offset uint32 // of the latest key
	line   int    // that it is on
	panels int    // counts those that have begun
	visit  func(at place, line int, value *unstable.Node)
}

// walk calls visit wherever valid TOML names a key or a table, and then once more with a key's value.
func walk(text []byte, visit func(at place, line int, value *unstable.Node)) {
	w, seen := walker{text: text, line: 1, visit: visit}, map[string]int{}
	var parser unstable.Parser
	parser.Reset(text)
	for table := (place{}); parser.NextExpression(); {
		switch node := parser.Expression(); node.Kind {
		case unstable.Table:
			table = w.key(place{}, node)
		case unstable.ArrayTable:
			name := ""
			for parts := node.Key(); parts.Next(); {
				name += "." + string(parts.Node().Data)
			}
			if name == "."+panelKey {
				w.panels++
			}
			if strings.HasPrefix(name, "."+panelKey) {
				name += numberedPanel(w.panels)
			}
			table = w.key(place{index: seen[name]}, node)
			seen[name]++
		default:
			w.value(table, node)
		}
	}
}

func (w *walker) key(at place, node *unstable.Node) place {
	for parts := node.Key(); parts.Next(); {
		offset := parts.Node().Raw.Offset
		w.line += bytes.Count(w.text[w.offset:offset], []byte("\n"))
		w.offset, at = offset, at.child(string(parts.Node().Data))
		if at.key == panelKey && w.panels > 0 {
			at.key = numberedPanel(w.panels - 1)
		}
		w.visit(at, w.line, nil)
	}
	return at
}

func (w *walker) value(at place, node *unstable.Node) {
	if node.Kind == unstable.KeyValue {
		at = w.key(at, node)
		w.visit(at, w.line, node.Value())
		w.value(at, node.Value())
		return
	}
	for children := node.Children(); children.Next(); {
		w.value(at, children.Node())
		if children.Node().Kind == unstable.InlineTable {
			at.index++
		}
	}
}
