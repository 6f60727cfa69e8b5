package openfoam

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// entry is a key with either a dictionary or the tokens of a value.
type entry struct {
	key token
	// pattern is set if the key is a regular expression.
	pattern *regexp.Regexp
	dict    *dictionary
	value   []token
}

// dictionary holds entries in the order of the file. Macros in them are already expanded.
type dictionary struct {
	parent  *dictionary
	entries []*entry
	byKey   map[string]*entry
	// unread says why entries may be missing. It matters only to those who miss one.
	unread error
}

func (d *dictionary) set(e entry) {
	old := d.byKey[e.key.text]
	if old == nil {
		if d.byKey == nil {
			d.byKey = map[string]*entry{}
		}
		d.entries, d.byKey[e.key.text] = append(d.entries, &e), &e
		return
	}
	*old = e
}

// word returns the first token of a key's value, or nothing.
func (d *dictionary) word(key string) string {
	if e := d.byKey[key]; e != nil && len(e.value) > 0 {
		return e.value[0].text
	}
	return ""
}

// value returns the tokens of a key that must be there.
func (d *dictionary) value(key string) ([]token, error) {
	if e := d.byKey[key]; e != nil && len(e.value) > 0 {
		return e.value, nil
	}
	return nil, cmp.Or(d.unread, fmt.Errorf("the file is truncated or incomplete: it has no %s", key))
}

// missed returns why entries may be missing here or in an enclosing dictionary, or nil.
func (d *dictionary) missed() error {
	for ; d != nil; d = d.parent {
		if d.unread != nil {
			return d.unread
		}
	}
	return nil
}

// matching returns the entry of the last pattern that matches a name, or nil.
func (d *dictionary) matching(name string) *entry {
	for _, e := range slices.Backward(d.entries) {
		if e.pattern != nil && e.pattern.MatchString(name) {
			return e
		}
	}
	return nil
}

// resolve returns the entry that a macro names, or nil. Scopes are written $:a.b, $..a, $/a/b, $!a/b or $../a.
func (d *dictionary) resolve(macro string) *entry {
	name := strings.Trim(macro, "${}")
	for rest := strings.TrimLeft(name, ":!/^"); rest != name; {
		if d.parent == nil {
			name = rest
			break
		}
		d = d.parent
	}
	name = strings.TrimLeft(name, "./")
	for ; d != nil; d = d.parent {
		if e := d.descend(name); e != nil {
			return e
		}
	}
	return nil
}

func (d *dictionary) descend(name string) *entry {
	for d != nil {
		at := strings.IndexAny(name, "./")
		if e := d.byKey[name]; e != nil || at < 0 || d.byKey[name[:at]] == nil {
			return e
		}
		d, name = d.byKey[name[:at]].dict, name[at+1:]
	}
	return nil
}

// Limits that keep a dictionary which includes or expands itself from taking for ever.
const (
	maxDepth    = 32
	maxIncludes = 256
	maxExpanded = 1 << 22
)

var errFound = errors.New("the wanted entry has been read")

// parser reads the dictionaries of one file and of those that it includes.
type parser struct {
	// caseFolder is what $FOAM_CASE stands for.
	caseFolder string
	// until, unless empty, is the key of the outermost dictionary after which parsing stops with errFound.
	until                     string
	depth, includes, expanded int
}

// entries reads up to a closing mark, or to the end of the file if that is empty.
func (p *parser) entries(l *lexer, d *dictionary, closing string) error {
	if p.depth++; p.depth > maxDepth {
		return fmt.Errorf("dictionaries and #include are nested past the limit of %d", maxDepth)
	}
	defer func() { p.depth-- }()
	for {
		key, err := l.next(), error(nil)
		switch {
		case key.is(closing):
			return nil
		case key.isEnd():
			return fmt.Errorf("%w: it ends before a closing %s", errTruncated, closing)
		case key.is(";"):
		case key.isPunctuation() || key.list != nil:
			return fmt.Errorf("the file is corrupt: before byte %d, %s stands where a keyword should", l.offset(), key.text)
		case !key.quoted && key.text[0] == '#':
			err = p.directive(l, d, key.text)
		case !key.quoted && key.text[0] == '$' && l.skipSpace() != '{':
			err = p.merge(d, d.resolve(key.text))
		default:
			if err = p.entry(l, d, key); err == nil && d.parent == nil && key.is(p.until) {
				err = errFound
			}
		}
		if err != nil {
			return err
		}
	}
}

