//go:build cgo

package xdmf_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/expected"
	"github.com/oriel-hpc/oriel/dataset/xdmf"
	"github.com/oriel-hpc/oriel/internal/fault"
)

func TestPublicFiles(t *testing.T) {
	expected.Check(t, "xdmf/corect")
	expected.Check(t, "xdmf/dolfinx/")
	expected.Check(t, "xdmf/dolfin/", "type") // VTK rounds doubles whose Precision is not stated
	expected.Check(t, "amr-hdf5/athena/blast.out1.00001.athdf.xdmf", "cell_types")
}

func item(attributes, content string) string {
	return "<DataItem " + attributes + ">" + content + "</DataItem>"
}

func inline(numbers string) string {
	return item(fmt.Sprintf(`Dimensions="%d"`, len(strings.Fields(numbers))), numbers)
}

func heavy(name string) string { return item(`Format="HDF" Dimensions="2 2 3"`, "heavy.h5:/"+name) }

func ramp(content string) string { return `<Attribute Name="ramp">` + content + `</Attribute>` }

func onCells(name, numbers string) string {
	return `<Attribute Center="Cell" Name="` + name + `">` + inline(numbers) + `</Attribute>`
}

func grid(attributes string, content ...string) string {
	return "<Grid " + attributes + ">" + strings.Join(content, "") + "</Grid>"
}

func cells(attributes, numbers string) string {
	return "<Topology " + attributes + ">" + inline(numbers) + "</Topology>"
}

func at(time string) string { return `<Time Value="` + time + `"/>` }

const (
	temporal = `GridType="Collection" CollectionType="Temporal"`
	box      = "volume [3 2 2] [0 0 0] [2 1 1]; "
	corner   = "mesh {4 1} [0 0 0] [1 1 1]; 10 [0 1 2 3] 10 [0 1 2 3]; "
)

var (
	image    = `<Topology TopologyType="3DCoRectMesh" Dimensions="2 2 3"/><Geometry GeometryType="ORIGIN_DXDYDZ">` + inline("0 0 0") + inline("1 1 1") + `</Geometry>`
	corners  = `<Geometry>` + inline("0 0 0 1 0 0 0 1 0 0 0 1") + `</Geometry>`
	tet      = cells(`TopologyType="Tetrahedron"`, "0 1 2 3") + corners
	tetRamp  = ramp(inline("0 1 10 100"))
	included = `<xi:include xpointer="xpointer(//Grid[@Name='mesh'][1]/*[self::Topology or self::Geometry])"/>`
)

