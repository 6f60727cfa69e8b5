package formats_test

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
)

func names(series *formats.Series) (steps []string) {
	for _, s := range series.Steps {
		steps = append(steps, fmt.Sprintf("%s@%v", filepath.Base(s.Paths[0]), s.Time))
	}
	return steps
}

func TestGlobsAreInNaturalOrder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run[1]")
	must(0, os.Mkdir(dir, 0o700))
	for _, name := range []string{"t10.vti", "t9.vti", "t100.vti", "._t1.vti", "a[2].vti"} {
		write(dir, name, volumes["text.vti"])
	}
	series := must(formats.Open([]string{filepath.Join(dir, "*t*.vti"), filepath.Join(dir, "a[2].vti")}, formats.Raw{}))
	if got := names(series); !slices.Equal(got, []string{"t9.vti@0", "t10.vti@1", "t100.vti@2", "a[2].vti@3"}) || series.Steps[0].HasTime {
		t.Errorf("got %v", got)
	}
}

func TestCollection(t *testing.T) {
	dir := folder(t, parts)
	write(dir, "whole.pvti", volumes["text.pvti"])
	write(dir, "right.vti", strings.Replace(parts["whole.vti"], `Origin="1 `, `Origin="2.5 `, 1))
	series := must(formats.Open([]string{write(dir, "all.pvd", `<VTKFile type="Collection"><Collection>
		<DataSet timestep="2" part="0" file="right.vti"/><DataSet timestep="0.5" file="whole.pvti"/><DataSet timestep="2" part="1" file=".\whole.pvti"/>
		</Collection></VTKFile>`)}, formats.Raw{}))
	if got := names(series); !slices.Equal(got, []string{"whole.pvti@0.5", "right.vti@2"}) {
		t.Errorf("got %v", got)
	}
	if got := strings.ReplaceAll(strings.Join(series.AllFiles, " "), dir, ""); got != "/all.pvd /whole.pvti /whole.vti /right.vti" {
		t.Errorf("the files are %s", got)
	}
	var want []float32
	for row := range slices.Chunk(ramp, 3) {
		want = slices.Concat(want, row, row)
	}
	if got, err := values(must(series.Steps[1].Open()), ""); !slices.Equal(got, want) {
		t.Errorf("the parts give %v, %v", got, err)
	}
}

func TestSeriesThatStartsEmpty(t *testing.T) {
	dir := folder(t, map[string]string{
		"0.vtp": `<VTKFile type="PolyData"><PolyData><Piece NumberOfPoints="0"/></PolyData></VTKFile>`, "1.vtp": pointSets["text.vtp"],
	})
	series := must(formats.Open([]string{filepath.Join(dir, "*")}, formats.Raw{}))
	if got, err := values(must(series.Steps[0].Open()), "v"); len(got) > 0 || err != nil || series.Kind != dataset.KindMesh {
		t.Errorf("the series is %s, and its empty step gives %v, %v", series.Kind, got, err)
	}
}

