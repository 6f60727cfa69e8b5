package render

import (
	"reflect"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// checkBudget refuses fields on grids whose blocks pass the executor's budget. Blocks cannot spill
// while they are drawn, so reading them would only have the system kill the rank, minutes later.
func checkBudget(ctx *promise.Context, part Part, grids ...geom.Grid) error {
	budget, needed := ctx.Memory(), part.blockBytes(grids)
	if needed <= budget {
		return nil
	}
	const mostExecutors = 1 << 16
	whole, room := Part{Of: 1}.blockBytes(grids), max(budget-budget/10, 1) // a tenth is for pictures
	enough := max(part.Of+1, int(whole/room))
	for enough < mostExecutors && largestShare(grids, enough) > room {
		enough += 1 + enough/16
	}
	return fault.Inputf("the volume takes %s as float32, of which a rank needs %s and has %s; "+
		"use %d ranks with that much each, on more nodes if need be, or raise run.memory",
		humanize.IBytes(uint64(whole)), humanize.IBytes(uint64(needed)), humanize.IBytes(uint64(budget)), enough+1) // rank 0 only coordinates
}

func (p Part) blockBytes(grids []geom.Grid) (bytes int64) {
	for i := range grids {
		bytes += 4 * int64(grids[i].Stored(p.cells(&grids[i])).Count())
	}
	return bytes
}

func largestShare(grids []geom.Grid, executors int) (bytes int64) {
	for index := range executors {
		bytes = max(bytes, Part{index, executors}.blockBytes(grids))
	}
	return bytes
}

// heldGrids returns the grid of each block that a frame holds at once.
func (d *drawing) heldGrids(ctx *promise.Context, part Part) (grids []geom.Grid, err error) {
	var seen []fieldKey
	hold := func(p *plan, f dataset.Field, grid geom.Grid) {
		if key := (fieldKey{p.Input, f}); !slices.ContainsFunc(seen, func(other fieldKey) bool { return reflect.DeepEqual(other, key) }) {
			seen, grids = append(seen, key), append(grids, grid)
		}
	}
	for i := range d.Plans.Volumes {
		p := &d.Plans.Volumes[i]
		hold(p, p.Shown, p.Grid)
	}
	for i := range d.Plans.Opaque {
		p := &d.Plans.Opaque[i]
		for _, f := range p.gridFields() {
			if f.Name == "" {
				continue
			}
			data, on, err := fieldKey{p.Input.at(part), f}.open(ctx)
			if err != nil {
				return nil, err
			}
			hold(p, f, gridOf(data.Grid, on))
		}
	}
	return grids, nil
}