// samples holds the content of a <Domain>, and its digest.
var samples = map[string][2]string{
	"hdf":       {grid("", image, ramp(heavy("ramp"))), box + "ramp point 1 0"},
	"binary":    {grid("", image, ramp(item(`Format="Binary" Endian="Big" Seek="4" Precision="8" Dimensions="12"`, "/moved/ramp.bin"))), box + "ramp point 1 0"},
	"gzip":      {grid("", image, ramp(item(`Format="Binary" Compression="Zlib" NumberType="Int" Precision="2" Dimensions="12"`, "ramp.gz"))), box + "ramp point 1 0"},
	"entity":    {grid("", image, ramp(item(`Format="HDF"`, "\n &data;:<!-- here --><![CDATA[ramp]]> "))), box + "ramp point 1 0"},
	"slab":      {grid("", image, ramp(item(`ItemType="HyperSlab"`, inline("0 0 0 3 1 1 1 1 2 2 3 1")+item(`Format="HDF" Dimensions="2 2 3 4"`, "heavy.h5:/all")))), box + "ramp point 1 0"},
	"flat-slab": {grid("", image, ramp(item(`ItemType="HyperSlab"`, inline("3 4 12")+item(`Format="HDF" Dimensions="48"`, "heavy.h5:/all")))), box + "ramp point 1 0"},
	"address":   {grid("", image, ramp(item(`Format="HDF"`, "heavy.h5:all|0 0 0 3:1 1 1 1:2 2 3 1:2 2 3 4"))), box + "ramp point 1 0"},
	"function":  {grid("", image, ramp(item(`ItemType="Function" Function="JOIN($0 + 10*ABS($1) + 100*$2, $1)"`, heavy("x")+heavy("y")+heavy("z")))), box + "ramp point 2 0"},
	"picked":    {grid("", tet, ramp(item(`ItemType="Coordinates"`, inline("0 0 0 0 0 1 0 1 0 1 0 0")+heavy("ramp")))), corner + "ramp point 1 0"},
	"rectilinear": {grid("", `<Topology Type="2DRectMesh" NumberOfElements="2 3"/><Geometry Type="VXVY">`, inline("0 1 4"), inline("2 1"), `</Geometry>`, ramp(inline("20 21 24 10 11 14")), onCells("c", "1 2")),
		"volume [3 2 1] [0 1 0] [4 2 0]; ramp point 1 0; c cell 1 1.5"},
	"curvilinear": {grid("", `<Topology Type="3DSMesh" Dimensions="2 2 3"/><Geometry Type="X_Y_Z">`, heavy("x"), heavy("y"), heavy("z"), `</Geometry>`, ramp(heavy("ramp"))),
		"mesh {12 2} [0 0 0] [2 1 1]; 12 [0 1 4 3 6 7 10 9] 12 [1 2 5 4 7 8 11 10]; ramp point 1 0"},
	"plane": {grid("", cells(`Type="Triangle" BaseOffset="1"`, "1 2 3"), `<Geometry Type="XY">`, inline("0 0 2 0 1 3"), `</Geometry>`, ramp(inline("0 2 31"))),
		"mesh {3 1} [0 0 0] [2 3 0]; 5 [0 1 2] 5 [0 1 2]; ramp point 1 0"},
	"mixed": {grid("", cells(`Type="Mixed" NumberOfElements="3"`, "2 2 0 3  6 0 1 2 3  16 4 3 0 2 1 3 0 1 3 3 1 2 3 3 2 0 3"), corners, onCells("c", "1 2 6")),
		"mesh {4 3} [0 0 0] [1 1 1]; 4 [0 3] 42 [0 2 1 0 0 1 3 0 1 2 3 1 2 0 3 2]; c cell 1 3"},
	"particles": {grid("", `<Topology Type="Polyvertex" NumberOfElements="4"/>`, corners, onCells("ramp", "0 1 10 100")), "particles {4 4} [0 0 0] [1 1 1]; ramp point 1 0"},
	"references": {tet + item(`Name="r" Dimensions="4"`, "0 1 10 100") + grid("", `<Topology Reference="/Xdmf/Domain/Topology[1]"/><Geometry Reference="XML">/Xdmf/Domain/Geometry</Geometry>`,
		ramp(item(`Reference="XML"`, `/Xdmf/Domain/DataItem[@Name="r"]`))), corner + "ramp point 1 0"},
	"fields": {grid(`Name="mesh"`, tet) + grid(temporal, grid("", included, at("1"), onCells("a", "1")), grid("", included, at("2"), onCells("a", "2"))) + grid(temporal, grid("", included, at("1.5"), tetRamp)),
		corner + "3 steps [1 1.5 2]; a cell 1 2; ramp point 1 0"},
	"listed":  {grid(temporal, `<Time TimeType="List">`, item(`Format="HDF"`, "heavy.h5:/times"), `</Time>`, grid("", tet), grid("", tet, tetRamp)), corner + "2 steps [3 4]; ramp point 1 0"},
	"regular": {grid(temporal, `<Time TimeType="HyperSlab">`, inline("1 0.5 2"), `</Time>`, grid("", tet), grid("", tet, tetRamp)), corner + "2 steps [1 1.5]; ramp point 1 0"},
	"untimed": {grid(temporal, grid("", tet), grid("", tet, tetRamp)), corner + "2 steps []; ramp point 1 0"},
	"files":   {grid(temporal, grid("", tet, at("0")), `<xi:include href="last.xml" xpointer="element(/1/1/1)"/>`), corner + "2 steps [0 9]; ramp point 1 0"},
	"blocks": {grid(temporal+` Name="run"`, grid(`GridType="Collection"`, at("5"), grid(`Name="a"`, tet, tetRamp), grid(`Name="b"`, image, ramp(heavy("ramp"))))),
		"mesh {16 3} [0 0 0] [2 1 1]; 10 [0 1 2 3] 12 [1 2 5 4 7 8 11 10]; 1 steps [5]; ramp point 1 0; block cell 1 1.6667"},
	"elements": {grid("", tet, `<Attribute ItemType="FiniteElementFunction" ElementFamily="CG" ElementDegree="2" Name="ramp" Center="Other">`, inline("0 1 2 3 4 5 6 7 8 9"), inline("0 1 10 100 55 50.5 5.5 50 5 0.5"), `</Attribute>`),
		"mesh {10 1} [0 0 0] [1 1 1]; 24 [0 1 2 3 4 5 6 7 8 9] 24 [0 1 2 3 4 5 6 7 8 9]; ramp point 1 0"},

	"no-file":   {grid("", image, ramp(item(`Format="HDF"`, "gone.h5:/a"))), "refused: no such file"},
	"no-set":    {grid("", image, ramp(heavy("gone"))), "refused: has no /gone"},
	"misfit":    {grid("", image, ramp(inline("1 2"))), "refused: does not fit 12 points"},
	"cut":       {grid("", cells(`Type="Mixed"`, "6 0 1 2"), corners), "refused: ends within a cell"},
	"cubic":     {grid("", cells(`Type="Hexahedron_64"`, "0"), corners), "refused: Hexahedron_64"},
	"circle":    {grid(`Reference="/Xdmf/Domain/Grid"`), "refused: refers to itself"},
	"inclusion": {grid("", `<xi:include xpointer="xpointer(/Xdmf)"/>`), "refused: refers to itself"},
	"unclosed":  {"<Grid>", "refused: closes <Grid>"},
}

