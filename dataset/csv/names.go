package csv

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// toText returns a name in one spelling of its letters and spaces. What is not UTF-8 comes from Windows.
func toText(cell []byte) string {
	if !utf8.Valid(cell) {
		cell, _ = charmap.Windows1252.NewDecoder().Bytes(cell) // it replaces what it does not know
	}
	cell = norm.NFC.Bytes(width.Fold.Bytes(cell))
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.Trim(string(cell), "'\x00\ufeff\u200b"), `""`, `"`)), " ")
}

var (
	withUnits = regexp.MustCompile(`^(.+?)\s*(?:\[\s*([^\[\]]*?)\s*\]|\(\s*([^()]*?)\s*\))$`)
	component = regexp.MustCompile(`^(\d+|[xyzijkXYZ])$`)
)

// splitUnits parts a heading such as "p [Pa]" or "x (mm)".
func splitUnits(heading string) (name, units string) {
	m := withUnits.FindStringSubmatch(heading)
	if m == nil {
		return heading, ""
	}
	// Brackets that follow a name at once and hold a number or an axis name a component, but T(K) has units.
	if units = m[2] + m[3]; component.MatchString(units) && heading[len(m[1])] != ' ' {
		return heading, ""
	}
	return m[1], units
}

const (
	place  = `(?:points?|pos(?:itions?)?|co-?ord(?:inates?|s)?|cent(?:er|re|roid)|loc(?:ation)?|particle ?position)`
	length = `(?:[ _/,]+(?:in )?((?:[kcmuµμnp]?m|ft|in|px|pixels?|å|angstroms?|[km]?pc|au)))?`
)

// positionNames holds the ways to name a coordinate, the surest first. In each, AXIS stands for one of three words.
var positionNames = [][4]string{
	{`AXIS`, "x", "y", "z"},
	{place + `[ _.:\-\[(]*AXIS[\])]?`, "x", "y", "z"},
	{`AXIS[ _.\-]*` + place, "x", "y", "z"},
	{place + `[ _.:\-\[(]*AXIS[\])]?`, "0", "1", "2"},
	{place + `[ _.:\-\[(]*AXIS[\])]?`, "1", "2", "3"},
	{`r_?AXIS|AXISu`, "x", "y", "z"},
	{`AXIS`, "east(?:ing)?", "north(?:ing)?", "(?:elev(?:ation)?|alt(?:itude)?|height|z)"},
	{`AXIS`, "(?:lon|lng|long|longitude)", "lat(?:itude)?", "z"},
	{`x_?AXIS`, "0", "1", "2"},
	{`x_?AXIS`, "1", "2", "3"},
}

// positionPatterns waits for its first use, since compiling them all would slow the start of every command.
var positionPatterns = sync.OnceValue(func() (all [][3]*regexp.Regexp) {
	for _, row := range positionNames {
		var axes [3]*regexp.Regexp
		for a := range axes {
			axes[a] = regexp.MustCompile(`^(?i:(?:` + strings.ReplaceAll(row[0], "AXIS", row[a+1]) + `)` + length + `)$`)
		}
		all = append(all, axes)
	}
	return all
})

// findPosition returns the columns of the coordinates, with -1 for a z that is missing, and any units in their names.
func findPosition(names []string) (columns [3]int, units [3]string, found bool) {
	for _, axes := range positionPatterns() {
		for a, pattern := range axes {
			columns[a], units[a] = -1, ""
			for i, name := range names {
				// Of x and X, the one in lower case is the coordinate.
				if m := pattern.FindStringSubmatch(name); m != nil && (columns[a] < 0 || name == strings.ToLower(names[columns[a]]) && name != names[columns[a]]) {
					columns[a], units[a] = i, m[1]
				}
			}
		}
		if columns[0] >= 0 && columns[1] >= 0 {
			return columns, units, true
		}
	}
	return columns, units, false
}

// kindName matches the columns whose text tells kinds of particle apart.
var kindName = regexp.MustCompile(`^(?i:species|elements?|symbol|atom|type|kind|material|phase|class|group|category)$`)
