package formats_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func little(values ...any) string { return encode(binary.LittleEndian, values) }
func big(values ...any) string    { return encode(binary.BigEndian, values) }

func encode(order binary.ByteOrder, values []any) string {
	var out []byte
	for _, v := range values {
		out = must(binary.Append(out, order, v))
	}
	return string(out)
}

func packed[W io.WriteCloser](writer func(io.Writer) W, text string) string {
	var out bytes.Buffer
	w := writer(&out)
	must(io.WriteString(w, text))
	must(0, w.Close())
	return out.String()
}

func gzipped(text string) string { return packed(gzip.NewWriter, text) }
func zlibbed(text string) string { return packed(zlib.NewWriter, text) }
func b64(text string) string     { return base64.StdEncoding.EncodeToString([]byte(text)) }

func xzipped(text string) string {
	return packed(func(w io.Writer) *xz.Writer { return must(xz.WriterConfig{DictCap: 4096}.NewWriter(w)) }, text)
}

func lz4ed(text string) string {
	out := make([]byte, lz4.CompressBlockBound(len(text)))
	return string(out[:must(lz4.CompressBlock([]byte(text), out, nil))])
}

// blocks compresses data as VTK does, and returns the table and the blocks.
func blocks(compress func(string) string, data string, size int) (table, body string) {
	table = little(uint32((len(data)+size-1)/size), uint32(size), uint32(len(data)%size))
	for chunk := range slices.Chunk([]byte(data), size) {
		block := compress(string(chunk))
		table, body = table+little(uint32(len(block))), body+block
	}
	return table, body
}

// Every sample volume holds the same 3 x 2 x 2 values.
var (
	ramp     = []float32{0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5, 10.5, 1500}
	rampText = "0.5 1.5 2.5 3.5 4.5 5.5\n6.5 7.5 8.5 9.5 10.5 1.5e+03\n"
)

func vti(rootAttributes, array, tail string) string {
	return `<?xml version="1.0"?>
<VTKFile type="ImageData" byte_order="LittleEndian" ` + rootAttributes + `>
<ImageData WholeExtent="0 2 0 1 0 1" Origin="1 2 3" Spacing="0.5 1 2">
<Piece Extent="0 2 0 1 0 1">
<PointData>
<DataArray type="Float32" Name="v" ` + array + `</DataArray>
</PointData>
</Piece>
</ImageData>
` + tail + "</VTKFile>\n"
}

func compressedVTI(name string, compress func(string) string) string {
	table, body := blocks(compress, little(ramp), 20)
	return vti(`compressor="vtk`+name+`DataCompressor"`, `format="appended" offset="0">`, "<AppendedData encoding=\"raw\">\n_"+table+body+"\n</AppendedData>\n")
}

func inlineZlibVTI() string {
	table, body := blocks(zlibbed, little(ramp), 28)
	return vti(`compressor="vtkZLibDataCompressor"`, `format="binary">`+b64(table)+b64(body), "")
}

func wrapped(text string) string {
	return string(bytes.Join(slices.Collect(slices.Chunk([]byte(text), 10)), []byte("\n  ")))
}

func npy(descr, order, shape, data string) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", descr, order, shape)
	return "\x93NUMPY\x01\x00" + little(uint16(len(header))) + header + data
}

