package dataset

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func cellsFrom(x, y, z, nx, ny, nz int) Box {
	return Box{Min: [3]int{x, y, z}, Max: [3]int{x + nx, y + ny, z + nz}}
}

// randomTree refines blocks of 4 x 4 x depth cells at random, and keeps the refined ones if nested.
func randomTree(random *rand.Rand, depth int, ratios [][3]int, nested bool) (blocks []Block) {
	var grow func(level int, at [3]int)
	grow = func(level int, at [3]int) {
		refined := level < len(ratios) && random.IntN(3) > 0
		if nested || !refined {
			blocks = append(blocks, Block{level, cellsFrom(4*at[0], 4*at[1], depth*at[2], 4, 4, depth)})
		}
		if refined {
			r := ratios[level]
			for child := range cellsFrom(at[0]*r[0], at[1]*r[1], at[2]*r[2], r[0], r[1], r[2]).All() {
				grow(level+1, child)
			}
		}
	}
	for at := range cellsFrom(0, 0, 0, 3, 2, 1).All() {
		grow(0, at)
	}
	return blocks
}

func TestLeavesTileTheDomain(t *testing.T) {
	linear := func(p [3]float64) float64 { return p[0] + 2*p[1] + 3*p[2] }
	for seed := range uint64(8) {
		domain := Grid{Dims: [3]int{13, 9, 3}, Origin: [3]float64{-1, 0, 2}, Spacing: [3]float64{0.5, 1, 2}}
		ratios, depth, nested := [][3]int{{2, 2, 2}, {4, 2, 1}, {2, 2, 2}}, 2, seed%2 == 0
		if seed >= 4 {
			domain.Dims[2], ratios, depth = 1, [][3]int{{2, 2, 1}, {4, 2, 1}, {2, 2, 1}}, 1
		}
		d, err := SampleAMR(domain, ratios, randomTree(rand.New(rand.NewPCG(seed, 0)), depth, ratios, nested), "f", linear)
		if err != nil {
			t.Fatal(err)
		}
		volume := 0.0
		for i, b := range d.AMR.Blocks {
			r := d.AMR.Ratio(0, b.Level)
			volume += float64(d.AMR.Leaves(b.Level, b.Cells, make([]bool, b.Cells.Count()))) / float64(r[0]*r[1]*r[2])
			part, rest := b.Cells, make([]float32, b.Cells.Count())
			part.Min[0]++
			if _, err := d.ReadBlock(Field{Name: "1 + f - x - 2*y - 3*z"}, i, part, rest); err != nil || rest[0] != 1 || rest[part.Count()-1] != 1 {
				t.Fatalf("block %v differs from its positions: %v, %v", b, rest, err)
			}
		}
		if s, err := d.SummarizeField(Field{Name: "level"}); err != nil || s.Max != 3 {
			t.Errorf("seed %d: the levels are %+v, %v", seed, s, err)
		}
		s, err := d.SummarizeBlocks(0)
		lo, hi := domain.Bounds()
		if mean := (linear(lo) + linear(hi)) / 2; err != nil || math.Abs(s.VolumeMean-mean) > 1e-12 || s.Leaves.Count != d.AMR.LeafCells() {
			t.Errorf("seed %d: %+v, %v; want the mean %g", seed, s, err, mean)
		}
		if volume != float64(domain.Samples(OnCells).Count()) || d.AMR.Nested != nested {
			t.Errorf("seed %d: the leaves fill %g coarse cells, and Nested is %t", seed, volume, d.AMR.Nested)
		}
	}
}

func TestBlockWithGhostCellsAndPointValues(t *testing.T) {
	domain := Grid{Dims: [3]int{3, 2, 1}, Spacing: [3]float64{1, 1, 1}}
	stored := cellsFrom(-1, 0, 0, 5, 2, 1)
	content := &Content{Extent: &stored, Columns: []Column{Memory([]float32{99, 1, 2, 99}, 1), Memory([]float32{99, 0, 2, 4, 99, 99, 4, 6, 8, 99}, 1)}}
	arrays := []Array{content.Columns[0].Describe("c", OnCells), content.Columns[1].Describe("p", OnPoints)}
	d, err := NewAMR(domain, nil, arrays, []StoredBlock{{Block{0, cellsFrom(0, 0, 0, 2, 1, 1)}, Ready(content)}})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][2]float32{"c": {1, 2}, "p": {3, 5}} {
		var got [2]float32
		if _, err := d.ReadBlock(Field{Name: name}, 0, d.AMR.Blocks[0].Cells, got[:]); err != nil || got != want {
			t.Errorf("%s is %v, %v; want %v", name, got, err, want)
		}
	}
	if s, err := d.SummarizeBlocks(1); err != nil || s.Stored.Max != 8 || s.Leaves.Max != 5 {
		t.Errorf("%+v, %v", s, err)
	}
}

func TestVeryDeepLevels(t *testing.T) {
	const depth = 40
	ratios, blocks := [][3]int{}, []Block{{0, cellsFrom(0, 0, 0, 2, 2, 2)}}
	for level := 1; level <= depth; level++ {
		far := 2<<level - 2
		ratios = append(ratios, [3]int{2, 2, 2})
		blocks = append(blocks, Block{level, cellsFrom(0, 0, 0, 2, 2, 2)}, Block{level, cellsFrom(far, far, far, 2, 2, 2)})
	}
	d, err := SampleAMR(Grid{Dims: [3]int{3, 3, 3}, Spacing: [3]float64{1, 1, 1}}, ratios, blocks, "f", func([3]float64) float64 { return 7 })
	if err != nil {
		t.Fatal(err)
	}
	var got [2]float32
	if _, err := d.Level(depth).ReadBox(Field{}, cellsFrom(1, 1, 1, 2, 1, 1), got[:]); err != nil || got[0] != 7 || !isNaN(got[1]) {
		t.Errorf("read %v, %v", got, err)
	}
	if leaves := d.AMR.LeafCells(); leaves != 8+2*7*depth {
		t.Errorf("%d leaves", leaves)
	}
}

func TestUnsoundHierarchies(t *testing.T) {
	root := Block{0, cellsFrom(0, 0, 0, 4, 4, 4)}
	for want, blocks := range map[string][]Block{
		"no blocks":             nil,
		"overlap":               {root, {0, cellsFrom(3, 3, 3, 1, 1, 1)}},
		"outside the domain":    {root, {1, cellsFrom(6, 0, 0, 4, 2, 2)}},
		"ends inside a cell":    {root, {1, cellsFrom(0, 0, 0, 3, 2, 2)}},
		"the levels are 0 to 1": {root, {2, cellsFrom(0, 0, 0, 2, 2, 2)}},
	} {
		_, err := SampleAMR(Grid{Dims: [3]int{5, 5, 5}, Spacing: [3]float64{1, 1, 1}}, [][3]int{{2, 2, 2}}, blocks, "f", nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
