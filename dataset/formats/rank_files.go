package formats

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/table"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// LAMMPS writes a file for each rank if a dump's name has a %. Nothing in such a file says so. They are known by
// names that differ in one number, and by holding different atoms at the same step; a restart or a replica holds the same.

var digits = regexp.MustCompile(`\d+`)

// share is the frame of one file at one step.
type share struct {
	file  *listing
	frame int
}

func (s share) step() Step { return s.file.steps[s.frame] }

func (s share) particles() int { return s.file.particles[s.frame] }

// joinRanks replaces the files of LAMMPS's ranks by listings whose steps have a part from each.
func joinRanks(listings []listing) (_ []listing, notes []string, err error) {
	for place := 1; ; place++ {
		families := familiesAt(listings, place)
		if len(families) == 0 {
			return listings, notes, nil
		}
		if !slices.ContainsFunc(families, func(family []*listing) bool { return len(family) > 1 }) {
			continue
		}
		steps := make([][][]share, len(families))
		for i, family := range families {
			steps[i] = sharesByStep(family)
		}
		ranks, err := areRanks(slices.Concat(steps...))
		if err != nil {
			return nil, nil, err
		}
		if !ranks {
			continue
		}
		notes = append(notes, joinFamilies(families, steps)...)
		listings = slices.DeleteFunc(listings, func(l listing) bool { return len(l.steps) == 0 })
	}
}

// familiesAt groups the dumps whose paths differ only in one number, counted from 1 at the path's end.
func familiesAt(listings []listing, place int) (families [][]*listing) {
	index := map[string]int{}
	for i, l := range listings {
		numbers := digits.FindAllStringIndex(l.path, -1)
		if l.particles == nil || len(numbers) < place {
			continue
		}
		at := numbers[len(numbers)-place]
		pattern := l.path[:at[0]] + "\x00" + l.path[at[1]:]
		if _, known := index[pattern]; !known {
			index[pattern], families = len(families), append(families, nil)
		}
		families[index[pattern]] = append(families[index[pattern]], &listings[i])
	}
	return families
}

// sharesByStep gathers the frames of each step, in the order in which they are met. After reset_timestep a file
// has a number more than once, so the frames are also told apart by how often theirs has come before.
func sharesByStep(family []*listing) (steps [][]share) {
	type key struct {
		time    float64
		repeats int
	}
	index := map[key]int{}
	for _, file := range family {
		met := map[float64]int{}
		for frame, step := range file.steps {
			k := key{step.Time, met[step.Time]}
			met[step.Time]++
			at, known := index[k]
			if !known {
				at, index[k], steps = len(steps), len(steps), append(steps, nil)
			}
			steps[at] = append(steps[at], share{file, frame})
		}
	}
	return steps
}

// areRanks reads the step at which most files have atoms, and reports whether those are parts of one set.
func areRanks(steps [][]share) (bool, error) {
	var filled []share
	shared := false
	for _, shares := range steps {
		shared = shared || len(shares) > 1
		if own := slices.DeleteFunc(slices.Clone(shares), func(s share) bool { return s.particles() == 0 }); len(own) > len(filled) {
			filled = own
		}
	}
	if len(filled) < 2 {
		return shared, nil
	}
	a, err := filled[0].step().Open()
	if err != nil {
		return false, err
	}
	b, err := filled[1].step().Open()
	if err != nil || !sameCell(a.Cell, b.Cell) {
		return false, err
	}
	if !a.HasIDs() {
		return lieApart(a, b)
	}
	return haveOwnAtoms(filled)
}

func sameCell(a, b *dataset.SimulationCell) bool { return a == b || a != nil && b != nil && *a == *b }

// lieApart tells the domains of two ranks from two copies of a system, where the atoms have no ids.
func lieApart(a, b *dataset.Data) (bool, error) {
	first, err := a.SummarizePoints()
	if err != nil {
		return false, err
	}
	second, err := b.SummarizePoints()
	for axis, s := range second {
		if math.Abs(s.Mean()-first[axis].Mean()) > (first[axis].Max-first[axis].Min)/4 {
			return true, err
		}
	}
	return false, err
}

