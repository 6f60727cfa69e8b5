package units

import (
	"math"
	"strconv"
	"strings"
)

// Powers holds those of the SI's base units in a quantity.
type Powers struct{ Mass, Length, Time, Temperature, Amount, Current, Intensity float64 }

// named holds the units that are better known than their base units.
var named = map[string]string{
	"kg/(m s²)": "Pa", "kg/(m s)": "Pa s", "kg m/s²": "N", "kg m²/s²": "J", "kg m²/s³": "W", "kg/s³": "W/m²", "kg/(m s³)": "W/m³",
	"kg m²/(s³ A)": "V", "kg m/(s³ A)": "V/m", "kg/(s² A)": "T", "kg m/(s² A)": "T m", "s A": "C", "s A/m³": "C/m³",
}

// String spells the units, as in "m/s" or "Pa".
func (p Powers) String() string {
	var above, below []string
	for i, power := range []float64{p.Mass, p.Length, p.Time, p.Temperature, p.Amount, p.Current, p.Intensity} {
		unit, size := [...]string{"kg", "m", "s", "K", "mol", "A", "cd"}[i], strconv.FormatFloat(math.Abs(power), 'g', 4, 64)
		if strings.Contains(size, ".") {
			unit += "^" + size
		} else if size != "1" {
			unit += raised.Replace(size)
		}
		if power > 0 {
			above = append(above, unit)
		} else if power < 0 {
			below = append(below, unit)
		}
	}
	spelt := strings.Join(above, " ")
	if spelt == "" && below != nil {
		spelt = "1"
	}
	if len(below) == 1 {
		spelt += "/" + below[0]
	} else if below != nil {
		spelt += "/(" + strings.Join(below, " ") + ")"
	}
	if name, ok := named[spelt]; ok {
		return name
	}
	return spelt
}
