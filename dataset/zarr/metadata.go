package zarr

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
)

// metadata describes a group, or an array, which has a shape.
type metadata struct {
	Version    int `json:"zarr_format"`
	Shape      []int
	Fill       json.RawMessage `json:"fill_value"`
	Attributes map[string]json.RawMessage

	// These are of version 2.
	Chunks     []int
	Dtype      any
	Order      string
	Separator  string `json:"dimension_separator"`
	Filters    []settings
	Compressor *settings

	// These are of version 3.
	DataType       any      `json:"data_type"`
	DimensionNames []string `json:"dimension_names"`
	Grid           stage    `json:"chunk_grid"`
	Keys           stage    `json:"chunk_key_encoding"`
	Codecs         []stage
	Transformers   []stage `json:"storage_transformers"`
}

// stage is a codec, or another of version 3's named settings.
type stage struct {
	Name     string
	Settings settings `json:"configuration"`
}

// settings has those of any stage.
type settings struct {
	ID, Endian, Separator string
	Order                 []int
	ElementSize           int
	ChunkShape            []int   `json:"chunk_shape"`
	Codecs                []stage `json:"codecs"`
	IndexCodecs           []stage `json:"index_codecs"`
	IndexLocation         string  `json:"index_location"`
}

var numpyType = regexp.MustCompile(`^([<>|])([biuf])([1248])$`)

// upgrade words an array of version 2 as one of version 3.
func (m *metadata) upgrade() {
	name, _ := m.Dtype.(string)
	parts := numpyType.FindStringSubmatch(name)
	if parts == nil {
		return
	}
	size, _ := strconv.Atoi(parts[3])
	m.DataType = fmt.Sprint(map[string]string{"b": "uint", "i": "int", "u": "uint", "f": "float"}[parts[2]], 8*size)
	m.Grid, m.Keys = stage{"regular", settings{ChunkShape: m.Chunks}}, stage{"v2", settings{Separator: m.Separator}}
	if m.Codecs = nil; m.Order == "F" {
		var reversed []int
		for a := range slices.Backward(m.Shape) {
			reversed = append(reversed, a)
		}
		m.Codecs = []stage{{"transpose", settings{Order: reversed}}}
	}
	m.Codecs = append(m.Codecs, stage{"bytes", settings{Endian: map[string]string{">": "big"}[parts[1]]}})
	for _, filter := range m.Filters {
		m.Codecs = append(m.Codecs, stage{filter.ID, filter})
	}
	if m.Compressor != nil {
		m.Codecs = append(m.Codecs, stage{m.Compressor.ID, *m.Compressor})
	}
}

// column returns all of the array in a folder. Its type is empty if the values are not real numbers.
func (m *metadata) column(folder string) (c dataset.Column, err error) {
	if m.Version == 2 {
		m.upgrade()
	}
	name, _ := m.DataType.(string)
	if c.Type = dataset.Type(strings.Replace(name, "bool", "uint8", 1)); c.Type.Size() == 0 {
		return dataset.Column{}, nil
	}
	if slices.ContainsFunc(m.Shape, func(n int) bool { return n < 0 || n > dataset.MaxSamples }) {
		return c, fmt.Errorf("it is corrupt: it has the shape %v", m.Shape)
	}
	c.Components, c.Chunked, c.Source = 1, true, folder
	a, err := m.array(folder, c.Type)
	if c.Open = a.open; errors.As(err, new(unsupported)) { // the other arrays may still be of use
		c.Open = columns.Failing(folder, 1, err).Open
		return c, nil
	}
	c.BigEndian = a.bigEndian
	return c, err
}

// unsupported names a feature.
type unsupported string

func (u unsupported) Error() string {
	return fmt.Sprintf("%s is not supported; save the array again with Zarr's default settings", string(u))
}

// fillBytes returns the value of chunks that were never written, as it would be stored.
func (m *metadata) fillBytes(t dataset.Type, bigEndian bool) []byte {
	fill := attributeOf(m.Fill, t)
	number := append(fill.Numbers, math.NaN())[0]
	var bits uint64
	switch given, err := hex.DecodeString(strings.TrimPrefix(fill.Text, "0x")); {
	case err == nil && len(given) == t.Size():
		bits = binary.BigEndian.Uint64(append(make([]byte, 8-len(given)), given...))
	case t == dataset.Float64:
		bits = math.Float64bits(number)
	case t == dataset.Float32:
		bits = uint64(math.Float32bits(float32(number)))
	case t == dataset.Float16:
		bits = uint64(float16.Fromfloat32(float32(number)).Bits())
	default:
		// Text keeps all the digits of the largest integers. Where it is no number, both give 0.
		signed, _ := strconv.ParseInt(string(m.Fill), 10, 64)
		unsigned, _ := strconv.ParseUint(string(m.Fill), 10, 64)
		bits = cmp.Or(unsigned, uint64(signed), map[string]uint64{"true": 1}[string(m.Fill)])
	}
	raw := binary.LittleEndian.AppendUint64(nil, bits)[:t.Size()]
	if bigEndian {
		slices.Reverse(raw)
	}
	return raw
}
