// Package text splits text into lines and words, and parses numbers as C and Fortran programs print them.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	// The buffer doubles with each read from the first size to the usual one, since a file may hold very many short texts.
	firstBuffer, usualBuffer = 2 << 10, 64 << 10
	// maxLine bounds a line of a header or a table, and a word.
	maxLine = 1 << 20
)

// Mark is a place in a text. Line counts the lines before it.
type Mark struct {
	Offset int64
	Line   int
}

// Scanner reads lines and words. Lines end with LF, CRLF or CR, and a byte order mark is skipped.
// What its methods return is valid until the next call.
type Scanner struct {
	source io.ReaderAt
	buffer []byte
	filled int    // how much of buffer holds text
	rest   []byte // the unread part of buffer
	end    int64  // the offset of the end of rest
	line   int
	hasCR  bool // whether the buffer holds a carriage return, which most texts never do
	eof    bool
	err    error
}

// NewScanner returns a scanner that starts at a mark.
func NewScanner(source io.ReaderAt, at Mark) *Scanner {
	s := &Scanner{source: source, buffer: make([]byte, firstBuffer), end: at.Offset, line: at.Line}
	if s.fill(); at.Offset == 0 {
		if bytes.HasPrefix(s.rest, []byte("\xff\xfe")) || bytes.HasPrefix(s.rest, []byte("\xfe\xff")) {
			s.rest, s.err = nil, errors.New("the text is UTF-16; save it as UTF-8")
		}
		s.rest = bytes.TrimPrefix(s.rest, []byte("\xef\xbb\xbf"))
	}
	return s
}

// fill reads more, and reports whether there was any.
func (s *Scanner) fill() bool {
	if s.eof || s.err != nil {
		return false
	}
	if len(s.rest) >= maxLine {
		s.rest, s.err = nil, errors.New("a line or word passes the limit of 1 MiB; is the file binary?")
		return false
	}
	if len(s.rest) == len(s.buffer) || s.filled == len(s.buffer) && len(s.buffer) < usualBuffer {
		s.buffer = make([]byte, 2*len(s.buffer))
	}
	kept := copy(s.buffer, s.rest)
	n, err := s.source.ReadAt(s.buffer[kept:], s.end)
	s.rest, s.filled, s.end = s.buffer[:kept+n], kept+n, s.end+int64(n)
	s.hasCR = bytes.IndexByte(s.rest, '\r') >= 0
	if s.eof = errors.Is(err, io.EOF); !s.eof {
		s.err = err
	}
	return n > 0
}

// Mark returns the place of what comes next.
func (s *Scanner) Mark() Mark { return Mark{s.end - int64(len(s.rest)), s.line} }

// MoveTo continues at a mark.
func (s *Scanner) MoveTo(m Mark) {
	s.line = m.Line
	if back := s.end - m.Offset; back >= 0 && back <= int64(s.filled) {
		s.rest = s.buffer[s.filled-int(back) : s.filled]
		return
	}
	s.rest, s.filled, s.end, s.eof = nil, 0, m.Offset, false
}

// Peek returns the next few thousand bytes, which may be binary, less the space before them.
func (s *Scanner) Peek() []byte {
	const ahead = 4096
	for more := true; more && len(s.rest) < ahead; {
		more = s.fill()
	}
	return bytes.TrimLeft(s.rest[:min(len(s.rest), ahead)], " \t\r\n")
}

// Err returns the error, other than the end of the text, that stopped the scanner.
func (s *Scanner) Err() error { return s.err }

// Ended returns the error for a text that stopped where more was expected.
func (s *Scanner) Ended(expected string) error {
	if s.err != nil {
		return s.err
	}
	return fmt.Errorf("the file is truncated: it ends before %s", expected)
}

// Errorf returns an error about the line that Line or Content returned last.
func (s *Scanner) Errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", s.line, fmt.Errorf(format, args...))
}

// Line returns the rest of the current line, without its ending.
func (s *Scanner) Line() ([]byte, bool) {
	for {
		end := bytes.IndexByte(s.rest, '\n')
		if end < 0 {
			end = len(s.rest)
		}
		next := end + 1
		if s.hasCR {
			if cr := bytes.IndexByte(s.rest[:end], '\r'); cr >= 0 && cr < end-1 {
				next, end = cr+1, cr
			}
		}
		if end == len(s.rest) && s.fill() {
			continue
		}
		if len(s.rest) == 0 || s.err != nil && end == len(s.rest) {
			return nil, false
		}
		line := s.rest[:end]
		s.rest = s.rest[min(next, len(s.rest)):]
		s.line++
		if end > 0 && line[end-1] == '\r' {
			line = line[:end-1]
		}
		return line, true
	}
}

// Content returns the next line that is not blank, trimmed.
func (s *Scanner) Content() ([]byte, bool) {
	for {
		line, ok := s.Line()
		if line = bytes.TrimSpace(line); len(line) > 0 || !ok {
			return line, ok
		}
	}
}

// isSpace takes the end-of-file mark of DOS as space too.
func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c >= '\t' && c <= '\r' || c == 0x1a) }

// Word returns the next run of bytes that are not space, on this line or a later one.
func (s *Scanner) Word() ([]byte, bool) {
	for {
		for len(s.rest) > 0 && isSpace(s.rest[0]) {
			if s.rest[0] == '\n' {
				s.line++
			}
			s.rest = s.rest[1:]
		}
		end := slices.IndexFunc(s.rest, isSpace)
		if end < 0 {
			if s.fill() {
				continue
			}
			if end = len(s.rest); end == 0 || s.err != nil {
				return nil, false
			}
		}
		word := s.rest[:end]
		s.rest = s.rest[end:]
		return word, true
	}
}

// SkipWords passes over up to n words, and returns how many there were.
func (s *Scanner) SkipWords(n int) int {
	for i := range n {
		if _, ok := s.Word(); !ok {
			return i
		}
	}
	return n
}

// SkipSpace returns the offset of the first byte of a line, from an offset on, that is not space.
func SkipSpace(line []byte, at int) int {
	for at < len(line) && isSpace(line[at]) {
		at++
	}
	return at
}

// WordEnd returns the end of the word of a line that starts at an offset.
func WordEnd(line []byte, at int) int {
	for at < len(line) && !isSpace(line[at]) {
		at++
	}
	return at
}

// Split appends the words of a line to words[:0].
func Split(words [][]byte, line []byte) [][]byte {
	words = words[:0]
	for at := SkipSpace(line, 0); at < len(line); {
		end := WordEnd(line, at)
		words, at = append(words, line[at:end]), SkipSpace(line, end)
	}
	return words
}

// Nth returns word n of a line, counting from 0, or nothing.
func Nth(line []byte, n int) []byte {
	at := SkipSpace(line, 0)
	for ; n > 0 && at < len(line); n-- {
		at = SkipSpace(line, WordEnd(line, at))
	}
	return line[at:WordEnd(line, at)]
}
