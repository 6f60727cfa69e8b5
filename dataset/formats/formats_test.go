package formats_test

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// respellings rewrite a text as other people and programs save it.
var respellings = map[string]*strings.Replacer{
	"as written":        strings.NewReplacer(),
	"CRLF":              strings.NewReplacer("\n", "\r\n"),
	"CR":                strings.NewReplacer("\n", "\r"),
	"tabs and spaces":   strings.NewReplacer("# vtk DataFile", "# vtk DataFile", " ", " \t ", "\n", " \n"),
	"indented":          strings.NewReplacer("\n", "\n  "),
	"blank lines":       strings.NewReplacer("\n", "\n\n"),
	"Fortran exponents": strings.NewReplacer("1.5e+03", "0.15D+04"),
	"no exponent mark":  strings.NewReplacer("1.5e+03", "0.15+004"),
}

func eachSpelling(t *testing.T, samples map[string]string, check func(*testing.T, *dataset.Data)) {
	dir := folder(t, parts)
	for name, content := range samples {
		spellings := map[string]string{"as written": content}
		if strings.HasPrefix(name, "text") {
			spellings["BOM"], spellings["no last newline"] = "\ufeff"+content, strings.TrimSpace(content)
			for spelling, replacer := range respellings {
				spellings[spelling] = replacer.Replace(content)
			}
		}
		for spelling, content := range spellings {
			t.Run(name+"/"+spelling, func(t *testing.T) { check(t, open(t, write(dir, name, content))) })
		}
	}
}

