package amr

import (
	"math"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// EyeOf returns the eye of a view whose places count from a centre, in units of the finest cells.
func (t *Tree) EyeOf(view *kernels.View, centre geom.Vec) kd.Eye {
	grid := t.Grid(len(t.levels)-1, t.nodes[Root].region, false, centre)
	return kd.EyeOf(&grid, view)
}

func (t *Tree) upperFirst(n Node, eye kd.Eye) bool {
	return eye[t.nodes[n].axis] > float64(t.nodes[n].plane)
}

// FrontToBack lists the subtrees of one that have bricks, so that none hides one before it. It does not divide those
// that whole accepts.
func (t *Tree) FrontToBack(top Node, eye kd.Eye, whole func(Node) bool) (order []Node) {
	var visit func(n Node)
	visit = func(n Node) {
		switch lower, upper, found := t.Halves(n); {
		case n == None || t.nodes[n].cells == 0:
		case !found || whole(n):
			order = append(order, n)
		case t.upperFirst(n, eye):
			visit(upper)
			visit(lower)
		default:
			visit(lower)
			visit(upper)
		}
	}
	visit(top)
	return order
}

// OffFaces returns a view in which no row of parallel rays runs along a face between bricks. Each brick rounds a ray
// in its own coordinates, so both might take such a ray, or neither. The view moves by a tiny part of a pixel, if at all.
func (t *Tree) OffFaces(view kernels.View, centre geom.Vec) kernels.View {
	const parallel, rounding, tries = 1e-5, 0x1p-21, 32
	for axis := 0; axis < 3 && view.Orthographic; axis++ {
		if math.Abs(view.Forward[axis]) > parallel {
			continue
		}
		pitch := view.PixelSize / 2 * max(math.Abs(view.Right[axis]), math.Abs(view.Up[axis]))
		picture := view.PixelSize * float64(max(view.Width, view.Height))
		eye, best := view.Eye[axis], 0.0
		for try := 0; try < tries && best < 1; try++ {
			moved, clearance := eye+float64(try)*math.Phi*rounding*picture, math.Inf(1)
			for i := range t.Bricks {
				box := t.boxOf(t.Bricks[i].region, centre)
				for _, face := range [2]float64{box.Min[axis], box.Max[axis]} {
					if math.Abs(face-eye) <= picture {
						clearance = min(clearance, math.Abs(math.Remainder(face-moved, pitch))/(rounding*(picture+box.Size()[axis])))
					}
				}
			}
			if clearance > best {
				view.Eye[axis], best = moved, clearance
			}
		}
	}
	return view
}

// Plane is the places whose offsets from Origin are square to Normal, in the data's coordinates.
type Plane struct{ Origin, Normal geom.Vec }

// leeway is how far a slice may miss a face and still lie in it, in cells, as in the kernel that draws it.
const leeway = 1e-4

// Section returns the cells of a subtree that a slice may show. A plane between two bricks has only the upper one.
func (t *Tree) Section(top Node, p Plane) (pieces []Piece) {
	crosses := func(n *node) bool { return n.cells > 0 && t.crosses(p, n.region) }
	axis := p.squareAxis()
	if axis >= 0 {
		layer := t.layerAt(axis, p.Origin[axis], 1, t.nodes[Root].region)
		crosses = func(n *node) bool { return n.cells > 0 && n.region.Min[axis] <= layer && layer < n.region.Max[axis] }
	}
	for n := range t.ends(top, crosses) {
		cells := t.Bricks[n.from].Cells
		if axis >= 0 {
			layer := t.layerAt(axis, p.Origin[axis], t.scaleOf(n.from)[axis], cells)
			cells.Min[axis], cells.Max[axis] = layer, layer+1
		}
		pieces = append(pieces, Piece{n.from, cells})
	}
	return pieces
}

// Shows reports whether a slice may show some of the cells that [Tree.Section] gave.
func (t *Tree) Shows(p Plane, some Piece) bool {
	return p.squareAxis() >= 0 || t.crosses(p, t.regionOf(some))
}

// squareAxis returns the axis that the plane is square to, or -1.
func (p *Plane) squareAxis() int {
	for axis := range 3 {
		if p.Normal[(axis+1)%3] == 0 && p.Normal[(axis+2)%3] == 0 {
			return axis
		}
	}
	return -1
}

// layerAt returns the layer of some cells, so many of the finest thick, that is nearest to a coordinate.
func (t *Tree) layerAt(axis int, x float64, scale int, cells geom.Extent) int {
	return int(min(max(t.finest(axis, x)/float64(scale)+leeway, float64(cells.Min[axis])), float64(cells.Max[axis]-1)))
}

func (t *Tree) crosses(p Plane, region geom.Extent) bool {
	box, normal := t.boxOf(region, p.Origin), p.Normal.Unit()
	reach := leeway * box.Diagonal()
	for axis, side := range box.Size() {
		if t.flat[axis] {
			side = t.levels[0].spacing[axis]
		}
		reach += math.Abs(normal[axis]) * side / 2
	}
	return math.Abs(box.Middle().Dot(normal)) <= reach
}