const (
	nrrdStart   = "NRRD0004\n# a comment\ntype: float\ndimension: 3\nsizes: 3 2 2\nnote:=a: b\n0008:0020:=c\n"
	nrrdPlace   = "space dimension: 3\nspace directions: (0.5,0,0) (0, 1, 0) (0,0,2)\nspace origin: (1,2,3)\nendian: little\n"
	metaStart   = "ObjectType = Image\nNDims = 3\nDimSize = 3 2 2\nOffset = 1 2 3\nElementSpacing = 0.5 1 2\nElementType = MET_FLOAT\n"
	legacyImage = "DATASET STRUCTURED_POINTS\nDIMENSIONS 3 2 2\nORIGIN 1 2 3\nSPACING 0.5 1 2\nPOINT_DATA 12\n"
	legacyText  = "# vtk DataFile Version 3.0\ntitle\nASCII\n"
	legacyBytes = "# vtk DataFile Version 5.1\n\nBINARY\n"
	coordinates = `<Coordinates><DataArray type="Float64" format="ascii">1 1.5 2</DataArray><DataArray type="Float64" format="ascii">2 3</DataArray><DataArray type="Int32" format="ascii">3 5</DataArray></Coordinates>`
	cornersText = "0 0 0\n1 0 0\n0 1 0\n0 0 1.5e+03\n"
	vtuPoints   = `<Points><DataArray type="Float32" NumberOfComponents="3" format="ascii">` + cornersText + `</DataArray></Points>
<PointData><DataArray type="Float32" Name="v" format="ascii">1 2 3 4</DataArray></PointData>
`
	legacyPoints = "POINTS 4 float\n" + cornersText
	legacyValues = "POINT_DATA 4\nSCALARS v float\nLOOKUP_TABLE default\n1 2 3 4\n"
	dumpStart    = "ITEM: TIMESTEP\n10\nITEM: NUMBER OF ATOMS\n4\n"
)

// parts are the files that the samples name.
var parts = map[string]string{
	"ramp.dat": little(ramp), "skip.dat": "12345" + little(ramp), "ramp.dat.gz": gzipped(little(ramp)),
	"z1.dat": little(ramp[:6]), "z2.dat": little(ramp[6:]), "whole.vti": vti("", `format="ascii">`+rampText, ""),
}

