package openfoam

import (
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/internal/units"
)

// namedDimensions holds the units of the dimensions that OpenFOAM 12 and later spell out.
var namedDimensions = map[string]string{
	"dimless": "", "length": "m", "time": "s", "mass": "kg", "temperature": "K", "velocity": "m/s", "pressure": "Pa",
	"kinematicPressure": "m²/s²", "density": "kg/m³", "kinematicViscosity": "m²/s",
}

// unitsOf spells a dimension set, such as [0 1 -1 0 0 0 0] or [m/s].
func unitsOf(dimensions []token) string {
	var words []string
	var p [7]float64
	arePowers := true
	for _, t := range dimensions {
		if t.is("[") || t.is("]") {
			continue
		}
		power, err := strconv.ParseFloat(t.text, 64)
		if arePowers = arePowers && err == nil && len(words) < len(p); arePowers {
			p[len(words)] = power
		}
		words = append(words, t.text)
	}
	if arePowers {
		return units.Powers{Mass: p[0], Length: p[1], Time: p[2], Temperature: p[3], Amount: p[4], Current: p[5], Intensity: p[6]}.String()
	}
	spelt := strings.Join(words, " ")
	if usual, ok := namedDimensions[spelt]; ok || strings.ContainsAny(spelt, "$#") {
		return usual
	}
	return spelt
}
