package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
)

// CSV returns the table as a whole file.
func (t Table) CSV() []byte { return t.AppendRows(t.AppendHeader(nil)) }

// AppendHeader appends the line that names the columns.
func (t Table) AppendHeader(dst []byte) []byte {
	for i, c := range t.Columns {
		dst = append(appendText(dst, c.Name), t.separatorAfter(i))
	}
	return dst
}

// AppendRows appends a line for each row. A number has the fewest digits that give its bits back.
func (t Table) AppendRows(dst []byte) []byte {
	for row := range t.Rows() {
		for i := range t.Columns {
			if c := &t.Columns[i]; c.Texts != nil {
				dst = appendText(dst, c.Texts[row])
			} else if row < len(c.Digits) && c.Digits[row] != "" {
				dst = append(dst, c.Digits[row]...)
			} else {
				dst = appendNumber(dst, c.Numbers[row])
			}
			dst = append(dst, t.separatorAfter(i))
		}
	}
	return dst
}

func (t Table) separatorAfter(column int) byte {
	if column == len(t.Columns)-1 {
		return '\n'
	}
	return ','
}

func appendNumber(dst []byte, x float64) []byte {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return append(dst, "nan"...)
	case math.IsInf(x, 1):
		return append(dst, "inf"...)
	case math.IsInf(x, -1):
		return append(dst, "-inf"...)
	case size == 0 || size >= 1e-4 && size < 1e16:
		return strconv.AppendFloat(dst, x, 'f', -1, 64)
	}
	return strconv.AppendFloat(dst, x, 'e', -1, 64)
}

// formula matches the places where a spreadsheet would see a formula begin. Some split a line at semicolons or tabs too.
var formula = regexp.MustCompile(`(^|[;\t])(['"\s]*[=+\-@＝＋－＠])`)

// guarded matches what formula has been turned into.
var guarded = regexp.MustCompile(`(^|[;\t])'(['"\s]*[=+\-@＝＋－＠])`)

var lineEnds = strings.NewReplacer("\r", " ", "\n", " ")

// AsWritten returns a name as [ReadCSV] gives it back. It is on one line, so that each row is a line.
func AsWritten(name string) string { return lineEnds.Replace(strings.ToValidUTF8(name, "\uFFFD")) }

// appendText puts an apostrophe before whatever would be a formula.
func appendText(dst []byte, text string) []byte {
	text = formula.ReplaceAllString(AsWritten(text), "$1'$2")
	if !strings.ContainsAny(text, "\",;\t") && text == strings.TrimSpace(text) {
		return append(dst, text...)
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// ReadCSV returns the table that [Table.CSV] has written.
func ReadCSV(text []byte) (t Table, err error) {
	reader := csv.NewReader(bytes.NewReader(text))
	for reader.ReuseRecord = true; ; {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		} else if err != nil {
			return t, err
		}
		if t.Columns == nil {
			t = newTable(record)
			for i := range t.Columns {
				t.Columns[i].Name = unguarded(record[i])
			}
			continue
		}
		for i, cell := range record {
			c := &t.Columns[i]
			if x, err := strconv.ParseFloat(cell, 64); t.namesFields(i) {
				c.Texts = append(c.Texts, unguarded(cell))
			} else if c.Numbers = append(c.Numbers, x); err != nil {
				return t, fmt.Errorf("%.40q in the column %.40q is not a number", cell, c.Name)
			} else if math.Abs(x) >= dataset.LeastRounded && strings.Trim(cell, "-0123456789") == "" {
				c.setDigits(len(c.Numbers)-1, cell)
			}
		}
	}
}

func unguarded(text string) string { return guarded.ReplaceAllString(text, "$1$2") }

// namesFields tells the column of a summary or a histogram from that of a field which has the same name.
func (t Table) namesFields(column int) bool {
	if t.Columns[column].Name != FieldColumn || column+1 == len(t.Columns) {
		return false
	}
	next := t.Columns[column+1].Name
	return column <= 2 && (next == summaryColumns[0] || next == BinMinColumn)
}