// volumes are the ramp, with origin 1 2 3 and spacing 0.5 1 2. Those named text have no binary part.
var volumes = map[string]string{
	"text.vti":         parts["whole.vti"],
	"text-base64.vti":  vti("", `format="binary">`+b64(little(uint32(48), ramp)), ""),
	"text-apart.vti":   vti(`header_type="UInt64"`, `format="binary">`+b64(little(uint64(48)))+b64(little(ramp)), ""),
	"text-wrapped.vti": vti("", `format="binary">`+wrapped(b64(little(uint32(48), ramp)))+"<!-- a comment -->", ""),
	"text-zlib.vti":    inlineZlibVTI(),
	"text-bare.vti":    strings.Replace(vti("", `Format="ascii">`+rampText, ""), `Name="v"`, `Name='R&D'`, 1),
	"offset.vti":       vti("", `format="binary" offset="0">`, `<AppendedData encoding="raw">_`+little(uint32(48), ramp)+"</AppendedData>"),
	"text.vtm": `<VTKFile type='vtkMultiBlockDataSet'><vtkMultiBlockDataSet>
<DataSet index='0'/><Block name='a'><DataSet file='whole.vti'/></Block>
</vtkMultiBlockDataSet></VTKFile>`,
	"text.vti.series": "{\"file-series-version\": \"1.0\", \"files\": [\n{\"name\": \"whole.vti\", \"time\": 0.5}\n]}",
	"raw.vti":         vti("", `format="appended" offset="0">`, `<AppendedData encoding="raw">_`+little(uint32(48), ramp)+"</AppendedData>"),
	"zlib.vti":        compressedVTI("ZLib", zlibbed),
	"lz4.vti":         compressedVTI("LZ4", lz4ed),
	"lzma.vti":        compressedVTI("LZMA", xzipped),
	"text.vtr":        strings.NewReplacer("ImageData", "RectilinearGrid", "</Piece>", coordinates+"</Piece>").Replace(parts["whole.vti"]),
	"text.pvti": `<VTKFile type="PImageData">
<PImageData WholeExtent="0 2 0 1 0 1" Origin="1 2 3" Spacing="0.5 1 2">
<PPointData><PDataArray type="Float32" Name="v"/></PPointData>
<Piece Extent="0 1 0 1 0 1" Source="whole.vti"/><Piece Extent="1 2 0 1 0 1" Source="whole.vti"/><Piece Extent="0 -1 0 -1 0 -1"/>
</PImageData></VTKFile>`,
	"text.pvd": `<VTKFile type="Collection"><Collection>
<DataSet timestep="0.5" file="whole.vti"/><DataSet timestep="1.5e+03" file="whole.vti"/>
</Collection></VTKFile>`,
	"text.vtk":        legacyText + legacyImage + "SCALARS v float 1\nLOOKUP_TABLE default\n" + rampText + "LOOKUP_TABLE t 1\n0 0 0 1\nCELL_DATA 2\nCOLOR_SCALARS c 1\n0 1\n",
	"text-extent.vtk": legacyText + "DATASET STRUCTURED_POINTS\nEXTENT 2 4 -1 0 0 1\nORIGIN 0 3 3\nSPACING 0.5 1 2\nPOINT_DATA 12\nSCALARS v float\n" + rampText,
	"text-rect.vtk": legacyText + "DATASET RECTILINEAR_GRID\nFIELD f 1\nTIME 1 1 double\n2.5\nDIMENSIONS 3 2 2\nX_COORDINATES 3 float\n1 1.5 2\nY_COORDINATES 2 float\n2 3\nZ_COORDINATES 2 int\n3 5\n" +
		"POINT_DATA 12\nFIELD f 1\nv 1 12 float\n" + rampText + "METADATA\nINFORMATION 1\nNAME UNITS_LABEL LOCATION vtkDataArray\nDATA m\n\n",
	"binary.vtk":        legacyBytes + legacyImage + "FIELD f 2\ns 1 2 string\n\xc1a\xc2bc\nv 1 12 float\n" + big(ramp) + "\nCELL_DATA 2\nSCALARS b bit\nLOOKUP_TABLE default\n\x80\n",
	"text.nrrd":         nrrdStart + "encoding: ascii\n" + nrrdPlace + "\n" + rampText,
	"text-hex.nrrd":     nrrdStart + "encoding: hex\n" + nrrdPlace + "\n" + wrapped(hex.EncodeToString([]byte(little(ramp)))),
	"raw.nrrd":          nrrdStart + "encoding: raw\nendian: big\nspacings: 0.5 1 2\naxis mins: 0.75 1.5 2\n\n" + big(ramp),
	"gzip.nrrd":         nrrdStart + nrrdPlace + "encoding: gzip\nline skip: 1\nbyte skip: 2\n\nskipped\n" + gzipped("12"+little(ramp)),
	"gzip-tail.nrrd":    nrrdStart + nrrdPlace + "encoding: gzip\nbyte skip: -1\n\n" + gzipped("123"+little(ramp)),
	"gzip-members.nrrd": nrrdStart + nrrdPlace + "encoding: gzip\n\n" + gzipped(little(ramp[:5])) + gzipped(little(ramp[5:])),
	"text-cells.nhdr":   nrrdStart + "encoding: raw\nendian: little\ncenters: cell cell node\naxis mins: 0.75 1.5 3\naxis maxs: 2.25 3.5 5\ndata file: ramp.dat\n",
	"text-tail.nhdr":    nrrdStart + nrrdPlace + "encoding: raw\nbyte skip: -1\ndata file: ./skip.dat\n",
	"text-list.nhdr":    nrrdStart + nrrdPlace + "encoding: raw\ndata file: LIST\nz1.dat\nz2.dat\n",
	"text-slices.nhdr":  nrrdStart + nrrdPlace + "encoding: raw\ndata file: z%d.dat 1 2 1\n",
	"text.mha":          metaStart + "BinaryData = False\nElementDataFile = LOCAL\n" + rampText,
	"raw.mha":           metaStart + "BinaryDataByteOrderMSB = True\nElementDataFile = LOCAL\n" + big(ramp),
	"zlib.mha":          metaStart + "CompressedData = True\nElementDataFile = LOCAL\n" + zlibbed(little(ramp)),
	"text-skip.mhd":     metaStart + "TransformMatrix = 1 0 0 0 1 0 0 0 1\nHeaderSize = 5\nElementDataFile = skip.dat\n",
	"text-gzip.mhd":     metaStart + "CompressedData = True\nElementDataFile = ramp.dat.gz\n",
	"text-list.mhd":     metaStart + "ElementDataFile = LIST 2D\nz1.dat\nz2.dat\n",
	"text-surplus.mhd":  strings.Replace(metaStart, "MET_FLOAT", "MET_FLOAT_ARRAY", 1) + "ElementDataFile = LIST\nz1.dat\nz2.dat\nz1.dat\nz2.dat\n",
	"text-slices.mhd":   metaStart + "ElementDataFile = z%d.dat\n",
	"text-plain.bov":    "DATA FILE: \"ramp.dat\"\nDATA SIZE: 3 2 2\nDATA FORMAT: FLOATS\nBRICK ORIGIN: 1 2 3\nBRICK SIZE: 1 1 2\n",
	"text.bov":          "# a comment\nTIME: 1.5e+03\nDATA_FILE: skip.dat\nBYTE_OFFSET: 5\nDATA_SIZE: 3 2 2\nDATA_FORMAT: FLOAT\nVARIABLE: v\nDATA_ENDIAN: LITTLE\nCENTERING: nodal\nBRICK_ORIGIN: 1 2 3\nBRICK_SIZE: 1 1 2\n",
}

