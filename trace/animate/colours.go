package animate

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/trace"
)

var (
	paper = color.NRGBA{22, 24, 29, 255}
	field = color.NRGBA{8, 9, 12, 255} // behind the particles
	rule  = color.NRGBA{34, 37, 44, 255}
	ink   = color.NRGBA{214, 218, 226, 255}
	faint = color.NRGBA{140, 146, 158, 255}
	alert = color.NRGBA{255, 190, 70, 255}
	white = color.NRGBA{255, 255, 255, 255}

	work   = color.NRGBA{70, 75, 88, 255} // the time between calls, on a timeline
	chosen = color.NRGBA{106, 170, 255, 255}

	quietest = color.NRGBA{50, 80, 150, 255} // of the traffic matrix
	busiest  = color.NRGBA{255, 225, 130, 255}
)

var familyHues = [...]float64{
	trace.FamilySend: 28, trace.FamilyReceive: 205, trace.FamilyWait: 56, trace.FamilyCollective: 135,
	trace.FamilyBarrier: 352, trace.FamilyOneSided: 305, trace.FamilyFile: 172, trace.FamilySetup: 255,
}

// A Key is one function's entry in the legend.
type Key struct {
	Function string
	Family   trace.Family
	Colour   color.NRGBA
	Calls    int64
	Seconds  float64
	index    int
}

// Legend lists the functions of t by family. A family shares a hue, and its members differ in tint.
// Tasks have no families, and get a hue each.
func Legend(t *trace.Trace) []Key {
	summary := t.Summary()
	keys := make([]Key, len(t.Functions))
	for i, name := range t.Functions {
		keys[i] = Key{Function: name, Family: trace.FamilyOf(name), Calls: summary.Calls[name], Seconds: summary.CallTime[name], index: i}
	}
	slices.SortFunc(keys, func(a, b Key) int {
		return cmp.Or(cmp.Compare(a.Family, b.Family), cmp.Compare(a.Function, b.Function))
	})
	tints := [][2]float64{{0.85, 1}, {0.4, 1}, {0.95, 0.72}, {0.62, 0.88}, {0.25, 0.85}} // saturation, value
	var members [trace.FamilyTask + 1]int
	for i, key := range keys {
		const goldenAngle = 137.508
		place := members[key.Family]
		members[key.Family]++
		if key.Family == trace.FamilyTask {
			keys[i].Colour = fromHSV(200+goldenAngle*float64(place), 0.7, 1)
		} else {
			tint := tints[place%len(tints)]
			if key.Family == trace.FamilySetup {
				tint[0] *= 0.6 // a pure violet is too dark to see at the history's least opacity
			}
			keys[i].Colour = fromHSV(familyHues[key.Family], tint[0], tint[1])
		}
	}
	return keys
}

// coloursOf gives the colours of a whole legend, by function.
func coloursOf(keys []Key) []color.NRGBA {
	colours := make([]color.NRGBA, len(keys))
	for _, key := range keys {
		colours[key.index] = key.Colour
	}
	return colours
}

// weightiest returns at most n keys, those of the functions that take most time, in the legend's order.
func weightiest(keys []Key, n int) []Key {
	if len(keys) <= n {
		return keys
	}
	isKept := map[int]bool{}
	for _, key := range slices.SortedStableFunc(slices.Values(keys), func(a, b Key) int { return cmp.Compare(b.Seconds, a.Seconds) })[:n] {
		isKept[key.index] = true
	}
	return slices.DeleteFunc(slices.Clone(keys), func(key Key) bool { return !isKept[key.index] })
}

func fromHSV(hue, saturation, value float64) color.NRGBA {
	channel := func(n float64) float64 {
		k := math.Mod(n+hue/60, 6)
		return value * (1 - saturation*max(0, min(k, 4-k, 1)))
	}
	return annotate.Colour([3]float64{channel(5), channel(3), channel(1)})
}

// mix lays front over back with an opacity from 0 to 1.
func mix(back, front color.NRGBA, opacity float32) color.NRGBA {
	weight := int32(opacity * (1 << 16))
	channel := func(b, f uint8) uint8 { return uint8(int32(b) + ((int32(f)-int32(b))*weight+1<<15)>>16) }
	return color.NRGBA{channel(back.R, front.R), channel(back.G, front.G), channel(back.B, front.B), 255}
}

// minOpacity is that of one call in the history.
const minOpacity = 0.25

// logs spares a logarithm for nearly every cell of every frame.
var logs = func() (table [4096]float32) {
	for i := range table {
		table[i] = float32(math.Log(float64(i)))
	}
	return table
}()

func logOf(density uint64) float32 {
	if density < uint64(len(logs)) {
		return logs[density]
	}
	return float32(math.Log(float64(density)))
}

// opacitySlope is the factor k in the history's opacity, minOpacity + k log(density), that makes the densest opaque.
func opacitySlope(densest uint64) float32 {
	if densest <= 1 {
		return 0
	}
	return (1 - minOpacity) / logOf(densest)
}
