package jobs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// lattice is an XDMF grid of 5³ points, as a mesh. Each array is a function of a point's indices.
func lattice(arrays map[string]func(i, j, k int) int, order ...string) string {
	each := func(value func(i, j, k int) string) (text string) {
		for n := range 125 {
			text += " " + value(n%5, n/5%5, n/25)
		}
		return text
	}
	grid := `<Grid><Topology TopologyType="3DSMesh" Dimensions="5 5 5"/><Geometry><DataItem>` +
		each(func(i, j, k int) string { return fmt.Sprint(i, j, k) }) + "</DataItem></Geometry>"
	for _, name := range order {
		grid += fmt.Sprintf(`<Attribute Name=%q><DataItem>%s</DataItem></Attribute>`, name, each(func(i, j, k int) string { return fmt.Sprint(arrays[name](i, j, k)) }))
	}
	return grid + "</Grid>"
}

func TestADullDefaultPictureGetsASecondLook(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	zero, slope := func(_, _, _ int) int { return 0 }, func(i, _, _ int) int { return i }
	arrays := map[string]func(i, j, k int) int{"zero": zero, "slope": slope, "inside": func(i, j, k int) int { return i * (4 - i) * j * (4 - j) * k * (4 - k) }}
	write := func(name string, grids ...string) {
		f.write(name, `<Xdmf><Domain><Grid GridType="Collection" CollectionType="Temporal">`+strings.Join(grids, "")+"</Grid></Domain></Xdmf>")
	}
	write("uniform.xmf", lattice(arrays, "zero", "slope"))
	write("walled.xmf", lattice(arrays, "inside"))
	write("lively.xmf", lattice(arrays, "slope"), lattice(arrays, "slope"))
	write("cold.xmf", lattice(map[string]func(i, j, k int) int{"slope": zero}, "slope"), lattice(arrays, "slope"))
	f.write("ramp1_8x8x8_uint8.raw", ramp(1))
	for command, want := range map[string]string{
		"uniform.xmf": `"zero" has only one value, so "slope" is shown`, "uniform.xmf --field zero": "",
		"walled.xmf": "cut open", "walled.xmf --kind surface": "",
		"lively.xmf": "showing the first of 2", "cold.xmf": "showing the last of 2", "cold.xmf --step 0": "",
		"ramp*.raw": "showing the first of 2",
	} {
		said := testenv.Run(t, f.command(testenv.NoMPI, append([]string{"render", "--size", "64"}, strings.Fields(command)...)...)).Stderr
		notes, _, rendered := strings.Cut(said, "oriel: rendered 1 frame")
		if !rendered || !strings.Contains(notes, want) || strings.Count(notes, "\n") != min(1, len(want)) {
			t.Errorf("%s says %q, want %q", command, said, want)
		}
	}
	f.read("ramp.png")
}
