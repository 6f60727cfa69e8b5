package formats_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
)

// pointsOf returns the positions [from, to) of a piece.
func pointsOf(d *dataset.Data, piece, from, to int) (points [][3]float64, err error) {
	err = d.ReadPoints(piece, from, to, func(first int, xyz []float64) {
		if first != from+len(points) {
			panic(fmt.Sprint("a chunk starts at point ", first, ", not ", from+len(points)))
		}
		for p := range slices.Chunk(xyz, 3) {
			points = append(points, [3]float64(p))
		}
	})
	return points, err
}

func allPoints(d *dataset.Data, piece int) [][3]float64 {
	return must(pointsOf(d, piece, 0, d.Sizes[piece].Points))
}

func allCells(d *dataset.Data, piece int) *dataset.Cells {
	return new(must(d.ReadCells(piece, 0, d.Sizes[piece].Cells)))
}

// listed gives each cell as its type and then its points.
func listed(c *dataset.Cells) (cells [][]int32) {
	for i, shape := range c.Types {
		cells = append(cells, append([]int32{int32(shape)}, c.Corners(i)...))
	}
	return cells
}

// checkRanges has three goroutines compare ranges of each piece's points, cells and arrays with the whole.
func checkRanges(t *testing.T, d *dataset.Data) {
	var group sync.WaitGroup
	defer group.Wait()
	each := func(what string, piece, count int, same func(from, to int) (bool, error)) {
		for seed := range 3 {
			group.Go(func() {
				r := rand.New(rand.NewPCG(uint64(seed), uint64(count)))
				for range 3 {
					from := r.IntN(count + 1)
					to := from + r.IntN(count-from+1)>>r.IntN(6)
					if same, err := same(from, to); !same || err != nil {
						t.Errorf("the %s from %d to %d of piece %d differ from the whole: %v", what, from, to, piece, err)
					}
				}
			})
		}
	}
	for piece, size := range d.Sizes {
		points, cells := allPoints(d, piece), listed(allCells(d, piece))
		each("points", piece, size.Points, func(from, to int) (bool, error) {
			got, err := pointsOf(d, piece, from, to)
			return slices.Equal(got, points[from:to]), err
		})
		each("cells", piece, size.Cells, func(from, to int) (bool, error) {
			got, err := d.ReadCells(piece, from, to)
			return err == nil && got.Offsets[0] == 0 && got.Offsets[to-from] == int64(len(got.Connectivity)) &&
				slices.EqualFunc(listed(&got), cells[from:to], slices.Equal), err
		})
		for i, array := range d.Arrays {
			field := dataset.Field{Name: dataset.Component(d.FieldName(i), array.Components-1)}
			whole := make([]float32, size.Of(array.Association))
			must(d.ReadRange(field, piece, 0, whole))
			each("values of "+field.Name, piece, len(whole), func(from, to int) (bool, error) {
				got := make([]float32, to-from)
				_, err := d.ReadRange(field, piece, from, got)
				return slices.Equal(got, whole[from:to]), err
			})
		}
	}
}

// polygons is a mesh that is large enough to pass many entries of each index, and to fill a block of over 1 MiB.
type polygons struct {
	xyz, onCells []float32
	// counted has the points of each cell after their number.
	ends, connectivity, counted []int32
	types                       []uint8
	cells                       [][]int32
}

func newPolygons(points, cells int) (m polygons) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3 * points {
		m.xyz = append(m.xyz, float32(r.IntN(999))/8)
	}
	for i := range cells {
		corners := make([]int32, 3+r.IntN(5))
		for k := range corners {
			corners[k] = r.Int32N(int32(points))
		}
		m.connectivity, m.counted = append(m.connectivity, corners...), append(append(m.counted, int32(len(corners))), corners...)
		m.ends, m.types, m.onCells = append(m.ends, int32(len(m.connectivity))), append(m.types, uint8(dataset.Polygon)), append(m.onCells, float32(i))
		m.cells = append(m.cells, append([]int32{int32(dataset.Polygon)}, corners...))
	}
	return m
}

func asText(values any) string { return strings.Trim(fmt.Sprint(values), "[]") + "\n" }

func (m polygons) vtu(compressor string, encode func(values any) string) string {
	array := func(kind, name string, values any) string {
		return fmt.Sprintf(`<DataArray type=%q Name=%q %s</DataArray>`, kind, name, encode(values))
	}
	return fmt.Sprintf(`<VTKFile type="UnstructuredGrid" compressor=%q><UnstructuredGrid><Piece NumberOfPoints="%d" NumberOfCells="%d">
<Points>%s</Points><Cells>%s%s%s</Cells><CellData>%s</CellData></Piece></UnstructuredGrid></VTKFile>`, compressor, len(m.xyz)/3, len(m.ends),
		strings.Replace(array("Float32", "Points", m.xyz), " ", ` NumberOfComponents="3" `, 1),
		array("Int32", "connectivity", m.connectivity), array("Int32", "offsets", m.ends), array("UInt8", "types", m.types), array("Float32", "v", m.onCells))
}

func (m polygons) compressed(name string, compress func(string) string, blockSize int) string {
	return m.vtu("vtk"+name+"DataCompressor", func(values any) string {
		table, body := blocks(compress, little(values), blockSize)
		return `format="binary">` + b64(table) + wrapped(b64(body))
	})
}

