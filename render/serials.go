package render

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/kernels/surface"
)

// serials numbers the latest plans of a step, so that executors can tell cheaply which of their caches are stale.
// Those of coarse drafts are kept beside the others, since the two take turns.
type serials struct {
	mu     sync.Mutex
	last   int64
	latest map[slot]numbered
}

type slot struct {
	coarse            bool
	layer             int // or allVolumes, or allFogs
	shapes, companion bool
}

const allVolumes, allFogs = -1, -2

type numbered struct {
	serial int64
	plans  []plan
}

// number gives a drawing's plans their serials, which are new for those that have changed.
func (s *serials) number(d *drawing) {
	coarse := d.Coarse
	s.mu.Lock()
	defer s.mu.Unlock()
	now := map[slot]numbered{}
	maps.Copy(now, s.latest)
	maps.DeleteFunc(now, func(at slot, _ numbered) bool { return at.coarse == coarse })
	serial := func(at slot, plans ...plan) int64 {
		if now[at] = s.latest[at]; !reflect.DeepEqual(now[at].plans, plans) {
			s.last++
			now[at] = numbered{s.last, slices.Clone(plans)}
		}
		return now[at].serial
	}
	for i := range d.Surfaces {
		p := &d.Surfaces[i]
		layer := int(p.Style.Layer)
		p.Serial, p.ShapeSerial = serial(slot{coarse, layer, false, p.Companion}, *p), serial(slot{coarse, layer, true, p.Companion}, p.unstyled())
	}
	d.VolumesSerial = serial(slot{coarse: coarse, layer: allVolumes}, d.Volumes...)
	d.FogsSerial = serial(slot{coarse: coarse, layer: allFogs}, d.Fogs...)
	s.latest = now
	for at, n := range now {
		d.InUse = append(d.InUse, n.serial)
		d.BesideDraft = d.BesideDraft || at.coarse && !coarse
	}
}

// unstyled returns the plan without what only changes its look.
func (p plan) unstyled() plan {
	p.Serial, p.Style, p.Shade = 0, surface.Style{}, false
	return p
}
