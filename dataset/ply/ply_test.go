package ply_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset/internal/expected"
	"github.com/oriel-hpc/oriel/dataset/internal/readtest"
)

type sample struct {
	header string
	// records holds the values in the types that the header gives.
	records [][]any
	want    string
}

func (s sample) as(format string) string {
	content := []byte("ply\nformat " + format + " 1.0\ncomment by a test\n" + s.header + "end_header\n")
	for _, record := range s.records {
		if format == "ascii" {
			content = append(content, strings.NewReplacer("[", "", "]", "").Replace(fmt.Sprintln(record...))...)
			continue
		}
		for _, value := range record {
			content, _ = binary.Append(content, map[bool]binary.ByteOrder{true: binary.BigEndian, false: binary.LittleEndian}[strings.Contains(format, "big")], value)
		}
	}
	return string(content)
}

// square has four vertices, whose properties are in an unusual order, and then other elements.
func square(header, want string, records ...[]any) sample {
	vertices := [][]any{{float32(0), int8(-1), 0.0, float32(0)}, {float32(1), int8(2), 0.0, float32(0)}, {float32(1), int8(3), 1.0, float32(0)}, {float32(0), int8(4), 1.0, float32(5)}}
	kind := map[bool]string{true: "particles", false: "mesh"}[records == nil]
	return sample{
		"element vertex 4\nproperty float x\nproperty char heat\nproperty float64 y\nproperty float32 z\n" + header,
		append(vertices, records...), kind + " [0 0 0 1 0 0 1 1 0 0 1 5] " + want,
	}
}

var samples = []sample{
	square("element face 0\nproperty list uchar int vertex_indices\n", "heat=[-1 2 3 4]"),
	square("element face 2\nproperty ushort part\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord\n",
		"5 [0 1 2] 5 [0 2 3] heat=[-1 2 3 4] part=[300 7]",
		[]any{uint16(300), uint8(3), []int32{0, 1, 2}, uint8(1), float32(0.5)}, []any{uint16(7), uint8(3), []int32{0, 2, 3}, uint8(1), float32(1)}),
	square("element material 1\nproperty list int uchar name\nelement face 2\nproperty list uint8 uint32 vertex_index\nproperty double area\n",
		"9 [0 1 2 3] 5 [0 2 3] heat=[-1 2 3 4] area=[1.5 2]",
		[]any{int32(2), []uint8{65, 66}}, []any{uint8(4), []uint32{0, 1, 2, 3}, 1.5}, []any{uint8(3), []uint32{0, 2, 3}, 2.0}),
	square("element tristrips 1\nproperty list int int vertex_indices\n", "6 [0 1 3 2] 6 [1 2 3] heat=[-1 2 3 4]", []any{int32(8), []int32{0, 1, 3, 2, -1, 1, 2, 3}}),
	square("element edge 2\nproperty int vertex1\nproperty int vertex2\n", "3 [0 2] 3 [1 3] heat=[-1 2 3 4]", []any{int32(0), int32(2)}, []any{int32(1), int32(3)}),
}

var encodings = []string{"ascii", "binary_little_endian", "binary_big_endian"}

func TestPublicFiles(t *testing.T) { expected.Check(t, "surfaces/cavity_scalar.ply") }

func TestEveryEncoding(t *testing.T) {
	for _, s := range samples {
		readtest.CheckText(t, "a.ply", s.as("ascii"), s.want)
		for _, format := range encodings {
			readtest.Check(t, "a.ply", s.as(format), s.want)
			readtest.Check(t, "a.ply.gz", readtest.Gzip(s.as(format)), s.want)
			readtest.Check(t, "unnamed", strings.Replace(s.as(format), "end_header\n", "end_header\r\n", 1), s.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"vertex 4", "vertex 5", "vertex 5 of 5"}, {"float x", "float w", "no property x"}, {"char heat", "text heat", `type "text"`},
		{"ascii", "binary", `format "binary"`}, {"3 0 2 3", "3 0 2 9", "point 9"}, {"3 0 2 3", "3 0 2 -3", "not a point number"}, {"vertex_indices", "corners", "no list vertex_indices"},
	} {
		readtest.Refuses(t, "a.ply", strings.Replace(samples[1].as("ascii"), c[0], c[1], 1), c[2])
	}
	readtest.Refuses(t, "a.ply", strings.Replace(samples[1].as(encodings[1]), "vertex 4", "vertex 2000000000", 1), "truncated")
	for _, format := range encodings {
		readtest.Truncate(t, "a.ply", samples[1].as(format))
		readtest.Truncate(t, "a.ply", samples[2].as(format))
	}
}

func FuzzPLY(f *testing.F) {
	var seeds []string
	for _, s := range samples {
		seeds = append(seeds, s.as(encodings[0]), s.as(encodings[1]))
	}
	readtest.Fuzz(f, "a.ply", seeds...)
}