// corners are the positions of every sample in pointSets, whose first array is 1 2 3 4.
var corners = [][3]float64{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1500}}

var pointSets = map[string]string{
	"text.vtu": `<VTKFile type="UnstructuredGrid"><UnstructuredGrid><Piece NumberOfPoints="4" NumberOfCells="1">
` + vtuPoints + `<Cells><DataArray type="Int64" Name="connectivity" format="ascii">0 1 2 3</DataArray>
<DataArray type="Int64" Name="offsets" format="ascii">4</DataArray><DataArray type="UInt8" Name="types" format="ascii">10</DataArray></Cells>
</Piece></UnstructuredGrid></VTKFile>`,
	"text-surplus.vtu": `<VTKFile type="UnstructuredGrid"><UnstructuredGrid><Piece NumberOfPoints="4" NumberOfCells="2">
` + vtuPoints + `<Cells><DataArray type="Int32" Name="connectivity">0 1 2 3</DataArray>
<DataArray type="Int32" Name="offsets">2 4</DataArray><DataArray type="UInt8" Name="types">3 3 3 3</DataArray></Cells>
</Piece></UnstructuredGrid></VTKFile>`,
	"text.vtp": `<VTKFile type="PolyData"><PolyData><Piece NumberOfPoints="4" NumberOfPolys="2">
` + vtuPoints + `<Polys><DataArray type="Int32" Name="connectivity" format="ascii">0 1 2 1 2 3</DataArray>
<DataArray type="Int32" Name="offsets" format="ascii">3 6</DataArray></Polys></Piece></PolyData></VTKFile>`,
	"text.vts":       `<VTKFile type="StructuredGrid"><StructuredGrid><Piece Extent="0 1 0 1 0 0">` + vtuPoints + `</Piece></StructuredGrid></VTKFile>`,
	"text-cells.vtk": legacyText + "DATASET UNSTRUCTURED_GRID\n" + legacyPoints + "CELLS 1 5\n4 0 1 2 3\nCELL_TYPES 1\n10\n" + legacyValues,
	"text-polys.vtk": legacyText + "DATASET POLYDATA\n" + legacyPoints + "POLYGONS 2 3\nOFFSETS vtktypeint64\n0 3\nCONNECTIVITY vtktypeint64\n0 1 2\n" + legacyValues,
	"text-grid.vtk":  legacyText + "DATASET STRUCTURED_GRID\nDIMENSIONS 2 1 2\n" + legacyPoints + legacyValues,
	"text.dump": strings.Repeat(dumpStart+"ITEM: BOX BOUNDS pp pp pp\n0 1\n0 1\n0 2\nITEM: ATOMS id element x y z q\n"+
		"7 H 0 0 0 1\n8 He 1 0 0 1\n9 Li 0 1 0 1\n6 Be 0 0 1.5e+03 1\n", 2),
	"text-tilted.dump": "ITEM: UNITS\nlj\nITEM: TIME\n0.5\n" + dumpStart + "ITEM: BOX BOUNDS xy xz yz pp pp pp\n-1 2 -1\n0 1 0\n0 1.5e+03 0\nITEM: ATOMS type xs ys zs\n" +
		"1 0 0 0\n2 0.5 0 0\n3 0.5 1 0\n4 0 0 1\n",
	"text-general.dump": dumpStart + "ITEM: BOX BOUNDS abc origin pp pp pp\n0 1 0 0\n1 0 0 0\n0 0 3000 -1.5e+03\nITEM: ATOMS type xsu ysu zsu\n" +
		"1 0 0 0.5\n2 0 1 0.5\n3 1 0 0.5\n4 0 0 1\n",
	"text.xyz":       strings.Repeat("4\na comment\nH 0 0 0\nHe 1 0 0\nLi 0 1 0\nBe 0 0 1.5e+03\n", 2),
	"text-blank.xyz": "4\n\n1 0 0 0 0.5\n2 1 0 0 0.5\n3 0 1 0 0.5\n4 0 0 1.5e+03 0.5\n",
	"text.extxyz": "4\nLattice=\"1 0 0 0 1 0 0 0 1\" Properties=Z:I:1:tag:S:1:pos:R:3:fixed:L:1:f:R:2 Time=2.5\n" +
		"1 a 0 0 0 T 1 2\n2 b 1 0 0 F 1 2\n3 c 0 1 0 tRUE 1 2\n4 d 0 0 1.5e+03 F 1 2\n",
	"frames.xyz.gz": gzipped(strings.Repeat("4\n\nH 0 0 0\nHe 1 0 0\nLi 0 1 0\nBe 0 0 1500\n", 3)),
}

