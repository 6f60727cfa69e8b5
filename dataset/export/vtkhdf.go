package export

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
)

func checkHDF() error { return h5.Available() }

// hdfFile is a VTKHDF file on its way: what the library lays out, and the values of each data set.
type hdfFile struct {
	h5.Layout
	blocks []block
}

func newHDFFile(kind string, version []int64) *hdfFile {
	f := &hdfFile{Layout: h5.Layout{Groups: []string{"VTKHDF", "VTKHDF/PointData", "VTKHDF/CellData", "VTKHDF/FieldData"}}}
	f.Attributes = []h5.NewAttribute{{Of: "VTKHDF", Name: "Version", Ints: version}, {Of: "VTKHDF", Name: "Type", Text: kind}}
	return f
}

// add adds a data set, whose shape is a list of tuples unless one is given.
func (f *hdfFile) add(group string, b block, shape ...int) {
	if shape == nil {
		shape = []int{b.tuples}
	}
	if b.Components > 1 {
		shape = append(shape, b.Components)
	}
	f.DataSets, f.blocks = append(f.DataSets, h5.NewDataSet{Path: "VTKHDF/" + group + b.Name, Type: b.Type, Shape: shape}), append(f.blocks, b)
}

func (f *hdfFile) addCount(name string, count int) { f.add("", blockOf(name, []int64{int64(count)})) }

// addArrays leaves out of the names what HDF5 would take for a path.
func (f *hdfFile) addArrays(blocks []block, shape func(block) []int) {
	taken := names{}
	for _, b := range blocks {
		group := map[dataset.Association]string{dataset.OnPoints: "PointData/", dataset.OnCells: "CellData/"}[b.Association]
		name := strings.NewReplacer("/", "_", "\x00", "_").Replace(b.Name)
		if name == "." {
			name = "_"
		}
		b.Name = taken.unique(group + name)
		f.add("", b, shape(b)...)
	}
}

func (f *hdfFile) write(w io.Writer) error {
	return f.Write(w, func(w io.Writer, set int) error { return f.blocks[set].write(w) })
}

// indexBlock writes indices in the 64 bits that readers expect.
func indexBlock(name string, values []int32) block {
	return block{dataset.Array{Name: name, Type: dataset.Int64, Components: 1}, len(values), func(w io.Writer) error { return writeFrom[int64](w, values, 0) }}
}

func writeHDFMesh(w *bufio.Writer, m *Mesh) error {
	cells, version := m.withFacesApart(), []int64{1, 0} // the oldest that will do, which the most programs read
	if cells.ends != nil {
		version = []int64{2, 5}
	}
	f := newHDFFile("UnstructuredGrid", version)
	if m.HasTime {
		f.add("FieldData/", blockOf("TimeValue", []float64{m.Time}))
	}
	f.addCount("NumberOfPoints", m.Points.Tuples())
	f.addCount("NumberOfCells", len(m.Types))
	f.addCount("NumberOfConnectivityIds", len(cells.Connectivity))
	f.add("", m.pointsBlock())
	f.add("", indexBlock("Connectivity", cells.Connectivity))
	f.add("", blockOf("Offsets", cells.Offsets))
	f.add("", blockOf("Types", view[uint8](m.Types)))
	if cells.ends != nil {
		all := make([]int64, len(cells.faces.Types))
		for i := range all {
			all[i] = int64(i)
		}
		f.addCount("NumberOfFaces", len(all))
		f.addCount("NumberOfFaceConnectivityIds", len(cells.faces.Connectivity))
		f.addCount("NumberOfPolyhedronToFaceIds", len(all))
		f.add("", indexBlock("FaceConnectivity", cells.faces.Connectivity))
		f.add("", blockOf("FaceOffsets", cells.faces.Offsets))
		f.add("", blockOf("PolyhedronToFaces", all))
		f.add("", blockOf("PolyhedronOffsets", cells.ends))
	}
	f.addArrays(m.blocks(), func(block) []int { return nil })
	return f.write(w)
}

func writeHDFGrid(w *bufio.Writer, g *Grid) error {
	f, extent := newHDFFile("ImageData", []int64{1, 0}), []int64{}
	if g.HasTime { // VTK 9.1 refuses a grid that has an array in its field data
		f.Attributes = append(f.Attributes, h5.NewAttribute{Of: "VTKHDF/FieldData", Name: "TimeValue", Numbers: []float64{g.Time}})
	}
	for axis := range 3 {
		extent = append(extent, int64(g.Points.Min[axis]), int64(g.Points.Max[axis]-1))
	}
	f.Attributes = append(f.Attributes,
		h5.NewAttribute{Of: "VTKHDF", Name: "WholeExtent", Ints: extent}, h5.NewAttribute{Of: "VTKHDF", Name: "Direction", Numbers: g.direction()},
		h5.NewAttribute{Of: "VTKHDF", Name: "Origin", Numbers: g.Origin[:]}, h5.NewAttribute{Of: "VTKHDF", Name: "Spacing", Numbers: g.Spacing[:]})
	f.addArrays(g.blocks(), func(b block) []int {
		dims := g.samples(b.Array).Dims()
		slices.Reverse(dims[:])
		return dims[:]
	})
	return f.write(w)
}
