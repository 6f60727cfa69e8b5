package mesh

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// Within returns the part of the mesh that is in a box. Solids give solids, which meet face to face as they did.
func (d Data) Within(box geom.Box) (Output, error) {
	c := clipper{maker: newMaker(&d), walls: new(walls(box))[:]}
	if err := (&Part{Mesh: d.Mesh}).check(); err != nil {
		return c.finish(), err
	}
	outside := make([]uint8, len(d.Points)/3) // a bit for each wall
	for point := range outside {
		for i, w := range c.walls {
			outside[point] |= uint8(bit(w.depth(d.Points[3*point+w.axis]) < 0)) << i
		}
	}
	for cell, kind := range d.Types {
		some, all := uint8(0), ^uint8(0)
		for _, point := range d.Corners(cell) {
			some, all = some|outside[point], all&outside[point]
		}
		switch c.cell = int32(cell); {
		case all != 0 || kind == dataset.EmptyCell:
		case some == 0:
			c.addWhole()
		default:
			c.addCut(c.load(c.cell), outside)
		}
	}
	return c.finish(), nil
}

// clipper cuts cells by each wall in turn.
type clipper struct {
	*maker
	walls []wall
	// levels, unless nil, has the depth of each of the mesh's points, in place of a single wall's.
	levels []float64
}

func (c *clipper) addCut(s *shape, outside []uint8) {
	switch s.form {
	case dots:
		for _, point := range c.corners {
			if outside[point] == 0 {
				c.add(dataset.Vertex, point)
			}
		}
	case path:
		for i := 1; i < len(c.corners); i++ {
			c.addCutLine(c.corners[i-1], c.corners[i])
		}
	case polygon, strip:
		var triangles [][]int32
		c.sheet(s, func(p, q, r int32) { triangles = append(triangles, []int32{p, q, r}) })
		for _, loop := range triangles {
			for _, w := range c.walls {
				loop = c.cut(w, loop)
			}
			c.triangulate(loop, c.addTriangle)
		}
	case solid:
		faces, reversed := make([][]int32, len(s.faces)), c.insideOut(s)
		for i, face := range s.faces {
			faces[i] = c.face(nil, face, reversed)
		}
		for _, w := range c.walls {
			faces = c.cutSolid(w, faces)
		}
		switch {
		case s.irregular:
			c.addFaces(faces)
		case c.levels != nil:
			for _, piece := range c.apart(faces) {
				c.addPolyhedron(piece)
			}
		default:
			c.addPolyhedron(faces)
		}
	}
}

func (c *clipper) depth(w wall, point int32) float64 {
	if c.levels != nil {
		return c.levels[point] // with one wall, nothing is asked of the points that cutting adds
	}
	return w.depth(c.Points[3*int(point)+w.axis])
}

// onWall returns the point where an edge passes through a wall.
func (c *clipper) onWall(w wall, p, q int32) int32 {
	point := c.crossing(p, q, c.depth(w, p), c.depth(w, q))
	if point != p && point != q && c.levels == nil {
		c.Points[3*int(point)+w.axis] = w.at // or rounding could leave it outside
	}
	return point
}

func (c *clipper) addCutLine(p, q int32) {
	for _, w := range c.walls {
		switch losesP, losesQ := c.depth(w, p) < 0, c.depth(w, q) < 0; {
		case losesP && losesQ:
			return
		case losesP:
			p = c.onWall(w, p, q)
		case losesQ:
			q = c.onWall(w, p, q)
		}
	}
	c.addLine(p, q)
}

// cut returns the part of a closed loop that is inside a wall. It depends on the loop alone, so the solids on the two
// sides of a face cut it alike.
func (c *clipper) cut(w wall, loop []int32) (kept []int32) {
	for i, p := range loop {
		q := loop[(i+1)%len(loop)]
		if c.depth(w, p) >= 0 {
			kept = append(kept, p)
		}
		if (c.depth(w, p) >= 0) != (c.depth(w, q) >= 0) {
			kept = append(kept, c.onWall(w, p, q))
		}
	}
	return c.withoutRepeats(kept)
}

