package viewer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

// plate is a square of polygonal data at a height, whose pressure rises to 3.
func plate(z int) string {
	return fmt.Sprintf(`<VTKFile type="PolyData"><PolyData><Piece NumberOfPoints="4" NumberOfPolys="1">
<Points><DataArray type="Float32" NumberOfComponents="3" format="ascii">0 0 %d 2 0 %[1]d 2 2 %[1]d 0 2 %[1]d</DataArray></Points>
<Polys><DataArray type="Int32" Name="connectivity" format="ascii">0 1 2 3</DataArray><DataArray type="Int32" Name="offsets" format="ascii">4</DataArray></Polys>
<PointData><DataArray type="Float32" Name="p" format="ascii">0 1 2 3</DataArray></PointData></Piece></PolyData></VTKFile>`, z)
}

// savedJob returns the text of the job that the page would save.
func savedJob(page *browsertest.Page) string {
	awaitRest(page)
	page.Click("[name=save]")
	says(page, "dialog pre", "camera]")
	text := browsertest.Eval[string](page, `document.querySelector("dialog pre").innerText`)
	page.Type("\x1b")
	counts(page, "dialog", 0)
	return text
}

func TestBlocksAreChosenInThePage(t *testing.T) {
	t.Parallel()
	dir, link := view(t, map[string]string{
		"0.vtp": plate(0), "1.vtp": plate(1), "2.vtp": plate(2), "job.toml": "data.path = 'house.vtm'",
		"house.vtm": `<VTKFile type="vtkMultiBlockDataSet"><vtkMultiBlockDataSet>
<DataSet name="floor" file="0.vtp"/><DataSet name="landing" file="1.vtp"/><DataSet name="roof" file="2.vtp"/></vtkMultiBlockDataSet></VTKFile>`,
	})
	page := browsertest.Open(t, link)
	says(page, "footer", "12 mesh points")
	other := page.NewTab(t, link)
	says(other, "footer", "12 mesh points")

	page.TypeOver(highEnd, "7")
	page.Click(".contents li:nth-child(2) input")
	says(page, "footer", "8 mesh points")
	holds(page, highEnd, "7")
	awaitRest(page)
	page.Screenshot("blocks")
	check(t, os.WriteFile(filepath.Join(dir, "saved.toml"), []byte(savedJob(page)), 0o600))
	shown := picture(page)
	testenv.Output(t, oriel(t, dir, "run", "saved.toml"))
	if share := differing(shown, decode(must(os.ReadFile(filepath.Join(dir, "saved-0000.png"))))); share > 0 {
		t.Errorf("the saved job's picture differs from the page's in %v of its channels", share)
	}

	page.Click(`[aria-label="Show only roof"]`)
	says(page, "footer", "4 mesh points")
	counts(other, ".contents input:checked", 3)
}
