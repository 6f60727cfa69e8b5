package scene

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/internal/setting"
)

// Choice is the value of a key that takes several types: true or false, a length, a word, or a table of lengths. It
// holds that as a flag spells it, such as 0.5 or H=0.3,O=0.7. TOML and JSON have each in its own type.
type Choice string

// The choices of a switch.
const (
	Yes Choice = "true"
	No  Choice = "false"
)

// Length returns the choice of a number.
func Length(x float64) Choice { return Choice(strconv.FormatFloat(x, 'g', -1, 64)) }

// Length returns the number that the choice is, or 0.
func (c Choice) Length() float64 {
	p, _ := c.parse() // CheckChoices reports what is wrong
	return p.length
}

// parsed has at most one field set, and none for a switch.
type parsed struct {
	length float64
	word   string
	table  map[string]float64
}

// tableInText matches a table, but no comparison in an expression.
var tableInText = regexp.MustCompile(`^([^=,<>!]+=[^=,]+(,|$))+$`)

func (c Choice) parse() (p parsed, err error) {
	text := strings.TrimSpace(string(c))
	if _, err := strconv.ParseFloat(text, 64); !errors.Is(err, strconv.ErrSyntax) {
		p.length, err = lengthOf(text)
		return p, err
	}
	switch {
	case c == Yes || c == No:
	case !tableInText.MatchString(text):
		p.word = text
	default:
		p.table = map[string]float64{}
		for entry := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
			name, length, _ := strings.Cut(entry, "=")
			if p.table[strings.TrimSpace(name)], err = lengthOf(strings.TrimSpace(length)); err != nil {
				return parsed{}, fmt.Errorf("for %q, %w", strings.TrimSpace(name), err)
			}
		}
	}
	return p, nil
}

func lengthOf(text string) (float64, error) {
	const longest = 1e150
	length, err := strconv.ParseFloat(text, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return 0, fmt.Errorf("%.40q is not a number", text)
	case length < 0:
		return 0, fmt.Errorf("%v is negative", length)
	case length == 0:
		return 0, errors.New("it must be above 0")
	case !(length < longest):
		return 0, fmt.Errorf("%v is not a finite number of any use", length)
	}
	return length, nil
}

// Decode takes a value as TOML or JSON parses it.
func (c *Choice) Decode(value any) error {
	switch v := value.(type) {
	case nil:
	case bool, string, int64, float64:
		*c = Choice(fmt.Sprint(v))
	case map[string]any:
		var entries []string
		for _, name := range slices.Sorted(maps.Keys(v)) {
			entries = append(entries, fmt.Sprintf("%s=%v", name, v[name]))
		}
		if *c = Choice(strings.Join(entries, ",")); !tableInText.MatchString(string(*c)) {
			return errors.New("a table needs some names, each with a number")
		}
	default:
		return errors.New("it takes one value or a table of names with numbers, such as { 1 = 0.5, 2 = 0.7 }")
	}
	return nil
}

// UnmarshalJSON is Decode for JSON.
func (c *Choice) UnmarshalJSON(text []byte) error {
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		return err
	}
	return c.Decode(value)
}

// MarshalJSON writes the choice in its own type.
func (c Choice) MarshalJSON() ([]byte, error) {
	switch p, _ := c.parse(); {
	case c == Yes || c == No:
		return []byte(c), nil
	case p.length > 0:
		return json.Marshal(p.length)
	case p.table != nil:
		return json.Marshal(p.table)
	}
	return json.Marshal(string(c))
}

// MarshalTOML does likewise. Only a table differs from its JSON.
func (c Choice) MarshalTOML() ([]byte, error) {
	p, _ := c.parse()
	if p.table == nil {
		return c.MarshalJSON()
	}
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(p.table)) {
		key, _ := json.Marshal(name) // text always has JSON
		entries = append(entries, fmt.Sprintf("%s = %s", key, Length(p.table[name])))
	}
	return []byte("{ " + strings.Join(entries, ", ") + " }"), nil
}

// CheckChoices refuses what is wrong with the keys that take several types of value, and with those that go with them.
func (l *LayerSettings) CheckChoices(c *setting.Checker) {
	_, err := l.Radius.parse()
	c.Fail("radius", err)
	c.Require(l.Radius != Yes && l.Radius != No, "radius", "it takes a number, a field, or a table such as { H = 0.3, O = 0.7 }")
	_, err = l.Bonds.parse()
	c.Fail("bonds", err)
	c.OneOf("edges", string(l.Edges), string(Yes), string(No), featureEdges)
	c.Within("feature_angle", 0.01, 180, setting.Or(l.FeatureAngle, defaultFeatureAngle))
	checkPositive(c, "radius_scale", l.RadiusScale)
	checkPositive(c, "bond_radius", l.BondRadius)
}
