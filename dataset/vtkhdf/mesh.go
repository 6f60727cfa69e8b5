package vtkhdf

import (
	"cmp"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// partitions is the run of a block's partitions that one step has.
type partitions struct {
	*block
	first, count int
	// isAppended says that each step has a mesh of its own after the one before, whatever the tables of offsets say.
	isAppended bool
}

func (b *block) partitions() partitions {
	const most = 1 << 22
	p := partitions{block: b}
	if o := b.get("NumberOfPoints"); o != nil {
		p.count = o.Count()
	}
	if b.tables != nil {
		steps, _ := b.tables.Attr("NSteps").Int()
		if b.tables.Has("NumberOfParts") {
			p.count = b.start("NumberOfParts", 0, p.count)
			p.first = b.start("PartOffsets", 0, b.step*p.count)
		} else if p.count <= most {
			p.shareOut(max(1, steps))
		}
	}
	if p.count > most {
		b.fail("%d partitions pass the limit of %d", p.count, most)
	}
	return p
}

// shareOut finds a step's partitions in a file that does not count them. The steps have equally many, or all the same ones.
// VTK's own writer lists the sizes again for each step, but leaves PartOffsets and CellOffsets at 0.
func (p *partitions) shareOut(steps int) {
	last := *p.block
	last.step = steps - 1
	points, listed := p.get("Points"), p.sizeOf("NumberOfPoints", p.count)
	if points == nil {
		return
	}
	stored, startsAtZero := points.Count()/3, last.start("PartOffsets", 0, -1) == 0
	if startsAtZero && (p.count%steps != 0 || stored > listed || stored == listed && last.start("PointOffsets", 0, 0) == 0) {
		return
	}
	p.count /= steps
	if p.isAppended = startsAtZero && stored == listed; p.isAppended {
		p.first = p.step * p.count
	} else {
		p.first = p.start("PartOffsets", 0, p.step*p.count)
	}
	if p.count == 0 {
		p.fail("%s has fewer partitions than steps", p.Path)
	}
}

// sizeOf sums the sizes that a data set gives the first partitions.
func (b *block) sizeOf(sizes string, parts int) (total int) {
	for _, size := range b.counts(b.rows(sizes, 0, parts, 1), parts, dataset.MaxSamples) {
		total = min(total+size, dataset.MaxSamples)
	}
	return total
}

// run is where one partition lies in a data set.
type run struct{ from, count int }

// runs lays the partitions one after another from a start, with the sizes that a data set gives them.
func (p partitions) runs(sizes string, start, limit int) []run {
	counts := p.counts(p.rows(sizes, p.first, p.count, 1), p.count, limit)
	if p.isAppended {
		start = p.sizeOf(sizes, p.first)
	}
	runs := make([]run, len(counts))
	for i, count := range counts {
		runs[i], start = run{start, count}, start+count
	}
	return runs
}

// list is the runs of some cells or faces, and of the indices that they are made of.
type list struct {
	partitions
	offsets, indices string
	cells, ids       []run
}

// of returns a partition's cells. Every partition of every step has one more offset than cells.
func (l list) of(part int) dataset.CellColumns {
	cells, ids := l.cells[part], l.ids[part]
	if cells.count == 0 {
		return dataset.CellColumns{}
	}
	return dataset.CellColumns{
		Count: cells.count, Offsets: l.rows(l.offsets, cells.from+l.first+part, cells.count+1, 1),
		Length: ids.count, Connectivity: l.rows(l.indices, ids.from, ids.count, 1),
	}
}

// cells returns the list in a group, which has a column of its own in the tables of offsets.
func (p partitions) cells(group string, column int) list {
	return list{p, group + "Offsets", group + "Connectivity",
		p.runs(group+"NumberOfCells", p.start("CellOffsets", column, 0), dataset.MaxPiece),
		p.runs(group+"NumberOfConnectivityIds", p.start("ConnectivityIdOffsets", column, 0), dataset.MaxSamples),
	}
}

// shape is the cells of one partition. The first has the number from among those of all steps.
type shape struct {
	topology.List
	from       int
	onlyPoints bool
}

func (p partitions) unstructured(points []run) (shapes []shape) {
	cells := p.cells("", 0)
	var faces, ofCells list
	polyhedra, _ := p.Find("FaceConnectivity") // an error shows when a polyhedron lacks its faces
	hasFaces := polyhedra != nil && polyhedra.Count() > 0
	if hasFaces {
		faces = list{p, "FaceOffsets", "FaceConnectivity",
			p.runs("NumberOfFaces", p.start("FaceOffsetsOffsets", 0, 0), dataset.MaxPiece),
			p.runs("NumberOfFaceConnectivityIds", p.start("FaceConnectivityOffsets", 0, 0), dataset.MaxSamples),
		}
		ofCells = list{p, "PolyhedronOffsets", "PolyhedronToFaces", cells.cells,
			p.runs("NumberOfPolyhedronToFaceIds", p.start("PolyhedronToFaceIdOffsets", 0, 0), dataset.MaxSamples),
		}
	}
	for part := 0; part < p.count && p.err == nil; part++ {
		c, at := cells.of(part), cells.cells[part]
		if c.Types = p.rows("Types", at.from, at.count, 1); hasFaces && faces.cells[part].count > 0 {
			c.Faces = dataset.FaceColumns{Faces: faces.of(part), OfCells: ofCells.of(part)}.Read
		}
		s := shape{List: topology.List{Count: c.Count, Read: c.Read}, from: at.from}
		if p.err == nil {
			s.onlyPoints, p.err = topology.OnlyVertices(dataset.Size{Points: points[part].count, Cells: c.Count}, c.Types)
		}
		shapes = append(shapes, s)
	}
	return shapes
}

func (p partitions) polygonal() []shape {
	shapes, lists := make([]shape, p.count), make([][]topology.List, p.count)
	for k, group := range [...]string{"Vertices/", "Lines/", "Polygons/", "Strips/"} {
		if o, err := p.Find(group + "NumberOfCells"); o == nil || o.Count() == 0 {
			p.keep(err)
			continue
		}
		cells := p.cells(group, k)
		for part := 0; part < p.count && p.err == nil; part++ {
			c := cells.of(part)
			c.Shape = topology.PolyShapes[k]
			lists[part] = append(lists[part], topology.List{Count: c.Count, Read: c.Read})
			if shapes[part].from += cells.cells[part].from; k == 0 {
				shapes[part].Count = c.Count
			}
		}
	}
	for part, s := range shapes {
		all := topology.Join(lists[part])
		if shapes[part] = (shape{all, s.from, all.Count == s.Count}); all.Count > dataset.MaxPiece {
			p.fail("a partition passes the limit of %d cells", dataset.MaxPiece)
		}
	}
	return shapes
}

func (b *block) mesh(isPolygonal bool) *dataset.Data {
	p := b.partitions()
	points := p.runs("NumberOfPoints", b.start("PointOffsets", 0, 0), dataset.MaxPiece)
	var shapes []shape
	if b.err == nil && isPolygonal {
		shapes = p.polygonal()
	} else if b.err == nil {
		shapes = p.unstructured(points)
	}
	if b.err != nil || p.count == 0 {
		return dataset.NewPointSet(dataset.Size{}, nil, &dataset.Content{})
	}
	d := &dataset.Data{Header: dataset.Header{Kind: dataset.KindParticles}}
	contents := make([]dataset.Content, p.count)
	for part, s := range shapes {
		if !s.onlyPoints {
			d.Kind = dataset.KindMesh
		}
		contents[part] = dataset.Content{Points: b.rows("Points", points[part].from, points[part].count, 3), Cells: s.Read}
		d.Sizes = append(d.Sizes, dataset.Size{Points: points[part].count, Cells: s.Count})
		d.Pieces = append(d.Pieces, dataset.Piece{Load: dataset.Ready(&contents[part])})
	}
	for _, a := range b.arrays() {
		from := points[0].from
		if a.on == dataset.OnCells {
			from = shapes[0].from
		}
		if !p.isAppended {
			from = b.start(a.offsets(), 0, from)
		}
		var column dataset.Column
		for part, size := range d.Sizes {
			var err error
			column, err = a.Rows(from, size.Of(a.on))
			contents[part].Columns, from, b.err = append(contents[part].Columns, column), from+size.Of(a.on), cmp.Or(b.err, err)
		}
		d.Arrays = append(d.Arrays, a.describe(column.Components))
	}
	return d
}
