// Package xyz reads XYZ and extended XYZ files.
package xyz

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/table"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// Format finds and opens the frames of a file.
var Format table.Format = parseHeader

var (
	properties = regexp.MustCompile(`(?i)(?:^|\s)Properties\s*=\s*["']?([^\s"':]+:[a-z]:[^\s"']*)`)
	// phrase matches a quoted value of several words, whose text is no key.
	phrase = regexp.MustCompile(`=\s*"[^"\s]+\s[^"]*"`)
	// Extended XYZ writes Time=, CP2K "time =", and LAMMPS "Timestep:" or Timestep=, with or without a time.
	timeKey = regexp.MustCompile(`(?i)(?:^|[\s,])time\s*[=:]\s*"?([^\s,"]+)`)
	stepKey = regexp.MustCompile(`(?:^|[\s,])(?:(?i:timestep)\s*:|Timestep=)\s*([^\s,"]+)`)
)

func parseHeader(s *text.Scanner) (*table.Layout, error) {
	line, ok := s.Content()
	if !ok {
		return nil, nil
	}
	rows, err := text.Count("the count", string(line), dataset.MaxPiece)
	if err != nil {
		return nil, s.Errorf("a frame must start with its number of particles (is the number of the frame before wrong?): %w", err)
	}
	comment, first := commentAndFirstRow(s, rows)
	l := &table.Layout{Rows: rows, Ragged: true, Cell: cellOf(comment)}
	comment = phrase.ReplaceAllString(comment, "=_")
	for _, pattern := range []*regexp.Regexp{timeKey, stepKey} {
		if found := pattern.FindStringSubmatch(comment); found != nil && !l.HasTime {
			l.Time, err = text.Float([]byte(found[1]))
			l.HasTime, l.TimeIsStep = err == nil, err == nil && pattern == stepKey
		}
	}
	if found := properties.FindStringSubmatch(comment); found != nil {
		if err := extended(l, found[1]); err != nil {
			return nil, s.Errorf("%w", err)
		}
	} else {
		plain(l, first)
	}
	return l, nil
}

// commentAndFirstRow takes the comment, and only looks at the row. The comment may be blank; a blank line that
// is followed by something other than a row is a stray one before it.
func commentAndFirstRow(s *text.Scanner, rows int) (comment string, first [][]byte) {
	line, _ := s.Line()
	comment, after := strings.TrimSpace(string(line)), s.Mark()
	line, _ = s.Content()
	if first = text.Split(nil, bytes.Clone(line)); comment == "" && rows > 0 && (!isRow(first) || properties.Match(line)) {
		comment, after = string(line), s.Mark()
		line, _ = s.Content()
		first = text.Split(nil, bytes.Clone(line))
	}
	s.MoveTo(after)
	return comment, first
}

func isRow(words [][]byte) bool {
	return len(words) >= 3 && numbers(words[min(len(words)-3, 1):]) >= 3
}

// numbers counts the words before the first that is not a number.
func numbers(words [][]byte) int {
	for i, word := range words {
		if _, err := text.Float(word); err != nil {
			return i
		}
	}
	return len(words)
}

// plain lays out rows of a species and a position. Further numbers become column5, column6 and so on.
func plain(l *table.Layout, first [][]byte) {
	if len(first) == 3 && isRow(first) {
		l.Width, l.Position, l.Ragged = 3, [3]int{0, 1, 2}, false
		return
	}
	l.Width, l.Position = 4, [3]int{1, 2, 3}
	l.Columns = []table.Column{{Name: "species", Type: dataset.Float64, Components: 1, MayBeLabel: true}}
	for range min(numbers(first[min(len(first), 4):]), dataset.MaxArrays-1) {
		l.Columns = append(l.Columns, table.Column{Name: "column" + strconv.Itoa(l.Width+1), Type: dataset.Float64, First: l.Width, Components: 1})
		l.Width++
	}
}

var types = map[string]dataset.Type{"R": dataset.Float64, "I": dataset.Int64, "L": dataset.Uint8, "S": dataset.Float64}

// extended lays out rows by a list such as species:S:1:pos:R:3. Text other than the species is passed over.
func extended(l *table.Layout, list string) error {
	parts, placed := strings.Split(list, ":"), false
	if len(parts)%3 != 0 || len(parts) > 3*dataset.MaxArrays {
		return fmt.Errorf("the Properties must be up to %d triples of name:type:count, but are %.80q", dataset.MaxArrays, list)
	}
	for ; len(parts) > 0; parts = parts[3:] {
		name, kind := parts[0], strings.ToUpper(parts[1])
		count, err := strconv.Atoi(parts[2])
		if err != nil || count < 1 || count > dataset.MaxComponents || types[kind] == "" {
			return fmt.Errorf("the property %.60q needs a type of S, R, I or L, and a count from 1 to %d", strings.Join(parts[:3], ":"), dataset.MaxComponents)
		}
		isSpecies := count == 1 && (strings.EqualFold(name, "species") || strings.EqualFold(name, "element"))
		if count == 3 && !placed && (strings.EqualFold(name, "pos") || strings.EqualFold(name, "positions")) {
			l.Position, placed = [3]int{l.Width, l.Width + 1, l.Width + 2}, true
		} else if kind != "S" || isSpecies {
			l.Columns = append(l.Columns, table.Column{Name: name, Type: types[kind], First: l.Width, Components: count, MayBeLabel: kind == "S", Logical: kind == "L"})
		}
		l.Width += count
	}
	if !placed {
		return errors.New("the Properties have no pos:R:3")
	}
	return nil
}
