package filter

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Source is a data set that filters make from another.
type Source struct {
	// Name is its name in a job, for the errors that only making it can find.
	Name string
	From int
	// Chain has any filters that a [Request] may have, of which only the last may be a warp; or else one of the others.
	Chain    []Filter
	Expected data.Expectation
}

// Description is what is known of a data set before it is read or made.
type Description struct {
	Header  *dataset.Header
	Derived []dataset.Definition
}

func describeSource(step *data.Step, source int) Description {
	return Description{step.Header(source), step.Field(source, "").Derived}
}

func (d *Description) field(name string) dataset.Field {
	return dataset.Field{Name: name, Derived: d.Derived}
}

// Describe returns what a chain makes of some data, or why it cannot take that.
func Describe(from Description, chain []Filter) (Description, error) {
	h := from.Header
	output := Description{Derived: from.Derived, Header: &dataset.Header{
		Kind: dataset.KindMesh, Format: h.Format, Made: &dataset.Made{From: h}, Cell: h.Cell,
		Arrays: slices.DeleteFunc(slices.Clone(h.Arrays), dataset.Array.IsGhosts),
		Time:   h.Time, HasTime: h.HasTime, TimeIsStep: h.TimeIsStep, TimeUnits: h.TimeUnits, Calendar: h.Calendar,
		LengthUnits: h.LengthUnits, VerticalScale: h.VerticalScale, IsPlanar: h.IsPlanar,
	}}
	if onlyPoints(h) {
		output.Header.Kind = dataset.KindParticles
	}
	for i := range chain {
		f, kind := &chain[i], kinds[chain[i].Kind]
		err := f.checkAgainst(from)
		switch {
		case err != nil || kind.describe == nil:
		case i < len(chain)-1 || kind.gather != nil && i > 0:
			err = fault.Inputf("a filter of kind %q needs a source of its own", f.Kind)
		default:
			err = kind.describe(f, &from, &output)
		}
		if err != nil {
			return output, err
		}
	}
	return output, nil
}

// toPoints describes an output that has all its values on points.
func (d *Description) toPoints(from *Description) {
	d.Header.Kind, d.Header.Made.OnPoints, d.Header.Arrays = dataset.KindMesh, true, nil
	for i, a := range from.Header.Arrays {
		if !a.IsGhosts() {
			a.Name, a.Association = from.Header.FieldName(i), dataset.OnPoints
			d.Header.Arrays = append(d.Header.Arrays, a)
		}
	}
}

// largeGrid is the number of cells from which a grid's filters are drawn from its samples, where they can be.
const largeGrid = 1 << 21

// largeMesh is the same for the clips of a mesh.
const largeMesh = 1 << 16

// Derive returns a view of a step that has one more source. It is the same on any executors and under any budget.
func Derive(ctx context.Context, step *data.Step, s Source) (*data.Step, error) {
	if err := step.Check(s.From); err != nil {
		return nil, err
	}
	output, err := Describe(describeSource(step, s.From), s.Chain)
	if err != nil {
		return nil, err
	}
	m := &maker{s, output}
	gathers := len(s.Chain) == 1 && kinds[s.Chain[0].Kind].gather != nil
	if parent := step.Recipe(s.From); parent != nil && parent.Bulky && !gathers { // its cells are not worth keeping
		m.From, m.Chain = parent.From, slices.Concat(makerOf(step, s.From).Chain, s.Chain)
	}
	if output.Header.Made == nil {
		if err := m.chooseTypes(ctx, step); err != nil {
			return nil, err
		}
	}
	from := describeSource(step, m.From)
	r := data.Recipe{
		Key: fmt.Sprint(m.Chain), From: m.From, Header: *output.Header, Derived: output.Derived, Maker: m, Expected: s.Expected,
		Apart: gathers, Bulky: from.Header.HasGrid() && keepsCells(m.Chain),
		Contours: slices.ContainsFunc(m.Chain, func(f Filter) bool { return f.Kind == Isosurface }),
	}
	if r.Bulky && step.Count(m.From) >= largeGrid && !slices.ContainsFunc(coordinates[:], from.names) {
		r.Masked = func(field string) string { return m.masked(from, field) }
	}
	return step.With(ctx, r)
}

// keepsCells reports whether a chain gives a part of its input.
func keepsCells(chain []Filter) bool {
	return !slices.ContainsFunc(chain, func(f Filter) bool { return kinds[f.Kind].keeps == nil })
}

// maker makes a source. Its From is one that is read, or whose output is kept.
type maker struct {
	Source
	output Description
}

