package data

import (
	"math/bits"
	"slices"

	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// sendGhosts has each of the round's patches send others the cells that they lack. A patch holds all the cells around
// each place in its region, so it alone can tell who else needs those.
func (d *dealer) sendGhosts() (more bool, err error) {
	patches, held := d.holding.patches(), stars
	if d.Stage == secondRing {
		held = aroundStars
	}
	return d.inTurn(len(patches), func(i int) error {
		c, err := d.holding.join(patches[i], held)
		if err != nil {
			return err
		}
		defer c.Release()
		if d.Partition.ByBounds {
			return d.send(c, d.ringAroundBoxes(c, int32(patches[i])), nil)
		}
		g := ghostSearch{Cells: c, own: int32(patches[i]), patchOf: d.patchesOfPoints(c)}
		return d.send(c, g.lists(d.Stage), g.patchOf)
	})
}

// ghostSearch finds which of a patch's cells other patches need. It takes up to 64 of them at once, a bit for each.
type ghostSearch struct {
	*Cells
	own     int32
	patchOf []int32 // for each point
	place   []int32 // likewise
	places  int
}

func (g *ghostSearch) lists(at stage) *lister {
	var others []int32
	for _, patch := range g.patchOf {
		if patch != g.own && (others == nil || patch != others[len(others)-1]) {
			others = append(others, patch)
		}
	}
	slices.Sort(others)
	lists := new(lister)
	if others = slices.Compact(others); len(others) > 0 {
		g.place, g.places = mesh.Places(g.Points)
	}
	for some := range slices.Chunk(others, 64) {
		home := make([]uint64, len(g.patchOf)) // of each point, the bit of the patch that holds it
		for point, patch := range g.patchOf {
			if patch == g.own {
				continue
			}
			if i, found := slices.BinarySearch(some, patch); found {
				home[point] = 1 << i
			}
		}
		wanted := g.wanted(at, home)
		for cell := range g.Types {
			var needs, has uint64
			corners := g.Corners(cell)
			for _, point := range corners {
				needs |= wanted[point]
			}
			for i := 0; needs != 0 && i < len(corners); i++ {
				has |= home[corners[i]]
			}
			for lacks := needs &^ has; lacks != 0; lacks &= lacks - 1 {
				lists.add(some[bits.TrailingZeros64(lacks)], int32(cell))
			}
		}
	}
	return lists
}

// wanted returns, for each point in the patch's region, the patches that need all the cells around it.
func (g *ghostSearch) wanted(at stage, home []uint64) []uint64 {
	wanted := g.spread(home, at != aroundStars) // a cell's first corner says who owns it
	if at == secondRing {
		wanted = g.spread(wanted, false)
	}
	for point, patch := range g.patchOf {
		if patch != g.own {
			wanted[point] = 0
		}
	}
	return wanted
}

// spread gives each point the bits of all the corners of the cells around its place, or only those of their first corners.
func (g *ghostSearch) spread(ofPoints []uint64, firstOnly bool) []uint64 {
	ofPlaces := make([]uint64, g.places)
	for cell := range g.Types {
		corners := g.Corners(cell)
		all := ofPoints[corners[0]]
		for i := 1; i < len(corners) && !firstOnly; i++ {
			all |= ofPoints[corners[i]]
		}
		for i := 0; i < len(corners) && all != 0; i++ {
			ofPlaces[g.place[corners[i]]] |= all
		}
	}
	return gather(ofPlaces, g.place)
}
