package formats_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/report"
)

func multiblock(files ...string) string {
	return `<VTKFile type="vtkMultiBlockDataSet"><vtkMultiBlockDataSet><DataSet file="` + strings.Join(files, `"/><DataSet file="`) + `"/></vtkMultiBlockDataSet>
<FieldData><DataArray type="Float32" Name="TimeValue" format="ascii">2.5</DataArray></FieldData></VTKFile>`
}

func TestBlocksOfOneGridStayAVolume(t *testing.T) {
	dir := folder(t, parts)
	write(dir, "above.vti", strings.Replace(parts["whole.vti"], `Origin="1 2 3"`, `Origin="1 2 7"`, 1))
	d := open(t, write(dir, "a.vtm", multiblock("above.vti", "whole.vti")))
	if got, err := values(d, "v"); d.Kind != dataset.KindVolume || d.Time != 2.5 || !slices.Equal(got, slices.Concat(ramp, ramp)) {
		t.Errorf("the %s at time %v gives %v, %v", d.Kind, d.Time, got, err)
	}
}

func TestUnlikeBlocksBecomeAMesh(t *testing.T) {
	dir := folder(t, map[string]string{
		"a.vtu": strings.Replace(pointSets["text.vtu"], "<PointData>", `<PointData><DataArray type="Int32" Name="own" format="ascii">5 6 7 8</DataArray>`, 1),
		"b.vti": strings.Replace(parts["whole.vti"], `Spacing="0.5`, `Spacing="-0.5`, 1), "c.vtr": volumes["text.vtr"],
	})
	d := open(t, write(dir, "a.vtm", multiblock("a.vtu", "b.vti", "c.vtr")))
	if got, err := values(d, ""); len(d.Files) != 4 || !slices.Equal(got, slices.Concat([]float32{1, 2, 3, 4}, ramp, ramp)) {
		t.Errorf("%v give %v, %v", d.Files, got, err)
	}
	if own := must(values(d, "own")); own[3] != 8 || !math.IsNaN(float64(own[4])) {
		t.Errorf("the array of one block gives %v", own)
	}
	for piece, last := range map[int][3]float64{1: {0, 3, 5}, 2: {2, 3, 5}} {
		if p, m := allPoints(d, piece), allCells(d, piece); p[0] != [3]float64{1, 2, 3} || p[11] != last || !slices.Equal(m.Corners(1), []int32{1, 2, 5, 4, 7, 8, 11, 10}) {
			t.Errorf("piece %d is %v", piece, m)
		}
	}
}

// PETSc gives each point of a structured grid to one piece, so no piece has the cells between them.
func TestPiecesThatShareNoPoints(t *testing.T) {
	var pieces strings.Builder
	for _, box := range []dataset.Box{{Max: [3]int{2, 2, 2}}, {Min: [3]int{2, 0, 0}, Max: [3]int{3, 2, 2}}, {Min: [3]int{0, 2, 0}, Max: [3]int{3, 4, 2}}} {
		var xyz, v string
		for p := range box.All() {
			xyz, v = xyz+fmt.Sprintln(p[0], p[1], p[2]), v+fmt.Sprintln(p[0]+10*p[1]+100*p[2])
		}
		fmt.Fprintf(&pieces, `<Piece Extent="%d %d %d %d 0 1"><Points><DataArray type="Float32" NumberOfComponents="3">%s</DataArray></Points>
<PointData><DataArray type="Float32" Name="v">%s</DataArray></PointData></Piece>`, box.Min[0], box.Max[0]-1, box.Min[1], box.Max[1]-1, xyz, v)
	}
	d := open(t, write(t.TempDir(), "a.vts", `<VTKFile type="StructuredGrid"><StructuredGrid>`+pieces.String()+`</StructuredGrid></VTKFile>`))
	checkRanges(t, d)
	solids := map[[3]float64]int{}
	for piece := range d.Sizes {
		points, m := allPoints(d, piece), allCells(d, piece)
		for cell, shape := range m.Types {
			if solids[points[m.Corners(cell)[0]]]++; shape != dataset.Hexahedron {
				t.Errorf("piece %d has a cell of type %d", piece, shape)
			}
		}
	}
	if got, want := must(values(d, "v")), must(values(d, "x + 10*y + 100*z")); len(solids) != 6 || d.Total().Cells != 6 || !slices.Equal(got, want) {
		t.Errorf("the cells start at %v, and the values are %v, want %v", solids, got, want)
	}
}

func TestLagrangeCellsOfFirstOrder(t *testing.T) {
	for kind, want := range map[string]dataset.CellType{"70": dataset.Quad, "71": dataset.Tetrahedron, "78": dataset.Tetrahedron} {
		d := open(t, write(t.TempDir(), "a.vtu", strings.Replace(pointSets["text.vtu"], ">10<", ">"+kind+"<", 1)))
		if m, err := d.ReadCells(0, 0, 1); err != nil || m.Types[0] != want {
			t.Errorf("type %s gives %v, %v", kind, m, err)
		}
	}
}

func TestObliqueGrids(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"a.vti":  strings.Replace(parts["whole.vti"], "Origin=", `Direction="0.8 -0.6 0 0.6 0.8 0 0 0 1" Origin=`, 1),
		"a.nrrd": strings.Replace(volumes["text.nrrd"], "(0.5,0,0) (0, 1, 0)", "(0.4,0.3,0) (-0.6,0.8,0)", 1),
		"a.mha":  "TransformMatrix = 0.8 0.6 0 -0.6 0.8 0 0 0 1\n" + volumes["text.mha"],
	} {
		r := must(report.Describe(must(formats.Open([]string{write(dir, name, content)}, formats.Raw{})), 0, [][3]int{{1, 1, 0}}))
		got := fmt.Sprintf("%v %.6g %.6g %.6g %.6g %v", r.Dims, r.Origin, *r.Spacing, *r.Direction, *r.Bounds, r.Arrays[0].Probes[0].Value)
		if got != "[3 2 2] [1 2 3] [0.5 1 2] [[0.8 0.6 0] [-0.6 0.8 0] [0 0 1]] {[0.4 2 3] [1.8 3.4 5]} 4.5" {
			t.Errorf("%s gives %s", name, got)
		}
	}
	slice := open(t, write(dir, "slice.nrrd", "NRRD0004\ntype: float\ndimension: 2\nsizes: 6 2\nencoding: ascii\nspace dimension: 3\nspace directions: (0,0,2) (1,1,0)\n\n"+rampText))
	checkRanges(t, slice)
	if p, m := allPoints(slice, 0), allCells(slice, 0); len(m.Types) != 5 || math.Abs(p[11][0]-1) > 1e-15 || p[11][2] != 10 || !slices.Equal(must(values(slice, "")), ramp) {
		t.Errorf("the tilted slice is %v", m)
	}
}
