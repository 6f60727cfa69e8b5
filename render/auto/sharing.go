package auto

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/colormap"
)

// sharing makes the open choices of layers agree that show one quantity in different panels, so that they can be compared,
// and have one colour bar.
type sharing []sharer

// sharer is a layer of a panel, with its keys as they were before any choice.
type sharer struct {
	*layerDraft
	panel int
	given Layer
}

// newSharing must be called before the layers are finished.
func newSharing(panels []*completion) (s sharing) {
	for i, c := range panels {
		for k := 0; c != nil && k < len(c.drafts); k++ {
			s = append(s, sharer{&c.drafts[k], i, *c.drafts[k].Layer})
		}
	}
	return s
}

// quantity is what layers must have in common to share their colours.
type quantity struct {
	field, title, colormap, preset string
	logIsGiven, log, follow        bool
	hasCategories                  bool
}

func (s sharing) share() {
	for _, group := range groupsOf(s, sharer.quantity) {
		if group[0].Categories != nil {
			group.shareCategories()
		} else {
			group.shareRange()
		}
	}
	for _, group := range groupsOf(s, func(l sharer) (string, bool) { return l.Field, l.given.Value == nil && l.Value != nil }) {
		for _, l := range group {
			l.Value = group.widest(func(l sharer) string { return l.Field }).Value
		}
	}
}

func (l sharer) quantity() (q quantity, isOpen bool) {
	g := l.given
	if g.Range != nil || g.Colors != nil || g.Categories != nil || l.Range == nil && l.Categories == nil || !l.Kind.ShowsField() {
		return q, false
	}
	return quantity{l.Layer.ColorField(), l.colorBar().Title, g.Colormap, g.Preset, g.Log != nil, setting.Or(g.Log, false), g.Follow, l.Categories != nil}, true
}

// groupsOf sorts the layers that have a key by it, and returns the groups that are in more than one panel.
func groupsOf[K comparable](all sharing, key func(sharer) (K, bool)) (groups []sharing) {
	places := map[K]int{}
	for _, l := range all {
		if k, has := key(l); has {
			if _, known := places[k]; !known {
				places[k], groups = len(groups), append(groups, nil)
			}
			groups[places[k]] = append(groups[places[k]], l)
		}
	}
	return slices.DeleteFunc(groups, func(g sharing) bool { return g[0].panel == g[len(g)-1].panel })
}

// widest returns the layer in which a field varies most.
func (s sharing) widest(field func(sharer) string) sharer {
	span := func(l sharer) float64 {
		values, _ := l.data.values[field(l)].extent(false)
		return values.Max - values.Min
	}
	return slices.MaxFunc(s, func(a, b sharer) int { return cmp.Compare(span(a), span(b)) })
}

func (s sharing) shareCategories() {
	all, fits := s[0].Categories, true
	for i := 1; i < len(s) && fits; i++ {
		all, fits = joinCategories(all, s[i].Categories)
	}
	for i := 0; i < len(s) && fits; i++ {
		s[i].Categories = all
	}
}

// shareRange gives all the layers the colours of the one that varies most, over a range that covers those chosen for each.
func (s sharing) shareRange() {
	lead := s.widest(func(l sharer) string { return l.ColorField() })
	ends, log, passed := *lead.Range, setting.Or(lead.Log, false), 0
	for _, l := range s {
		wanted := *l.Range
		if values, found := l.data.all[l.ColorField()].extent(false); !found {
			continue
		} else if !l.data.varies(l.ColorField()) { // the range chosen for one value reaches far beyond it
			wanted = [2]float64{values.Min, values.Max}
		}
		if !log || wanted[0] > 0 {
			ends = widened(ends, wanted)
		} else if lead.given.Log == nil {
			ends, log = widened(ends, wanted), false
		}
	}
	for _, l := range s {
		if values, found := l.data.all[l.ColorField()].extent(false); found {
			passed |= passedEnds(colormap.Scale{Min: ends[0], Max: ends[1]}, values)
		}
	}
	for _, l := range s {
		if l.Extend = l.given.Extend; passed != 0 {
			l.Extend = cmp.Or(l.Extend, extendNames[passed])
		}
		// A logarithmic scale has no place for a point of extinction at 0.
		log = log && (lead.given.Log != nil || len(l.Extinction) == 0 || l.Extinction[0][0] > 0)
	}
	for _, l := range s {
		l.Range, l.Log, l.Colormap, l.colorMap = &ends, &log, lead.Colormap, lead.colorMap
		if l.given.Extinction == nil && l.Extinction != nil && lead.given.Extinction == nil && lead.Extinction != nil {
			l.Extinction = lead.Extinction
		}
	}
}
