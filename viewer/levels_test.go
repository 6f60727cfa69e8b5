package viewer_test

import (
	"fmt"
	"image"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

// randomLevels returns the files of an adaptive grid, each of whose four levels refines the upper corner of the last.
func randomLevels(random *rand.Rand) map[string]string {
	files, index := map[string]string{}, `<VTKFile type="vtkOverlappingAMR" version="1.1"><vtkOverlappingAMR origin="0 0 0" grid_description="XYZ">`
	for level := range 4 {
		first, h, name := 4<<level-4, 2/float64(int(1)<<level), fmt.Sprint(level, ".vti")
		index += fmt.Sprintf(`<Block level="%d" spacing="%[2]v %[2]v %[2]v"><DataSet index="0" amr_box="%[3]d %[4]d %[3]d %[4]d %[3]d %[4]d" file="%[5]s"/></Block>`, level, h, first, first+3, name)
		values := ""
		for range 64 {
			values += fmt.Sprintln(1 + random.IntN(255))
		}
		files[name] = fmt.Sprintf(`<VTKFile type="ImageData"><ImageData WholeExtent="0 4 0 4 0 4" Origin="%[1]v %[1]v %[1]v" Spacing="%[2]v %[2]v %[2]v">
			<Piece Extent="0 4 0 4 0 4"><CellData><DataArray type="Int32" Name="c" format="ascii">%[3]s</DataArray></CellData></Piece></ImageData></VTKFile>`, float64(first)*h, h, values)
	}
	files["levels.vthb"] = index + "</vtkOverlappingAMR></VTKFile>"
	return files
}

func TestTheProbeReadsTheLeafThatIsDrawn(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	files := randomLevels(random)
	for i, layer := range []string{"kind = 'surface'\nthreshold = [100, inf]", "kind = 'slice'\norigin = [7, 7, 7]\nnormal = [1, 0, 0]", "kind = 'volume'\nextinction = [[0, 1e4]]\nstep = 0.01"} {
		files["job.toml"] = "data.path = 'levels.vthb'\ncamera = {eye = [14, 12, 11], look_at = [6.5, 6.5, 6.5]}\n" + greyLayer + layer
		_, link := view(t, files)
		page := browsertest.Open(t, link)
		shown := picture(page)
		for clicks := 0; clicks < 8; {
			pixel := image.Pt(random.IntN(shown.Rect.Dx()), random.IntN(shown.Rect.Dy()))
			if level := int(shown.NRGBAAt(pixel.X, pixel.Y).R); level > 0 {
				if got := probeAt(page, pixel); got != strconv.Itoa(level) {
					t.Errorf("with %q, the pixel %v shows %d, and the probe reads %s", layer, pixel, level, got)
				}
				clicks++
			}
		}
		page.Screenshot(fmt.Sprint("levels-", i))
	}
}
