package openfoam

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/combine"
)

// contents lists what can be chosen from a case, with the way to open each.
type contents struct {
	items []dataset.Item
	open  []func() (*dataset.Data, error)
}

func (c *contents) add(item dataset.Item, fields []*field, open func() (*dataset.Data, error)) {
	item.Group, item.Arrays = string(item.Kind), []string{}
	for _, f := range fields {
		item.Arrays = append(item.Arrays, f.Name)
	}
	c.items, c.open = append(c.items, item), append(c.open, open)
}

func openChosen(s *store, regions []*region, choice dataset.Choice) (*dataset.Data, error) {
	// A cloud that is injected later, or has evaporated, is still one of the case's. The last time tells of most, and
	// the others are searched only for a name that is otherwise unknown.
	times := s.times()
	c, err := listContents(regions, times[max(len(times)-1, 0):])
	if err != nil {
		return nil, err
	}
	items, err := choice.Resolve(c.items)
	if err != nil {
		if c, err = listContents(regions, times); err == nil {
			items, err = choice.Resolve(c.items)
		}
	}
	if err != nil {
		return nil, err
	}
	var parts []*dataset.Data
	for _, i := range dataset.Chosen(items) {
		part, err := c.open[i]()
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	d, err := combine.Named(parts, dataset.Chosen(items), items, choice)
	if err != nil {
		return nil, err
	}
	slices.Sort(d.Files)
	d.Files = slices.Compact(d.Files)
	return d, nil
}

func listContents(regions []*region, cloudTimes []string) (*contents, error) {
	c := new(contents)
	for _, r := range regions {
		cells := 0
		for _, m := range r.parts {
			cells += m.size.Cells
		}
		// A region's own name is that of its cells, so that choosing it leaves out its patches.
		c.add(dataset.Item{
			Name: cmp.Or(r.name, "internalMesh"), Kind: dataset.KindMesh, About: fmt.Sprintf("mesh of %d cells", cells),
			Extra: len(regions) > 1 && r.wasSplit(),
		}, r.fields, r.openCells)
	}
	for _, r := range regions {
		c.addPatches(r)
		if err := cmp.Or(c.addZones(r), c.addClouds(r, cloudTimes)); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// wasSplit reports whether this is the mesh that splitMeshRegions cut into the other regions, and left behind.
func (r *region) wasSplit() bool {
	times := r.store.times()
	return r.name == "" && slices.ContainsFunc(append([]string{constant}, times[:min(len(times), 1)]...), func(time string) bool {
		return r.store.has(filepath.Join(time, "cellToRegion")) ||
			slices.ContainsFunc(r.store.names(time), func(name string) bool { return r.store.has(filepath.Join(time, name, "cellToRegion")) })
	})
}

func (c *contents) addPatches(r *region) {
	faces := map[string]int{}
	for _, m := range r.parts {
		for _, p := range m.patches {
			faces[p.name] += p.count
		}
	}
	for _, p := range r.parts[0].patches {
		if p.neighbour >= 0 || faces[p.name] == 0 {
			continue
		}
		c.add(dataset.Item{
			Name: path.Join(r.name, "boundary", p.name), Kind: dataset.KindMesh, About: fmt.Sprintf("%s of %d faces", p.kind, faces[p.name]), Extra: true,
		}, r.fields, func() (*dataset.Data, error) { return r.openPatch(p.name) })
	}
}

func (c *contents) addZones(r *region) error {
	zones, err := r.parts[0].zones()
	for _, z := range zones {
		c.add(dataset.Item{Name: path.Join(r.name, "cellZones", z.key.text), Kind: dataset.KindMesh, About: "cell zone", Extra: true},
			r.fields, func() (*dataset.Data, error) { return r.openZone(z.key.text) })
	}
	return err
}

func (c *contents) addClouds(r *region, otherTimes []string) (err error) {
	var clouds []cloud
	for _, time := range append([]string{r.time}, otherTimes...) {
		if clouds, err = r.store.clouds(time, r.name, clouds); err != nil {
			return err
		}
	}
	for _, found := range clouds {
		c.add(dataset.Item{Name: path.Join(r.name, cloudFolder, found.name), Kind: dataset.KindParticles, About: "cloud", Extra: true},
			found.fields, func() (*dataset.Data, error) { return r.openCloud(found) })
	}
	return nil
}
