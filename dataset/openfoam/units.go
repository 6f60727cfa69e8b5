package openfoam

import (
	"strconv"
	"strings"
)

// baseUnits are in the order of a dimension set.
var baseUnits = [...]string{"kg", "m", "s", "K", "mol", "A", "cd"}

// usualUnits holds the names that are better known than their base units, and those of the dimensions that
// OpenFOAM 12 and later spell out.
var usualUnits = map[string]string{
	"kg/(m s²)": "Pa", "kg/(m s)": "Pa s", "kg m/s²": "N", "kg m²/s²": "J", "kg m²/s³": "W", "kg/s³": "W/m²", "kg/(m s³)": "W/m³",
	"kg m²/(s³ A)": "V", "kg/(s² A)": "T",
	"dimless": "", "length": "m", "time": "s", "mass": "kg", "temperature": "K", "velocity": "m/s", "pressure": "Pa",
	"kinematicPressure": "m²/s²", "density": "kg/m³", "kinematicViscosity": "m²/s",
}

var superscript = strings.NewReplacer("0", "⁰", "1", "¹", "2", "²", "3", "³", "4", "⁴", "5", "⁵", "6", "⁶", "7", "⁷", "8", "⁸", "9", "⁹")

// units spells a dimension set, such as [0 1 -1 0 0 0 0] or [m/s].
func units(dimensions []token) string {
	var words []string
	for _, t := range dimensions {
		if !t.is("[") && !t.is("]") {
			words = append(words, t.text)
		}
	}
	spelt, ok := fromPowers(words)
	if !ok {
		spelt = strings.Join(words, " ")
	}
	if usual, ok := usualUnits[spelt]; ok {
		return usual
	}
	if strings.ContainsAny(spelt, "$#") {
		return ""
	}
	return spelt
}

func fromPowers(words []string) (spelt string, ok bool) {
	var above, below []string
	for i, word := range words {
		power, err := strconv.ParseFloat(word, 64)
		if err != nil || i >= len(baseUnits) {
			return "", false
		}
		unit, size := baseUnits[i], strconv.FormatFloat(max(power, -power), 'g', 4, 64)
		if strings.Contains(size, ".") {
			unit += "^" + size
		} else if size != "1" {
			unit += superscript.Replace(size)
		}
		if power > 0 {
			above = append(above, unit)
		} else if power < 0 {
			below = append(below, unit)
		}
	}
	if spelt = strings.Join(above, " "); spelt == "" && below != nil {
		spelt = "1"
	}
	if len(below) == 1 {
		spelt += "/" + below[0]
	} else if below != nil {
		spelt += "/(" + strings.Join(below, " ") + ")"
	}
	return spelt, true
}