// cutSolid cuts the faces of a solid, and closes it again.
func (c *clipper) cutSolid(w wall, faces [][]int32) [][]int32 {
	var inside, outside bool
	for _, face := range faces {
		for _, point := range face {
			inside, outside = inside || c.depth(w, point) > 0, outside || c.depth(w, point) < 0
		}
	}
	switch {
	case outside && !inside:
		return nil
	case outside:
		faces = c.splitTorn(w, faces)
		for i, face := range faces {
			faces[i] = c.cut(w, face)
		}
	}
	if faces = slices.DeleteFunc(faces, func(face []int32) bool { return len(face) < 3 }); outside {
		faces = append(faces, c.aroundHoles(c.caps(faces))...)
	}
	return faces
}

// splitTorn puts triangles in the place of each concave face that a wall cuts into several pieces.
func (c *clipper) splitTorn(w wall, faces [][]int32) (split [][]int32) {
	for _, face := range faces {
		crossings, loses := 0, false
		for i, p := range face {
			crossings += bit((c.depth(w, p) > 0) != (c.depth(w, face[(i+1)%len(face)]) > 0))
			loses = loses || c.depth(w, p) < 0
		}
		if loses && crossings > 2 && concave(canonical(c.indexed(face))) {
			c.triangulate(face, func(p, q, r int32) { split = append(split, []int32{p, q, r}) })
		} else {
			split = append(split, face)
		}
	}
	return split
}

// aroundHoles returns some caps as they are, or as triangles if one is a hole in another.
func (c *clipper) aroundHoles(caps [][]int32) (faces [][]int32) {
	count := len(caps)
	if !c.shape.irregular {
		return caps
	}
	if caps = joinHoles(caps, c.point); len(caps) == count {
		return caps
	}
	for _, loop := range caps {
		c.triangulate(loop, func(p, q, r int32) { faces = append(faces, []int32{p, q, r}) })
	}
	return faces
}

// addFaces adds what is left of a polyhedron, which cones might not fill. Its faces are split as its neighbours' are.
func (c *clipper) addFaces(faces [][]int32) {
	if faces = c.bases(faces); len(faces) >= 4 {
		for _, face := range faces {
			c.AddFace(face)
		}
		c.add(dataset.Polyhedron)
	}
}

// caps returns the faces that close a solid. They run backwards along the edges that only one face has.
func (c *clipper) caps(faces [][]int32) (caps [][]int32) {
	var open [][2]int32
	for _, face := range faces {
		for i, p := range face {
			q := face[(i+1)%len(face)]
			if twin := slices.IndexFunc(open, func(e [2]int32) bool { return c.samePlace(e[0], p) && c.samePlace(e[1], q) }); twin >= 0 {
				open = slices.Delete(open, twin, twin+1)
			} else {
				open = append(open, [2]int32{q, p})
			}
		}
	}
	for len(open) > 0 {
		var loop []int32
		for i := 0; i >= 0; {
			edge := open[i]
			loop, open = append(loop, edge[0]), slices.Delete(open, i, i+1)
			// A cap that came back to one of its corners and went on would be split into triangles that overlap.
			if start := slices.IndexFunc(loop, func(p int32) bool { return c.samePlace(p, edge[1]) }); start >= 0 {
				if len(loop)-start >= 3 {
					caps = append(caps, slices.Clone(loop[start:]))
				}
				loop = loop[:start]
			}
			i = slices.IndexFunc(open, func(e [2]int32) bool { return c.samePlace(e[0], edge[1]) })
		}
	}
	return caps
}

// addPolyhedron adds a solid whose faces look outwards: as one cell if it has the shape of one, and otherwise as a
// cone over each face. Unlike tetrahedra, cones leave whole the faces that it shares with uncut cells.
func (c *clipper) addPolyhedron(faces [][]int32) {
	var points []int32
	var withSides [5]int // counts triangles and quadrilaterals
	for _, face := range faces {
		for i, point := range face {
			if at := slices.IndexFunc(points, func(other int32) bool { return c.samePlace(point, other) }); at >= 0 {
				face[i] = points[at]
			} else {
				points = append(points, point)
			}
		}
		if len(face) < len(withSides) {
			withSides[len(face)]++
		}
	}
	first := func(sides int) []int32 {
		return faces[slices.IndexFunc(faces, func(face []int32) bool { return len(face) == sides })]
	}
	counts := [4]int{len(points), len(faces), withSides[3], withSides[4]}
	if slices.ContainsFunc(points, func(point int32) bool { return facesAt(faces, point) < 3 }) {
		counts = [4]int{} // a warped face folds onto a cap there, which no cell's does, whatever it counts
	}
	switch counts {
	case [4]int{4, 4, 4, 0}, [4]int{5, 5, 4, 1}:
		base := first(len(points) - 1)
		c.addCone(base, points[slices.IndexFunc(points, func(point int32) bool { return !slices.Contains(base, point) })])
		return
	case [4]int{6, 5, 2, 3}, [4]int{8, 6, 0, 6}:
		if c.addPrism(first(len(points)/2), faces) {
			return
		}
	}
	if len(points) < 4 {
		return
	}
	middle, bases := c.addMean(points), c.bases(faces)
	// A curved level can leave a piece whose middle lies outside some of its faces, so that cones would overlap.
	if c.levels != nil && slices.ContainsFunc(bases, func(base []int32) bool { return c.liesAbove(middle, base) }) {
		c.addFaces(faces)
		return
	}
	for _, base := range bases {
		c.addCone(base, middle)
	}
}

