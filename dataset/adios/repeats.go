package adios

import (
	"hash/maphash"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
)

// DOLFINx writes each rank's ghost cells without flagging them. It does flag ghost points, and gives all points numbers that hold
// across ranks. So a cell is a repeat if an earlier piece has one with the same points.

const (
	pointIDsName = "vtkOriginalPointIds"
	ghostsName   = "vtkGhostType"
)

// repeats finds such cells. Only those whose points are all in several pieces can be any.
type repeats struct {
	sizes       []dataset.Size
	contents    []*dataset.Content
	ids, ghosts int // among the columns

	// sharers lists the pieces that have each point which is a ghost in any.
	sharers func() (map[int64][]int32, error)
	borders []func() (border, error)
}

// border is the cells of a piece that another may have too, by hashes of their points.
type border struct {
	cells     map[uint64]int
	neighbors []int32
}

// flagRepeats gives a mesh of several pieces ghost flags on its cells, if it has none and they can be found.
func flagRepeats(d *dataset.Data, contents []*dataset.Content) {
	onPoints := func(name string) int {
		return slices.IndexFunc(d.Arrays, func(a dataset.Array) bool {
			return a.Name == name && a.Association == dataset.OnPoints && a.Components == 1
		})
	}
	r := &repeats{sizes: d.Sizes, contents: contents, ids: onPoints(pointIDsName), ghosts: onPoints(ghostsName)}
	if len(contents) < 2 || d.Kind != dataset.KindMesh || r.ids < 0 || r.ghosts < 0 || d.HasGhosts(dataset.OnCells) {
		return
	}
	r.sharers = sync.OnceValues(r.findSharers)
	for piece, content := range contents {
		r.borders = append(r.borders, sync.OnceValues(func() (border, error) { return r.findBorder(piece) }))
		flags := repeatFlags(sync.OnceValues(func() ([]int, error) { return r.in(piece) }))
		content.Columns = append(content.Columns, dataset.Computed(content.Points.Source, 1, func() dataset.Tuples { return flags }))
	}
	d.Arrays = append(d.Arrays, dataset.Array{Name: ghostsName, Association: dataset.OnCells, Type: dataset.Float64, Components: 1})
}

func (r *repeats) pointIDs(piece int) ([]int64, error) {
	return dataset.ReadColumn[int64](r.contents[piece].Columns[r.ids], r.sizes[piece].Points)
}

func (r *repeats) findSharers() (map[int64][]int32, error) {
	sharers := map[int64][]int32{}
	for _, findsGhosts := range []bool{true, false} {
		for piece, content := range r.contents {
			ids, err := r.pointIDs(piece)
			var flags []uint8
			if err == nil && findsGhosts {
				flags, err = dataset.ReadColumn[uint8](content.Columns[r.ghosts], len(ids))
			}
			if err != nil {
				return nil, err
			}
			for i, id := range ids {
				if findsGhosts && flags[i] != 0 {
					sharers[id] = nil
				} else if pieces, shared := sharers[id]; shared && !findsGhosts {
					sharers[id] = append(pieces, int32(piece))
				}
			}
		}
	}
	return sharers, nil
}

var hashSeed = maphash.MakeSeed()

func (r *repeats) findBorder(piece int) (b border, err error) {
	sharers, err := r.sharers()
	if err != nil {
		return b, err
	}
	ids, err := r.pointIDs(piece)
	shared := make([]bool, len(ids))
	for i, id := range ids {
		b.neighbors, shared[i] = append(b.neighbors, sharers[id]...), sharers[id] != nil
	}
	slices.Sort(b.neighbors)
	b.cells, b.neighbors = map[uint64]int{}, slices.Clone(slices.Compact(b.neighbors))
	const atOnce = 1 << 16
	for from, count := 0, r.sizes[piece].Cells; from < count && err == nil; from += atOnce {
		var cells dataset.Cells
		cells, err = r.contents[piece].Cells(from, min(from+atOnce, count))
		for cell := 0; cell < len(cells.Types) && err == nil; cell++ {
			corners, hash := cells.Corners(cell), uint64(0)
			if slices.ContainsFunc(corners, func(point int32) bool { return uint(point) >= uint(len(ids)) || !shared[point] }) {
				continue
			}
			for _, point := range corners {
				hash += maphash.Comparable(hashSeed, ids[point])
			}
			b.cells[hash] = from + cell
		}
	}
	return b, err
}

// in lists the repeats of a piece, in order.
func (r *repeats) in(piece int) (cells []int, err error) {
	own, err := r.borders[piece]()
	for i := 0; err == nil && i < len(own.neighbors) && int(own.neighbors[i]) < piece; i++ {
		var earlier border
		earlier, err = r.borders[own.neighbors[i]]()
		for hash, cell := range own.cells {
			if _, repeated := earlier.cells[hash]; repeated {
				cells = append(cells, cell)
			}
		}
	}
	slices.Sort(cells)
	return cells, err
}

// repeatFlags is a column that is 1 at the cells which it lists.
type repeatFlags func() ([]int, error)

func (f repeatFlags) Read(first int, dst []float64) error {
	cells, err := f()
	clear(dst)
	for i, _ := slices.BinarySearch(cells, first); i < len(cells) && cells[i] < first+len(dst); i++ {
		dst[cells[i]-first] = float64(dataset.Duplicate)
	}
	return err
}

func (repeatFlags) Close() {}
