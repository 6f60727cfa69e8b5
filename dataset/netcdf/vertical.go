package netcdf

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
)

// axis is what decides how one of the world's axes is drawn.
type axis struct {
	units  string
	length float64
	// isAngle marks a longitude or latitude, and isDown a height that rises downwards.
	isAngle, isDown bool
}

// axisFor describes the axis of a coordinate, which is nil if indices stand in for it.
func axisFor(coordinate *nc.Variable, least, greatest float64) axis {
	a := axis{units: unitsOf(coordinate), length: greatest - least, isAngle: isAngle(coordinate)}
	if coordinate == nil {
		return a
	}
	if positive := strings.ToLower(coordinate.Text("positive")); positive != "" {
		a.isDown = positive == "down"
	} else {
		a.isDown = pressureUnits.MatchString(a.units) || strings.HasPrefix(strings.ToLower(path.Base(coordinate.Name)), "depth")
	}
	a.isDown = a.isDown && greatest > 0
	return a
}

// metres returns the size of a unit of length, or 0.
func metres(units string) float64 {
	switch strings.TrimSuffix(strings.ToLower(units), "s") {
	case "m", "meter", "metre", "gpm":
		return 1
	case "km", "kilometer", "kilometre":
		return 1000
	case "cm", "centimeter", "centimetre":
		return 0.01
	}
	return 0
}

// verticalScale returns the factor by which z is drawn. Data keeps its true shape if it has one that can be seen.
// Otherwise a power of ten makes it at most 0.7 times as high as wide, which leaves the numbers easy to read.
func verticalScale(world [3]axis) float64 {
	const flattest, highest = 0.02, 0.7
	across, z := world[alongX], world[alongZ]
	if world[alongY].length > across.length {
		across = world[alongY]
	}
	if !(z.length > 0 && across.length > 0) {
		return 1
	}
	scale := 1.0
	if metres(z.units) > 0 && metres(across.units) > 0 {
		scale = metres(z.units) / metres(across.units)
	}
	isFlat := scale*z.length < flattest*across.length && z.units+across.units != ""
	if across.isAngle && !z.isAngle || pressureUnits.MatchString(z.units) || isFlat {
		scale = math.Pow10(int(math.Floor(math.Log10(highest * across.length / z.length))))
	}
	if z.isDown {
		return -scale
	}
	return scale
}

// setScale gives a header its vertical scale, which it returns, and the units of the positions as they are drawn.
func (v view) setScale(h *dataset.Header, world [3]axis) float64 {
	scale, units := cmp.Or(v.verticalScale, verticalScale(world)), world[alongZ].units
	if scale != 1 {
		h.VerticalScale = scale
	}
	step := 1 / scale
	if size := metres(units); size > 0 {
		if world[alongZ].isDown && step < 0 { // a depth becomes a height
			step = -step
		}
		if step, units = step*size, "m"; step > 999 {
			step, units = step/1000, "km"
		}
	}
	if text := fmt.Sprintf("%.6g", step); text != "1" {
		units = strings.TrimSpace(text + " " + units)
	}
	h.LengthUnits = [3]string{world[alongX].units, world[alongY].units, units}
	return scale
}
