package jobs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lucasb-eyer/go-colorful"
	"golang.org/x/image/colornames"
)

// shorthand is a way to give a short list of numbers as one value, in a job file or in a flag.
type shorthand struct {
	expand  func(value any) []any // nil if the value is not of this form
	example string
}

var (
	colorForm     = shorthand{colorOf, `"white", "#ff8000" or [1, 0.5, 0]`}
	directionForm = shorthand{directionOf, `"y", "-x" or [1, 1, 0]`}
)

// shorthands are by key. Any list of numbers may also be one text, such as "1,2,3".
var shorthands = map[string]shorthand{
	"color": colorForm, "bond_color": colorForm, "edge_color": colorForm, "background": colorForm,
	"normal": directionForm, "from": directionForm, "up": directionForm,
	"span":      {columnsOf, "2 or [1, 2]"},
	"size":      {repeated(2), `512, "800x600", [800, 600] or "86x60mm"`},
	"replicate": {repeated(3), `2, "3x3x1" or [3, 3, 1]`},
	"spacing":   {repeated(3), "0.5 or [1, 1, 2.5]"},
}

// expand returns the items of a key's list that is given as one value.
func expand(key string, value any) []any {
	if form, ok := shorthands[key]; ok && form.expand(value) != nil {
		return form.expand(value)
	}
	text, _ := value.(string)
	var numbers []any
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",xX× ", r) }) {
		number, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return nil
		}
		numbers = append(numbers, number)
	}
	return numbers
}

func colorOf(value any) []any {
	text, _ := value.(string)
	if c, named := colornames.Map[strings.ToLower(text)]; named {
		return []any{float64(c.R) / 255, float64(c.G) / 255, float64(c.B) / 255}
	}
	if c, err := colorful.Hex(text); err == nil && (len(text) == len("#f80") || len(text) == len("#ff8000")) {
		return []any{c.R, c.G, c.B}
	}
	return nil
}

func directionOf(value any) []any {
	text, _ := value.(string)
	name, backwards := strings.CutPrefix(strings.TrimPrefix(strings.ToLower(text), "+"), "-")
	axis := slices.Index([]string{"x", "y", "z"}, name)
	if axis < 0 {
		return nil
	}
	direction := []any{0.0, 0.0, 0.0}
	if direction[axis] = 1.0; backwards {
		direction[axis] = -1.0
	}
	return direction
}

func repeated(times int) func(any) []any {
	return func(value any) []any {
		if _, isText := value.(string); isText {
			return nil
		}
		return slices.Repeat([]any{value}, times)
	}
}

// columnsOf takes one number for a panel that is so many columns wide.
func columnsOf(value any) []any {
	if _, isText := value.(string); isText {
		return nil
	}
	return []any{value, int64(1)}
}
