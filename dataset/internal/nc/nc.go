// Package nc reads NetCDF files: classic, 64-bit offset, CDF-5 and NetCDF-4.
//
// The makers' library describes a file. Its values are read from where they lie if that is known, since the library
// reads on one thread, and in another process.
package nc

import (
	"fmt"
	"path"
	"time"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// Header is what the library says of a file. Names within groups are paths, such as "forecast/T".
type Header struct {
	Attributes
	Dimensions []Dimension
	Variables  []*Variable
}

// Dimension is a named axis.
type Dimension struct {
	Name      string
	Length    int
	Unlimited bool
}

// Attribute is text, or numbers of some type.
type Attribute struct {
	Text    string
	Numbers []float64
	Type    dataset.Type
}

// Attributes holds those of a file or a variable by name.
type Attributes map[string]Attribute

// Text returns an attribute's text, or "".
func (a Attributes) Text(name string) string { return a[name].Text }

// Number returns the first number of an attribute, if it has one.
func (a Attributes) Number(name string) (float64, bool) {
	if numbers := a[name].Numbers; len(numbers) > 0 {
		return numbers[0], true
	}
	return 0, false
}

// Variable is an array, whose last dimension runs fastest.
type Variable struct {
	Name string
	Attributes
	Dimensions []Dimension
	// Type is empty for strings and the user's own types, and Uint8 for characters, which are marked by IsText.
	Type   dataset.Type
	IsText bool
	// IsChunked says that it is stored in boxes.
	IsChunked bool
	// ID is the library's number for it in its group.
	ID int32
	// Values is set only in a file that [NewFile] makes.
	Values *dataset.Column

	file *File
}

var types = [...]dataset.Type{
	1: dataset.Int8, dataset.Uint8, dataset.Int16, dataset.Int32, dataset.Float32, dataset.Float64,
	dataset.Uint8, dataset.Uint16, dataset.Uint32, dataset.Int64, dataset.Uint64,
}

func typeOf(number int32) dataset.Type {
	if number < 0 || int(number) >= len(types) {
		return ""
	}
	return types[number]
}

// IsNumeric reports whether the variable exists and holds numbers.
func (v *Variable) IsNumeric() bool { return v != nil && v.Type != "" && !v.IsText }

// Group returns the path of the variable's group, which is empty for the root.
func (v *Variable) Group() string {
	group, _ := path.Split(v.Name)
	return group[:max(0, len(group)-1)]
}

// Shape returns the lengths of the variable's dimensions.
func (v *Variable) Shape() []int {
	shape := make([]int, len(v.Dimensions))
	for i, d := range v.Dimensions {
		shape[i] = d.Length
	}
	return shape
}

// Count returns the number of the variable's values.
func (v *Variable) Count() int {
	count := 1
	for _, d := range v.Dimensions {
		count *= d.Length
	}
	return count
}

// File is a NetCDF file as it was when it was opened. It holds nothing open, and must not be changed.
type File struct {
	Header
	// Memo is for what the readers of conventions work out from it.
	Memo recent.Memo

	version
	source     stream.Source
	layout     *layout // nil for NetCDF-4
	variables  map[string]*Variable
	dimensions map[string]Dimension
}

var files recent.Files[*File]

// Open describes a file, and refuses one that is shorter than its header says.
func Open(path string) (*File, error) {
	return files.Get(path, func() (f *File, err error) {
		f = &File{version: version{path, time.Now().UnixNano()}}
		if f.layout, err = readLayout(path); err != nil {
			return nil, err
		}
		if f.source, err = stream.File(path); err != nil {
			return nil, err
		}
		if f.Header, err = describe(f.version); err != nil {
			return nil, err
		}
		if f.layout != nil {
			if err := f.layout.reconcile(&f.Header); err != nil {
				return nil, err
			}
		}
		return f, f.index()
	})
}

// NewFile returns a file of another format that has NetCDF's model. Each numeric variable must have its Values.
func NewFile(path string, h Header) (*File, error) {
	f := &File{Header: h, version: version{Path: path}}
	return f, f.index()
}

func (f *File) index() error {
	f.variables, f.dimensions = map[string]*Variable{}, map[string]Dimension{}
	for _, d := range f.Dimensions {
		f.dimensions[d.Name] = d
	}
	for _, v := range f.Variables {
		v.file, f.variables[v.Name] = f, v
		count := 1.0
		for _, n := range v.Shape() {
			count *= float64(max(uint(n), 1))
		}
		if count > 1<<56 {
			return fmt.Errorf("the file is corrupt: %q claims %.3g values", v.Name, count)
		}
	}
	return nil
}

// Variable returns the variable of that name, or nil.
func (f *File) Variable(name string) *Variable { return f.variables[name] }

// Dimension returns the one of that name, or the zero Dimension.
func (f *File) Dimension(name string) Dimension { return f.dimensions[name] }

// Length returns that of a dimension, or 0 if there is none of that name.
func (f *File) Length(dimension string) int { return f.dimensions[dimension].Length }
