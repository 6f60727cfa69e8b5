package data

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// bentCube is side³ triquadratic hexahedra, with a linear triangle after each row of them.
func bentCube(side int) *dataset.Data {
	const nodes = "000 200 220 020 002 202 222 022 100 210 120 010 102 212 122 012 001 201 221 021 011 211 101 121 110 112 111"
	points := geom.Extent{Max: [3]int{2*side + 1, 2*side + 1, 2*side + 1}}
	var places, values []float32
	for p := range points.All() {
		x, y, z := float64(p[0])/float64(side), float64(p[1])/float64(side), float64(p[2])/float64(side)
		places, values = append(places, float32(x), float32(y), float32(z+0.2*math.Sin(3*x+y))), append(values, float32(x*y-z))
	}
	var cells dataset.Cells
	for p := range (geom.Extent{Max: [3]int{side, side, side}}).All() {
		for node := range strings.FieldsSeq(nodes) {
			at := [3]int{2*p[0] + int(node[0]-'0'), 2*p[1] + int(node[1]-'0'), 2*p[2] + int(node[2]-'0')}
			cells.Connectivity = append(cells.Connectivity, int32(points.Index(at)))
		}
		if cells.End(dataset.TriquadraticHexahedron); p[0] == 0 && p[2] == 0 {
			cells.Append(dataset.Triangle, cells.Corners(len(cells.Types) - 1)[:3])
		}
	}
	types := make([]uint8, len(cells.Types))
	for i, kind := range cells.Types {
		types[i] = uint8(kind)
	}
	columns := dataset.CellColumns{
		Count: len(types), Length: len(cells.Connectivity),
		Connectivity: dataset.Memory(cells.Connectivity, 1), Offsets: dataset.Memory(cells.Offsets, 1), Types: dataset.Memory(types, 1),
	}
	content := &dataset.Content{Points: dataset.Memory(places, 3), Columns: []dataset.Column{dataset.Memory(values, 1)}, Cells: columns.Read}
	return dataset.NewPointSet(dataset.Size{Points: len(values), Cells: len(types)}, []dataset.Array{content.Columns[0].Describe("f", dataset.OnPoints)}, content)
}

func init() {
	RegisterProvider("bent", func(_ *promise.Context, key string, _ Part) (*dataset.Data, error) {
		return bentCube(must(strconv.Atoi(key))), nil
	})
}

var collectIsosurface = NewReduction("test.isosurface", func(ctx *promise.Context, part Part, m Mesh) (all dealtSurface, err error) {
	for _, patch := range must(m.At(part).Patches()) {
		c := must(m.At(part).Cells(patch.Index))
		all.Cells += len(slices.DeleteFunc(slices.Clone(c.Owned), func(owned bool) bool { return !owned }))
		all.Triangles = append(all.Triangles, must(mesh.Isosurface(ctx, c.Part(c.Fields[0], Threshold{}), c.Values[0], 0.3)).Triangles...)
	}
	return all, nil
}, func(a, b dealtSurface) dealtSurface {
	return dealtSurface{a.Cells + b.Cells, slices.Concat(a.Triangles, b.Triangles)}
})

// A large mesh is drawn through its nodes, and so has a shell. A small one gets further points.
func TestCurvedCellsGiveTheSameSurfacesWhenFewerAreDealt(t *testing.T) {
	f := dataset.Field{Name: "f"}
	for _, c := range []struct {
		side    int
		level   Level
		collect *Reduction[Mesh, dealtSurface]
	}{{20, Level{Outer: true}, collectSurface}, {2, Level{Field: f, Value: 0.3}, collectIsosurface}} {
		collect := func(executors int, levels ...Level) dealtSurface {
			step := open(t, newCluster(t, executors, 0), Source{Provider: "bent", Key: strconv.Itoa(c.side)})
			m := must(step.Mesh(t.Context(), 0, MeshRequest{Fields: []dataset.Field{f}, Rings: 1, Levels: levels}))
			s := must(c.collect.Run(t.Context(), step.Cluster, m))
			places := func(t *mesh.Triangle) []float32 { return slicex.View[float32](t.At[:]) }
			slices.SortFunc(s.Triangles, func(a, b mesh.Triangle) int {
				return cmp.Or(cmp.Compare(a.ID, b.ID), slices.Compare(places(&a), places(&b)))
			})
			return s
		}
		some, whole := collect(3, c.level), collect(1)
		counts := fmt.Sprintf("%d of %d cells give %d of %d triangles", some.Cells, whole.Cells, len(some.Triangles), len(whole.Triangles))
		if len(whole.Triangles) == 0 || !slices.Equal(some.Triangles, whole.Triangles) || 2*some.Cells > whole.Cells {
			t.Fatal(counts)
		}
		if last := whole.Triangles[len(whole.Triangles)-1].ID; int(last) >= c.side*c.side*c.side+c.side {
			t.Errorf("a triangle has the id %d, which no cell has", last)
		}
	}
}
