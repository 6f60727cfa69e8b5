package formats_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/report"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// readAll reads a file in every way that info and a rendering do.
func readAll(path string) error {
	series, err := formats.Open([]string{path}, formats.Raw{})
	if err != nil {
		return err
	}
	last := len(series.Steps) - 1
	d, err := series.Steps[last].Open()
	if err != nil {
		return err
	}
	// A few compressed bytes can rightly claim more than a test should allocate.
	if d.Grid.Samples(dataset.OnPoints).Count()+d.Total().Points > 1<<16 {
		return nil
	}
	if _, err := report.Describe(series, last, nil); err != nil {
		return err
	}
	for piece, size := range d.Sizes {
		if _, err := d.ReadCells(piece, size.Cells/2, size.Cells); err != nil {
			return err
		}
		if _, err := d.ReadGhosts(dataset.OnPoints, piece, size.Points/2, size.Points); err != nil {
			return err
		}
	}
	for _, a := range d.Arrays {
		if _, err := values(d, a.Name); err != nil {
			return err
		}
	}
	return nil
}

// otherSeeds reach the code that no sample does.
var otherSeeds = map[string]string{
	"oblique.vti":  strings.Replace(parts["whole.vti"], "Origin=", `Direction="0.8 -0.6 0 0.6 0.8 0 0 0 1" Origin=`, 1),
	"oblique.nrrd": strings.Replace(volumes["text.nrrd"], "(0.5,0,0)", "(0.4,0.3,0.1)", 1),
	"oblique.bov":  "DATA_FILE: skip.dat\nDATA_SIZE: 3 2 2\nDATA_FORMAT: BYTE\nCENTERING: zonal\nVARIABLE_MAX: 2\nBRICK_X_AXIS: 1 1 0\n",
	"twice.vtm":    multiblock("whole.vti", "whole.vti"),
	"apart.vts": `<VTKFile type="StructuredGrid"><StructuredGrid><Piece Extent="0 1 0 1 0 0">` + vtuPoints +
		`</Piece><Piece Extent="2 3 0 1 0 0">` + vtuPoints + `</Piece></StructuredGrid></VTKFile>`,
}

// fuzzFormat checks that any file gives a result or an error of bad input. Its seeds are the samples that have
// one of the extensions.
func fuzzFormat(f *testing.F, extensions ...string) {
	for _, samples := range []map[string]string{volumes, pointSets, arrays, otherSeeds} {
		for name, content := range samples {
			if slices.Contains(extensions, filepath.Ext(strings.TrimSuffix(name, ".gz"))) {
				f.Add(content)
			}
		}
	}
	dir := folder(f, parts)
	f.Fuzz(func(t *testing.T, content string) {
		if err := readAll(write(dir, "input"+extensions[0], content)); err != nil && !errors.Is(err, fault.ErrInput) {
			t.Errorf("%v is not marked as bad input", err)
		}
	})
}

func FuzzVTKVolume(f *testing.F)  { fuzzFormat(f, ".vti", ".vtr", ".pvti") }
func FuzzVTKMesh(f *testing.F)    { fuzzFormat(f, ".vtu", ".vtp", ".vts") }
func FuzzCollection(f *testing.F) { fuzzFormat(f, ".pvd") }
func FuzzMultiblock(f *testing.F) { fuzzFormat(f, ".vtm") }
func FuzzFileSeries(f *testing.F) { fuzzFormat(f, ".series") }
func FuzzLegacyVTK(f *testing.F)  { fuzzFormat(f, ".vtk") }
func FuzzNRRD(f *testing.F)       { fuzzFormat(f, ".nrrd", ".nhdr") }
func FuzzMetaImage(f *testing.F)  { fuzzFormat(f, ".mha", ".mhd") }
func FuzzBOV(f *testing.F)        { fuzzFormat(f, ".bov") }
func FuzzNumPy(f *testing.F)      { fuzzFormat(f, ".npy") }
func FuzzLAMMPS(f *testing.F)     { fuzzFormat(f, ".dump") }
func FuzzXYZ(f *testing.F)        { fuzzFormat(f, ".xyz", ".extxyz") }

func FuzzExpression(f *testing.F) {
	for _, seed := range []string{"v", "", "v.x + v[2]^2", `mag(v*2) > 1 ? "a b" : nan`, "dot(v, v) % -pi", "where(!x, min(y, z), twice)"} {
		f.Add(seed)
	}
	columns := []dataset.Column{dataset.Memory(ramp, 3), dataset.Memory(ramp, 1)}
	d := dataset.NewVolume(dataset.Grid{Dims: [3]int{2, 2, 1}}, []dataset.Array{columns[0].Describe("v", dataset.OnPoints), columns[1].Describe("a b", dataset.OnPoints)}, columns)
	f.Fuzz(func(t *testing.T, text string) {
		field := dataset.Field{Name: text, Derived: []dataset.Definition{{Name: "twice", Expression: "2*v"}, {Name: "self", Expression: text}}}
		array, err := d.Resolve(field)
		if err == nil {
			_, err = d.ReadBox(field, d.Grid.Samples(array.Association), make([]float32, 4))
		}
		if err != nil && !errors.Is(err, fault.ErrInput) {
			t.Errorf("%v is not marked as bad input", err)
		}
	})
}
