package filter

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file finds the atoms of the bonds that a file lists. Atoms go to groups by their ids, and so do the bonds that
// name them. Most bonds find both their atoms in one group. The ends of the others meet in a second round.

// groupBits gives the number of consecutive ids, or of bonds, in a group.
const groupBits = 15

// idParts are an atom's id in two numbers that float32 holds exactly.
var idParts = []dataset.Field{{Name: "id - 65536 * floor(id / 65536)"}, {Name: "floor(id / 65536)"}}

// listedBond is a bond with its number in its file, which is the id of its lines.
type listedBond struct {
	Ends   dataset.Bond
	Number int64
}

type listing struct {
	Order bondOrder
	File  data.Set
}

func joinListed(ctx context.Context, step *data.Step, source int, o bondOrder) (err error) {
	if !step.Header(source).HasIDs() {
		return fault.Inputf(`bonds name their atoms by id, and the particles have no array "id"; add it to the dump, or give a cut-off`)
	}
	if o.Sweep, err = step.Sweep(ctx, source, slices.Concat(o.Fields, idParts), 0); err != nil {
		return err
	}
	for _, round := range []*data.Reduction[listing, data.None]{sendListed, joinWithinGroups, joinAcrossGroups} {
		if _, err := round.Run(ctx, step.Cluster, listing{o, step.Set(o.ListedBy)}); err != nil {
			return err
		}
		if err := atomPost.Deliver(ctx, step.Cluster, o.Mail); err != nil {
			return err
		}
	}
	return nil
}

func (o *bondOrder) groupOfID(id int64) int {
	return int(uint64(id) >> groupBits % uint64(o.Count>>groupBits+1))
}

var sendListed = data.NewBroadcast("filter.sendListed", func(ctx *promise.Context, part data.Part, l listing) error {
	o := &l.Order
	err := o.sendAtoms(ctx, part, idParts, func(s *sorter, a atom, values, id []float32) {
		a.Key = int64(id[0]) + int64(id[1])<<16
		s.add(o.groupOfID(a.Key), a, values)
	})
	if err != nil {
		return err
	}
	return l.File.EachBonds(ctx, part, func(first int64, bonds []dataset.Bond) error {
		groups := map[int][]listedBond{}
		for from, to := 0, 0; from < len(bonds); from = to { // a run of bonds within one group needs one look into the map
			a, b := o.groupOfID(bonds[from][0]), o.groupOfID(bonds[from][1])
			own := groups[a]
			for ; to == from || to < len(bonds) && a == b && o.groupOfID(bonds[to][0]) == a && o.groupOfID(bonds[to][1]) == a; to++ {
				own = append(own, listedBond{bonds[to], first + int64(to)})
			}
			if groups[a] = own; a != b {
				groups[b] = append(groups[b], own[len(own)-1])
			}
		}
		for group, some := range groups {
			if err := atomPost.Send(ctx, o.Mail, part, group%part.Of, atomLabel{Group: group, IsBonds: true, First: first}, data.Bytes(some)); err != nil {
				return err
			}
		}
		return nil
	})
})

// finderOf returns a function that gives the index of the first atom with an id, or -1.
func finderOf(heads []atom) func(id int64) int {
	const mask = 1<<groupBits - 1
	first, next := slices.Repeat([]int32{-1}, mask+1), make([]int32, len(heads))
	for i := len(heads) - 1; i >= 0; i-- {
		slot := &first[heads[i].Key&mask]
		next[i], *slot = *slot, int32(i)
	}
	return func(id int64) int {
		i := first[id&mask]
		for i >= 0 && heads[i].Key != id {
			i = next[i]
		}
		return int(i)
	}
}

// A bond with an atom that is not there, as after a threshold, is left out.
var joinWithinGroups = data.NewBroadcast("filter.joinWithinGroups", func(ctx *promise.Context, part data.Part, l listing) error {
	o := &l.Order
	return o.eachGroup(ctx, part, 0, func(all *atoms, listed []listedBond) error {
		var ends sorter
		s, find := o.newSticks(all), finderOf(all.heads)
		for _, bond := range listed {
			switch a, b := find(bond.Ends[0]), find(bond.Ends[1]); {
			case a >= 0 && b >= 0:
				o.addNearest(s, bond.Number, a, b)
			case max(a, b) >= 0 && o.groupOfID(bond.Ends[0]) != o.groupOfID(bond.Ends[1]):
				end := all.heads[max(a, b)]
				end.Key, end.Ghost = bond.Number, b >= 0
				ends.add(int(bond.Number>>groupBits), end, all.row(max(a, b)))
			}
		}
		return cmp.Or(ends.send(ctx, o.Mail, part, 1), o.keep(ctx, part, s))
	})
})

// The second end of each bond comes as a ghost.
var joinAcrossGroups = data.NewBroadcast("filter.joinAcrossGroups", func(ctx *promise.Context, part data.Part, l listing) error {
	o := &l.Order
	return o.eachGroup(ctx, part, 1, func(all *atoms, _ []listedBond) error {
		s, ends := o.newSticks(all), make([][2]int32, 1<<groupBits) // each holds an index plus 1
		for i, end := range all.heads {
			if pair := &ends[end.Key%(1<<groupBits)]; end.Ghost {
				pair[1] = int32(i) + 1
			} else {
				pair[0] = int32(i) + 1
			}
		}
		for _, pair := range ends {
			if a, b := int(pair[0])-1, int(pair[1])-1; min(a, b) >= 0 {
				o.addNearest(s, all.heads[a].Key, a, b)
			}
		}
		return o.keep(ctx, part, s)
	})
})

// addNearest joins one atom to the nearest image of another.
func (o *bondOrder) addNearest(s *sticks, id int64, a, b int) {
	from, to := s.atoms.heads[a].At.Vec(), s.atoms.heads[b].At
	var nearest image
	for axis := range nearest {
		if share := to.Vec().Sub(from).Dot(o.Period.Duals[axis]); math.Abs(share) > 0.5 {
			nearest[axis] = -int32(math.Round(share))
		}
	}
	if nearest == (image{}) {
		s.addWhole(id, a, b)
		return
	}
	way := o.Period.moved(to, nearest).Sub(from)
	s.addHalf(id, a, way)
	s.addHalf(id, b, way.Scale(-1))
}
