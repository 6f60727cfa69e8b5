package plan

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// source is one file. Parsing divides a model into statements, and expands nothing.
type source struct {
	name       string // as shown in messages
	path       string // absolute, outside the built-in library
	folder     string // where its includes are looked for first; empty in the built-in library
	text       string
	lineStarts []int
	body       []statement
}

// span is a range of a source's text.
type span struct{ start, end int }

type statementKind int

const (
	operationLine statementKind = iota
	defineLine
	includeLine
	forLine
	endforLine
)

// statement is an operation or a directive, on one line or continued over several.
type statement struct {
	kind statementKind
	span
	name span        // of the definition, the model or the loop's variable
	rest span        // the value, the arguments or the loop's list
	body []statement // of a loop
}

// directives match a whole statement. The two groups are its name and rest.
var directives = map[string]struct {
	kind    statementKind
	pattern *regexp.Regexp
	form    string
}{
	"#define":  {defineLine, directivePattern(`#define\s+([^\s\pZ=]+)(\s.*|)`), "#define NAME value"},
	"#include": {includeLine, directivePattern(`#include\s*[<"]([^<>"]+)[>"](\s.*|)`), "#include <model> NAME=value ..."},
	"#for":     {forLine, directivePattern(`#for\s+([^\s\pZ\[\]]+)\s+#in\s(.*?):?`), "#for NAME #in a,b,c:"},
	"#endfor":  {endforLine, directivePattern(`#endfor()()`), "#endfor"},
}

func directivePattern(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?s)^` + pattern + `$`)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readSource(name, folder string, r io.Reader) (*source, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, textunicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, fault.Input(fmt.Errorf("cannot read the model: %w", err))
	}
	if len(data) > maxFileBytes {
		return nil, fault.Inputf("%s is larger than %d MiB, the limit for a model file", name, maxFileBytes>>20)
	}
	s := &source{name: name, folder: folder, text: lineEnds.Replace(string(data)), lineStarts: []int{0}}
	for i, r := range s.text {
		switch r {
		case '\n':
			s.lineStarts = append(s.lineStarts, i+1)
		case 0, utf8.RuneError:
			return nil, s.at(i).errorf("this is not UTF-8 text; save the model as UTF-8")
		}
	}
	return s, nil
}

func (s *source) at(offset int) Position { return Position{source: s, offset: offset} }

func (s *source) textOf(sp span) string { return s.text[sp.start:sp.end] }

func (s *source) trim(sp span) span {
	text := strings.TrimLeftFunc(s.textOf(sp), unicode.IsSpace)
	start := sp.end - len(text)
	return span{start, start + len(strings.TrimRightFunc(text, unicode.IsSpace))}
}

// parse fills in the body, with the statements of each loop inside it.
func (s *source) parse() error {
	if s.body != nil {
		return nil
	}
	open := []statement{{}} // the file, then the loops that await their #endfor
	for line := range s.statementLines {
		st, err := s.parseStatement(line)
		if err != nil {
			return err
		}
		switch st.kind {
		case forLine:
			if open = append(open, st); len(open) > maxDepth+1 {
				return s.at(st.start).errorf("loops nest deeper than the limit of %d", maxDepth)
			}
			continue
		case endforLine:
			if len(open) == 1 {
				return s.at(st.start).errorf("this #endfor has no #for")
			}
			st, open = open[len(open)-1], open[:len(open)-1]
		}
		parent := &open[len(open)-1]
		parent.body = append(parent.body, st)
	}
	if len(open) > 1 {
		return s.at(open[len(open)-1].start).errorf("this #for is never closed; add #endfor after its last line")
	}
	s.body = open[0].body
	return nil
}

// statementLines yields the lines that are neither blank nor comments, with their continuations.
func (s *source) statementLines(yield func(span) bool) {
	for i := 0; i < len(s.lineStarts); i++ {
		line := s.line(i)
		if line.start == line.end || isComment(s.textOf(line)) {
			continue
		}
		for continues(s.textOf(line)) && i+1 < len(s.lineStarts) {
			i++
			line.end = s.line(i).end
		}
		if !yield(line) {
			return
		}
	}
}

func (s *source) line(i int) span {
	end := len(s.text)
	if i+1 < len(s.lineStarts) {
		end = s.lineStarts[i+1] - 1
	}
	return s.trim(span{s.lineStarts[i], end})
}

func isComment(line string) bool {
	rest, ok := strings.CutPrefix(line, "#")
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && (rest == "" || next == '#' || unicode.IsSpace(next))
}

// continues reports whether a line ends in a backslash that is not itself escaped.
func continues(line string) bool {
	return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
}

func (s *source) parseStatement(line span) (statement, error) {
	text := s.textOf(line)
	if text[0] != '#' {
		return statement{kind: operationLine, span: line}, nil
	}
	word := text[:len(text)-len(strings.TrimLeftFunc(text[1:], unicode.IsLetter))]
	directive, ok := directives[word]
	if !ok {
		return statement{}, s.at(line.start).errorf("unknown directive %q%s; a comment starts with # and a space",
			word, suggest(word, []string{"#define", "#include", "#for", "#endfor"}))
	}
	m := directive.pattern.FindStringSubmatchIndex(text)
	if m == nil {
		return statement{}, s.at(line.start).errorf("write this as: %s", directive.form)
	}
	group := func(i int) span { return s.trim(span{line.start + m[2*i], line.start + m[2*i+1]}) }
	return statement{kind: directive.kind, span: line, name: group(1), rest: group(2)}, nil
}
