package gadget

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// The binary formats are Fortran's records, each between two copies of its length. Format 2 has a short record with a
// label before each. A record holds one array for all the types that have it, one type after another.

const (
	headerBytes = 256
	markerBytes = 4
	labelBytes  = 8
	types       = 6
)

type binaryHeader struct {
	Counts         [types]uint32
	Masses         [types]float64
	Time, _        float64
	_, _           int32
	Totals         [types]uint32
	Cooling, Files int32
	Box            float64
}

// records goes through a file.
type records struct {
	rest      stream.Source
	order     binary.ByteOrder
	hasLabels bool
}

var errNotGadget = errors.New("it does not start as a Gadget snapshot does")

// startBinary reads the header, and returns the records that follow it.
func startBinary(path string) (r *records, h binaryHeader, err error) {
	file, err := stream.File(path)
	if err != nil {
		return nil, h, err
	}
	first, err := file.Head(markerBytes)
	if err != nil {
		return nil, h, err
	}
	r = &records{rest: file, order: binary.LittleEndian}
	if r.order.Uint32(first) > headerBytes {
		r.order = binary.BigEndian
	}
	r.hasLabels = r.order.Uint32(first) == labelBytes
	_, record, err := r.next()
	if err != nil || record.Size != headerBytes {
		return nil, h, errNotGadget
	}
	raw, err := record.Head(headerBytes)
	if err != nil {
		return nil, h, err
	}
	return r, h, binary.Read(bytes.NewReader(raw), r.order, &h)
}

func (r *records) next() (label string, record stream.Source, err error) {
	if r.hasLabels {
		if record, err = r.record(); err != nil {
			return "", record, err
		}
		text, err := record.Head(4)
		if err != nil {
			return "", record, err
		}
		label = strings.Trim(string(text), " \x00")
	}
	record, err = r.record()
	return label, record, err
}

func (r *records) record() (record stream.Source, err error) {
	before, err := r.rest.Head(markerBytes)
	if err != nil {
		return record, err
	}
	size := int64(r.order.Uint32(before))
	after, err := r.rest.From(markerBytes + size).Head(markerBytes)
	if err != nil {
		return record, err
	}
	if !bytes.Equal(before, after) {
		return record, fmt.Errorf("it is corrupt: a record starts with the length %d, but ends with %d", size, r.order.Uint32(after))
	}
	record, r.rest = r.rest.Section(markerBytes, size), r.rest.From(size+2*markerBytes)
	return record, nil
}

// hdf5Names gives the arrays the names that Gadget has for them in HDF5.
var hdf5Names = map[string]string{
	"POS": positionsName, "VEL": "Velocities", "ID": idsName, "MASS": massesName, "U": "InternalEnergy", "RHO": "Density",
	"NE": "ElectronAbundance", "NH": "NeutralHydrogenAbundance", "HSML": "SmoothingLength", "SFR": "StarFormationRate",
	"AGE": "StellarFormationTime", "Z": "Metallicity", "POT": "Potential", "ACCE": "Acceleration",
}

// holders returns the types that have an array, or nil if that is not known.
func (h binaryHeader) holders(label string) []int {
	switch label {
	case "POS", "VEL", "ID", "POT", "ACCE":
		return []int{0, 1, 2, 3, 4, 5}
	case "U", "RHO", "NE", "NH", "HSML", "SFR":
		return []int{0}
	case "AGE":
		return []int{4}
	case "Z":
		return []int{0, 4}
	}
	var unequal []int
	for kind, mass := range h.Masses {
		if label == "MASS" && mass == 0 {
			unequal = append(unequal, kind)
		}
	}
	return unequal
}

func (h binaryHeader) count(kinds []int) (sum int64) {
	for _, kind := range kinds {
		sum += int64(h.Counts[kind])
	}
	return sum
}

// order lists the records of format 1, as far as all codes agree on them. Those without particles are not written.
func (h binaryHeader) order() (labels []string) {
	all := []string{"POS", "VEL", "ID", "MASS", "U", "RHO", "HSML"}
	if h.Cooling != 0 {
		all = append(all[:6], "NE", "NH", "HSML")
	}
	for _, label := range all {
		if h.count(h.holders(label)) > 0 {
			labels = append(labels, label)
		}
	}
	return labels
}

func readBinary(path string) (*part, error) {
	r, h, err := startBinary(path)
	if err != nil {
		return nil, err
	}
	p := &part{path: path, masses: h.Masses[:], files: int(h.Files), time: h.Time, box: [3]float64{h.Box, h.Box, h.Box}}
	for kind := range types {
		p.counts, p.totals = append(p.counts, int(h.Counts[kind])), append(p.totals, int(h.Totals[kind]))
	}
	const mostRecords = 256
	var blocks [types][]block
	order := h.order()
	for i := 0; r.rest.Size > 0 && i < mostRecords; i++ {
		label, record, err := r.next()
		if err != nil {
			return nil, err
		}
		if !r.hasLabels && i < len(order) {
			label = order[i]
		}
		if err := h.split(label, record, r.order, &blocks); err != nil {
			return nil, err
		}
	}
	p.blocks = func(kind int) ([]block, error) {
		if len(blocks[kind]) == 0 {
			return nil, errors.New("the file is truncated: it ends after its header")
		}
		return append([]block(nil), blocks[kind]...), nil
	}
	return p, nil
}

// split hands each type its part of a record. The record's size says whether the values have 4 bytes or 8.
func (h binaryHeader) split(label string, record stream.Source, order binary.ByteOrder, blocks *[types][]block) error {
	holders := h.holders(label)
	column := dataset.Column{Components: cmp.Or(map[string]int{"POS": 3, "VEL": 3, "ACCE": 3}[label], 1), BigEndian: order == binary.BigEndian}
	choices := []dataset.Type{dataset.Float32, dataset.Float64}
	if label == "ID" {
		choices = []dataset.Type{dataset.Uint32, dataset.Uint64}
	}
	for _, t := range choices {
		if record.Size == h.count(holders)*int64(column.Components*t.Size()) {
			column.Type = t
		}
	}
	if column.Type == "" && label == "POS" {
		return fmt.Errorf("it is corrupt: its header counts %d particles, but their positions take %d bytes", h.count(holders), record.Size)
	}
	for _, kind := range holders {
		count := int(h.Counts[kind])
		if column.Type == "" || count == 0 { // codes add records of their own, which are passed over
			continue
		}
		placed, err := record.Column(column, count)
		if err != nil {
			return err
		}
		blocks[kind] = append(blocks[kind], block{hdf5Names[label], placed})
		record = record.From(int64(count * column.Components * column.Type.Size()))
	}
	return nil
}
