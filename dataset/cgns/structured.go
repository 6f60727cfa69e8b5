package cgns

import (
	"fmt"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/blocks"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// structuredParts returns the zone, and then its boundaries that are ranges of indices.
func (w *walk) structuredParts(z *zone) (parts []part) {
	add := func(name, about string, box dataset.Box) {
		parts = append(parts, z.part(name, about, box.Cells().Count(), func(w *walk) *dataset.Data { return w.lattice(z, box) }))
	}
	add("zones/"+z.name, fmt.Sprintf("structured zone of %d x %d x %d points", z.points[0], z.points[1], z.points[2]), dataset.Box{Max: z.points})
	for _, condition := range w.all(w.first(z.node, "ZoneBC_t"), "BC_t") {
		if box, ok := w.boundaryBox(z, condition); ok {
			add(w.boundaryName(condition), "boundary of # faces", box)
		}
	}
	return parts
}

// boundaryBox returns the points of a boundary, unless it lists them one by one or lies outside the zone.
func (w *walk) boundaryBox(z *zone, condition *node) (box dataset.Box, ok bool) {
	indices := w.child(condition, "PointRange")
	if indices == nil || w.array(indices).count() != 2*z.rank {
		return box, false
	}
	ends, location := w.integers(indices, 2*z.rank), w.location(condition)
	normal := strings.Index("IJK", strings.TrimSuffix(location, "FaceCenter"))
	box.Max = [3]int{1, 1, 1}
	for a := range z.rank {
		box.Min[a], box.Max[a] = min(ends[a], ends[z.rank+a])-1, max(ends[a], ends[z.rank+a])
		// Faces are counted like cells along the boundary. If its normal is not named, that is where it has one layer.
		isNormal := a == normal || location == "FaceCenter" && box.Dims()[a] == 1 && (box.Min[a] == 0 || box.Max[a] == z.points[a])
		if location != atVertices && !isNormal {
			box.Max[a]++
		}
	}
	return box, box.Intersect(dataset.Box{Max: z.points}) == box
}

// lattice returns a box of a zone's points. Where it is flat, it shows the values of the cells beside it.
func (w *walk) lattice(z *zone, box dataset.Box) *dataset.Data {
	m, onCells := w.mesh(z)
	size, cells, err := topology.LatticeOf(box)
	if err != nil {
		w.fail("%s: %w", z.path, err)
	}
	if w.err != nil {
		return nil
	}
	for a, c := range m.Coordinates {
		if c.Open != nil {
			m.Coordinates[a] = columns.Crop(c, z.points, box)
		}
	}
	for i, v := range m.Variables {
		m.Variables[i].Column = columns.Crop(v.Column, z.points, box)
	}
	beside := box.Cells()
	for a := range beside.Min {
		if beside.Max[a] > z.cells[a] {
			beside.Min[a], beside.Max[a] = z.cells[a]-1, z.cells[a]
		}
	}
	for i, v := range onCells {
		onCells[i].Column = columns.Crop(v.Column, z.cells, beside)
	}
	m.Nodes, m.Blocks = size.Points, []blocks.Block{{List: topology.List{Count: size.Cells, Read: cells}, Variables: onCells}}
	d := w.data(m)
	if d != nil {
		d.Lattice = box.Dims()
	}
	return d
}
