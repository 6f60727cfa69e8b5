package data

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file is rank 0's side of the sources that filters make. made_cells.go and made_grid.go are the executors'.

// Recipe says how a source is made from another of the same step.
type Recipe struct {
	// Key is equal for two recipes only if they make the same of the same data.
	Key  string
	From int
	// Header describes the output: a grid, or else cells or particles with [dataset.Header.Made] set.
	Header dataset.Header
	// Derived gives names to expressions, for use in its fields.
	Derived []dataset.Definition
	Maker   Maker
	// Expected is what will be asked of cells or particles, so that they are made only once.
	Expected Expectation

	// Apart says that its patches share no points, and so need no ghosts.
	Apart bool
	// Contours says that it has none of the points that it is made from.
	Contours bool
	// Bulky says that it is most of a grid, whose cells take far more memory than its samples. Only those that a
	// request's first level needs are then made.
	Bulky bool
	// Masked, unless nil, returns a field of the source From that has a field's values within the output, and is
	// NaN elsewhere. It stands in for the output in statistics, and is then wrong by less than a cell.
	Masked func(field string) string
}

// Expectation lists fields, and says whether they will be drawn, which takes a ring of ghost cells.
type Expectation struct {
	Fields []string
	Drawn  bool
	// Alone says that no other filter will be made of the same source, not even this one with other settings.
	Alone bool
}

// Maker has the executors make a source.
type Maker interface {
	// Make has them pass its patches to [Mesh.Keep], with the request's fields and rings. For a grid the request is
	// zero, and they call [Set.KeepGrid] with into's set.
	Make(ctx context.Context, step *Step, into Mesh, request MeshRequest) error
}

// product is what rank 0 remembers of a source that is made.
type product struct {
	key string

	mu        sync.Mutex // held while it is made
	meshes    []madeMesh // the latest is last
	gridParts int        // that a grid was made on
	survey    atomic.Pointer[survey]
}

// madeMesh is one making of a source's cells.
type madeMesh struct {
	Mesh
	fields []dataset.Field
	levels []Level // one at most
	parts  int
}

const (
	madeProvider = "data.made"
	// mostIdle is how many sources stay that the latest view of a step lacks, as while a filter's setting is dragged.
	mostIdle = 8
)

var lastMade atomic.Int64

// With returns a view of the step that has one more source. Views share all that has been read or made, and closing
// one closes all. A grid is made at once, and cells or particles when they are first wanted.
func (s *Step) With(ctx context.Context, r Recipe) (*Step, error) {
	if err := s.Check(r.From); err != nil {
		return nil, err
	}
	src, stale := s.productOf(&r)
	view := &Step{Cluster: s.Cluster, ID: s.ID, stepState: s.stepState, sources: append(slices.Clip(s.sources), src), recipes: append(slices.Clip(s.recipes), &r)}
	if stale != nil {
		if err := s.discard(ctx, stale); err != nil {
			return nil, err
		}
	}
	return view, view.Retry(func() error { return view.makeGrids(ctx) })
}

// productOf finds or adds the source of a recipe, and returns the one that has to go for it, if any.
func (s *Step) productOf(r *Recipe) (src, stale *source) {
	parent := s.sources[r.From]
	key := strconv.Itoa(r.From) + " " + r.Key
	if parent.product != nil {
		key = parent.set.Source.Key + "th " + r.Key
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.products, func(other *source) bool { return other.product.key == key }); i >= 0 {
		src = s.products[i]
		s.products = slices.Delete(s.products, i, i+1)
	} else {
		src = &source{derived: r.Derived, header: r.Header, rounded: map[measured]dataset.Range{}, product: &product{key: key}}
		src.set = Set{Step: s.ID, Source: Source{Provider: madeProvider, Key: strconv.FormatInt(lastMade.Add(1), 10)}}
	}
	if s.products = append(s.products, src); len(s.products) > len(s.sources)+mostIdle {
		stale, s.products = s.products[0], s.products[1:]
	}
	return src, stale
}