// legacy writes the cells with their counts, as before version 5, or else with offsets.
func (m polygons) legacy(start string, counted bool, encode func(values any) string) string {
	cells := fmt.Sprintf("%d %d\n%s", len(m.ends), len(m.counted), encode(m.counted))
	if !counted {
		cells = fmt.Sprintf("%d %d\nOFFSETS int\n%sCONNECTIVITY int\n%s", len(m.ends)+1, len(m.connectivity), encode(append([]int32{0}, m.ends...)), encode(m.connectivity))
	}
	return fmt.Sprintf("%sDATASET POLYDATA\nPOINTS %d float\n%sPOLYGONS %sCELL_DATA %d\nSCALARS v float\nLOOKUP_TABLE default\n%s",
		start, len(m.xyz)/3, encode(m.xyz), cells, len(m.ends), encode(m.onCells))
}

// allocated returns the bytes that a call allocates. No other test may be running.
func allocated(call func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	call()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestRangesOfLargeMeshes(t *testing.T) {
	m := newPolygons(30000, 64000)
	asBytes := func(values any) string { return big(values) + "\n" }
	const justStreamed, oneBlock = 1<<20 + 4, 1 << 30
	for name, content := range map[string]string{
		"text.vtu":          m.vtu("", func(values any) string { return `format="ascii">` + asText(values) }),
		"lines.vtu":         m.vtu("", func(v any) string { return `format="binary">` + wrapped(b64(little(uint32(len(little(v))), v))) }),
		"zlib.vtu":          m.compressed("ZLib", zlibbed, 1<<15),
		"zlib-large.vtu":    m.compressed("ZLib", zlibbed, justStreamed),
		"zlib-whole.vtu":    m.compressed("ZLib", zlibbed, oneBlock),
		"lz4.vtu":           m.compressed("LZ4", lz4ed, 1<<15),
		"lz4-whole.vtu":     m.compressed("LZ4", lz4ed, oneBlock),
		"lzma-whole.vtu":    m.compressed("LZMA", xzipped, oneBlock),
		"counted-text.vtk":  m.legacy(legacyText, true, asText),
		"counted-bytes.vtk": m.legacy(legacyBytes, true, asBytes),
		"offsets-text.vtk":  m.legacy(legacyText, false, asText),
	} {
		t.Run(name, func(t *testing.T) {
			d := open(t, write(t.TempDir(), name, content))
			if !slices.EqualFunc(listed(allCells(d, 0)), m.cells, slices.Equal) || !slices.Equal(must(values(d, "v")), m.onCells) {
				t.Fatal("the cells or their values differ from what was written")
			}
			checkRanges(t, d)
			must(d.ReadCells(0, 62900, 63000))
			if bytes := allocated(func() { must(d.ReadCells(0, 63000, 63100)) }); bytes > 4*len(m.connectivity)/2 {
				t.Errorf("100 cells take %d bytes, where the connectivity of all has %d", bytes, 4*len(m.connectivity))
			}
		})
	}
}

func TestErrorsNumberCellsAndPointsInTheirPiece(t *testing.T) {
	for want, damage := range map[string]func(*polygons){
		"cell 2500 is a polyhedron":           func(m *polygons) { m.types[2500] = 42 },
		"cell 2500 has":                       func(m *polygons) { m.types[2500] = uint8(dataset.Hexahedron) },
		"the offsets of cell 2500":            func(m *polygons) { m.ends[2500] = 1 << 30 },
		"the offsets of cell 2501":            func(m *polygons) { m.ends[2501] = 0 },
		"uses point 3000, but there are 3000": func(m *polygons) { m.connectivity[m.ends[2500]] = 3000 },
		"-1 is not a point number":            func(m *polygons) { m.connectivity[m.ends[2500]] = -1 },
		"point 2500 has the coordinate":       func(m *polygons) { m.xyz[3*2500+1] /= m.onCells[0] },
	} {
		m := newPolygons(3000, 4000)
		damage(&m)
		d := open(t, write(t.TempDir(), "a.vtu", m.compressed("ZLib", zlibbed, 1<<15)))
		_, err := pointsOf(d, 0, 2000, 3000)
		if err == nil {
			_, err = d.ReadCells(0, 2000, 3000)
		}
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "a.vtu") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestTablesKeepOnlyAFewPieces(t *testing.T) {
	const pieces, rows, pieceBytes = 10, 1 << 16, 32 << 16
	frame := fmt.Sprintln(pieces*rows) + "\n"
	for piece := range pieces {
		frame += strings.Repeat(fmt.Sprintln("H", piece, 1, 2), rows)
	}
	for name, content := range map[string]string{"a.xyz": frame, "a.xyz.gz": gzipped(frame)} {
		d := open(t, write(t.TempDir(), name, content))
		before, x := liveBytes(), make([]float32, 100)
		for piece := range pieces {
			must(d.ReadRange(dataset.Field{Name: "species"}, piece, 0, x))
			runtime.GC()
			if bytes := allocated(func() { must(d.ReadRange(dataset.Field{Name: "x"}, piece, rows-len(x), x)) }); bytes > pieceBytes/2 || x[0] != float32(piece) {
				t.Errorf("a second column of piece %d of %s takes %d bytes, and holds %v", piece, name, bytes, x[0])
			}
		}
		if grown := liveBytes() - before; grown > 6*pieceBytes {
			t.Errorf("%s keeps %d bytes", name, grown)
		}
		if got := allPoints(d, 1)[7]; got != [3]float64{1, 1, 2} {
			t.Errorf("a piece of %s that is parsed again holds %v", name, got)
		}
	}
}
