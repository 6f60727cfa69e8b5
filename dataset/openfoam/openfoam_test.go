package openfoam_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/internal/expected"
	"github.com/oriel-hpc/oriel/dataset/openfoam"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
)

func TestPublicCases(t *testing.T) { expected.Check(t, "openfoam/") }

func tryOpen(path string, step int, selected ...string) (*dataset.Data, error) {
	series, err := formats.OpenChoice([]string{path}, formats.Raw{}, dataset.Choice{Select: selected})
	if err != nil {
		return nil, err
	}
	return series.Steps[min(step, len(series.Steps)-1)].Open()
}

func open(t *testing.T, path string, step int, selected ...string) *dataset.Data {
	t.Helper()
	d, err := tryOpen(path, step, selected...)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// tryValues returns an array of all pieces, or the points if it has no name. It reads in uneven runs.
func tryValues(d *dataset.Data, name string) (all []float64, err error) {
	for piece, size := range d.Sizes {
		content := must(d.Pieces[piece].Load())
		column, count := content.Points, size.Points
		if at := slices.IndexFunc(d.Arrays, func(a dataset.Array) bool { return a.Name == name }); at >= 0 {
			column, count = content.Columns[at], size.Of(d.Arrays[at].Association)
		}
		for from, n := 0, 1; from < count; from, n = from+n, 3*n+1 {
			some := make([]float64, min(n, count-from)*column.Components)
			if err := dataset.ReadTuples(column, from, some); err != nil {
				return nil, err
			}
			all = append(all, some...)
		}
	}
	return all, nil
}

func values(d *dataset.Data, name string) []float64 { return must(tryValues(d, name)) }

// outwardFaces lists those of each shape by VTK's corners.
var outwardFaces = map[dataset.CellType][][]int{
	dataset.Triangle:    {{0, 1, 2}},
	dataset.Quad:        {{0, 1, 2, 3}},
	dataset.Tetrahedron: {{0, 1, 3}, {1, 2, 3}, {2, 0, 3}, {0, 2, 1}},
	dataset.Pyramid:     {{0, 3, 2, 1}, {0, 1, 4}, {1, 2, 4}, {2, 3, 4}, {3, 0, 4}},
	dataset.Wedge:       {{0, 1, 2}, {3, 5, 4}, {0, 3, 4, 1}, {1, 4, 5, 2}, {2, 5, 3, 0}},
	dataset.Hexahedron:  {{0, 4, 7, 3}, {1, 2, 6, 5}, {0, 1, 5, 4}, {3, 7, 6, 2}, {0, 3, 2, 1}, {4, 5, 6, 7}},
}

// solids returns the cells of all pieces, read in uneven runs.
func solids(d *dataset.Data) (all []solid) {
	for piece, size := range d.Sizes {
		points := values(d.Only(piece), "")
		for from, n := 0, 1; from < size.Cells; from, n = from+n, 3*n+1 {
			cells := must(d.ReadCells(piece, from, min(from+n, size.Cells)))
			for i, shape := range cells.Types {
				s, corners := solid{shape: shape}, cells.Corners(i)
				faces := outwardFaces[shape]
				for start, face := range dataset.Faces(corners) {
					faces = append(faces, nil)
					for k := range face {
						faces[len(faces)-1] = append(faces[len(faces)-1], start+k)
					}
				}
				for _, face := range faces {
					var places []geom.Vec
					for _, k := range face {
						places = append(places, geom.Vec(points[3*corners[k]:]))
					}
					s.faces = append(s.faces, places)
				}
				all = append(all, s)
			}
		}
	}
	return all
}

// edges sums up a solid whatever the order of its faces and wherever they start, but not whichever way they turn.
func (s solid) edges() (all [][9]float64) {
	for _, face := range s.faces {
		middle := centre(face)
		for i := range face {
			all = append(all, [9]float64(slices.Concat(middle[:], face[i][:], face[(i+1)%len(face)][:])))
		}
	}
	slices.SortFunc(all, func(a, b [9]float64) int { return slices.Compare(a[:], b[:]) })
	return all
}

func near(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x-y) < 1e-5 })
}

