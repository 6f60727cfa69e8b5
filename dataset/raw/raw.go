// Package raw reads volumes that are nothing but their values, x fastest.
package raw

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// Spec describes a raw file. Dims and Type default to those in a name like fuel_64x64x64_uint8.raw,
// Endian to "little", and Spacing to 1.
type Spec struct {
	Dims            [3]int
	Type            string
	Endian          string
	Spacing, Origin [3]float64
	// Kind, unless empty, settles how to read a NumPy array that could be either a volume or particles.
	Kind dataset.Kind
}

// DescribesValues reports whether the spec gives anything that a file with a header states itself.
func (s Spec) DescribesValues() bool { return s != Spec{Kind: s.Kind} }

var (
	dimsInName = regexp.MustCompile(`(\d+)x(\d+)x(\d+)`)
	typeInName = regexp.MustCompile(`(?:^|[^a-z])(u?int(?:8|16|32|64)|float(?:16|32|64))(?:\D|$)`)
	aliases    = map[string]dataset.Type{
		"char": dataset.Int8, "uchar": dataset.Uint8, "byte": dataset.Uint8, "short": dataset.Int16, "ushort": dataset.Uint16,
		"int": dataset.Int32, "uint": dataset.Uint32, "half": dataset.Float16, "float": dataset.Float32, "double": dataset.Float64,
	}
)

// Open describes a raw file, whose size must be exactly that of its values.
func Open(path string, spec Spec) (*dataset.Data, error) {
	spec.complete(strings.ToLower(filepath.Base(path)))
	if spec.Dims == [3]int{} || spec.Type == "" {
		return nil, errors.New("a raw file does not state its size and type; name it like volume_256x256x128_float32.raw, or give --dims and --type, or dims and type under [data] in a job file")
	}
	column := dataset.Column{Type: cmp.Or(aliases[spec.Type], dataset.Type(spec.Type)), Components: 1, BigEndian: spec.Endian == "big"}
	if column.Type.Size() == 0 {
		return nil, fmt.Errorf("the type %q is not one of int8, uint8, int16, uint16, int32, uint32, int64, uint64, float16, float32 and float64", spec.Type)
	}
	if spec.Endian != "" && spec.Endian != "little" && spec.Endian != "big" {
		return nil, fmt.Errorf(`endian is %q, but must be "little" or "big"`, spec.Endian)
	}
	if err := dataset.CheckDims(spec.Dims); err != nil {
		return nil, err
	}
	file, err := stream.File(path)
	if err != nil {
		return nil, err
	}
	grid := dataset.Grid{Dims: spec.Dims, Origin: spec.Origin, Spacing: cmp.Or(spec.Spacing, [3]float64{1, 1, 1})}
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		file = file.Inflate(stream.Gzip)
	}
	want := int64(grid.Samples(dataset.OnPoints).Count() * column.Type.Size())
	if file, err = file.Measured(want); err != nil {
		return nil, err
	}
	if file.Size != want {
		return nil, fmt.Errorf("%d x %d x %d values of %s need %d bytes, but the file holds %d; it is truncated, or its dims or type are wrong",
			spec.Dims[0], spec.Dims[1], spec.Dims[2], column.Type, want, file.Size)
	}
	return file.Volume(grid, dataset.Identity, column, "", dataset.OnPoints)
}

// complete takes what is missing from the file's name.
func (s *Spec) complete(name string) {
	if all := dimsInName.FindAllStringSubmatch(name, -1); all != nil && s.Dims == [3]int{} {
		for a, digits := range all[len(all)-1][1:] {
			s.Dims[a], _ = strconv.Atoi(digits) // too many digits give the largest int, which is refused later
		}
	}
	if all := typeInName.FindAllStringSubmatch(name, -1); all != nil && s.Type == "" {
		s.Type = all[len(all)-1][1]
	}
}

// NamesSize reports whether a file's name holds a size such as 64x64x64.
func NamesSize(name string) bool { return dimsInName.MatchString(name) }