// haveOwnAtoms looks for some of each file's ids in the later files. If the first two have atoms in common, the
// files are copies. If only later ones have, they were left by another run, and any way of showing them would be wrong.
func haveOwnAtoms(shares []share) (bool, error) {
	const mostIDs = 1 << 17 // that are kept, which for a small system is all of them
	samples := max(64, mostIDs/len(shares))
	owners := map[int64]string{}
	for i, s := range shares {
		d, err := s.step().Open()
		if err != nil || !d.HasIDs() {
			return false, err
		}
		own := map[int64]string{}
		for piece := range d.Pieces {
			ids, err := idsOf(d, piece)
			if err != nil {
				return false, err
			}
			for k, id := range ids {
				if other, taken := owners[id]; taken && i == 1 {
					return false, nil
				} else if taken {
					return false, fault.Inputf("%s and %s both hold atom %d at one step, though the other files are those of LAMMPS's ranks; leave out any that an earlier run on more ranks wrote",
						other, s.file.path, id)
				}
				if piece == 0 && k%(1+len(ids)/samples) == 0 {
					own[id] = s.file.path
				}
			}
		}
		maps.Copy(owners, own)
	}
	return true, nil
}

// joinFamilies gives all the steps of each family to its first listing, and leaves the others without.
// Steps that some rank has not written, as when a run is killed, are left out.
func joinFamilies(families [][]*listing, steps [][][]share) (notes []string) {
	joined, all := make([][]Step, len(families)), slices.Concat(steps...)
	var incomplete [][]share
	whole := fullerOfFirstTwo(all)
	for i := range families {
		if len(steps[i]) > 1 { // these files hold a run of their own, and not one step of a run
			whole = fullerOfFirstTwo(steps[i])
		}
		var previous Step
		for _, shares := range steps[i] {
			if lacksRanks(shares, whole) {
				incomplete = append(incomplete, shares)
				continue
			}
			whole, previous = shares, joinShares(shares, previous)
			joined[i] = append(joined[i], previous)
		}
	}
	for i, family := range families {
		for _, file := range family[1:] {
			family[0].files, file.steps = append(family[0].files, file.files...), nil
		}
		family[0].steps, family[0].particles = joined[i], nil
	}
	if len(incomplete) > 0 {
		notes = append(notes, fmt.Sprintf("not all of LAMMPS's ranks have written %d of the %d steps, which are left out; the first of those is in %s",
			len(incomplete), len(all), filepath.Base(incomplete[0][0].file.path)))
	}
	return notes
}

func fullerOfFirstTwo(steps [][]share) []share {
	return slices.MaxFunc(steps[:min(2, len(steps))], func(a, b []share) int { return len(a) - len(b) })
}

// lacksRanks reports whether a step has fewer files than a whole one, and also lacks their atoms.
// After a restart on fewer ranks, the other files have them.
func lacksRanks(shares, whole []share) bool {
	if len(shares) >= len(whole) {
		return false
	}
	missing, fewest := 0, math.MaxInt
	for _, s := range whole {
		if missing += s.particles(); s.particles() > 0 {
			fewest = min(fewest, s.particles())
		}
	}
	for _, s := range shares {
		missing -= s.particles()
	}
	return 2*missing > fewest
}

// joinShares returns the step that some frames make. It takes the list of paths from the previous step if it can.
func joinShares(shares []share, previous Step) Step {
	step := shares[0].step()
	step.Paths, step.Frames = make([]string, len(shares)), make([]table.Frame, len(shares))
	for i, s := range shares {
		step.Paths[i], step.Frames[i] = s.file.path, s.step().Frames[0]
	}
	if slices.Equal(step.Paths, previous.Paths) {
		step.Paths = previous.Paths
	}
	return step
}

// idsOf returns all the bits of the ids of a piece's atoms.
func idsOf(d *dataset.Data, piece int) ([]int64, error) {
	content, err := d.Pieces[piece].Load()
	if err != nil {
		return nil, err
	}
	return dataset.ReadColumn[int64](content.Columns[d.Find("id", dataset.OnPoints)], d.Sizes[piece].Points)
}
