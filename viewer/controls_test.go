package viewer_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

const (
	lowEnd, highEnd = "[aria-label='Low end']", "[aria-label='High end']"
	opacityPoints   = ".transfer .handle.point"
)

// grid is a VTK file of 8³ points, whose one array has the values of a function of their places.
func grid(value func(x, y, z int) int) string {
	var text strings.Builder
	text.WriteString("# vtk DataFile Version 3.0\ngrid\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 8 8 8\nPOINT_DATA 512\nSCALARS f float\nLOOKUP_TABLE default\n")
	for i := range 512 {
		fmt.Fprintln(&text, value(i%8, i/8%8, i/64))
	}
	return text.String()
}

func viewRamp(t *testing.T, layers string) (link string) {
	_, link = view(t, map[string]string{
		"ramp.vtk": grid(func(x, y, z int) int { return 10*x + 8*y + 4*z }),
		"job.toml": "data.path = 'ramp.vtk'\n" + layers,
	})
	return link
}

func TestTypingAndDoubleClicking(t *testing.T) {
	for name, open := range map[string]func(testing.TB, string) *browsertest.Page{"chromium": browsertest.Open, "firefox": browsertest.OpenFirefox} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			page := open(t, viewRamp(t, "[[layer]]\nrange = [0, 155]\nextinction = [[0, 0], [70, 0.2], [155, 0.5]]\nclip = [[-inf, -inf, -inf], [inf, inf, inf]]\n"+
				strings.Repeat("[[layer]]\nkind = 'outline'\n", 2)))
			first := picture(page)

			page.TypeOver(lowEnd, "200\t")
			says(page, "#toasts", `"200" is not applied`)
			page.Screenshot(name + "-refused")
			page.Type("255\t")
			counts(page, "[aria-invalid=true], #toasts > *", 0)
			if got := *savedLayers(t, page)[0].Range; got != [2]float64{200, 255} || differing(picture(page), first) == 0 {
				t.Errorf("typing 200, Tab, 255 gave the range %v", got)
			}
			for _, number := range []string{"12345", "1234567.5", "1e9"} {
				page.TypeOver(highEnd, number)
				page.Click("h1")
				holds(page, highEnd, number)
			}
			page.TypeOver(highEnd, "1,5\t")
			counts(page, "[aria-invalid=true]", 1)
			page.TypeOver(highEnd, "\x1b")
			holds(page, highEnd, "1e9")
			page.TypeOver(lowEnd, "0\t155\r")

			page.ClickAt(page.At(opacityPoints+":nth-last-of-type(4)", 0.5, 0.5), 2)
			counts(page, opacityPoints, 2)
			page.ClickAt(page.At(".transfer svg", 0.3, 0.2), 2)
			page.ClickAt(page.At(".layers li:nth-child(2) [aria-label^=Remove]", 0.5, 0.5), 2)

			const least = "[aria-label='Least x']"
			page.Drag(page.At(least, 0.03, 0.5), page.At(least, 1.02, 0.5))
			says(page, ".notes", "its box keeps x from 7")
			page.Screenshot(name + "-clipped")
			page.Drag(page.At(least, 0.97, 0.5), page.At(least, 0.5, 0.5))
			counts(page, ".notes p", 0)

			layers := savedLayers(t, page)
			if clip := layers[0].Clip; clip[0][0] < 3 || clip[0][0] > 4 || !math.IsInf(clip[1][0], 1) || !math.IsInf(clip[0][1], -1) {
				t.Errorf("with a wall dragged to the end and half way back, the box is %v", clip)
			}
			if curve := layers[0].Extinction; len(layers) != 2 || len(curve) != 3 || slices.Contains(curve, [2]float64{70, 0.2}) {
				t.Errorf("double-clicks left %d layers of 3, and the curve %v", len(layers), curve)
			}
		})
	}
}

func TestLogKeepsAShapedCurve(t *testing.T) {
	t.Parallel()
	page := browsertest.Open(t, viewRamp(t, ""))
	awaitRest(page)
	page.ClickAt(page.At(".transfer svg", 0.3, 0.1), 1)
	shaped := slices.DeleteFunc(savedLayers(t, page)[0].Extinction, func(point [2]float64) bool { return point[0] <= 0 })
	for _, log := range []bool{true, false} {
		asked := browsertest.Eval[string](page, onCanvas+".asked")
		tick(page, "Log")
		page.Await(fmt.Sprintf("%s.asked !== %q", onCanvas, asked))
		awaitRest(page)
		page.Screenshot(fmt.Sprint("log-", log))
		layer := savedLayers(t, page)[0]
		if kept := layer.Extinction[max(0, len(layer.Extinction)-len(shaped)):]; *layer.Log != log || !slices.Equal(kept, shaped) {
			t.Errorf("with log = %v, the curve %v became %v", *layer.Log, shaped, layer.Extinction)
		}
	}
}

func TestAnEmptyLayerSaysWhy(t *testing.T) {
	t.Parallel()
	page := browsertest.Open(t, viewRamp(t, "[[layer]]\nkind = 'isosurface'\nthreshold = [10, inf]\n"))
	holds(page, highEnd, "inf")
	page.TypeOver(lowEnd, "500\t")
	says(page, ".notes", "it keeps values from 500 to +Inf, and f runs from 0 to 154")
	page.TypeOver(lowEnd, "-inf\t")
	counts(page, ".notes p", 0)
	page.TypeOver(".number[aria-label=Value]", "12345\t")
	says(page, ".notes", "its value is 12345, and f runs from 0 to 154")
	choose(page, "[name=add]", "Slice")
	page.TypeOver(".number[aria-label=Position]", "-3\t")
	says(page, ".notes", "its position is -3, and the data lies from 0 to 7")
	page.Screenshot("empty")
	if got := *savedLayers(t, page)[0].Threshold; !math.IsInf(got[0], -1) || !math.IsInf(got[1], 1) {
		t.Errorf("the threshold is saved as %v", got)
	}
}
