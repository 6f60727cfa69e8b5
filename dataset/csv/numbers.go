package csv

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// notation is how a table writes its numbers.
type notation struct {
	// decimal is the mark before the fraction. The other of point and comma may set thousands apart.
	decimal byte
	buffer  []byte
}

var (
	// These words are in lower case.
	missing = strings.Fields(`na n/a n.a. #n/a <na> null none missing - -- – — ? . \n #div/0! #value! #num! #ref!`)
	truths  = map[string]float64{"true": 1, "false": 0, "yes": 1, "no": 0}
	// typography undoes what spreadsheets do to a number for show.
	typography         = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "'", " ", "\u2019", " ")
	negativeInAccounts = regexp.MustCompile(`^\((\d.*)\)$|^(\d.*)-$`)
	grouped            = map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(`^[+-]?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?$`),
		',': regexp.MustCompile(`^[+-]?[1-9]\d{0,2}([. ]\d{3})+(,\d*)?$`),
	}
)

// parse returns a cell's number, which is NaN if it is missing.
func (n *notation) parse(cell []byte) (float64, error) {
	plain := cell
	if n.decimal == ',' {
		n.buffer = append(n.buffer[:0], cell...)
		for i, c := range n.buffer {
			if c == ',' || c == '.' {
				n.buffer[i] ^= ',' ^ '.' // they change places
			}
		}
		plain = n.buffer
	}
	if len(plain) == 0 {
		return math.NaN(), nil
	}
	value, err := text.Float(plain)
	if err == nil {
		return value, nil
	}
	return n.parseUnusual(string(cell))
}

func (n *notation) parseUnusual(cell string) (float64, error) {
	if slices.Contains(missing, strings.ToLower(cell)) {
		return math.NaN(), nil
	}
	if value, ok := truths[strings.ToLower(cell)]; ok {
		return value, nil
	}
	// A spreadsheet is made to keep a cell as text by ="1.5" or '1.5.
	plain := typography.Replace(strings.Trim(strings.TrimPrefix(width.Narrow.String(cell), "="), `"'`))
	scale := 1.0
	if inner, ok := strings.CutSuffix(plain, "%"); ok {
		plain, scale = strings.TrimSpace(inner), 0.01
	}
	if m := negativeInAccounts.FindStringSubmatch(plain); m != nil {
		plain, scale = m[1]+m[2], -scale
	}
	thousands := string(rune(n.decimal ^ ',' ^ '.'))
	if grouped[n.decimal].MatchString(plain) {
		plain = strings.NewReplacer(thousands, "", " ", "").Replace(plain)
	}
	value, err := text.Float([]byte(strings.Replace(plain, string(n.decimal), ".", 1)))
	if err != nil || strings.Contains(plain, thousands) {
		return 0, fmt.Errorf("%.40q is not a number with a decimal %s", cell, map[byte]string{'.': "point", ',': "comma"}[n.decimal])
	}
	return scale * value, nil
}

// isNumber reports whether a cell is a number in either notation, and no mere word.
func isNumber(cell []byte) bool {
	return bytes.ContainsFunc(cell, unicode.IsDigit) && (parses(cell, '.') || parses(cell, ','))
}

func parses(cell []byte, decimal byte) bool {
	_, err := (&notation{decimal: decimal}).parse(cell)
	return err == nil
}

// findDecimal goes by the cells that can be read in only one notation. If there are none, 1.234 is taken to have a
// fraction, as programs write it, but 1,234 could be either.
func findDecimal(cells [][]byte) (byte, error) {
	var points, commas int
	var doubtful []byte
	for _, cell := range cells {
		if !bytes.ContainsAny(cell, ".,") {
			continue
		}
		switch point, comma := parses(cell, '.'), parses(cell, ','); {
		case point && comma && doubtful == nil && bytes.Contains(cell, []byte{','}):
			doubtful = cell
		case point && !comma:
			points++
		case comma && !point:
			commas++
		}
	}
	switch {
	case commas > points:
		return ',', nil
	case points == 0 && doubtful != nil:
		return 0, fmt.Errorf("the comma in %.40q may mark either the fraction or the thousands; save the table with decimal points", doubtful)
	}
	return '.', nil
}
