package gadget

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/internal/h5"
)

const countsName = "NumPart_ThisFile"

var isHDF5Snapshot = h5.Marked(func(root *h5.Object) bool {
	header, err := root.Get("Header")
	return err == nil && header.HasAttr(countsName)
})

func readHDF5(path string) (*part, error) {
	const mostTypes = 64
	root, err := h5.Open(path)
	if err != nil {
		return nil, err
	}
	header, err := root.Get("Header")
	if err != nil {
		return nil, err
	}
	p := &part{path: path, counts: header.Attr(countsName).Ints(), totals: header.Attr("NumPart_Total").Ints(), masses: header.Attr("MassTable").Numbers}
	if len(p.counts) == 0 || len(p.counts) > mostTypes {
		return nil, errors.New("its " + countsName + " is not a list of counts")
	}
	p.files, _ = header.Attr("NumFilesPerSnapshot").Int()
	p.time, _ = header.Attr("Time").Number()
	axes, _ := header.Attr("Dimension").Int()
	if size := header.Attr("BoxSize").Numbers; len(size) > 0 {
		for a := range min(3, cmp.Or(axes, 3)) {
			p.box[a] = size[min(a, len(size)-1)]
		}
	}
	p.lengthUnits = lengthUnits(root, header)
	p.blocks = func(kind int) ([]block, error) { return hdf5Blocks(root, kind, p.counts[kind]) }
	return p, nil
}

func hdf5Blocks(root *h5.Object, kind, count int) (blocks []block, err error) {
	group, err := root.Find(fmt.Sprint("PartType", kind))
	if group == nil { // an excerpt may leave a type out, and keep the header
		return nil, err
	}
	err = group.Walk(func(o *h5.Object) error {
		name := strings.TrimPrefix(o.Path, group.Path+"/")
		fits := len(o.Shape) > 0 && (o.Shape[0] == count || name == positionsName && len(o.Shape) == 1 && o.Shape[0] == 3*count)
		switch {
		case name == positionsName && o.Err() == nil && (!fits || o.Type == ""):
			return fmt.Errorf("%s has the shape %v, but the header counts %d particles", o.Path, o.Shape, count)
		case !fits || o.Type == "" || o.Count() == 0:
			return o.Err()
		}
		column, err := o.Column(o.Count() / count)
		blocks = append(blocks, block{name, column})
		return err
	})
	return blocks, err
}

// lengthUnits names the unit of positions, if the file states one that astronomers have a name for. All but SWIFT
// leave the Hubble parameter in it.
func lengthUnits(root, header *h5.Object) string {
	var centimetres, hubble float64
	for _, name := range []string{"Header", "Parameters", "Units"} {
		if group, err := root.Get(name); err == nil {
			for _, attribute := range []string{"UnitLength_in_cm", "UnitLength_In_CGS"} {
				if length, ok := group.Attr(attribute).Number(); ok {
					centimetres = length
				}
			}
			if h, ok := group.Attr("HubbleParam").Number(); ok {
				hubble = h
			}
			if length, ok := group.Attr("Unit length in cgs (U_L)").Number(); ok {
				centimetres, hubble = length, 1
			}
		}
	}
	const parsec = 3.0857e18
	for name, length := range map[string]float64{"km": 1e5, "au": 1.496e13, "pc": parsec, "kpc": 1e3 * parsec, "Mpc": 1e6 * parsec, "Gpc": 1e9 * parsec} {
		if math.Abs(centimetres/length-1) < 1e-3 {
			if hubble > 0 && hubble < 1 && !header.HasAttr("UnitLength_In_CGS") { // GIZMO has divided that one by it
				return name + "/h"
			}
			return name
		}
	}
	return ""
}
