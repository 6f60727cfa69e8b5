package render

import (
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

func TestMain(m *testing.M) { promise.Main(m.Run) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t testing.TB, config promise.Config) *promise.Runtime {
	rt, err := promise.Start(config)
	check(t, err)
	t.Cleanup(func() { check(t, rt.Close()) })
	return rt
}

func embedded(t testing.TB, executors int) *promise.Runtime {
	return start(t, promise.Config{Ranks: executors, Embedded: true, ShareRoot: true, Threads: 1 + executors%2})
}

func newRenderer(t testing.TB, rt *promise.Runtime, backend string) *Renderer {
	r, err := New(rt, backend)
	check(t, err)
	t.Cleanup(r.Close)
	return r
}

func open(t testing.TB, r *Renderer, sources ...Source) *Step {
	t.Helper()
	step, err := r.Open(t.Context(), sources...)
	check(t, err)
	t.Cleanup(func() { check(t, step.Close()) })
	return step
}

func draw(t testing.TB, step *Step, scene Scene) *image.NRGBA {
	t.Helper()
	picture := image.NewNRGBA(image.Rect(0, 0, scene.Width, scene.Height))
	check(t, step.Render(t.Context(), scene, picture))
	return picture
}

// difference returns the largest difference in any channel.
func difference(a, b *image.NRGBA) (most int) {
	for i := range a.Pix {
		most = max(most, int(a.Pix[i])-int(b.Pix[i]), int(b.Pix[i])-int(a.Pix[i]))
	}
	return most
}

// save keeps a picture among the test's artifacts; see go test -artifacts.
func save(t *testing.T, name string, picture *image.NRGBA) {
	file := must(os.Create(filepath.Join(t.ArtifactDir(), name+".png")))
	defer file.Close()
	check(t, png.Encode(file, picture))
}

func file(t testing.TB, name, content string) Source {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return fileAt(t, path)
}

func fileAt(t testing.TB, path string) Source {
	series, err := formats.Open([]string{path}, formats.Raw{})
	check(t, err)
	return Source{File: series.Steps[0]}
}

// field is a function on the unit cube.
type field func(x, y, z float64) float64

func waves(x, y, z float64) float64 {
	return 0.5 + 0.25*math.Sin(7*x+2*z) + 0.25*math.Cos(5*y+3*x)*math.Cos(4*z)
}

func sample(dims [3]int, f field) []float64 {
	values := make([]float64, 0, dims[0]*dims[1]*dims[2])
	at := func(i, axis int) float64 { return float64(i) / float64(max(dims[axis]-1, 1)) }
	for i := range cap(values) {
		values = append(values, f(at(i%dims[0], 0), at(i/dims[0]%dims[1], 1), at(i/dims[0]/dims[1], 2)))
	}
	return values
}

func rawFile(t testing.TB, spec formats.Raw, f field) Source {
	path := filepath.Join(t.TempDir(), "volume.raw")
	check(t, os.WriteFile(path, must(binary.Append(nil, binary.LittleEndian, sample(spec.Dims, f))), 0o600))
	spec.Type = "float64"
	series, err := formats.Open([]string{path}, spec)
	check(t, err)
	return Source{File: series.Steps[0]}
}

func words[T any](values []T) string { return strings.Trim(fmt.Sprint(values), "[]") }

// stretchedFile is a rectilinear grid in [0, 20]³ with the arrays "onCells" and "onPoints".
func stretchedFile(t testing.TB) Source {
	dims, text := [3]int{14, 11, 9}, new(strings.Builder)
	fmt.Fprintf(text, "# vtk DataFile Version 3.0\n\nASCII\nDATASET RECTILINEAR_GRID\nDIMENSIONS %s\n", words(dims[:]))
	for axis, n := range dims {
		coords := sample([3]int{n, 1, 1}, func(x, _, _ float64) float64 { return 10 * (x + x*x) })
		fmt.Fprintf(text, "%c_COORDINATES %d double\n%s\n", "XYZ"[axis], n, words(coords))
	}
	cells, points := sample([3]int{13, 10, 8}, waves), sample(dims, waves)
	fmt.Fprintf(text, "CELL_DATA %d\nSCALARS onCells float\nLOOKUP_TABLE default\n%s\n", len(cells), words(cells))
	fmt.Fprintf(text, "POINT_DATA %d\nSCALARS onPoints float\nLOOKUP_TABLE default\n%s\n", len(points), words(points))
	return file(t, "stretched.vtk", text.String())
}

// meshFile is bent hexahedra within [0, 20]³ from origin, in six pieces of one layer each,
// with the arrays "onPoints" and "onCells".
func meshFile(t testing.TB, origin float64) Source {
	const n, pieces = 7, 6
	dir, index := t.TempDir(), new(strings.Builder)
	array := func(kind, name string, components int, values string) string {
		return fmt.Sprintf(`<DataArray type="%s" Name="%s" NumberOfComponents="%d" format="ascii">%s</DataArray>`, kind, name, components, values)
	}
	for piece := range pieces {
		var xyz, onPoints, onCells []float64
		var corners, offsets, types []int
		for i := range 2 * n * n {
			x, y, z := float64(i%n)/(n-1), float64(i/n%n)/(n-1), float64(piece+i/n/n)/pieces
			xyz, onPoints = append(xyz, origin+16*x+4*z*z, origin+17*y+3*x*z, origin+20*z), append(onPoints, waves(x, y, z))
			if i < n*(n-1) && i%n < n-1 {
				corners = append(corners, i, i+1, i+n+1, i+n, n*n+i, n*n+i+1, n*n+i+n+1, n*n+i+n)
				onCells, offsets, types = append(onCells, waves(x, y, z)), append(offsets, len(corners)), append(types, int(dataset.Hexahedron))
			}
		}
		text := fmt.Sprintf(`<VTKFile type="UnstructuredGrid" version="1.0"><UnstructuredGrid><Piece NumberOfPoints="%d" NumberOfCells="%d">
			<PointData>%s</PointData><CellData>%s</CellData><Points>%s</Points><Cells>%s%s%s</Cells></Piece></UnstructuredGrid></VTKFile>`,
			len(onPoints), len(onCells), array("Float32", "onPoints", 1, words(onPoints)), array("Float32", "onCells", 1, words(onCells)),
			array("Float64", "xyz", 3, words(xyz)), array("Int32", "connectivity", 1, words(corners)), array("Int32", "offsets", 1, words(offsets)), array("UInt8", "types", 1, words(types)))
		check(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(piece, ".vtu")), []byte(text), 0o600))
		fmt.Fprintf(index, `<Piece Source="%d.vtu"/>`, piece)
	}
	path := filepath.Join(dir, "mesh.pvtu")
	check(t, os.WriteFile(path, fmt.Appendf(nil, `<VTKFile type="PUnstructuredGrid" version="1.0"><PUnstructuredGrid>
		<PPointData><PDataArray type="Float32" Name="onPoints"/></PPointData><PCellData><PDataArray type="Float32" Name="onCells"/></PCellData>
		<PPoints><PDataArray type="Float64" NumberOfComponents="3"/></PPoints>%s</PUnstructuredGrid></VTKFile>`, index), 0o600))
	return fileAt(t, path)
}