func document(domain string) string {
	return `<?xml version="1.0"?>` + "\n" + `<!DOCTYPE Xdmf SYSTEM "Xdmf.dtd" [<!ENTITY data "heavy.h5">]>` + "\n<Xdmf><Domain>\n" + domain + "\n</Domain></Xdmf>\n"
}

func write(t testing.TB, folder, name, content string) string {
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSamples(t *testing.T) {
	folder := expected.WithH5py(t, "testdata/write.py")
	write(t, folder, "last.xml", document(grid("", tet, at("9"), tetRamp)))
	write(t, folder, "short.xmf", document(samples["hdf"][0])[:300])
	digests := map[string]string{
		"blocks.xmf select b":  box + "1 steps [5]; ramp point 1 0",
		"fields.xmf field a":   corner + "2 steps [1 2]; a cell 1 2; ramp point 1 0",
		"blocks.xmf select no": `refused: select "run/a", "run/b"`,
		"short.xmf":            "refused: truncated",
	}
	for name, sample := range samples {
		write(t, folder, name+".xmf", document(sample[0]))
		write(t, folder, name+".xml", "\ufeff"+strings.ReplaceAll(strings.ReplaceAll(document(sample[0]), "><", ">\n\t<"), "\n", "\r\n"))
		if digests[name+".xmf"] = sample[1]; name != "entity" {
			digests[name+".xml"] = sample[1]
		}
	}
	expected.Digests(t, folder, digests)
}

func TestAnyRangeOfAMixedTopology(t *testing.T) {
	const count = 70_000 // longer than one read
	path := write(t, t.TempDir(), "long.xmf", document(grid("", cells(`Type="Mixed"`, strings.Repeat("4 0 1 2 3 4 3 2 1 0 ", count/2)), corners)))
	d, err := xdmf.Format.Open(path, "", dataset.Choice{})
	if err != nil || d.Total().Cells != count {
		t.Fatal(d, err)
	}
	for _, from := range []int{0, 4094, 4096, 52_428, count - 4} {
		got, err := d.ReadCells(0, from+1, from+4)
		if err != nil || !slices.Equal(got.Connectivity, []int32{3, 2, 1, 0, 0, 1, 2, 3, 2, 1, 0}) {
			t.Errorf("after cell %d: got %v, %v", from, got, err)
		}
	}
}

func FuzzXDMF(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample[0])
	}
	folder := expected.WithH5py(f, "testdata/write.py")
	f.Fuzz(func(t *testing.T, domain string) {
		path := write(t, folder, "input.xmf", document(domain))
		if d, err := xdmf.Format.Open(path, "", dataset.Choice{}); err == nil && d.Grid.Samples(dataset.OnPoints).Count()+d.Total().Points > 1<<16 {
			return // a grid without arrays may rightly have any size
		}
		if _, err := expected.Digest(path, dataset.Choice{}); err != nil && !errors.Is(err, fault.ErrInput) {
			t.Errorf("%v is not marked as bad input", err)
		}
	})
}
