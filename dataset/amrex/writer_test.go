package amrex_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
)

// style is one way to write the same plotfile: the domain from -1 to 1 along each axis, in 4 cells, then 8, then 32.
type style struct {
	dimensions, version, ghosts, first int
	single, bigEndian, nodal, packed   bool
}

var (
	refinements = []int{1, 2, 8}
	// Each box is from and up to along x, and then along the other axes.
	boxes = [][][4]int{{{0, 2, 0, 4}, {2, 4, 0, 4}}, {{2, 5, 2, 6}, {5, 8, 2, 6}}, {{12, 20, 12, 16}}}
)

func linear(p [3]float64) float64 { return 5 + p[0] + 2*p[1] + 4*p[2] }

func (s style) list(separator string, of func(axis int) any) string {
	var words []string
	for a := range s.dimensions {
		words = append(words, fmt.Sprint(of(a)))
	}
	return strings.Join(words, separator)
}

// samples returns a box as the file numbers it.
func (s style) samples(level int, b [4]int, ghosts int) dataset.Box {
	box := dataset.Box{Max: [3]int{1, 1, 1}}
	for a := range s.dimensions {
		shift := s.first * refinements[level]
		if box.Min[a], box.Max[a] = b[2*min(a, 1)]+shift-ghosts, b[2*min(a, 1)+1]+shift+ghosts; s.nodal {
			box.Max[a]++
		}
	}
	return box
}

func (s style) box(b dataset.Box) string {
	return fmt.Sprintf("((%s) (%s) (%s))", s.list(",", func(a int) any { return b.Min[a] }), s.list(",", func(a int) any { return b.Max[a] - 1 }),
		s.list(",", func(int) any { return map[bool]int{true: 1}[s.nodal] }))
}

func (s style) number() string {
	if s.single {
		return "((8, (32 8 23 0 1 9 0 127)),(4, (" + map[bool]string{true: "1 2 3 4", false: "4 3 2 1"}[s.bigEndian] + ")))"
	}
	return "((8, (64 11 52 0 1 12 0 1023)),(8, (" + map[bool]string{true: "1 2 3 4 5 6 7 8", false: "8 7 6 5 4 3 2 1"}[s.bigEndian] + ")))"
}

func (s style) put(out *bytes.Buffer, order binary.ByteOrder, v float64) {
	var value any = v
	if s.single {
		value = float32(v)
	}
	_ = binary.Write(out, order, value) // a buffer cannot fail
}

// files returns the plotfile, with the fields "twice" and "linear f", and the species "ions".
func (s style) files() map[string]string {
	files, cellCentred := map[string]string{}, s
	cellCentred.nodal = false
	all := func(v any) string { return s.list(" ", func(int) any { return v }) + " \n" }
	header := fmt.Sprintf("HyperCLaw-V1.1\n2\ntwice\nlinear f\n%d\n0.25\n2\n%s%s2 4 \n", s.dimensions, all(-1), all(1))
	for l, r := range refinements {
		header += cellCentred.box(cellCentred.samples(l, [4]int{0, 4 * r, 0, 4 * r}, 0)) + " "
	}
	header += "\n10 20 80 \n" + all(0.5) + all(0.25) + all(0.0625) + "0\n0\n"
	for l := range refinements {
		header += fmt.Sprintf("%d %d 0.25\n10\n%sLevel_%[1]d/Cell\n", l, len(boxes[l]), strings.Repeat("-1 1\n", s.dimensions*len(boxes[l])))
		s.writeLevel(files, l)
	}
	files["Header"] = header
	s.writeIons(files)
	return files
}

func (s style) writeLevel(files map[string]string, l int) {
	var listed, places string
	var values bytes.Buffer
	order := map[bool]binary.ByteOrder{true: binary.BigEndian, false: binary.LittleEndian}[s.bigEndian]
	for _, b := range boxes[l] {
		listed, places = listed+s.box(s.samples(l, b, 0))+"\n", places+fmt.Sprintf("FabOnDisk: Cell_D_00000 %d\n", values.Len())
		stored := s.samples(l, b, s.ghosts)
		if s.version == 1 {
			fmt.Fprintf(&values, "FAB %s%s 2\n", s.number(), s.box(stored))
		}
		for _, factor := range []float64{2, 1} {
			for at := range stored.All() {
				var p [3]float64
				for a := range s.dimensions {
					p[a] = (float64(at[a]-s.first*refinements[l])+map[bool]float64{false: 0.5}[s.nodal])/2/float64(refinements[l]) - 1
				}
				s.put(&values, order, factor*linear(p))
			}
		}
	}
	ghosts, n := fmt.Sprint(s.ghosts), len(boxes[l])
	if s.ghosts > 1 {
		ghosts = "(" + s.list(",", func(int) any { return s.ghosts }) + ")"
	}
	ranges := map[int]string{2: "", 4: "0,0,\n9,9,\n"}
	ranges[1] = strings.Repeat(fmt.Sprintf("%d,2\n%s\n", n, strings.Repeat("0,0,\n", n)), 2)
	ranges[3] = ranges[1]
	text := fmt.Sprintf("%d\n1\n2\n%s\n(%d 0\n%s)\n%[3]d\n%[5]s\n%s", s.version, ghosts, n, listed, places, ranges[s.version])
	if s.version > 1 {
		text += s.number() + "\n"
	}
	files[fmt.Sprintf("Level_%d/Cell_H", l)], files[fmt.Sprintf("Level_%d/Cell_D_00000", l)] = text, values.String()
}

// writeIons puts ions 1 and 2 on level 0, and ion 3 on level 1. Ion n is at n/4 along each axis, of mass 10n and charge -n.
func (s style) writeIons(files map[string]string) {
	for l, ions := range [][]int32{{1, 2}, {3}} {
		var out bytes.Buffer
		for _, n := range ions {
			record := []int32{n, 7, -n}
			if s.packed {
				record = []int32{-1 << 31, n<<24 | 7, -n}
			}
			_ = binary.Write(&out, binary.LittleEndian, record)
		}
		for _, n := range ions {
			for range s.dimensions {
				s.put(&out, binary.LittleEndian, float64(n)/4)
			}
			s.put(&out, binary.LittleEndian, float64(10*n))
		}
		files[fmt.Sprintf("ions/Level_%d/DATA_%0*d", l, 5-l, 3)] = out.String()
	}
	files["ions/Header"] = fmt.Sprintf("Version_Two_Dot_%s_%s\n%d\n1\nmass\n1\ncharge\n1\n3\n4\n1\n2\n1\n0 0 0\n3 2 0\n3 1 0\n",
		map[bool]string{true: "One", false: "Zero"}[s.packed], map[bool]string{true: "single", false: "double"}[s.single], s.dimensions)
}

func write(t testing.TB, folder string, files map[string]string) string {
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}