func (p *parser) entry(l *lexer, d *dictionary, key token) (err error) {
	e := entry{key: key}
	if key.quoted {
		e.pattern, _ = regexp.Compile("^(?:" + key.text + ")$") // one that is invalid matches only itself
	}
	if l.skipSpace() != '{' {
		e.value, err = p.value(l, d, key.text)
		d.set(e)
		return err
	}
	l.at++
	e.dict = &dictionary{parent: d}
	err = p.merge(e.dict, d.byKey[key.text])
	d.set(e)
	return cmp.Or(err, p.entries(l, e.dict, "}"))
}

// merge copies the entries of another dictionary, if from is one.
func (p *parser) merge(d *dictionary, from *entry) error {
	if from == nil || from.dict == nil {
		return nil
	}
	for _, e := range from.dict.entries {
		d.set(*e)
	}
	return p.count(len(from.dict.entries))
}

func (p *parser) count(expanded int) error {
	if p.expanded += expanded; p.expanded > maxExpanded {
		return fmt.Errorf("its macros expand past the limit of %d words", maxExpanded)
	}
	return nil
}

// value reads tokens up to a semicolon. A macro that names nothing stays, and fails only if the value is needed.
func (p *parser) value(l *lexer, d *dictionary, key string) (value []token, err error) {
	for depth := 0; err == nil; {
		t := l.next()
		switch {
		case t.isEnd():
			return nil, fmt.Errorf("%w: it ends within %.40s", errTruncated, key)
		case t.is(";") && depth <= 0:
			return value, nil
		case t.is("(") || t.is("{"):
			depth++
		case t.is(")") || t.is("}"):
			depth--
		case !t.quoted && t.text[0] == '$':
			if e := d.resolve(t.text); e != nil {
				value, err = append(value, e.value...), p.count(len(e.value))
				continue
			}
		}
		value = append(value, t)
	}
	return nil, err
}

func (p *parser) directive(l *lexer, d *dictionary, name string) error {
	switch name {
	case "#include", "#sinclude", "#includeIfPresent":
		return p.include(l, d, l.next().text, name == "#include")
	case "#if", "#ifeq":
		return fmt.Errorf("%s is not supported; write the file out with 'foamDictionary -expand'", name)
	case "#codeStream":
		d.unread = errors.New("#codeStream is not supported; write the file out with 'foamDictionary -expand'")
		return p.entry(l, new(dictionary), token{})
	}
	// The others, such as #includeEtc and #inputMode, take the rest of their line and bring no values of fields.
	l.skipLine()
	return nil
}

func (p *parser) include(l *lexer, d *dictionary, name string, needed bool) error {
	if p.includes++; p.includes > maxIncludes {
		return fmt.Errorf("it passes the limit of %d included files", maxIncludes)
	}
	name = strings.NewReplacer("${FOAM_CASE}", p.caseFolder, "$FOAM_CASE", p.caseFolder, "<case>", p.caseFolder,
		"<constant>", filepath.Join(p.caseFolder, "constant"), "<system>", filepath.Join(p.caseFolder, "system")).Replace(name)
	source, err := find(stream.Beside(l.source.Path, name))
	if err != nil {
		for ; d != nil && needed; d = d.parent {
			d.unread = cmp.Or(d.unread, fmt.Errorf("#include: %w", err))
		}
		return nil
	}
	return lex(source, encoding{}, 0, func(included *lexer) error { return p.entries(included, d, "") })
}
