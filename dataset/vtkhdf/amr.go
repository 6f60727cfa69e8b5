package vtkhdf

import (
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/combine"
)

// mostBoxes, of one level, bounds the memory that a small compressed file can ask for.
const mostBoxes = 1 << 24

// amrLevel is the arrays of one level at one step. Each holds the values of the level's boxes, one box after another.
type amrLevel struct {
	arrays  []dataset.Array
	columns []dataset.Column
}

// amrBox is a box as it is stored, and where its values start in its level's arrays.
type amrBox struct {
	level  *amrLevel
	points dataset.Box
	before dataset.Size
}

// adaptive describes an OverlappingAMR. It returns nil after an error.
func (b *block) adaptive() *dataset.Data {
	var spacings [][3]float64
	var blocks []dataset.Block
	var boxes []amrBox
	for l := 0; l <= dataset.MaxLevels && b.Has(fmt.Sprint("Level", l)) && b.err == nil; l++ {
		level := b.level(l)
		var spacing [3]float64
		copy(spacing[:], level.Attr("Spacing").Numbers)
		cells, stored := level.boxes()
		for _, box := range cells {
			blocks = append(blocks, dataset.Block{Level: l, Cells: box})
		}
		spacings, boxes, b.files = append(spacings, spacing), append(boxes, stored...), append(b.files, level.files...)
		b.keep(level.err)
	}
	origin := b.Attr("Origin").Numbers
	if len(origin) != 3 || len(blocks) == 0 {
		b.fail("the adaptive grid needs an Origin of three numbers, and a Level0 with boxes")
	}
	if b.err != nil {
		return nil
	}
	layout, err := dataset.IndexGrids([3]float64(origin), spacings, flatAxes(spacings, blocks), blocks)
	if b.keep(err); err != nil {
		return nil
	}
	// The boxes say which cells are covered, so the flags that say it too are left out.
	arrays := slices.DeleteFunc(slices.Clone(boxes[0].level.arrays), dataset.Array.IsGhosts)
	d, err := layout.Data(arrays, func(i int) (*dataset.Content, error) {
		box := boxes[i]
		picked, _ := combine.Columns(box.level.columns, box.level.arrays, arrays) // an array that a level lacks is NaN there
		for k, a := range arrays {
			picked[k] = columns.From(picked[k], box.before.Of(a.Association))
		}
		return &dataset.Content{Columns: picked, Extent: &box.points}, nil
	})
	if b.keep(err); err == nil {
		d.Verify = func() error { return nil } // the lengths of the arrays were checked
	}
	return d
}

// flatAxes knows that VTK gives a box no cells along a flat axis, and that other writers give it one on every level.
func flatAxes(spacings [][3]float64, blocks []dataset.Block) (flat [3]bool) {
	for a := range flat {
		thin := !slices.ContainsFunc(blocks, func(b dataset.Block) bool { return b.Cells.Max[a] > 1 || b.Cells.Min[a] < 0 })
		flat[a] = blocks[0].Cells.Dims()[a] == 0 || thin && (spacings[0][a] == 0 || spacings[0][a] != spacings[blocks[len(blocks)-1].Level][a])
	}
	return flat
}

// level returns the group of a level, with its own tables of where each step starts.
func (b *block) level(l int) *block {
	name := fmt.Sprint("Level", l)
	level := &block{Object: b.Object, step: b.step}
	if group, err := b.Get(name); err == nil {
		level.Object = group
	}
	if b.tables != nil {
		level.tables, level.err = b.tables.Get(name)
	}
	return level
}

// startOf is [block.start] for a table that version 2.3 renamed.
func (b *block) startOf(table, formerly string, fallback int) int {
	return b.start(table, 0, b.start(formerly, 0, fallback))
}

// boxes returns the cells of a level's boxes, and where their values lie.
func (b *block) boxes() (cells []dataset.Box, stored []amrBox) {
	list := b.get("AMRBox")
	if list == nil {
		return nil, nil
	}
	count := b.startOf("NumberOfAMRBoxes", "NumberOfAMRBox", list.Count()/6)
	corners := b.rows("AMRBox", b.startOf("AMRBoxOffsets", "AMRBoxOffset", 0), count, 6)
	if count > mostBoxes {
		b.fail("%s passes the limit of %d boxes", list.Path, mostBoxes)
	}
	if b.err != nil || count == 0 {
		return nil, nil
	}
	numbers, err := dataset.ReadColumn[int32](corners, count)
	b.keep(err)
	level, total := new(amrLevel), dataset.Size{}
	for v := range slices.Chunk(numbers, 6) {
		box := dataset.Box{Min: [3]int{int(v[0]), int(v[2]), int(v[4])}, Max: [3]int{int(v[1]), int(v[3]), int(v[5])}}.Grow(0, 1)
		points := dataset.Box{Max: box.Dims()}.Grow(0, 1)
		if b.keep(dataset.CheckDims(points.Max)); total.Points > dataset.MaxSamples {
			b.fail("the boxes of %s pass the limit of 2^44 points", b.Path)
		}
		cells, stored = append(cells, box), append(stored, amrBox{level, points, total})
		total.Points, total.Cells = total.Points+points.Count(), total.Cells+points.Cells().Count()
	}
	for _, a := range b.arrays() {
		column, err := a.Rows(b.startOf(a.offsets(), dataGroups[a.on]+"Offset/"+a.Name(), 0), total.Of(a.on))
		b.keep(err)
		level.arrays, level.columns = append(level.arrays, a.describe(column.Components)), append(level.columns, column)
	}
	return cells, stored
}
