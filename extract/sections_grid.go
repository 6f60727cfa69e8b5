package extract

import (
	"context"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file has the executors write a large grid. Their boxes are scattered over the file, so in each round every one
// collects a slab that is all in one place.

var slabParts = data.NewShuffle[slabPart]("extract.slabParts")

type slabRound struct {
	Grid  gridSource
	Array int
	Slabs []geom.Extent // for each part
	Mail  data.Mail
	Path  sharedPath
	// Start is where the array begins in the file.
	Start int64
}

var sendSlabs = data.NewBroadcast("extract.sendSlabs", func(ctx *promise.Context, part data.Part, r slabRound) error {
	for to, slab := range r.Slabs {
		err := ctx.Scoped(func(ctx *promise.Context) error {
			own, err := r.Grid.readOwn(ctx, part, r.Array, slab)
			if err == nil && len(own) > 0 {
				err = slabParts.Send(ctx, r.Mail, part, 0, data.Bin{Part: to}, &own[0])
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
})

var writeSlabs = data.NewReduction("extract.writeSlabs", func(ctx *promise.Context, part data.Part, r slabRound) ([]scrap, error) {
	var parts []slabPart
	err := slabParts.Empty(ctx, r.Mail, part, 0, func(_ data.Bin, p slabPart) error {
		parts = append(parts, p)
		return nil
	})
	if err != nil || len(parts) == 0 {
		return nil, err
	}
	points, _ := r.Grid.whole()
	a, slab := r.Grid.Arrays[r.Array], r.Slabs[part.Index]
	size := a.Components * a.Type.Size()
	return r.Path.write(func(put func(int64, []byte) error) error {
		return put(r.Start+int64(size*a.Association.Samples(points).Index(slab.Min)), assemble(slab, parts, size))
	})
}, allScraps)

// writeSlabsApart has the executors write the values of a grid into a draft.
func (e *extraction) writeSlabsApart(ctx context.Context, g *gridSource, d draft) error {
	points, _ := g.whole()
	frame, err := e.Format.WriteGridFrame(d, g.file(points))
	if err != nil {
		return withoutName(err)
	}
	cluster := e.step.Cluster
	return e.step.Retry(func() error {
		return e.step.WithMail(ctx, func(mail data.Mail) error {
			together := 1
			if d.shared != "" {
				together = cluster.Parts()
			}
			for array, a := range g.Arrays {
				slabs := slabsOf(a.Association.Samples(points), a.Components, cluster.Budget)
				rounds := (len(slabs) + together - 1) / together
				for first := range rounds {
					r := slabRound{Grid: *g, Array: array, Mail: mail, Path: d.shared, Start: frame[array]}
					for i := first; i < len(slabs); i += rounds { // far apart, so that all parts have some to read
						r.Slabs = append(r.Slabs, slabs[i])
					}
					if err := r.run(ctx, cluster, d); err != nil {
						return err
					}
				}
			}
			return nil
		})
	})
}

func (r *slabRound) run(ctx context.Context, cluster *data.Cluster, d draft) error {
	if _, err := sendSlabs.Run(ctx, cluster, *r); err != nil {
		return err
	}
	if err := slabParts.Deliver(ctx, cluster, r.Mail); err != nil {
		return err
	}
	scraps, err := writeSlabs.Run(ctx, cluster, *r)
	if err != nil {
		return err
	}
	return d.writeScraps(scraps)
}
