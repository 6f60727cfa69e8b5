package plan

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/nearest"
)

// Position is a place in a model's text, with the loops and includes that led there.
type Position struct {
	source *source
	offset int
	via    *expansion
}

// expansion is one turn of a loop or, when variable is empty, one include.
type expansion struct {
	at              Position
	variable, value string
}

// String gives file:line.
func (p Position) String() string {
	if p.source == nil {
		return "unknown line"
	}
	line, _ := p.line()
	return fmt.Sprintf("%s:%d", p.source.name, line)
}

// Absolute is String with the file's absolute path. A file of the library keeps its name, such as <cxx>.
func (p Position) Absolute() string {
	line, _ := p.line()
	return fmt.Sprintf("%s:%d", p.source.path, line)
}

// line gives the line's number, and the offset at which it starts.
func (p Position) line() (number, start int) {
	number, _ = slices.BinarySearch(p.source.lineStarts, p.offset+1)
	return number, p.source.lineStarts[number-1]
}

func (p Position) withColumn() string {
	_, start := p.line()
	return fmt.Sprintf("%s:%d", p, utf8.RuneCountInString(p.source.text[start:p.offset])+1)
}

// errorf makes an error of bad input that shows the place, and how expansion got there.
func (p Position) errorf(format string, args ...any) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n%s", p.withColumn(), fmt.Sprintf(format, args...), p.excerpt())
	for e := p.via; e != nil; e = e.at.via {
		if e.variable == "" {
			fmt.Fprintf(&b, "\n  included from %s", e.at.withColumn())
		} else {
			fmt.Fprintf(&b, "\n  with %s = %s, in the loop at %s", e.variable, shorten(e.value, 60), e.at.withColumn())
		}
	}
	return fault.Inputf("%s", b.String())
}

// excerpt shows the line around the position, with a caret under it.
func (p Position) excerpt() string {
	const reach = 70
	_, start := p.line()
	before := []rune(p.source.text[start:p.offset])
	before = before[max(0, len(before)-reach):]
	after, _, _ := strings.Cut(p.source.text[p.offset:], "\n")
	line := strings.Map(func(r rune) rune { return max(r, ' ') }, string(before)+shorten(after, reach))
	return "    " + line + "\n    " + strings.Repeat(" ", len(before)) + "^"
}

// suggest proposes the known word nearest to a mistyped one, if any is near.
func suggest(word string, known []string) string {
	best := nearest.Name(word, known)
	if best == "" || levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(best)) > min(len(word)/2, 2) {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}
