package openfoam

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// token is a word, a punctuation mark, a quoted string, or a whole list of numbers. The zero token ends a file.
type token struct {
	text   string
	quoted bool
	list   *list
}

func (t token) is(text string) bool { return t.text == text && !t.quoted }

func (t token) isEnd() bool { return t == token{} }

func (t token) isPunctuation() bool {
	return len(t.text) == 1 && !t.quoted && strings.Contains(punctuation, t.text)
}

const (
	punctuation = "(){}[];"
	maxToken    = 1 << 20
)

var errTruncated = errors.New("the file is truncated")

// lexer splits a file into tokens. Its first error stops it, and from then on it seems to be at the end.
type lexer struct {
	encoding
	source stream.Source
	reader io.ReaderAt
	// buffer holds the bytes from the offset start on, and the lexer stands at buffer[at].
	buffer []byte
	start  int64
	at     int
	err    error
}

// lex calls use with a lexer that stands at an offset. The lexer's own error is the cause of any that use returns.
func lex(source stream.Source, e encoding, offset int64, use func(*lexer) error) error {
	return source.With(func(r io.ReaderAt) error {
		l := &lexer{encoding: e, source: source, reader: r, start: offset}
		if err := use(l); l.err == nil {
			return err
		}
		return l.err
	})
}

func (l *lexer) offset() int64 { return l.start + int64(l.at) }

func (l *lexer) moveTo(offset int64) {
	if at := offset - l.start; at >= 0 && at <= int64(len(l.buffer)) {
		l.at = int(at)
		return
	}
	l.buffer, l.start, l.at = l.buffer[:0], offset, 0
}

func (l *lexer) fail(err error) {
	if l.err == nil {
		l.err = err
	}
	l.moveTo(l.start + int64(len(l.buffer)))
}

// peek returns the byte that lies so far ahead, or -1 past the end.
func (l *lexer) peek(ahead int) int {
	if l.at+ahead >= len(l.buffer) && l.err == nil {
		const bufferBytes = 4096
		if l.start, l.at = l.offset(), 0; l.buffer == nil {
			l.buffer = make([]byte, bufferBytes)
		}
		n, err := l.reader.ReadAt(l.buffer[:bufferBytes], l.start)
		if l.buffer = l.buffer[:n]; err != nil && !errors.Is(err, io.EOF) {
			l.fail(err)
		}
	}
	if l.at+ahead >= len(l.buffer) {
		return -1
	}
	return int(l.buffer[l.at+ahead])
}

func (l *lexer) startsWith(text string) bool {
	for i := range len(text) {
		if l.peek(i) != int(text[i]) {
			return false
		}
	}
	return true
}

// skipLine passes over the rest of a line.
func (l *lexer) skipLine() {
	for c := l.peek(0); c >= 0 && c != '\n' && c != '\r'; c = l.peek(0) {
		l.at++
	}
}

// skipPast passes over all up to and including a closing mark.
func (l *lexer) skipPast(closing string) {
	for ; !l.startsWith(closing); l.at++ {
		if l.peek(0) < 0 {
			l.fail(fmt.Errorf("%w: it ends before a closing %s", errTruncated, closing))
			return
		}
	}
	l.at += len(closing)
}

func isSpace(c int) bool { return c == ' ' || c >= '\t' && c <= '\r' || c == 0x1a }

// skipSpace passes over space and comments, and returns the byte after them, or -1.
func (l *lexer) skipSpace() int {
	const byteOrderMark = "\ufeff"
	for {
		switch c := l.peek(0); {
		case isSpace(c):
			l.at++
		case c == '/' && l.peek(1) == '/':
			l.skipLine()
		case c == '/' && l.peek(1) == '*':
			l.at += 2
			l.skipPast("*/")
		case l.startsWith(byteOrderMark):
			l.at += len(byteOrderMark)
		default:
			return c
		}
	}
}

// next returns the next token. A list that is announced as List<T> comes whole, since it may be binary.
func (l *lexer) next() token {
	switch c := l.skipSpace(); {
	case c < 0:
		return token{}
	case strings.IndexByte(punctuation, byte(c)) >= 0:
		l.at++
		return token{text: string(rune(c))}
	case c == '"':
		return token{text: l.quoted(), quoted: true}
	case l.startsWith("#{"):
		l.skipPast("#}")
		return token{text: "#{"}
	}
	word := l.word()
	if name, ok := strings.CutPrefix(word, "List<"); ok {
		if of, ok := elements[strings.TrimSuffix(name, ">")]; ok {
			list, err := l.list(of)
			if err != nil {
				l.fail(err)
				return token{}
			}
			return token{text: word, list: list}
		}
	}
	return token{text: word}
}

func (l *lexer) word() string {
	var word []byte
	for braces := 0; len(word) < maxToken; l.at++ {
		switch c := l.peek(0); {
		case c == '{' && len(word) > 0 && word[len(word)-1] == '$':
			braces++
		case c == '}' && braces > 0:
			braces--
		case c < 0 || isSpace(c) || c == '"' || strings.IndexByte(punctuation, byte(c)) >= 0 || l.startsWith("//") || l.startsWith("/*"):
			return string(word)
		}
		word = append(word, l.buffer[l.at])
	}
	l.fail(errors.New("a word passes the limit of 1 MiB; the file is corrupt"))
	return ""
}

func (l *lexer) quoted() string {
	var text []byte
	for l.at++; l.peek(0) != '"'; l.at++ {
		if l.startsWith(`\"`) {
			l.at++
		}
		if l.peek(0) < 0 || len(text) == maxToken {
			l.fail(fmt.Errorf(`%w or corrupt: a string lacks its closing "`, errTruncated))
			return ""
		}
		text = append(text, l.buffer[l.at])
	}
	l.at++
	return string(text)
}

// expect passes over a punctuation mark.
func (l *lexer) expect(mark byte, where string) error {
	switch c := l.skipSpace(); c {
	case int(mark):
		l.at++
		return nil
	case -1:
		return fmt.Errorf("%w: it ends before the %c %s", errTruncated, mark, where)
	default:
		return fmt.Errorf("the file is corrupt: byte %d is %q, and not the %c %s", l.offset(), rune(c), mark, where)
	}
}
