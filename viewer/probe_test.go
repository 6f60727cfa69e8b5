package viewer_test

import (
	"fmt"
	"image"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

// greyLayer colours a value from 0 to 255 with that level of grey, so a pixel tells what is drawn there.
const greyLayer = "image.annotate = false\nimage.antialias = 1\n[[layer]]\nshade = false\ncolors = [[0, 0, 0, 0], [255, 1, 1, 1]]\n"

// probeAt clicks a pixel of the picture, and returns the first value on the probe's card.
func probeAt(page *browsertest.Page, pixel image.Point) string {
	page.Type("\x1b")
	page.Await(`document.querySelector(".probe").hidden`)
	corner := page.At(canvas, 0, 0)
	page.ClickAt(browsertest.Point{X: corner.X + float64(pixel.X), Y: corner.Y + float64(pixel.Y)}, 1)
	page.At(".probe dd", 0, 0)
	return browsertest.Eval[string](page, `document.querySelector(".probe dd").innerText`)
}

func TestTheProbeReadsTheCellThatIsDrawn(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	cells := "# vtk DataFile Version 3.0\ncells\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 9 9 9\nCELL_DATA 512\nSCALARS c int\nLOOKUP_TABLE default\n"
	for range 512 {
		cells += fmt.Sprintln(1 + random.IntN(255))
	}
	// Both layers lie on the faces between cells, where the place alone cannot tell which is drawn.
	for _, layer := range []string{"kind = 'surface'\nthreshold = [160, inf]", "kind = 'slice'\norigin = [4, 4, 4]\nnormal = [1, 0, 0]"} {
		_, link := view(t, map[string]string{"cells.vtk": cells, "job.toml": "data.path = 'cells.vtk'\n" + greyLayer + layer})
		page := browsertest.Open(t, link)
		shown := picture(page)
		for clicks := 0; clicks < 12; {
			pixel := image.Pt(random.IntN(shown.Rect.Dx()), random.IntN(shown.Rect.Dy()))
			if level := int(shown.NRGBAAt(pixel.X, pixel.Y).R); level > 0 {
				if got := probeAt(page, pixel); got != strconv.Itoa(level) {
					t.Errorf("with %q, the pixel %v shows %d, and the probe reads %s", layer, pixel, level, got)
				}
				clicks++
			}
		}
		page.Screenshot("probe")
	}
}

func TestTheProbeStaysWithItsParticle(t *testing.T) {
	t.Parallel()
	const header = "ITEM: TIMESTEP\n%d\nITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS pp pp pp\n0 9\n0 9\n0 9\nITEM: ATOMS id x y z q\n"
	_, link := view(t, map[string]string{
		// A hidden atom lies just in front of the drawn one, and takes its place in space and in the file at the next step.
		"a.lammpstrj": fmt.Sprintf(header+"1 4 4 4 200\n2 4 4 5 10\n"+header+"2 4 4 4 11\n1 5 4 4 201\n", 0, 100),
		"job.toml": "data.path = 'a.lammpstrj'\ncamera = {eye = [4, 4, 30], look_at = [4, 4, 4], up = [0, 1, 0]}\n" + greyLayer +
			"field = 'q'\nradius = 1\nthreshold = [100, inf]",
	})
	page := browsertest.Open(t, link)
	if got := probeAt(page, picture(page).Rect.Max.Div(2)); got != "200" {
		t.Errorf("the probe reads %s", got)
	}
	page.Click("[aria-label^='Next step']")
	says(page, ".probe", "q\n201\nat\n5, 4, 4")
	page.Screenshot("particle")
}
