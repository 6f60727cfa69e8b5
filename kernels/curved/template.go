package curved

import (
	"math"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
)

// kind is all that decides how a cell is refined.
type kind struct {
	dataset.CellType
	nodes, fineness int
	degrees         [3]int // 0 where they are not given
}

func (k kind) bezier() bool { return k.CellType >= dataset.BezierLine }

// template is the refinement of any cell of a kind. Its points are the nodes, and then those that it adds.
type template struct {
	kind
	dataset.Cells
	added  int
	shares [][]share // for each node
}

// share is a node's shape function at an added point, where that is not 0.
type share struct {
	point  int32
	weight float64
}

var templates struct {
	sync.Mutex
	known map[kind]*template
}

// templateOf returns nil if there is no such cell.
func templateOf(k kind) *template {
	const mostKept = 64
	templates.Lock()
	defer templates.Unlock()
	if templates.known[k] == nil {
		e := elementOf(k)
		if e == nil {
			return nil
		}
		if templates.known == nil || len(templates.known) == mostKept {
			templates.known = map[kind]*template{}
		}
		templates.known[k] = newTemplate(k, e)
	}
	return templates.known[k]
}

func newTemplate(k kind, e *element) *template {
	t := &template{kind: k, shares: make([][]share, k.nodes)}
	var steps index
	for axis, order := range e.orders {
		steps[axis] = order * min(k.fineness, mostSteps/max(order, 1))
	}
	if k.CellType == dataset.QuadraticPolygon {
		steps[0] *= k.nodes / 2
	}
	numbers, weights := map[index]int32{}, make([]float64, k.nodes)
	eachPiece(k.Linear(), steps, func(shape dataset.CellType, corners ...index) {
		for _, corner := range corners {
			if _, known := numbers[corner]; !known {
				var at place
				for axis, n := range steps {
					at[axis] = float64(corner[axis]) / float64(max(n, 1))
				}
				e.evaluate(at, weights)
				numbers[corner] = t.addPoint(weights)
			}
			t.Connectivity = append(t.Connectivity, numbers[corner])
		}
		t.End(shape)
	})
	return t
}

// addPoint returns the number of the point at which the shape functions have some values, which may be a node's.
func (t *template) addPoint(weights []float64) int32 {
	// Rounding gives equal weights the same bits, whichever formula they came from, and makes those 0 that should be.
	// The weights are often multiples of a power of two, so the half that would give ties is avoided.
	const unit, nearlyHalf = 1 << 30, 0.4871
	count, last := 0, 0
	for node, w := range weights {
		if weights[node] = math.Floor(float64(w*unit)+nearlyHalf) / unit; weights[node] != 0 {
			count, last = count+1, node
		}
	}
	if count == 1 {
		return int32(last)
	}
	for node, w := range weights {
		if w != 0 {
			t.shares[node] = append(t.shares[node], share{int32(t.added), w})
		}
	}
	t.added++
	return int32(t.nodes + t.added - 1)
}