func checkCells(t *testing.T, d *dataset.Data, want []solid) {
	t.Helper()
	got, centres := solids(d), values(d, "U")
	if len(got) != len(want) {
		t.Fatalf("there are %d cells, and not %d", len(got), len(want))
	}
	for i, s := range want {
		if at := s.centre(); got[i].shape != s.shape || !slices.Equal(got[i].edges(), s.edges()) || !near(centres[3*i:][:3], at[:]) {
			t.Fatalf("cell %d is %v with U = %v, and not %v", i, got[i], centres[3*i:][:3], s)
		}
	}
	for i, height := range values(d, "height") {
		if i%97 == 0 && height != values(d, "")[3*i+2] {
			t.Fatalf("point %d has the height %g", i, height)
		}
	}
}

var styles = []style{
	{}, {gzip: true, parts: 3}, {bare: true, collated: true, parts: 2},
	{binary: true}, {binary: true, gzip: true}, {binary: true, collated: true, parts: 3},
	{binary: true, wideLabels: true, narrowScalars: true, bigEndian: true, parts: 2},
	{binary: true, bare: true}, {binary: true, bare: true, wideLabels: true, narrowScalars: true},
}

func TestEveryWayOfStoringACase(t *testing.T) {
	const side = 6
	for i, s := range styles {
		t.Run(fmt.Sprintf("%+v", s), func(t *testing.T) {
			cells := block(side)
			if i%2 == 0 {
				cells = shuffled(cells)
			}
			root := write(t.TempDir(), s.caseOf(cells, side))
			d := open(t, filepath.Join(root, []string{"", "case.foam", "system/controlDict"}[i%3]), 1)
			if got := fmt.Sprint(d.Time, len(d.Arrays), d.Arrays[0].Units, d.Arrays[1].Association); got != "1 2m/spoint" {
				t.Errorf("the header says %s", got)
			}
			checkCells(t, d, cells)
			checkCells(t, open(t, root, 1, "low"), slices.DeleteFunc(slices.Clone(cells), func(s solid) bool { return s.centre()[2] >= 2 }))
			if got := values(open(t, root, 0), "U"); !slices.Equal(got, slices.Repeat([]float64{1, 2, 3}, len(cells))) {
				t.Errorf("the uniform field starts with %v", got[:6])
			}
			if before, after := values(d, ""), values(open(t, root, 2), ""); after[2] != before[2]+1 || after[0] != before[0] {
				t.Errorf("the first point has moved from %v to %v", before[:3], after[:3])
			}
			checkPatches(t, root, side)
			checkOuterPoints(t, d, side)
		})
	}
}

func checkOuterPoints(t *testing.T, d *dataset.Data, side float64) {
	for piece, size := range d.Sizes {
		outer := must(must(d.Pieces[piece].Load()).OuterPoints())
		if !slices.IsSorted(outer) || len(outer) >= size.Points && len(d.Sizes) == 1 {
			t.Errorf("piece %d of %d points has the outer ones %v", piece, size.Points, outer)
		}
		must(0, d.ReadPoints(piece, 0, size.Points, func(first int, xyz []float64) {
			for i := 0; i < len(xyz); i += 3 {
				if at := xyz[i : i+3]; (slices.Min(at) == 0 || slices.Max(at) == side) && !slices.Contains(outer, int32(first+i/3)) {
					t.Errorf("the point at %v of piece %d is not outer", at, piece)
				}
			}
		}))
	}
}

func checkPatches(t *testing.T, root string, side float64) {
	t.Helper()
	floor, area := open(t, root, 1, "floor"), 0.0
	stated := values(floor, "U")
	for i, s := range solids(floor) {
		corners := s.faces[0]
		area -= corners[1].Sub(corners[0]).Cross(corners[2].Sub(corners[0]))[2] * float64(len(corners)-2) / 2
		if !slices.Equal(stated[3*i:][:3], corners[0][:]) {
			t.Fatalf("face %v of the floor has the value %v", corners, stated[3*i:][:3])
		}
	}
	if area != side*side || slices.Max(values(floor, "height")) != 0 {
		t.Errorf("the floor has an area of %g, and the heights %v", area, values(floor, "height"))
	}
	walls := open(t, root, 1, "boundary/walls")
	behind := values(walls, "U")
	for i, s := range solids(walls) {
		if distance := s.centre().Sub(geom.Vec(behind[3*i:])).Length(); distance == 0 || distance > 1 {
			t.Fatalf("face %v of the walls has the value of the cell at %v", s.faces[0], behind[3*i:][:3])
		}
	}
	if got := itemNames(walls); got != "internalMesh boundary/floor [boundary/walls] cellZones/low" {
		t.Errorf("the contents are %s", got)
	}
}

