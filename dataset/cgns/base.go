package cgns

import (
	"cmp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
)

// base is zones that belong together, and their steps.
type base struct {
	*node
	// prefix starts the names of its items, if the file has several bases.
	prefix string
	// dimension is that of its cells.
	dimension int
	zones     []*node

	times      []float64
	timeIsStep bool
	// zonesAt lists the zones of each step, if they change.
	zonesAt [][]string

	length, timeUnits string
	isSI              bool
}

var symbols = map[string]string{"Meter": "m", "Centimeter": "cm", "Millimeter": "mm", "Foot": "ft", "Inch": "in", "Second": "s"}

func (w *walk) base(n *node, isOneOfSeveral bool) *base {
	b := &base{node: n, dimension: w.integers(n, 2)[0], zones: w.all(n, "Zone_t")}
	if isOneOfSeveral {
		b.prefix = n.name + "/"
	}
	if b.dimension < 1 || b.dimension > 3 {
		b.zones = nil
	}
	class := w.text(w.first(n, "DataClass_t"))
	if units := w.texts(w.first(n, "DimensionalUnits_t")); len(units) >= 4 && (class == "Dimensional" || class == "") {
		b.length, b.timeUnits, b.isSI = symbols[units[1]], symbols[units[2]], slices.Equal(units[:4], []string{"Kilogram", "Meter", "Second", "Kelvin"})
	}
	iterative := w.first(n, "BaseIterativeData_t")
	if b.times = read[float64](w, w.child(iterative, "TimeValues")); b.times == nil {
		b.times, b.timeIsStep, b.timeUnits = read[float64](w, w.child(iterative, "IterationValues")), true, ""
	}
	if pointers := w.child(iterative, "ZonePointers"); len(w.array(pointers).dims) == 3 && w.array(pointers).count() > 0 {
		b.zonesAt = slices.Collect(slices.Chunk(w.texts(pointers), w.array(pointers).dims[1]))
	}
	return b
}

// unitsOf returns those of the commonest quantities that the standard names.
func (b *base) unitsOf(name string) string {
	for prefix, units := range map[string]string{"Density": "kg m-3", "Pressure": "Pa", "Temperature": "K", "Velocity": "m s-1", "Momentum": "kg m-2 s-1"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok && b.isSI && slices.Contains([]string{"", "X", "Y", "Z", "Stagnation", "Magnitude", "Sound"}, rest) {
			return units
		}
	}
	return ""
}

// part is a zone, or its share of a boundary.
type part struct {
	base *base
	// item's About has a # for the number of cells or points, of which this part has count.
	item  dataset.Item
	count int
	files []string
	build func(*walk) *dataset.Data
}

// parts lists the zones of a step, and then their boundaries.
func (w *walk) parts(b *base, step int) []part {
	var zones, others []part
	for _, n := range b.zones {
		if step < len(b.zonesAt) && !slices.Contains(b.zonesAt[step], n.name) {
			continue
		}
		z := w.zone(b, n, step)
		if w.err != nil {
			return nil
		}
		own := w.unstructuredParts
		if z.isStructured {
			own = w.structuredParts
		}
		parts := own(z)
		zones, others = append(zones, parts[0]), append(others, parts[1:]...)
	}
	return append(zones, others...)
}

// boundaryName puts a boundary condition under its family, which gathers those of many zones.
func (w *walk) boundaryName(condition *node) string {
	if family := w.text(w.first(condition, "FamilyName_t")); family != "" && family != condition.name {
		return "boundaries/" + strings.Trim(family, "/") + "/" + condition.name
	}
	return "boundaries/" + condition.name
}

func (w *walk) location(n *node) string {
	return cmp.Or(w.text(w.first(n, "GridLocation_t")), atVertices)
}

// The locations of solutions that are read.
const (
	atVertices = "Vertex"
	atCentres  = "CellCenter"
)
