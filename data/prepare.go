package data

import (
	"context"
	"errors"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file is rank 0's side of computing a mesh's fields that need neighbours, such as derivatives.
//
// For each stage of a field, the mesh is dealt out with the stage's operands (prepare_operands.go). Each patch computes
// its own points or cells, and sends the results back to the executors that read those (prepare_patches.go), which keep
// them (prepared.go). From then on the field is read like a stored array, so nothing else need know of it.

// mostPrepared bounds the fields of one source whose values are kept.
const mostPrepared = 32

// preparedField is a field that so many parts have computed.
type preparedField struct {
	dataset.Field
	parts int
}

// Prepare has the executors compute those of some fields of a mesh that take derivatives or mix points and cells, unless
// they have. Each can then read them at its share of the points and cells, and at the points of those cells.
// [Step.Reading], [Step.Mesh] and [Step.Sweep] call it. Call it, and read the fields, within [Step.Retry].
func (s *Step) Prepare(ctx context.Context, source int, fields ...dataset.Field) error {
	src := s.sources[source]
	for _, f := range fields {
		if f.Name == "" || !HasCells(&src.header) || src.header.Made != nil {
			continue
		}
		f.Rescale = dataset.Rescale{}
		// A field that is wrong is refused where it is read.
		if last, err := src.header.Stages(f); err == nil && last != nil {
			if err := s.prepare(ctx, src, f, stagesUpTo(last)); err != nil {
				return err
			}
		}
	}
	return nil
}

// stagesUpTo lists the stages that have terms, each after those that it takes them from.
func stagesUpTo(last *dataset.Stage) []*dataset.Stage {
	if last == nil || last.ReadsArrays() {
		return nil
	}
	return append(append(stagesUpTo(last.Corners), stagesUpTo(last.Operands)...), last)
}

func (s *Step) prepare(ctx context.Context, src *source, f dataset.Field, stages []*dataset.Stage) (err error) {
	s.dealing.Lock()
	defer s.dealing.Unlock()
	parts := s.Cluster.Parts()
	if i := slices.IndexFunc(src.prepared, func(p preparedField) bool { return sameField(p.Field, f) }); i >= 0 {
		known := src.prepared[i]
		if src.prepared = slices.Delete(src.prepared, i, i+1); known.parts == parts {
			src.prepared = append(src.prepared, known)
			return nil
		}
	}
	forget := func(f dataset.Field, stages int) error {
		_, err := dropResults.Run(context.WithoutCancel(ctx), s.Cluster, stageName{src.set, f, stages})
		return err
	}
	if len(src.prepared) == mostPrepared {
		s.dropped.Add(1)
		err, src.prepared = forget(src.prepared[0].Field, allStages), src.prepared[1:]
	}
	for i := 0; i < len(stages) && err == nil; i++ {
		err = s.computeStage(ctx, src, stageName{src.set, f, i}, stages[i])
	}
	if err != nil {
		_ = forget(f, allStages) // the first error is the one to act on
		return err
	}
	src.prepared = append(src.prepared, preparedField{f, parts})
	if len(stages) == 1 {
		return nil
	}
	return forget(f, len(stages)-1)
}

func (s *Step) computeStage(ctx context.Context, src *source, name stageName, stage *dataset.Stage) (err error) {
	d, err := s.newDeal(ctx, src, nil, &MeshRequest{})
	if err != nil {
		return err
	}
	single, err := hasSinglePoints.Run(ctx, s.Cluster, src.set)
	if err != nil {
		return err
	}
	d.Operands = newOperands(&src.header, name, stage, single, d.Centre)
	d.Fields = make([]dataset.Field, len(d.Operands.planesOnCells()))
	d.lengthenRuns(s.Cluster)
	defer func() {
		_, dropErr := dropMesh.Run(context.WithoutCancel(ctx), s.Cluster, d.Mesh)
		err = errors.Join(err, dropErr)
	}()
	if dataset.AssociationOf(stage) == dataset.OnCells || stage.Reach() > 1 { // a patch has the nearest ring of its points anyway
		d.Mesh.Rings = stage.Reach()
	}
	if err := s.finishDeal(ctx, d, d.Mesh.Rings); err != nil {
		return err
	}
	for more := true; more && err == nil; d.Round++ {
		if more, err = computePatches.run(context.WithoutCancel(ctx), s.Cluster, d.round); err == nil && d.parts != s.Cluster.Parts() {
			return errDropped
		} else if err == nil {
			err = ctx.Err()
		}
	}
	return err
}

// ReadAlone passes a source's data to use, ready for some fields to be read of it. It runs on an executor of its own,
// within this process.
func ReadAlone(ctx context.Context, source Source, fields []dataset.Field, use func(*dataset.Data) error) (err error) {
	d, err := source.File.Open()
	if err != nil {
		return err
	}
	staged := func(f dataset.Field) bool {
		last, _ := d.Stages(f)
		return last != nil
	}
	if !HasCells(&d.Header) || !slices.ContainsFunc(fields, staged) {
		return use(d)
	}
	rt, err := promise.Start(promise.Config{Embedded: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rt.Close()) }()
	cluster, err := NewCluster(rt)
	if err != nil {
		return err
	}
	defer cluster.Close()
	step, err := cluster.Open(ctx, source)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, step.Close()) }()
	if err := step.Prepare(ctx, 0, fields...); err != nil {
		return err
	}
	own := *d
	own.Prepared = step.Set(0).At(Part{Of: 1}).readPrepared
	return use(&own)
}