func itemNames(d *dataset.Data) string {
	var names []string
	for _, item := range d.Contents {
		if names = append(names, item.Name); item.Chosen {
			names[len(names)-1] = "[" + item.Name + "]"
		}
	}
	return strings.Join(names, " ")
}

func TestCellsInRandomOrderComeFromSlabs(t *testing.T) {
	const side = 12
	cells := shuffled(block(side))
	defer openfoam.UseSlabs(2048)()
	checkCells(t, open(t, write(t.TempDir(), style{}.caseOf(cells, side)), 1), cells)
}

// moved returns some files with the first of a text in their names replaced.
func moved(files map[string]string, from, to string) map[string]string {
	all := map[string]string{}
	for name, content := range files {
		if strings.Contains(name, from) {
			all[strings.Replace(name, from, to, 1)] = content
		}
	}
	return all
}

func TestTheMeshMayChange(t *testing.T) {
	root := write(t.TempDir(), style{}.caseOf(block(2), 2))
	finer := style{}.files(block(4), 4, 0)
	write(root, moved(finer, "constant/", "2.5/"))
	write(root, moved(finer, "1/", "10/"))
	checkCells(t, open(t, root, 1), block(2))
	checkCells(t, open(t, root, 4), block(4))
}

func TestProcessorsAreReadWhereTheyHaveMore(t *testing.T) {
	whole, parts := style{}.caseOf(block(2), 2), style{parts: 2}.caseOf(block(2), 2)
	if d := open(t, write(write(t.TempDir(), whole), parts), 2); len(d.Pieces) != 1 {
		t.Errorf("a reconstructed case has %d pieces", len(d.Pieces))
	}
	maps.DeleteFunc(whole, func(name, _ string) bool { return name[0] == '2' })
	maps.DeleteFunc(parts, func(name, _ string) bool { return strings.Contains(name, "/0/") })
	root := write(write(t.TempDir(), whole), parts)
	for step, pieces := range []int{1, 2, 2} {
		if d := open(t, root, step); len(d.Pieces) != pieces || d.Time != float64(step) {
			t.Errorf("step %d has %d pieces, at time %g", step, len(d.Pieces), d.Time)
		}
	}
}

func TestAFieldThatOnlyTheSolverWritesSkipsTheStart(t *testing.T) {
	root := write(t.TempDir(), style{}.caseOf(block(2), 2))
	series := must(formats.OpenChoice([]string{root}, formats.Raw{}, dataset.Choice{Fields: []string{"height"}}))
	if len(series.Steps) != 2 || series.Steps[0].Time != 1 {
		t.Errorf("the steps are %v", series.Steps)
	}
}

func TestRegions(t *testing.T) {
	root := t.TempDir()
	for name, side := range map[string]int{"fluid": 4, "solid": 2} {
		write(root, moved(style{}.files(block(side), side, 0), "/", "/"+name+"/"))
	}
	root = filepath.Join(write(root, map[string]string{"case.foam": ""}), "case.foam")
	checkCells(t, open(t, root, 1), append(block(4), block(2)...))
	d := open(t, root, 1, "solid")
	checkCells(t, d, block(2))
	if got := itemNames(d); !strings.HasPrefix(got, "fluid [solid] fluid/boundary/floor ") {
		t.Errorf("the contents are %s", got)
	}
	if d := open(t, root, 1, "floor"); len(d.Pieces) != 2 {
		t.Errorf("the floors are %d pieces", len(d.Pieces))
	}
}