// discard frees what has been made of a source. A view that still has it makes it again.
func (s *Step) discard(ctx context.Context, src *source) error {
	src.product.mu.Lock()
	defer src.product.mu.Unlock()
	s.dealing.Lock()
	defer s.dealing.Unlock()
	src.deals = nil
	src.product.meshes, src.product.gridParts = nil, 0
	s.dropped.Add(1)
	_, err := dropProduct.Run(context.WithoutCancel(ctx), s.Cluster, src.set)
	return err
}

var dropProduct = NewBroadcast("data.dropProduct", func(ctx *promise.Context, part Part, set Set) error {
	dropHoldings(func(m Mesh) bool {
		return m.Set.Step == set.Step && m.Set.Source.Key == set.Source.Key && m.Set.Source.Provider == madeProvider
	})
	dropGrids(func(k gridKey) bool { return k.key == set.Source.Key })
	readers.Drop(ctx, set.At(part))
	blocks.Forget(ctx, set.Step, func(k blockKey) bool {
		return k.Set.Source.Provider == madeProvider && k.Set.Source.Key == set.Source.Key
	})
	return nil
})

// Files returns the view of the step that has only the sources that it was opened with.
func (s *Step) Files() *Step { return s.before(len(s.sources) - len(s.recipes)) }

// before returns the view that ends before a source that is made. Its maker is given that, and so cannot wait for itself.
func (s *Step) before(source int) *Step {
	recipes := s.recipes[:len(s.recipes)-len(s.sources)+source]
	return &Step{Cluster: s.Cluster, ID: s.ID, stepState: s.stepState, sources: s.sources[:source], recipes: recipes}
}

// Recipe returns how a source is made, or nil if it is read.
func (s *Step) Recipe(source int) *Recipe {
	if i := source - (len(s.sources) - len(s.recipes)); i >= 0 {
		return s.recipes[i]
	}
	return nil
}

// makeGrids makes those of the view's grids that the executors lack, as they do after one is lost.
func (s *Step) makeGrids(ctx context.Context) error {
	for i, src := range s.sources {
		if src.product == nil || src.header.Made != nil {
			continue
		}
		if err := src.product.makeGrid(ctx, s.before(i), s.Recipe(i).Maker, src.set); err != nil {
			return err
		}
	}
	return nil
}

func (p *product) makeGrid(ctx context.Context, step *Step, maker Maker, set Set) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	parts := step.Cluster.Parts()
	if p.gridParts == parts {
		return nil
	}
	err := maker.Make(ctx, step, Mesh{Set: set}, MeshRequest{})
	if err == nil {
		p.gridParts = parts
	}
	return err
}

// IsMade reports whether the executors hold all the cells of a source that is made, with some fields.
func (s *Step) IsMade(source int, fields []dataset.Field) bool {
	p := s.sources[source].product
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.meshes, func(m madeMesh) bool {
		return m.levels == nil && m.parts == s.Cluster.Parts() && hasFields(m.fields, fields)
	})
}

func hasFields(held, wanted []dataset.Field) bool {
	return !slices.ContainsFunc(wanted, func(f dataset.Field) bool { return f.Name != "" && indexOfField(held, f) < 0 })
}

// WithFields returns a list of fields with those of some more that it lacks.
func WithFields(fields []dataset.Field, more ...dataset.Field) []dataset.Field {
	for _, f := range more {
		if f.Name != "" && indexOfField(fields, f) < 0 {
			fields = append(fields, f)
		}
	}
	return fields
}