var arrays = map[string]string{
	"c.npy":       npy("<f4", "False", "2, 2, 3", little(ramp)),
	"fortran.npy": npy(">f4", "True", "2, 2, 1, 3", big(ramp)),
	"points.npy":  npy("|u1", "True", "16, 3", little(ramp)),
}

// folder returns a new folder that holds the files.
func folder(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		write(dir, name, content)
	}
	return dir
}

func write(dir, name, content string) string {
	path := filepath.Join(dir, name)
	must(0, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func open(t testing.TB, path string) *dataset.Data {
	t.Helper()
	series, err := formats.Open([]string{path}, formats.Raw{})
	if err != nil {
		t.Fatal(err)
	}
	return must(series.Steps[0].Open())
}

// values returns all of a field.
func values(d *dataset.Data, name string) (all []float32, err error) {
	field := dataset.Field{Name: name}
	array, err := d.Resolve(field)
	if err != nil {
		return nil, err
	}
	if d.Kind == dataset.KindVolume {
		box := d.Grid.Samples(array.Association)
		all = make([]float32, box.Count())
		_, err = d.ReadBox(field, box, all)
		return all, err
	}
	for piece, size := range d.Sizes {
		part := make([]float32, size.Of(array.Association))
		if _, err := d.ReadRange(field, piece, 0, part); err != nil {
			return nil, err
		}
		all = append(all, part...)
	}
	return all, nil
}