func TestFieldsAsPeopleTypeThem(t *testing.T) {
	cells := block(2)[:1]
	root := write(t.TempDir(), style{}.caseOf(cells, 1))
	write(root, map[string]string{"0/include/start": "flow (4 5 6); inlet { speed 7; } // no header\n", "0/notes": "nor is this a field"})
	for _, c := range []struct{ class, body, patch, want string }{
		{"Vector", "#include \"include/start\"\ninternalField uniform $flow;", "", "[4 5 6]"},
		{"Scalar", "#include \"<case>/0/include/start\"\ninternalField uniform $inlet.speed;", "", "[7]"},
		{"Scalar", "a { b 3; } c { $a; } #includeIfPresent \"none\"\n internalField uniform ${:c.b};", "", "[3]"},
		{"Scalar", "internalField nonuniform List<scalar> 1{8};", "", "[8]"},
		{"Scalar", "internalField nonuniform List<scalar> 1 ( /* only */ 9 // one\n );", "", "[9]"},
		{"Vector", "internalField nonuniform List<vector> ( ( 1 2 3 ) );", "", "[1 2 3]"},
		{"Scalar", "internalField nonuniform 1(-nan);", "", "[NaN]"},
		{"SymmTensor", "internalField uniform (11 12 13 22 23 33);", "", "[11 22 33 12 23 13]"},
		{"Scalar", "internalField uniform 1; boundaryField { \".*\" { value uniform 2; } \"f.*r\" { value $internalField; } }", "floor", "[1]"},
		{"Scalar", "internalField uniform 1; boundaryField { floor { value uniform 3; } \".*\" { value uniform 2; } }", "floor", "[3]"},
		{"Scalar", "internalField uniform 1; boundaryField { #includeEtc \"caseDicts/setConstraintTypes\"\n wall { value uniform 4; } }", "walls", "[4 4 4 4 4]"},
		{"Vector", "internalField uniform (1 1 1); boundaryField { floor { type noSlip; code #{ if (a) { b; } #}; } }", "floor", "[0 0 0]"},
		{"Scalar", "internalField uniform #calc \"1 + 2\";", "", "#calc is not supported"},
		{"Scalar", "#include \"lost\"\ninternalField uniform $lost;", "", "no such file"},
		{"Scalar", "internalField uniform $lost;", "", "$lost is not defined"},
		{"Scalar", "#include \"f\"\n", "", "limit"},
		{"Scalar", "internalField uniform (1 2 3);", "", "in place of a number"},
		{"Scalar", "internalField nonuniform List<scalar> 2(1 2);", "", "2 values for 1 cells"},
	} {
		for _, spell := range []*strings.Replacer{strings.NewReplacer(), strings.NewReplacer("\n", "\r\n", "/* A", "\ufeff/* A")} {
			write(root, map[string]string{"0/f": spell.Replace(style{}.header("vol"+c.class+"Field", "") + "dimensions [1 -1 -2 0 0 0 0];\n" + c.body)})
			d := open(t, root, 0, cmp.Or(c.patch, "internalMesh"))
			got, err := tryValues(d, "f")
			if !strings.Contains(fmt.Sprint(got, err), c.want) || d.Arrays[1].Units != "Pa" {
				t.Errorf("%s gives %v, %v in %q; want %s", c.body, got, err, d.Arrays[1].Units, c.want)
			}
		}
	}
}

// cloudFiles holds two particles, in a case of one cube. The second is halfway from its centre to its first point.
func cloudFiles(s style, barycentric bool) map[string]string {
	positions := s.header("Cloud<basicKinematicParcel>", "") + "2\n(\n"
	places, labels := [][]float64{{0.5, 0.5, 0.5}, {0.25, 0.75, 0.25}}, []int{0}
	if barycentric {
		places, labels = [][]float64{{1, 0, 0, 0}, {0.5, 0.5, 0, 0}}, []int{0, 0, 1}
	}
	for _, place := range places {
		if s.binary {
			positions += "(" + raw(s, place) + raw(s, labels) + ")\n"
		} else {
			positions += spelt(place) + " " + strings.Trim(spelt(labels), "()") + "\n"
		}
	}
	return map[string]string{
		"1/lagrangian/spray/positions": positions + ")\n",
		"1/lagrangian/spray/d":         s.header("scalarField", "") + list(s, []float64{3, 4}, 1),
		"1/lagrangian/spray/origId":    s.header("labelField", "") + "2{7}",
	}
}

func TestClouds(t *testing.T) {
	for _, s := range styles {
		for _, barycentric := range []bool{false, true} {
			s.parts, s.collated = 0, false
			root := write(write(t.TempDir(), s.caseOf(block(2)[:1], 1)), cloudFiles(s, barycentric))
			d := open(t, root, 1, "spray")
			if got := slices.Concat(values(d, ""), values(d, "d"), values(d, "origId")); !near(got, []float64{0.5, 0.5, 0.5, 0.25, 0.75, 0.25, 3, 4, 7, 7}) {
				t.Errorf("%+v gives %v", s, got)
			}
			if d := open(t, root, 0, "spray"); d.Kind != dataset.KindParticles || d.Total().Points != 0 || len(d.Arrays) != 2 {
				t.Errorf("before it is injected, the cloud is %+v", d.Header)
			}
		}
	}
}