// makerOf returns the maker of a source, or nil.
func makerOf(step *data.Step, source int) *maker {
	if r := step.Recipe(source); r != nil {
		m, _ := r.Maker.(*maker)
		return m
	}
	return nil
}

// OfLargeGrid returns the filter that makes a source, if that is one isosurface or slice of a large grid. Kernels
// draw those straight from the grid's samples.
func OfLargeGrid(step *data.Step, source int) (f Filter, from int, found bool) {
	m := makerOf(step, source)
	if m == nil || len(m.Chain) != 1 || step.Header(m.From).Kind != dataset.KindVolume || step.Count(m.From) < largeGrid {
		return f, 0, false
	}
	f = m.Chain[0]
	f.Value = f.levels()[0]
	solid := !slices.Contains(step.Header(m.From).Grid.Dims[:], 1)
	return f, m.From, solid && (f.Kind == Slice || f.Kind == Isosurface && len(f.levels()) == 1)
}

// Halving returns the plane by which a source is clipped, with its normal towards what is left, if the surface of that can be
// drawn without making its cells. That is so for a mesh that is read, and for a large grid without holes.
func Halving(step *data.Step, source int) (origin, normal geom.Vec, from int, found bool) {
	m := makerOf(step, source)
	if m == nil || len(m.Chain) != 1 || m.Chain[0].Kind != ClipPlane {
		return origin, normal, 0, false
	}
	f, h := m.Chain[0], step.Header(m.From)
	if f.Invert {
		f.Normal = f.Normal.Scale(-1)
	}
	solid := h.Kind == dataset.KindVolume && !slices.Contains(h.Grid.Dims[:], 1) && h.Oblique == nil && !h.HasGhosts(dataset.OnPoints) && !h.HasGhosts(dataset.OnCells)
	return f.Origin, f.Normal, m.From, solid && step.Count(m.From) >= largeGrid || h.Made == nil && data.HasCells(h) && h.Total().Cells >= largeMesh
}

var coordinates = [3]string{"x", "y", "z"}

// masked is [data.Recipe.Masked].
func (m *maker) masked(from Description, field string) string {
	var tests []string
	for i := range m.Chain {
		f := &m.Chain[i]
		tests = append(tests, "("+kinds[f.Kind].condition(f, from.operand(f.Field.Name))+")")
	}
	return fmt.Sprintf("%s ? %s : nan", strings.Join(append(tests, "1"), " && "), from.operand(field))
}

// operand returns a field as it is written within an expression.
func (d *Description) operand(field string) string {
	components, _ := d.Header.Components(d.field(field)) // one that is wrong is refused when it is read
	if d.names(field) {
		field = strconv.Quote(field)
	}
	if len(components) > 1 {
		return "mag(" + field + ")"
	}
	return "(" + field + ")"
}

// literal returns a number as it is written within an expression.
func literal(v float64) string {
	return fmt.Sprintf("(%.17e)", min(max(v, -math.MaxFloat64), math.MaxFloat64))
}

// Make makes a maker a [data.Maker].
func (m *maker) Make(ctx context.Context, step *data.Step, into data.Mesh, request data.MeshRequest) error {
	if len(m.Chain) == 1 && kinds[m.Chain[0].Kind].gather != nil {
		return kinds[m.Chain[0].Kind].gather(ctx, m, step, into, request.Fields)
	}
	late, carried, err := m.planLate(ctx, step, request.Fields)
	if err != nil {
		return err
	}
	filters, drawn := m.Chain, []Filter(nil)
	for _, level := range request.Levels {
		switch {
		case level.Outer:
			filters = append(slices.Clip(filters), Filter{Kind: Surface})
		case level.Field.Name != "":
			drawn = append(drawn, Filter{Kind: Isosurface, Field: level.Field, Value: level.Value})
		default:
			drawn = append(drawn, Filter{Kind: Slice, Origin: level.Origin, Normal: level.Normal})
		}
	}
	c, err := newChain(ctx, step, m.From, filters, request.Rings)
	if c.Carried, c.Drawn = carried, drawn; err == nil {
		err = c.deal(ctx, step)
	}
	if err == nil {
		_, err = keepOutput.Run(ctx, step.Cluster, keeping{c, late, into})
	}
	return err
}

type keeping struct {
	Chain chain
	Late  lateFields
	Into  data.Mesh
}

var keepOutput = data.NewBroadcast("filter.keep", func(ctx *promise.Context, part data.Part, k keeping) error {
	return k.Chain.eachWithGhosts(ctx, part, func(cells *data.Cells) error {
		return k.Late.keep(ctx, k.Into.At(part), cells, k.Chain.Sweep.Centre)
	})
})