func TestOnlyNeededPiecesAreOpened(t *testing.T) {
	dir := folder(t, parts)
	path := write(dir, "a.pvti", strings.Replace(volumes["text.pvti"], "whole.vti", "gone.vti", 1))
	d, got := must(formats.Step{Paths: []string{path}}.Open()), []float32{0}
	if _, err := d.ReadBox(dataset.Field{}, dataset.Box{Min: [3]int{2, 0, 0}, Max: [3]int{3, 1, 1}}, got); err != nil || got[0] != ramp[2] {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestOnlyNeededBlocksAreDecoded(t *testing.T) {
	damaged := strings.Replace(volumes["zlib.vti"], "\x78\x9c", "xx", 1)
	d, got := open(t, write(t.TempDir(), "a.vti", damaged)), make([]float32, 6)
	if _, err := d.ReadBox(dataset.Field{}, dataset.Box{Min: [3]int{0, 0, 1}, Max: [3]int{3, 2, 2}}, got); err != nil || !slices.Equal(got, ramp[6:]) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestOneHugeBlock(t *testing.T) {
	want := slices.Repeat(ramp, 100000)
	table, body := blocks(zlibbed, little(want), 1<<30)
	content := vti(`compressor="vtkZLibDataCompressor"`, `format="binary">`+wrapped(b64(table)+b64(body)), "")
	if got, err := values(open(t, write(t.TempDir(), "a.vti", strings.ReplaceAll(content, "0 2 0 1 0 1", "0 119 0 99 0 99"))), ""); !slices.Equal(got, want) {
		t.Errorf("the values differ: %v", err)
	}
}

func TestDamagedGzipIsNoticed(t *testing.T) {
	damaged := []byte(volumes["gzip.nrrd"])
	damaged[len(damaged)-6]++ // in the checksum
	if err := readAll(write(t.TempDir(), "a.nrrd", string(damaged))); err == nil || !strings.Contains(err.Error(), "gzip data is corrupt") {
		t.Errorf("got %v", err)
	}
}

func TestFalseSizeInAStreamIsRefusedAtOpen(t *testing.T) {
	noise := make([]byte, 200<<10)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	const nrrd = "NRRD0004\ntype: uchar\ndimension: 3\nencoding: gzip\nsizes: "
	zlibbedNoise := "NDims = 3\nDimSize = 512 512 512\nElementType = MET_UCHAR\nCompressedData = True\nElementDataFile = LOCAL\n" + zlibbed(string(noise))
	dir := folder(t, map[string]string{"true.nrrd": nrrd + "64 64 50\n\n" + gzipped(string(noise)), "1.gz": gzipped("abcd"), "2.gz": gzipped("abc")})
	for name, content := range map[string]string{
		"huge.nrrd": nrrd + "512 512 512\n\n" + gzipped(string(noise)), "slight.nrrd": nrrd + "64 64 51\n\n" + gzipped(string(noise)),
		"cut.nrrd": nrrd + "64 64 50\n\n" + gzipped(string(noise))[:100<<10], "slices.nhdr": nrrd + "2 2 2\ndata file: %d.gz 1 2 1\n", "zlib.mha": zlibbedNoise,
		"tilted.nrrd": nrrd + "640 640 1\nspace dimension: 3\nspace directions: (1,1,0) (0,0,1) (1,-1,0)\n\n" + gzipped(string(noise)),
	} {
		for _, paths := range [][]string{{write(dir, name, content)}, {filepath.Join(dir, "true.nrrd"), filepath.Join(dir, name)}} {
			if _, err := formats.Open(paths, formats.Raw{}); err == nil || !strings.Contains(err.Error(), "truncated") {
				t.Errorf("%v: got %v", paths, err)
			}
		}
	}
}

func TestBricksOfVisIt(t *testing.T) {
	dir := folder(t, map[string]string{"bytes": "\x00\x33\xff\x66"})
	d := open(t, write(dir, "a.bov", "DATA_FILE: bytes\nDATA_SIZE: 2 2 1\nDATA_FORMAT: BYTE\nCENTERING: ZONAL\nVARIABLE_PALETTE_MIN: -1\nVARIABLE_PALETTE_MAX: 4\n"))
	if got, err := values(d, ""); !slices.Equal(got, []float32{-1, 0, 4, 1}) || d.Grid.Dims != [3]int{3, 3, 1} || d.Grid.Spacing[0] != 0.5 {
		t.Errorf("got %v on %v, %v", got, d.Grid, err)
	}
}

func TestTablesOfNumPy(t *testing.T) {
	numbers := make([]float32, 500)
	for i := range numbers {
		numbers[i] = float32(i)
	}
	for order, want := range map[string][4]float64{"False": {495, 496, 497, 499}, "True": {99, 199, 299, 499}} {
		d := open(t, write(t.TempDir(), "a.npy", npy("<f4", order, "100, 5", little(numbers))))
		if p, v := allPoints(d, 0)[99], must(values(d, "column5"))[99]; [4]float64{p[0], p[1], p[2], float64(v)} != want {
			t.Errorf("the last particle is at %v with %v, want %v", p, v, want)
		}
	}
}

func TestShapesOfNumPy(t *testing.T) {
	dir := folder(t, map[string]string{
		"flat.npy": npy("<f2", "False", "1, 2", "\x00\x3c\x00\xc1"), "mask.npy": npy("|b1", "False", "2, 1, 1", "\x01\x00"),
		"cloud.npy": npy("<f4", "True", "12, 3", little(ramp, make([]float32, 12), ramp)),
	})
	for name, want := range map[string][]float32{"flat.npy": {1, -2.5}, "mask.npy": {1, 0}} {
		if got, err := values(open(t, filepath.Join(dir, name)), ""); !slices.Equal(got, want) {
			t.Errorf("%s gives %v, %v", name, got, err)
		}
	}
	if p := allPoints(open(t, filepath.Join(dir, "cloud.npy")), 0); len(p) != 12 || p[1] != [3]float64{1.5, 0, 1.5} {
		t.Errorf("got %v", p)
	}
}

func TestKindSettlesAShapeOfNumPy(t *testing.T) {
	numbers := make([]float32, 600)
	for i := range numbers {
		numbers[i] = float32(i)
	}
	for shape, want := range map[string]struct {
		guess  dataset.Kind
		noted  bool
		second [3]float64
	}{
		"150, 4": {dataset.KindParticles, true, [3]float64{4, 5, 6}}, "75, 8": {dataset.KindVolume, true, [3]float64{8, 9, 10}},
		"300, 2": {dataset.KindVolume, true, [3]float64{2, 3, 0}}, "3, 200": {dataset.KindVolume, true, [3]float64{1, 201, 401}},
		"50, 12": {dataset.KindVolume, false, [3]float64{12, 13, 14}},
	} {
		paths := []string{write(t.TempDir(), "a.npy", npy("<f4", "False", shape, little(numbers)))}
		if s := must(formats.Open(paths, formats.Raw{})); s.Kind != want.guess || len(s.Notes) == 1 != want.noted {
			t.Errorf("(%s) is taken for %s, with the notes %q", shape, s.Kind, s.Notes)
		}
		field, atoms := must(formats.Open(paths, formats.Raw{Kind: dataset.KindVolume})), must(formats.Open(paths, formats.Raw{Kind: dataset.KindParticles}))
		if got := must(values(must(field.Steps[0].Open()), "")); !slices.Equal(got, numbers) || field.Notes != nil || atoms.Notes != nil {
			t.Errorf("(%s) as a field has %d values, and the notes %q", shape, len(got), field.Notes)
		}
		if got := allPoints(must(atoms.Steps[0].Open()), 0)[1]; got != want.second {
			t.Errorf("(%s) has its second particle at %v", shape, got)
		}
	}
	dir := folder(t, map[string]string{"0.npy": npy("<f4", "False", "150, 4", little(numbers)), "1.npy": npy("<f4", "False", "2, 4", little(numbers[:8]))})
	if series, _ := openIn(t, dir, "*", ".npy"); must(series.Steps[1].Open()).Total().Points != 2 {
		t.Error("the guess for the first step does not hold for the second")
	}
}

func TestCellsOfXYZ(t *testing.T) {
	tilted := dataset.SimulationCell{Edges: [3][3]float64{{4, 0, 0}, {1, 5, 0}, {0, -1, 6}}}
	moved := dataset.SimulationCell{Origin: [3]float64{-2, 0, 1e-3}, Edges: tilted.Edges}
	for comment, want := range map[string]*dataset.SimulationCell{
		`Lattice="4 0 0 1 5 0 0 -1 6" pbc="T T T"`: &tilted, `e=1 lattice = [[4, 0, 0], [1, 5, 0], [0, -1, 6]] energy=2`: &tilted,
		`Origin="-2 0 1E-3" Lattice='4.0 0 0 1 5 0 0 -1 6'`: &moved, `Lattice="0 0 0 0 0 0 0 0 0"`: nil, `Lattice="fcc"`: nil, "water": nil,
	} {
		if got := open(t, write(t.TempDir(), "a.xyz", "1\n"+comment+"\nH 0 0 0\n")).Cell; !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives the cell %v", comment, got)
		}
	}
}

// trajectory has particle i of frame f at (i, f, noise).
func trajectory(frames, particles int) string {
	var out strings.Builder
	noise := rand.New(rand.NewPCG(1, 2))
	for f := range frames {
		fmt.Fprintf(&out, "%d\nTime=%d\n", particles, 10*f)
		for i := range particles {
			fmt.Fprintf(&out, "C %d %d %d\n", i, f, noise.Uint32())
		}
	}
	return out.String()
}

func TestTimesOfXYZ(t *testing.T) {
	for comment, want := range map[string]float64{
		`Time="2.5" pbc="T T T"`: 2.5, `note="wall time=3 s" timestep=0.5`: 0, "i = 4, time = 2.5, E = -1": 2.5, "Atoms. Timestep: 7": 7, "Timestep=7 Time=2.5": 2.5, "Timestep=7": 7,
	} {
		if d := open(t, write(t.TempDir(), "a.xyz", "1\n"+comment+"\nH 0 0 0\n")); d.Time != want || d.TimeIsStep != (want == 7) {
			t.Errorf("%s gives the time %v", comment, d.Time)
		}
	}
}

func TestLargeFramesComeInPieces(t *testing.T) {
	series := must(formats.Open([]string{write(t.TempDir(), "a.xyz", trajectory(2, 70000))}, formats.Raw{}))
	// A step must survive the trip to another rank.
	var wire bytes.Buffer
	var step formats.Step
	must(0, gob.NewEncoder(&wire).Encode(series.Steps[1]))
	must(0, gob.NewDecoder(&wire).Decode(&step))
	d := must(step.Open())
	p := allPoints(d, 1)
	if last := len(p) - 1; len(d.Sizes) != 2 || d.Time != 10 || [2]float64(p[last][:]) != [2]float64{69999, 1} {
		t.Errorf("at time %v the pieces are %v and the last particle is %v", d.Time, d.Sizes, p[last])
	}
}

func TestFramesOfGzipAreNotDecodedAgain(t *testing.T) {
	path := write(t.TempDir(), "a.xyz.gz", gzipped(trajectory(40, 2000)))
	series := must(formats.Open([]string{path}, formats.Raw{}))
	check := func(frame int) {
		d, err := series.Steps[frame].Open()
		if err != nil {
			t.Fatal(err)
		}
		if p := allPoints(d, 0); [2]float64(p[1999][:]) != [2]float64{1999, float64(frame)} {
			t.Fatalf("frame %d ends with %v", frame, p[1999])
		}
	}
	check(30)
	check(1)
	// From here on, decoding the file from its start would fail.
	info, file := must(os.Stat(path)), must(os.OpenFile(path, os.O_WRONLY, 0))
	must(file.WriteAt(make([]byte, 100), 2))
	must(0, file.Close())
	must(0, os.Chtimes(path, info.ModTime(), info.ModTime()))
	for frame := 2; frame < len(series.Steps); frame++ {
		check(frame)
	}
}
