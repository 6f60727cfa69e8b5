// Package xdmf reads XDMF 2 and 3: XML that describes grids and meshes whose values lie in HDF5 or raw files, or inline.
package xdmf

import (
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"regexp"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/combine"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
)

// Format reads a file that has XDMF's extension or start.
var Format = &container.Format{Steps: steps, Open: open}

// Magic matches the start of XDMF.
var Magic = regexp.MustCompile(`^(<\?xml[^>]*>\s*)?(?s:<!--.*?-->\s*)*<(!DOCTYPE\s+)?Xdmf`)

func steps(path string, choice dataset.Choice) (all []container.Step, err error) {
	d, err := load(path)
	if err != nil {
		return nil, err
	}
	for _, m := range d.moments(choice) {
		all = append(all, container.Step{Name: m.String(), Time: m.time, HasTime: m.hasTime})
	}
	if all == nil {
		all = []container.Step{{}}
	}
	return all, nil
}

func open(path, step string, choice dataset.Choice) (*dataset.Data, error) {
	d, err := load(path)
	if err != nil {
		return nil, err
	}
	var now moment
	_, _ = fmt.Sscan(step, &now.time, &now.repeat) // a sole step may have no name
	r := d.newReader()
	grids, err := r.merge(d.at(now))
	if err != nil {
		return nil, err
	}
	if len(grids) == 0 {
		return nil, errors.New("the file has changed, and no longer has this step")
	}
	parts, items := make([]*dataset.Data, len(grids)), make([]dataset.Item, len(grids))
	for i, g := range grids {
		if parts[i], err = r.open(g); err != nil {
			return nil, fmt.Errorf("grid %.80q: %w", g.name, err)
		}
		items[i] = combine.Item(parts[i], g.name, "")
		items[i].Group = groupOf(g, items[i])
	}
	// A bare mesh beside its fields, as FEniCS writes, is not what the user came for.
	hasArrays := map[string]bool{}
	for _, item := range items {
		if len(item.Arrays) > 0 {
			hasArrays[item.Group] = true
		}
	}
	for i := range items {
		items[i].Extra = !hasArrays[items[i].Group] && len(hasArrays) > 0
	}
	data, err := combine.Choose(parts, items, choice)
	if err != nil {
		return nil, err
	}
	data.Files, data.Assumed = slices.Concat(d.included(), slices.Sorted(maps.Keys(r.files))), r.leftOut
	return data, nil
}

// groupOf says what a grid is joined with: the blocks of its collection, or else grids that have the same arrays.
func groupOf(g grid, item dataset.Item) string {
	group := "grids"
	if item.Kind == dataset.KindParticles {
		group = "particles"
	}
	if g.family > 0 {
		return fmt.Sprintf("%s of collection %d", group, g.family)
	}
	return fmt.Sprintf("%s with %q", group, item.Arrays)
}

// merge makes one of grids that have the same cells and points, as when each field has a collection of its own.
func (r *reader) merge(grids []grid) (merged []grid, err error) {
	seed, places := maphash.MakeSeed(), map[uint64]int{}
	for _, g := range grids {
		if g.topology, err = r.follow(g.topology); err == nil {
			g.geometry, err = r.follow(g.geometry)
		}
		if err != nil {
			return nil, err
		}
		var hash maphash.Hash
		hash.SetSeed(seed)
		fingerprint(&hash, g.topology)
		fingerprint(&hash, g.geometry)
		if at, known := places[hash.Sum64()]; known && !slices.ContainsFunc(slices.Concat(g.attributes, merged[at].attributes), isFunction) {
			merged[at].attributes = slices.Concat(merged[at].attributes, g.attributes)
			continue
		}
		places[hash.Sum64()], merged = len(merged), append(merged, g)
	}
	return merged, nil
}

func fingerprint(hash *maphash.Hash, e *element) {
	if e == nil {
		return
	}
	maphash.WriteComparable(hash, [2]any{e.source, len(e.children)})
	for _, a := range e.attributes {
		maphash.WriteComparable(hash, a)
	}
	_, _ = hash.Write(e.text) // it cannot fail
	for _, child := range e.children {
		fingerprint(hash, child)
	}
}
