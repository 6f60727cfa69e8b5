package plan

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"
)

// field says where in a line a substitution stands, which decides what it may be.
type field int

const (
	inCommand field = iota // and anywhere else that is free text
	inInputs
	inOutputs
)

// expanded is text after substitution. It remembers where each piece came from.
type expanded struct {
	text   string
	pieces []piece
}

type piece struct {
	start, origin int // in the expanded text, and in the source
	verbatim      bool
}

// origin maps an offset in the text to the source: to the very character,
// or to the substitution that gave it.
func (e expanded) origin(offset int) int {
	after, _ := slices.BinarySearchFunc(e.pieces, offset+1, func(p piece, at int) int { return p.start - at })
	p := e.pieces[after-1]
	if p.verbatim {
		return p.origin + offset - p.start
	}
	return p.origin
}

const substitutionStart = "%{["

// substitute replaces the substitutions in a span, and joins continued lines.
func (s *scope) substitute(sp span, where field) (expanded, error) {
	var b strings.Builder
	var pieces []piece
	for at := sp.start; ; {
		plain := s.plainText(span{at, sp.end}, where)
		pieces = append(pieces, piece{b.Len(), at, true})
		b.WriteString(plain)
		at += len(plain)
		if s.text += len(plain); b.Len() > maxLineBytes || s.text > maxTextBytes {
			return expanded{}, s.at(sp.start).errorf("the text expands past the limit of %d MiB for a line, or %d MiB for a model",
				maxLineBytes>>20, maxTextBytes>>20)
		}
		if at == sp.end {
			return expanded{b.String(), pieces}, nil
		}
		value, end, err := s.replace(span{at, sp.end}, where)
		if err != nil {
			return expanded{}, err
		}
		pieces = append(pieces, piece{b.Len(), at, false})
		b.WriteString(value)
		s.text += len(value)
		at = end
	}
}

// plainText gives the start of a span, up to a substitution or a continuation.
// In a command, %{ without a bracket is plain, as curl and rpm need.
func (s *scope) plainText(sp span, where field) string {
	text, opening := s.source.textOf(sp), "%{"
	if where == inCommand {
		opening = substitutionStart
	}
	for i := range len(text) {
		if text[i] == '%' && strings.HasPrefix(text[i:], opening) ||
			text[i] == '\\' && strings.HasPrefix(strings.TrimLeftFunc(text[i+1:], isBlank), "\n") {
			return text[:i]
		}
	}
	return text
}

func isBlank(r rune) bool { return r != '\n' && unicode.IsSpace(r) }

// replace gives the value of the substitution or continuation that starts a span, and its end.
func (s *scope) replace(sp span, where field) (value string, end int, err error) {
	if text := s.source.textOf(sp); text[0] == '\\' {
		return "", sp.end - len(strings.TrimLeftFunc(text[1:], unicode.IsSpace)), nil
	}
	parts, end, err := s.brackets(sp)
	if err != nil {
		return "", 0, err
	}
	if s.source.textOf(s.source.trim(parts[0])) == "each" {
		value, err = s.each(sp.start, parts[1:], where)
		return value, end, err
	}
	words := make([]string, len(parts))
	for i, part := range parts {
		word, err := s.substitute(part, inCommand)
		if err != nil {
			return "", 0, err
		}
		words[i] = strings.TrimSpace(word.text)
	}
	value, err = s.evaluate(s.at(sp.start), words[0], words[1:], where)
	return value, end, err
}

// brackets finds the parts of the %{[a][b]...} that starts a span, and its end.
func (s *scope) brackets(sp span) (parts []span, end int, err error) {
	depth, start := 0, 0
scan:
	for i := sp.start + len("%{"); i < sp.end; i++ {
		switch c := s.source.text[i]; {
		case c == '[':
			if depth++; depth == 1 {
				start = i + 1
			} else if depth > maxDepth {
				return nil, 0, s.at(i).errorf("substitutions nest deeper than the limit of %d", maxDepth)
			}
		case c == ']' && depth > 0:
			if depth--; depth == 0 {
				parts = append(parts, span{start, i})
			}
		case depth > 0 || strings.IndexByte(" \t\\\n", c) >= 0:
		case c == '}' && len(parts) > 0:
			return parts, i + 1, nil
		default:
			break scan
		}
	}
	return nil, 0, s.at(sp.start).errorf("malformed substitution; write it as %%{[kind][name]}, such as %%{[define][OUT]}")
}

var substitutionKinds = []string{"define", "each", "file", "for", "include", "quote"}

func (s *scope) evaluate(at Position, kind string, words []string, where field) (string, error) {
	switch {
	case !slices.Contains(substitutionKinds, kind):
		return "", at.errorf("unknown substitution %q%s; the kinds are %s",
			kind, suggest(kind, substitutionKinds), strings.Join(substitutionKinds, ", "))
	case kind == "include" && where != inInputs:
		return "", at.errorf("a subtask can stand only among an operation's inputs")
	case kind == "include":
		return s.subtask(at, words)
	case len(words) != 1 || kind == "each":
		return "", at.errorf("write this substitution as %%{[%s][name]}", kind)
	case kind == "quote":
		return shellescape.Quote(words[0]), nil
	case kind == "file":
		return s.fileText(at, words[0])
	case kind == "for":
		return s.loopValue(at, words[0])
	}
	name := words[0]
	value, ok := s.defines[name]
	if !ok {
		return "", at.errorf("unknown substitution: %q is not defined%s; add \"#define %s value\" above, or pass %s=value with -D or in the include",
			name, suggest(name, slices.Sorted(maps.Keys(s.defines))), name, name)
	}
	return value, nil
}

// each expands %{[each][name][list][text]}: the text for every value, as a list of variables or as a command's words.
func (s *scope) each(offset int, parts []span, where field) (string, error) {
	if len(parts) != 3 || s.source.textOf(s.source.trim(parts[0])) == "" {
		return "", s.at(offset).errorf("write this substitution as %%{[each][NAME][a,b,c][text]}")
	}
	separator := ","
	if where == inCommand {
		separator = " "
	}
	var items []string
	err := s.repeat(offset, s.source.trim(parts[0]), parts[1], func(turn *scope) error {
		item, err := turn.substitute(parts[2], where)
		items = append(items, item.text)
		if err != nil {
			return err
		}
		return s.spend(1, offset)
	})
	return strings.Join(items, separator), err
}

func (s *scope) loopValue(at Position, name string) (string, error) {
	var known []string
	for e := s.via; e != nil && e.variable != ""; e = e.at.via {
		if e.variable == name {
			return e.value, nil
		}
		known = append(known, e.variable)
	}
	return "", at.errorf("unknown substitution: no #for around this line has the variable %q%s", name, suggest(name, known))
}