// readAll reads everything that can be chosen at time 1, and returns all the numbers.
func readAll(root string) (all string, err error) {
	d, err := tryOpen(root, 1)
	if err != nil {
		return "", err
	}
	for _, item := range d.Contents {
		if d, err = tryOpen(root, 1, item.Name); err != nil {
			return "", err
		}
		for _, name := range append(item.Arrays, "") {
			some, err := tryValues(d, name)
			if all += fmt.Sprint(some); err != nil {
				return "", err
			}
		}
		for piece, size := range d.Sizes {
			cells, err := d.ReadCells(piece, 0, size.Cells)
			if all += fmt.Sprint(cells); err != nil {
				return "", err
			}
		}
	}
	return all, nil
}

// A file that is cut short is refused by name, unless what is left still holds all its values.
func TestTruncation(t *testing.T) {
	for _, s := range []style{{}, {binary: true}, {gzip: true}, {binary: true, collated: true, parts: 2}} {
		files := s.caseOf(block(2), 2)
		root := write(t.TempDir(), files)
		whole := must(readAll(root))
		for name, content := range files {
			if !strings.Contains(name, "constant") && !strings.Contains(name, "1/U") {
				continue
			}
			for n := 0; n < len(content); n += 1 + len(content)/12 {
				got, err := readAll(write(root, map[string]string{name: content[:n]}))
				if err == nil && got != whole || err != nil && (!errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), name)) {
					t.Errorf("%+v: %s cut to %d of %d bytes gives the error %v", s, name, n, len(content), err)
				}
			}
			write(root, map[string]string{name: content})
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		style
		file, from, to, want string
	}{
		{style{}, "constant/polyMesh/neighbour", "", "", "no such file"},
		{style{}, "polyMesh", "", "", "the case has no mesh"},
		{style{parts: 3}, "processor1", "", "", "processor 1 is missing"},
		{style{parts: 3}, "processor2", "", "", "processor 2 is missing"},
		{style{parts: 3}, "processor1/1/U", "", "", "processor1/1/U"},
		{style{}, "constant/polyMesh/owner", "nCells:", "nCells:9", "its note claims"},
		{style{}, "constant/polyMesh/owner", "\n3\n", "\n999\n", "belongs to cell 999"},
		{style{}, "constant/polyMesh/owner", "\n3\n", "\n3.5\n", "is not a whole number"},
		{style{}, "constant/polyMesh/faces", "4(0 ", "4(999 ", "point 999"},
		{style{}, "constant/polyMesh/faces", "4(0 ", "5(0 ", "is not a list of points"},
		{style{}, "constant/polyMesh/points", "(0 0 0)", "(0 0)", "is not 3 numbers"},
		{style{}, "constant/polyMesh/points", "(0 0 0)", "(0 0 0)(0 0 0)", "should end its list"},
		{style{}, "constant/polyMesh/boundary", "startFace ", "startFace 9", "ends at face"},
		{style{binary: true}, "constant/polyMesh/points", "scalar=64", "scalar=128", "scalar=128 is not supported"},
		{style{binary: true}, "1/U", "scalar=64", "scalar=32", "does not end after"},
		{style{binary: true}, "1/U", "format binary", "format coherent", `"coherent" is not supported`},
	} {
		files := c.caseOf(block(2), 2)
		if files[c.file] = strings.Replace(files[c.file], c.from, c.to, 1); c.from == "" {
			maps.DeleteFunc(files, func(name, _ string) bool { return strings.Contains(name, c.file) })
		}
		if _, err := readAll(write(t.TempDir(), files)); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %q gives %v; want %q", c.file, c.to, err, c.want)
		}
	}
}

// FuzzOpenFOAM replaces one file of a case.
func FuzzOpenFOAM(f *testing.F) {
	var cases []map[string]string
	for i, s := range []style{{}, {binary: true}, {binary: true, bare: true, collated: true, parts: 2}} {
		files := s.caseOf(block(2)[:3], 2)
		maps.Copy(files, cloudFiles(s, true))
		for k, name := range slices.Sorted(maps.Keys(files)) {
			f.Add(uint8(i), uint8(k), files[name])
		}
		cases = append(cases, files)
	}
	var roots []string
	for _, files := range cases {
		roots = append(roots, write(f.TempDir(), files))
	}
	f.Fuzz(func(t *testing.T, which, file uint8, content string) {
		files, root := cases[int(which)%len(cases)], roots[int(which)%len(cases)]
		name := slices.Sorted(maps.Keys(files))[int(file)%len(files)]
		defer write(root, map[string]string{name: files[name]})
		if _, err := readAll(write(root, map[string]string{name: content})); err != nil && !errors.Is(err, fault.ErrInput) {
			t.Errorf("%v is not marked as bad input", err)
		}
	})
}
