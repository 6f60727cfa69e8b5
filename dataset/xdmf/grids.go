package xdmf

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// grid is a <Grid> that is no collection.
type grid struct {
	name               string
	topology, geometry *element
	attributes         []*element
	// family numbers the spatial collection whose block it is, from 1.
	family int
	// track, unless nil, holds the grids that take each other's place as time goes on. This one's turn comes at the moment.
	track *element
	moment
}

// moment orders the steps. A time that a collection states again, as after a restart, is a later moment.
type moment struct {
	time    float64
	repeat  int
	hasTime bool
}

func (m moment) compare(other moment) int {
	return cmp.Or(cmp.Compare(m.time, other.time), cmp.Compare(m.repeat, other.repeat))
}

func (m moment) String() string { return fmt.Sprint(m.time, " ", m.repeat) }

// walk finds the grids of a document.
type walk struct {
	*reader
	families, visits int
}

func (d *document) findGrids() error {
	w := walk{reader: d.newReader()}
	for _, domain := range d.top.children[0].all("Domain") {
		if err := w.blocks(domain, grid{}, 0); err != nil {
			return err
		}
	}
	if len(d.grids) == 0 {
		return errors.New("it has no <Grid> with a <Geometry> in its <Domain>")
	}
	return nil
}

// blocks visits grids that stand side by side. They inherit from their collection.
func (w *walk) blocks(collection *element, inherited grid, depth int) error {
	uses := map[string]int{}
	for _, e := range collection.all("Grid") {
		g, name := inherited, cmp.Or(e.get("Name"), "grid")
		if uses[name]++; uses[name] > 1 {
			name += "-" + strconv.Itoa(uses[name])
		}
		if g.name += "/" + name; inherited.name == "" {
			g.name = name
		}
		if g.track == nil {
			time, stated, err := w.timeOf(e, 0)
			if err != nil {
				return err
			}
			if stated {
				g.track, g.moment = collection, moment{time: time, hasTime: true}
			}
		}
		if err := w.visit(e, g, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func isTemporal(e *element) bool {
	return e.word("CollectionType") == "temporal" && e.child("Grid") != nil
}

func (w *walk) visit(e *element, g grid, depth int) (err error) {
	const mostGrids = 1 << 22
	if w.visits++; depth > maxDepth || w.visits > mostGrids {
		return errTooDeep
	}
	if e, err = w.follow(e); err != nil {
		return err
	}
	g.topology, g.geometry = cmp.Or(e.child("Topology"), g.topology), cmp.Or(e.child("Geometry"), g.geometry)
	switch kind := e.word("GridType"); {
	case kind == "subset":
		return unsupported("a grid that is a Subset")
	case isTemporal(e):
		return w.steps(e, g, depth)
	case e.child("Grid") != nil:
		if g.family == 0 {
			w.families++
			g.family = w.families
		}
		return w.blocks(e, g, depth)
	case kind == "collection" || kind == "tree":
		return nil
	case g.geometry == nil:
		return fmt.Errorf("the grid %.80q has no <Geometry>", g.name)
	}
	g.attributes = e.all("Attribute")
	w.grids = append(w.grids, g)
	return nil
}

// steps visits the grids of a temporal collection, which all go by its name.
func (w *walk) steps(collection *element, inherited grid, depth int) error {
	children := collection.all("Grid")
	listed, err := w.listedTimes(collection.child("Time"), len(children))
	if err != nil {
		return err
	}
	if inherited.track == nil || !isTemporal(inherited.track) {
		inherited.track = collection
	}
	repeats := map[float64]int{}
	for i, e := range children {
		g := inherited
		if g.time, g.hasTime, err = w.timeOf(e, maxDepth); err != nil {
			return err
		}
		if !g.hasTime && i < len(listed) {
			g.time, g.hasTime = listed[i], true
		} else if !g.hasTime {
			g.time = float64(i)
		}
		g.repeat = repeats[g.time]
		repeats[g.time]++
		if err := w.visit(e, g, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// timeOf returns the time that a grid states, or else its first block, down to a depth.
func (w *walk) timeOf(e *element, depth int) (time float64, stated bool, err error) {
	if e, err = w.follow(e); e == nil || isTemporal(e) {
		return 0, false, err
	}
	t := e.child("Time")
	if t == nil && depth > 0 {
		return w.timeOf(e.child("Grid"), depth-1)
	}
	times, err := w.times(t)
	if len(times) == 0 {
		return 0, false, err
	}
	return times[0], true, nil
}

// times returns the numbers in a <Time>, which may be nil.
func (w *walk) times(t *element) (times []float64, err error) {
	switch {
	case t == nil:
	case t.get("Value") != "":
		times = make([]float64, 1)
		times[0], err = text.Float(text.Nth([]byte(t.get("Value")), 0))
	case t.child("DataItem") != nil:
		times, err = w.numbers(t.child("DataItem"), dataset.MaxPiece)
	}
	if err != nil || slices.ContainsFunc(times, func(time float64) bool { return math.IsNaN(time - time) }) {
		return nil, fmt.Errorf("a <Time> cannot be read: %w", cmp.Or(err, errors.New("it is not finite")))
	}
	return times, nil
}

// listedTimes returns the times that a collection gives so many grids.
func (w *walk) listedTimes(t *element, count int) ([]float64, error) {
	given, err := w.times(t)
	if len(given) == 0 || t.word("TimeType", "Type") == "list" || t.get("TimeType", "Type") == "" && len(given) == count {
		return given, err
	}
	if t.word("TimeType", "Type") != "hyperslab" || len(given) < 2 {
		return nil, nil
	}
	times := make([]float64, count)
	for i := range times {
		times[i] = given[0] + float64(i)*given[1]
	}
	return times, nil
}

// at returns the grids that hold at a moment: from each track, the latest that have begun.
func (d *document) at(now moment) (current []grid) {
	latest := map[*element]moment{}
	for _, g := range d.grids {
		if known, ok := latest[g.track]; g.track != nil && g.compare(now) <= 0 && (!ok || g.compare(known) > 0) {
			latest[g.track] = g.moment
		}
	}
	for _, g := range d.grids {
		if known, ok := latest[g.track]; g.track == nil || ok && g.compare(known) == 0 {
			current = append(current, g)
		}
	}
	return current
}

// moments lists the steps of the grids that a choice is about.
func (d *document) moments(choice dataset.Choice) (all []moment) {
	timed := slices.DeleteFunc(slices.Clone(d.grids), func(g grid) bool { return g.track == nil })
	narrow := func(keep func(grid) bool) {
		if slices.ContainsFunc(timed, keep) {
			timed = slices.DeleteFunc(timed, func(g grid) bool { return !keep(g) })
		}
	}
	if len(choice.Select) > 0 {
		selected := d.selected(choice)
		narrow(func(g grid) bool { return selected[g.name] })
	}
	narrow(func(g grid) bool {
		return slices.ContainsFunc(g.attributes, func(a *element) bool { return slices.Contains(choice.Fields, a.get("Name")) })
	})
	for _, g := range timed {
		all = append(all, g.moment)
	}
	slices.SortFunc(all, moment.compare)
	return slices.CompactFunc(all, func(a, b moment) bool { return a.compare(b) == 0 })
}

// selected returns the names of grids that the user chose. A wrong name is refused when a step is opened.
func (d *document) selected(choice dataset.Choice) map[string]bool {
	names := map[string]bool{}
	var items []dataset.Item
	for _, g := range d.grids {
		if _, known := names[g.name]; !known {
			items, names[g.name] = append(items, dataset.Item{Name: g.name, Group: "all"}), false
		}
	}
	items, _ = choice.Resolve(items)
	for _, item := range items {
		names[item.Name] = item.Chosen
	}
	return names
}