// atoms returns rows of id, x, y, z and charge within [0, 20]³. Every tenth is at the place of the one before, so that depths tie.
func atoms() [][5]float64 {
	random, rows := rand.New(rand.NewPCG(1, 1)), make([][5]float64, 150)
	for i, id := range random.Perm(len(rows)) {
		rows[i] = [5]float64{float64(id + 1), 20 * random.Float64(), 20 * random.Float64(), 20 * random.Float64(), random.Float64()}
		if i%10 == 9 {
			copy(rows[i][1:4], rows[i/2][1:4])
		}
	}
	return rows
}

func dumpFile(t testing.TB, rows [][5]float64) Source {
	text := new(strings.Builder)
	fmt.Fprintf(text, "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n%d\nITEM: BOX BOUNDS pp pp pp\n0 20\n0 20\n0 20\nITEM: ATOMS id x y z q\n", len(rows))
	for _, row := range rows {
		fmt.Fprintln(text, words(row[:]))
	}
	return file(t, "atoms.lammpstrj", text.String())
}

var (
	coolWarm = []ColorPoint{{Value: 0, RGB: [3]float64{0.23, 0.3, 0.75}}, {Value: 0.5, RGB: [3]float64{0.87, 0.87, 0.87}}, {Value: 1, RGB: [3]float64{0.71, 0.02, 0.15}}}
	white    = []ColorPoint{{Value: 1, RGB: [3]float64{1, 1, 1}}}
	haze     = []ExtinctionPoint{{Value: 0.4, Sigma: 0}, {Value: 1, Sigma: 0.4}}
	oblique  = Camera{Eye: Vec3{48, 39, 33}, LookAt: Vec3{10, 10, 10}, Up: Vec3{0, 0, 1}, FOV: 36}
)

func sceneOf(camera Camera, layers ...Layer) Scene {
	for i := range layers {
		if layers[i].Colors == nil {
			layers[i].Colors = coolWarm
		}
		if layers[i].Kind == Volume && layers[i].Extinction == nil {
			layers[i].Extinction = haze
		}
	}
	return Scene{Layers: layers, Camera: camera, Width: 83, Height: 61, Background: [4]float64{0.1, 0.1, 0.2, 1}}
}
