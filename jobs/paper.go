package jobs

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// This file turns a size on paper, such as "86x60mm", into pixels.

const defaultDPI = 300.0

var (
	paperSize   = regexp.MustCompile(`^\s*(\d*\.?\d+)\s*(mm|cm|in|pt)?\s*(?:[x×,]\s*(\d*\.?\d+)\s*(mm|cm|in|pt))?\s*$`)
	unitsToInch = map[string]float64{"mm": 25.4, "cm": 2.54, "in": 1, "pt": 72}
)

// pixelsOf returns the value of image.size that a size on paper stands for, and nil for any other value.
func pixelsOf(size any, dpi float64) []any {
	text := plain(size)
	if sides, isList := size.([]any); isList && len(sides) == 2 {
		text = plain(sides[0]) + "x" + plain(sides[1])
	}
	m := paperSize.FindStringSubmatch(strings.ToLower(text))
	if m == nil || m[2]+m[4] == "" {
		return nil
	}
	pixels := func(length, unit string) any {
		number, _ := strconv.ParseFloat(length, 64) // the pattern has checked it
		return math.Round(min(number/unitsToInch[unit]*dpi, math.MaxInt32))
	}
	return []any{pixels(m[1], cmp.Or(m[2], m[4])), pixels(cmp.Or(m[3], m[1]), cmp.Or(m[4], m[2]))}
}

// resolvePaperSize gives the [image] table of a parsed job file its size in pixels, and the dpi that goes with it.
func resolvePaperSize(tree map[string]any) {
	image, _ := tree["image"].(map[string]any)
	dpi, err := strconv.ParseFloat(plain(image["dpi"]), 64)
	if err != nil || !(dpi >= 1) { // one that is given is refused later
		dpi = defaultDPI
	}
	if pixels := pixelsOf(image["size"], dpi); pixels != nil {
		if image["size"] = pixels; image["dpi"] == nil {
			image["dpi"] = dpi
		}
	}
}
