// Package units writes the units that files state as a label should show them. It converts no value.
package units

import (
	"regexp"
	"strings"
)

var (
	// none matches what files write for a number that has no units.
	none = regexp.MustCompile(`^(?i:1|-*|none|n/a|unknown|unitless|dimensionless|non-?dimensional)$`)
	// power matches an exponent as UDUNITS and Fortran write it, after a unit's name.
	power   = regexp.MustCompile(`((?:^|[^\d])\pL|\))(?:\^|\*\*)?(?:(-?\d)|[({](-?\d)[)}])($|[\s/)*]|\.\pL)`)
	raised  = strings.NewReplacer("-", "⁻", "0", "⁰", "1", "¹", "2", "²", "3", "³", "4", "⁴", "5", "⁵", "6", "⁶", "7", "⁷", "8", "⁸", "9", "⁹")
	degrees = regexp.MustCompile(`(?i)\bdeg(?:rees?)?[_ ]?(?:(e|w|n|s|c|f)(?:ast|est|orth|outh|elsius|ahrenheit)?)?\b`)
)

// Pretty returns units for people, such as "m s⁻¹" for "m s-1" and "°E" for "degrees_east", or "" if there are none.
func Pretty(stated string) string {
	text := strings.Join(strings.Fields(stated), " ")
	if none.MatchString(text) {
		return ""
	}
	if strings.Contains(text, " since ") { // what follows is a date
		return text
	}
	text = degrees.ReplaceAllStringFunc(text, func(match string) string {
		return "°" + strings.ToUpper(degrees.FindStringSubmatch(match)[1])
	})
	for { // one match may take the first letter of the next
		at := power.FindStringSubmatchIndex(text)
		if at == nil {
			return text
		}
		exponent := string(power.ExpandString(nil, "$2$3", text, at))
		text = text[:at[3]] + raised.Replace(exponent) + text[at[8]:]
	}
}

// Label returns a name with its units in brackets, if it has any.
func Label(name, stated string) string {
	if pretty := Pretty(stated); pretty != "" {
		return strings.TrimSpace(name + " (" + pretty + ")")
	}
	return name
}

// After returns a number with its units after it, if it has any.
func After(number, stated string) string {
	return strings.TrimSpace(number + " " + Pretty(stated))
}