// madeMesh is [Step.Mesh] for a source that is made. Its patches stay where they are made.
func (s *Step) madeMesh(ctx context.Context, source int, request MeshRequest) (Mesh, error) {
	const keptFields, mostMeshes = 4, 4
	r, p, parts := s.Recipe(source), s.sources[source].product, s.Cluster.Parts()
	wanted := MeshRequest{Fields: WithFields(nil, request.Fields...), Rings: request.Rings}
	if r.Bulky && len(request.Levels) > 0 {
		wanted.Levels = request.Levels[:1]
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	old := slices.IndexFunc(p.meshes, func(m madeMesh) bool {
		return slices.EqualFunc(m.levels, wanted.Levels, func(a, b Level) bool { return a.equal(b) })
	})
	if old >= 0 {
		m := p.meshes[old]
		if m.parts == parts && (r.Apart || m.Rings >= wanted.Rings) && hasFields(m.fields, wanted.Fields) {
			return m.Mesh, nil
		}
		wanted.Fields, wanted.Rings = WithFields(wanted.Fields, m.fields[:min(len(m.fields), keptFields)]...), max(wanted.Rings, m.Rings)
	} else if len(p.meshes) == mostMeshes {
		old = 0
	}
	if old >= 0 {
		stale := p.meshes[old].Mesh
		p.meshes = slices.Delete(p.meshes, old, old+1)
		if err := s.drop(ctx, stale); err != nil {
			return Mesh{}, err
		}
	}
	if err := s.expect(ctx, source, &wanted); err != nil {
		return Mesh{}, err
	}
	m := madeMesh{Mesh{s.Set(source), lastDeal.Add(1), wanted.Rings}, wanted.Fields, wanted.Levels, parts}
	found, err := s.fill(ctx, m.Mesh, m.fields, func() error { return r.Maker.Make(ctx, s.before(source), m.Mesh, wanted) })
	if err != nil {
		return Mesh{}, err
	}
	if p.meshes = append(p.meshes, m); m.levels == nil || m.levels[0].Outer {
		p.survey.CompareAndSwap(nil, &found)
	}
	return m.Mesh, nil
}

// expect adds to a request what the source's recipe says will be asked of it.
func (s *Step) expect(ctx context.Context, source int, request *MeshRequest) error {
	expected := s.Recipe(source).Expected
	if expected.Drawn {
		request.Rings = max(request.Rings, 1)
	}
	for _, name := range expected.Fields {
		if _, err := s.Header(source).Resolve(s.Field(source, name)); err != nil {
			continue // it is refused when it is asked for
		}
		f, err := s.Reading(ctx, source, name, dataset.Range{})
		if err != nil {
			return err
		}
		request.Fields = WithFields(request.Fields, f)
	}
	return nil
}

// fill gives each part an empty holding for a mesh, has do fill them, and surveys what they then hold.
func (s *Step) fill(ctx context.Context, m Mesh, fields []dataset.Field, do func() error) (found survey, err error) {
	if _, err = beginHolding.Run(ctx, s.Cluster, holdingOrder{m, fields}); err == nil {
		err = do()
	}
	if err == nil {
		found, err = surveyHolding.Run(ctx, s.Cluster, m)
	}
	if err != nil {
		_, _ = dropMesh.Run(context.WithoutCancel(ctx), s.Cluster, m) // the first error is the one to act on
	}
	return found, err
}

// drop frees a mesh that others may be using. They fail, and try again.
func (s *Step) drop(ctx context.Context, m Mesh) error {
	s.dropped.Add(1)
	_, err := dropMesh.Run(context.WithoutCancel(ctx), s.Cluster, m)
	return err
}

// surveyMade finds out where the cells of a source that is made are, and how many, which takes making them.
func (s *Step) surveyMade(ctx context.Context, source int) error {
	if src := s.sources[source]; src.header.Made == nil || src.product.survey.Load() != nil {
		return nil
	}
	return s.Retry(func() error {
		_, err := s.madeMesh(ctx, source, MeshRequest{Levels: []Level{{Outer: true}}})
		return err
	})
}

// Size counts a mesh's points and cells. For a source that is made, see [Step.Count].
func (s *Step) Size(source int) dataset.Size {
	src := s.sources[source]
	if src.header.Made == nil {
		return src.total
	}
	return dataset.Size{Points: src.product.surveyed().Points, Cells: src.product.surveyed().Cells}
}

func (p *product) surveyed() *survey { return cmp.Or(p.survey.Load(), new(survey)) }

// measureMade is [Step.measure] for a source that is made.
func (s *Step) measureMade(ctx context.Context, source int, wanted band) (_ Stats, err error) {
	if wanted.Query.Mesh, err = s.madeMesh(ctx, source, MeshRequest{Fields: []dataset.Field{wanted.Query.Field}}); err != nil {
		return Stats{}, err
	}
	return s.measure(ctx, wanted)
}