// liesAbove reports whether a point is not behind a face.
func (c *clipper) liesAbove(point int32, face []int32) bool {
	var middle vec
	for _, corner := range face {
		middle = middle.Add(between(c.point(point), c.point(corner)))
	}
	return normalOf(c.indexed(face)).Dot(middle) <= 0
}

func facesAt(faces [][]int32, point int32) (count int) {
	for _, face := range faces {
		count += bit(slices.Contains(face, point))
	}
	return count
}

// bases splits the faces that no cell has as its base. A part of a warped face may then lie on a cap, and both are dropped.
func (c *clipper) bases(faces [][]int32) (bases [][]int32) {
	add := func(base ...int32) {
		twin := slices.IndexFunc(bases, func(other []int32) bool {
			return len(other) == len(base) && !slices.ContainsFunc(base, func(point int32) bool { return !slices.Contains(other, point) })
		})
		if twin >= 0 {
			bases = slices.Delete(bases, twin, twin+1)
		} else {
			bases = append(bases, base)
		}
	}
	for _, face := range faces {
		// The end of a prism or a polyhedron's face stays whole, since an uncut one may share it.
		if uncut := int(slices.Max(face)) < len(c.in.Points)/3; len(face) <= 4 || uncut && (len(face) <= 6 || c.shape.irregular) {
			add(face...)
		} else {
			c.splitAs(&shapes[dataset.Hexahedron], face, func(p, q, r int32) { add(p, q, r) })
		}
	}
	return bases
}

// addPrism adds the wedge or hexahedron on one of some faces, unless rounding has tangled them.
func (c *clipper) addPrism(base []int32, faces [][]int32) bool {
	var top []int32
	for i, point := range base {
		for _, side := range faces {
			at := slices.Index(side, point)
			if at >= 0 && side[(at+len(side)-1)%len(side)] == base[(i+1)%len(base)] && !slices.Contains(base, side[(at+1)%len(side)]) {
				top = append(top, side[(at+1)%len(side)])
			}
		}
	}
	switch {
	case len(top) != len(base):
		return false
	case len(base) == 3: // only a wedge's base looks outwards
		c.add(dataset.Wedge, slices.Concat(base, top)...)
	default:
		c.add(dataset.Hexahedron, base[3], base[2], base[1], base[0], top[3], top[2], top[1], top[0])
	}
	return true
}

// addCone joins a face of up to six sides to a point behind it.
func (c *clipper) addCone(face []int32, apex int32) {
	switch sides := len(face); sides {
	case 3:
		c.add(dataset.Tetrahedron, face[2], face[1], face[0], apex)
	case 4:
		c.add(dataset.Pyramid, face[3], face[2], face[1], face[0], apex)
	default: // no pyramid has so many sides, so one end of a prism collapses
		c.add(dataset.PentagonalPrism+dataset.CellType(sides-5), slices.Concat(slices.Repeat([]int32{apex}, sides), face)...)
	}
}

// addMean adds the point in the middle of some others.
func (c *clipper) addMean(points []int32) int32 {
	var sum vec
	for _, point := range points {
		sum = sum.Add(c.point(point).wide())
	}
	return c.addPoint(xyzOf(sum.Scale(1/float64(len(points)))), func(values []float32) float32 {
		var sum float64
		for _, point := range points {
			sum += float64(values[point])
		}
		return float32(sum / float64(len(points)))
	})
}