func TestVolumes(t *testing.T) {
	eachSpelling(t, volumes, func(t *testing.T, d *dataset.Data) {
		if g := d.Grid; g.Dims != [3]int{3, 2, 2} || g.Origin != [3]float64{1, 2, 3} || g.Spacing != [3]float64{0.5, 1, 2} {
			t.Errorf("the grid is %v", g)
		}
		if got, err := values(d, ""); !slices.Equal(got, ramp) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestPointSets(t *testing.T) {
	eachSpelling(t, pointSets, func(t *testing.T, d *dataset.Data) {
		checkRanges(t, d)
		if mesh, err := allPoints(d, 0), d.CheckCells(); err != nil || !slices.Equal(mesh, corners) {
			t.Errorf("got %v, %v", mesh, err)
		}
		if got, err := values(d, ""); !slices.Equal(got, []float32{1, 2, 3, 4}) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

// A file that is cut short is refused, unless what is left still holds all its values.
func TestTruncation(t *testing.T) {
	dir := folder(t, parts)
	for name, content := range volumes {
		lastNumber := strings.LastIndex(content, "1.5e+03")
		for n := 0; n < len(content); n += 3 {
			if lastNumber >= 0 && n > lastNumber && n < lastNumber+len("1.5e+03") {
				continue // what is left is a number too
			}
			series, err := formats.Open([]string{write(dir, name, content[:n])}, formats.Raw{})
			var got []float32
			if err == nil {
				got, err = values(must(series.Steps[0].Open()), "")
			}
			if err == nil && !slices.Equal(got, ramp) || err != nil && !errors.Is(err, fault.ErrInput) {
				t.Errorf("%s cut to %d bytes gives %v, %v", name, n, got, err)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	samples := maps.Clone(volumes)
	maps.Copy(samples, pointSets)
	maps.Copy(samples, arrays)
	dir := folder(t, parts)
	for _, c := range []struct{ sample, from, to, want string }{
		{"raw.vti", "0 2 0 1 0 1", "0 9999 0 9999 0 9999", "claims 1000000000000 values"},
		{"zlib.vti", "0 2 0 1 0 1", "0 9999 0 9999 0 9999", "claims 1000000000000 values"},
		{"text.vti", "0 2 0 1 0 1", "0 999999 0 999999 0 999999", "limit of 2^44"},
		{"text.vti", "0 2 0 1 0 1", "0 1 0 1 0 1", "holds 12 values, but the piece's size calls for 8"},
		{"text.vti", "Origin=", `Direction="1 1 0 1 1 0 0 0 1" Origin=`, "do not span a volume"},
		{"text.vti", "0.5 1 2", "0.5 0 2", "spacing"},
		{"text.vti", "10.5", "10,5", `"10,5" is not a number`},
		{"text.vti", "Float32", "UInt8", `"0.5" is not a value of the stated type`},
		{"text.vti", "Name=", `TimeStep="0" Name=`, "several time steps"},
		{"text.vti", "ImageData", "HyperTreeGrid", `"HyperTreeGrid" is not supported`},
		{"text.vti", "<Piece ", strings.Repeat("<a>", 40) + "<Piece ", "nested"},
		{"text.vti", "</PointData>", "</CellData>", "XML is corrupt"},
		{"text-base64.vti", "AAA", "A!A", "base64"},
		{"zlib.vti", "ZLib", "Zstd", `"vtkZstdDataCompressor" is not supported`},
		{"zlib.vti", "\x78\x9c", "\x78\x9d", "zlib data is corrupt"},
		{"lzma.vti", little(ramp[1]), little(ramp[2]), "LZMA data is corrupt"},
		{"text.vtr", "1 1.5 2", "1 2.5 2", "x coordinates must rise"},
		{"text.pvti", "whole.vti", "gone.vti", "no such file: " + filepath.Join(dir, "gone.vti")},
		{"text.pvti", `WholeExtent="0 2`, `WholeExtent="0 200`, "the pieces hold only"},
		{"text.pvti", `Name="v"`, `Name="w"`, `whole.vti: the piece lacks the point array "w"`},
		{"text.pvd", "whole.vti", "gone.vti", "no such file"},
		{"text.vtm", "whole.vti", "text.vtm", "a multiblock file within another"},
		{"text.vtm", "vtkMultiBlockDataSet", "vtkHyperTreeGrid", `"vtkHyperTreeGrid" is not supported`},
		{"text.vti.series", `"time"`, `"when"`, `needs a "name" and a "time"`},
		{"text.vtk", "DATASET STRUCTURED_POINTS", "DATASET MULTIBLOCK\nCHILDREN 1", `DATASET "MULTIBLOCK" is not supported`},
		{"text-list.nhdr", "z2.dat", "z2.dat\nz1.dat\nz2.dat", "names 4 data files, but its sizes call for 2"},
		{"text.bov", "TIME", "HAS_BOUNDARY: true\nTIME", "HAS_BOUNDARY"},
		{"text.vtu", ">10<", ">41<", "convex point set"},
		{"text.vtu", ">10<", ">24<", "has 4 points, but its type (24) has 10"},
		{"text.vtu", ">10<", ">42<", "polyhedron"},
		{"text.vtu", ">10<", ">12<", "has 4 points, but its type (12) has 8"},
		{"text.vtu", "0 1 2 3", "0 1 2 4", "uses point 4"},
		{"text.vtu", "0 1 2 3", "0 1 2 4294967297", "corrupt"},
		{"text.vtu", `Points="4"`, `Points="2000000000"`, "claims 6000000000 values"},
		{"text.vtu", "1.5e+03", "nan", "coordinate NaN"},
		{"text.vtk", "3 2 2", "3 2 3", "POINT_DATA is 12, but the data set has 18"},
		{"text.vtk", "10.5", "10.5 11.5", "the count before it may be wrong"},
		{"text.vtk", "v float", "v variant", `"variant", which is not supported`},
		{"binary.vtk", "1 12 float", "1 1200000000 float", "claims 1200000000 values"},
		{"text-cells.vtk", "4 0 1 2 3", "5 0 1 2 3", "runs past the end"},
		{"text-cells.vtk", "CELL_TYPES 1\n10\n", "", "0 CELL_TYPES"},
		{"gzip.nrrd", "3 2 2", "3000 2000 2000", "claims 12000000000 values"},
		{"text.nrrd", "(0.5,0,0)", "(0,0.1,0)", "do not span a volume"},
		{"text.nrrd", "type: float", "type: block", `type "block" is not supported`},
		{"text.nrrd", "ascii", "zrl", `encoding "zrl" is not supported`},
		{"raw.nrrd", "spacings", "spacing", `line 10: "spacing" is not a field`},
		{"text-cells.nhdr", "cell cell", "cell zone", `not "zone"`},
		{"raw.nrrd", "endian: big\n", "", "no endian"},
		{"raw.nrrd", "encoding", "kinds: space space time\nencoding", "kind time"},
		{"text-list.nhdr", "z2.dat", "z3.dat", "no such file"},
		{"text-skip.mhd", "1 0 0 0 1 0", "0 0 0 0 1 0", "do not span a volume"},
		{"text-skip.mhd", "HeaderSize = 5", "HeaderSize = 6", "skip.dat: the file is truncated"},
		{"text.mha", "Image", "Tube", `ObjectType "Tube" is not supported`},
		{"text.bov", "skip.dat", "z%d.dat", "DATA_BRICKLETS"},
		{"text.bov", "TIME:", "TIME", "line 2"},
		{"c.npy", "<f4", "<c8", "complex"},
		{"c.npy", "2, 2, 3", "9, 9, 9", "claims 729 values"},
		{"c.npy", "2, 2, 3", "12,    ", "shape [12] is not supported"},
		{"text.dump", "ATOMS\n4", "ATOMS\n2000000000", "truncated"},
		{"text.dump", "ATOMS\n4", "ATOMS\n3", "line 13: expected ITEM:"},
		{"text.dump", "OF ATOMS", "OF ENTRIES", "dump local"},
		{"text.dump", "x y z", "vx vy vz", "no positions"},
		{"text.dump", "He 1 0 0 1", "He 1 0 0", "line 24: a particle needs 6 values"},
		{"text.xyz", "He 1 0", "He 1,0 0", `line 10: "1,0" is not a number`},
		{"text.xyz", "4\na", "\xff\xfe4\x00", "UTF-16"},
		{"text.extxyz", "pos:R:3", "vel:R:3", "no pos"},
	} {
		path := write(dir, c.sample, strings.ReplaceAll(samples[c.sample], c.from, c.to))
		_, err := formats.Open([]string{path}, formats.Raw{})
		if err == nil {
			err = readAll(path)
		}
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), dir) {
			t.Errorf("%s with %q: got %v, want %q", c.sample, c.to, err, c.want)
		}
	}
}

func TestRaw(t *testing.T) {
	dir := folder(t, map[string]string{
		"run2_3x2x2_float32.raw": little(ramp), "3x2x2_float32_007.raw.gz": gzipped(little(ramp)), "big.out": big(ramp),
		"short_3x2x3_float32.raw": little(ramp), "long_3x2x2_uint8.raw": little(ramp), "nameless.raw": "1", "empty.vtk": "", "a.npy": arrays["c.npy"],
		"a.vti": volumes["text.vti"], "a.vti.gz": gzipped(""), "long_3x2x2_uint8.raw.gz": gzipped(little(ramp)), "a.xlsx": "PK",
		"parts_3x2x2_float32.raw.gz": gzipped(little(ramp[:5])) + gzipped(little(ramp[5:])),
	})
	full := formats.Raw{Dims: [3]int{3, 2, 2}, Type: "float32", Endian: "big"}
	for _, c := range []struct {
		name string
		spec formats.Raw
		want string
	}{
		{name: "run2_3x2x2_float32.raw"},
		{name: "3x2x2_float32_007.raw.gz"},
		{name: "big.out", spec: full},
		{name: "long_3x2x2_uint8.raw", spec: formats.Raw{Type: "float"}},
		{name: "a.npy", spec: formats.Raw{Spacing: [3]float64{1, 2, 3}}},
		{name: "short_3x2x3_float32.raw", want: "need 72 bytes, but the file holds 48"},
		{name: "long_3x2x2_uint8.raw", want: "need 12 bytes, but the file holds 48"},
		{name: "parts_3x2x2_float32.raw.gz"},
		{name: "long_3x2x2_uint8.raw.gz", want: "need 12 bytes, but the file holds 48"},
		{name: "empty.vtk", want: "the file is empty"},
		{name: "a.xlsx", want: "as CSV"},
		{name: "nameless.raw", want: "give --dims and --type"},
		{name: "big.out", want: `the format ".out" is not supported`},
		{name: "big.out", spec: formats.Raw{Dims: full.Dims, Type: "real"}, want: `type "real"`},
		{name: "a.vti", spec: full, want: "describes itself"},
		{name: "a.vti.gz", want: "gunzip"},
		{name: "gone.raw", want: "no such file"},
		{name: "gone*.raw", want: "no file matches"},
		{name: ".", want: "folder"},
	} {
		var got []float32
		series, err := formats.Open([]string{filepath.Join(dir, c.name)}, c.spec)
		if err == nil {
			got, err = values(must(series.Steps[0].Open()), "")
		}
		if c.want == "" && !slices.Equal(got, ramp) || c.want != "" && (!errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %v, %v; want %q", c.name, got, err, c.want)
		}
	}
}
