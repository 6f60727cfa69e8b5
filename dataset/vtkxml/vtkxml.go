// Package vtkxml reads VTK's XML formats: .vti, .vtr, .vts, .vtu and .vtp, their parallel forms,
// the composites .vtm, .vtpd, .vtpc and .vthb, and .pvd.
package vtkxml

import (
	"fmt"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
)

// Open describes a file of any of the types but .pvd. The choice is among the blocks of a composite.
func Open(path string, choice dataset.Choice) (*dataset.Data, error) {
	doc, err := load(path)
	if err != nil {
		return nil, err
	}
	doc.choice = choice
	return doc.open()
}

func load(path string) (*document, error) {
	doc, err := parse(path)
	if err != nil {
		return nil, err
	}
	return doc, doc.checkEncoding()
}

func (d *document) kind() string { return d.root.word("type") }

// body is the element that holds the pieces.
func (d *document) body() *element { return d.root.child(d.kind()) }

func (d *document) open() (data *dataset.Data, err error) {
	var read func() (*dataset.Data, error)
	switch d.kind() {
	case "ImageData", "RectilinearGrid", "PImageData", "PRectilinearGrid":
		read = d.volume
	case "UnstructuredGrid", "PolyData", "StructuredGrid":
		read = d.pointSet
	case "PUnstructuredGrid", "PPolyData", "PStructuredGrid":
		read = d.parallelPointSet
	case "vtkOverlappingAMR", "vtkHierarchicalBoxDataSet", "vtkNonOverlappingAMR":
		return d.adaptive()
	default:
		if read = d.blocksOfComposite; !d.composite() {
			return nil, fmt.Errorf("the VTK type %.40q is not supported; images, grids, polygonal data and multiblock sets of them are", d.kind())
		}
	}
	if d.body().all("Piece") == nil && !d.composite() {
		return nil, fmt.Errorf("it has no <Piece> within <%s>", d.kind())
	}
	if data, err = read(); err != nil {
		return nil, err
	}
	return data, d.readTime(&data.Header)
}

// readTime takes the time from the field data, where ParaView and VisIt keep it. A composite has that beside its body.
func (d *document) readTime(h *dataset.Header) error {
	for _, e := range append(d.root.child("FieldData").all("DataArray"), d.body().child("FieldData").all("DataArray")...) {
		if name := e.get("Name"); name != "TimeValue" && name != "TIME" || e.word("type") == "String" {
			continue
		}
		column, n, err := d.column(e, anyLength)
		if err != nil || n != 1 {
			return err
		}
		time, err := dataset.ReadColumn[float64](column, 1)
		if err != nil {
			return err
		}
		h.Time, h.HasTime = time[0], true
	}
	return nil
}

// eachArray visits the numeric arrays of a piece, or with the prefix "P" those that a parallel file declares.
func eachArray(piece *element, prefix string, visit func(*element, dataset.Association) error) error {
	count := 0
	for _, group := range []struct {
		name string
		on   dataset.Association
	}{{"PointData", dataset.OnPoints}, {"CellData", dataset.OnCells}} {
		for _, e := range piece.child(prefix + group.name).children {
			if !strings.HasSuffix(e.name, "Array") || e.word("type") == "String" {
				continue
			}
			if count++; count > dataset.MaxArrays {
				return fmt.Errorf("it passes the limit of %d arrays", dataset.MaxArrays)
			}
			if err := visit(e, group.on); err != nil {
				return err
			}
		}
	}
	return nil
}

// arrays finds the point and cell data of a piece.
func (d *document) arrays(piece *element, size dataset.Size) (arrays []dataset.Array, columns []dataset.Column, err error) {
	err = eachArray(piece, "", func(e *element, on dataset.Association) error {
		column, _, err := d.column(e, size.Of(on))
		arrays, columns = append(arrays, column.Describe(e.get("Name"), on)), append(columns, column)
		// An array that shapes curved cells may have any name, so it also gets the one that they are drawn by.
		group, role := "PointData", dataset.WeightsArray
		if on == dataset.OnCells {
			group, role = "CellData", dataset.DegreesArray
		}
		if name := piece.child(group).get(role); name != "" && name != role && name == e.get("Name") {
			arrays, columns = append(arrays, column.Describe(role, on)), append(columns, column)
		}
		return err
	})
	return arrays, columns, err
}
