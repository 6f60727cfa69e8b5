package export

import (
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

func (f *hdfFile) addCount(name string, count int) { f.add("", fixed(name, int64(count))) }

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

func (f *hdfFile) file() file {
	return file{f.blocks, func(w io.Writer, put func(int) error) error {
		return f.Write(w, func(_ io.Writer, set int) error { return put(set) })
	}}
}

// addLists adds the offsets of some lists, which begin with a 0 of their own.
func (f *hdfFile) addLists(name string, offsets []int64, before Count, lists int) {
	b := indexBlock(name, dataset.Int64, offsets[1:], -int64(before.Corners)).among(before.Cells, 1+lists)
	b.lead = make([]byte, b.tupleBytes())
	f.add("", b)
}

// addCells adds indices in the 64 bits that readers expect.
func (f *hdfFile) addCells(prefix string, cells *dataset.Cells, before, all Count) {
	f.add("", indexBlock(prefix+"Connectivity", dataset.Int64, cells.Connectivity, 0).among(before.Corners, all.Corners))
	f.addLists(prefix+"Offsets", cells.Offsets, before, all.Cells)
}

func planHDFMesh(s *Section) (file, error) {
	cells, version := s.withFacesApart(s.All.Polyhedra > 0), []int64{1, 0} // the oldest that will do, which the most programs read
	if s.All.Polyhedra > 0 {
		version = []int64{2, 5}
	}
	f := newHDFFile("UnstructuredGrid", version)
	if s.HasTime {
		f.add("FieldData/", fixed("TimeValue", s.Time))
	}
	f.addCount("NumberOfPoints", s.All.Points)
	f.addCount("NumberOfCells", s.All.Cells.Cells)
	f.addCount("NumberOfConnectivityIds", s.All.Cells.Corners)
	f.add("", s.pointsBlock())
	f.addCells("", &cells.Cells, s.Before.Cells, s.All.Cells)
	f.add("", s.typesBlock("Types"))
	if before, all := s.Before.Faces, s.All.Faces; s.All.Polyhedra > 0 {
		faces := make([]int64, len(cells.faces.Types))
		for i := range faces {
			faces[i] = int64(before.Cells + i)
		}
		f.addCount("NumberOfFaces", all.Cells)
		f.addCount("NumberOfFaceConnectivityIds", all.Corners)
		f.addCount("NumberOfPolyhedronToFaceIds", all.Cells)
		f.addCells("Face", &cells.faces, before, all)
		f.add("", blockOf("PolyhedronToFaces", faces).among(before.Cells, all.Cells))
		f.addLists("PolyhedronOffsets", cells.ends, Count{s.Before.Cells.Cells, before.Cells}, s.All.Cells.Cells)
	}
	f.addArrays(s.blocks(), func(block) []int { return nil })
	return f.file(), nil
}

func planHDFGrid(g *Grid) file {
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
	return f.file()
}
