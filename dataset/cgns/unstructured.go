package cgns

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/blocks"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// unstructuredParts returns the zone, and then its boundaries and its sections of faces.
func (w *walk) unstructuredParts(z *zone) []part {
	parts := []part{z.part("zones/"+z.name, "unstructured zone of # cells", z.cells[0], func(w *walk) *dataset.Data {
		m, onCells := w.mesh(z)
		m.Blocks = []blocks.Block{{List: w.cells(z), Variables: onCells}}
		return w.data(m)
	})}
	for _, condition := range w.all(w.first(z.node, "ZoneBC_t"), "BC_t") {
		if b, ok := w.boundary(condition); ok {
			about := "boundary of # faces"
			if b.onPoints {
				about = "boundary of # points"
			}
			parts = append(parts, z.part(w.boundaryName(condition), about, b.count, func(w *walk) *dataset.Data { return w.patch(z, b) }))
		}
	}
	for _, s := range w.sections(z) {
		if d := s.dimension(); d >= 0 && d < z.base.dimension && s.kind != ngon {
			b := boundary{node: s.node, first: s.first, count: s.count}
			parts = append(parts, z.part("sections/"+s.name, "section of # elements", s.count, func(w *walk) *dataset.Data { return w.patch(z, b) }))
		}
	}
	return parts
}

// cells returns the elements that have the dimension of the zone, in the order of their numbers.
func (w *walk) cells(z *zone) topology.List {
	all, most := w.sections(z), 0
	candidates := slices.DeleteFunc(slices.Clone(all), func(s section) bool { return s.kind != mixed && s.dimension() != z.base.dimension })
	for _, s := range candidates {
		most += s.count
	}
	if most == 0 && z.base.dimension == 3 {
		return w.fromParents(z, all)
	}
	var lists []topology.List
	for _, s := range candidates {
		list := w.elements(s, all)
		if most == z.cells[0] { // so no section has anything but cells
			lists = append(lists, list)
			continue
		}
		for _, r := range w.runs(z, s) {
			if r.dimension == z.base.dimension {
				lists = append(lists, r.of(list))
			}
		}
	}
	joined := topology.Join(lists)
	hasCellData := slices.ContainsFunc(z.solutions, func(s solution) bool { return s.location == atCentres })
	if joined.Count != z.cells[0] && (hasCellData || joined.Count == 0) {
		w.fail("%s should have %d cells, but its sections hold %d", z.path, z.cells[0], joined.Count)
	}
	return joined
}

type parentsKey struct{}

// fromParents returns the polyhedra of a zone that has only faces, which name the cells on their two sides.
func (w *walk) fromParents(z *zone, all []section) topology.List {
	ofCells, _ := recent.Once(&z.memo, parentsKey{}, func() (dataset.CellColumns, error) { // the walk has the error
		var pairs [][2]int64 // of a cell and a face
		for _, s := range all {
			if s.kind != ngon {
				continue
			}
			parents := read[int64](w, w.child(s.node, "ParentElements"))
			for i := 0; i < 2*s.count && len(parents) >= 2*s.count; i++ {
				if parents[i] > 0 {
					pairs = append(pairs, [2]int64{parents[i], int64(s.first + i%s.count)})
				}
			}
		}
		slices.SortFunc(pairs, func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) })
		offsets, faces := []int64{0}, make([]int64, len(pairs))
		for i, pair := range pairs {
			if faces[i] = pair[1]; i+1 == len(pairs) || pairs[i+1][0] != pair[0] {
				offsets = append(offsets, int64(i+1))
			}
		}
		if len(offsets)-1 != z.cells[0] || len(faces) == 0 {
			w.fail("%s should have %d cells, but has no section of them, nor faces that name them in ParentElements", z.path, z.cells[0])
		}
		return dataset.CellColumns{Count: z.cells[0], Connectivity: dataset.Memory(faces, 1), Length: len(faces), Offsets: dataset.Memory(offsets, 1)}, w.err
	})
	return w.polyhedra(ofCells, all)
}
