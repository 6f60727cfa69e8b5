package typeset

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Label sets text that may have mathematics between dollars, as in matplotlib. A formula that cannot be set stays as it was
// typed, and the error says why.
func Label(text string, face Face) (line Line, err error) {
	plain := func(text string) { line.Append(Plain(strings.ReplaceAll(text, `\$`, "$"), face)) }
	done := 0
	for open := nextDollar(text, 0); open >= 0; {
		end := nextDollar(text, open+1)
		if end < 0 {
			break
		}
		source := swallowedBackslashes.Replace(text[open+1 : end])
		if !isFormula(text[:open], source, text[end+1:]) {
			open = end
			continue
		}
		if formula, failure := setFormula(source, face); failure != nil {
			err = cmp.Or(err, fmt.Errorf("$%.80s$ is shown as it was typed, because %w", source, failure))
		} else {
			plain(text[done:open])
			line.Append(formula)
			done = end + 1
		}
		open = nextDollar(text, end+1)
	}
	plain(text[done:])
	return line, err
}

// Escape returns the label that shows some text as it is.
func Escape(text string) string { return strings.ReplaceAll(text, "$", `\$`) }

// swallowedBackslashes undoes what the double quotes of TOML, JSON and Python make of \rho, \theta, \nu, \beta, \frac and the like.
var swallowedBackslashes = strings.NewReplacer("\r", `\r`, "\t", `\t`, "\n", `\n`, "\b", `\b`, "\f", `\f`, "\a", `\a`, "\v", `\v`, "\x1b", `\e`)

func nextDollar(text string, from int) int {
	for i := from; i < len(text); i++ {
		if text[i] == '$' && (i == 0 || text[i-1] != '\\') {
			return i
		}
	}
	return -1
}

var simpleFormula = regexp.MustCompile(`^[\pL\pN(\[{|<+-](.*[\pL\pN)\]}|>'*])?$`)

// isFormula tells mathematics from what lies between two dollars that are money, as in "$5 to $10" or "US$/kg and CA$/kg".
func isFormula(before, source, after string) bool {
	isWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	trimmed := strings.Trim(source, " ")
	switch {
	case strings.Contains(source, `\`) || strings.IndexAny(source, "_^") == 0:
		return true
	case trimmed != source && (source[0] != ' ' || !strings.ContainsAny(source, "_^=")) || !simpleFormula.MatchString(trimmed):
		return false
	}
	return strings.ContainsAny(source, "^{") || !isWord(utf8.DecodeLastRuneInString(before)) && !isWord(utf8.DecodeRuneInString(after))
}
