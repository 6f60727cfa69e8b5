// Package chombo reads the HDF5 plot files of Chombo, which PLUTO, GRChombo, BISICLES and ORION write.
package chombo

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
)

// Format reads a plot file.
var Format = &container.Format{Claims: claims, Open: open}

func claims(path string) bool {
	if !h5.Is(path) {
		return false
	}
	root, err := h5.Open(path)
	return err == nil && root.Has("Chombo_global") && root.HasAttr("num_levels")
}

// file is what is known of a plot file's levels so far.
type file struct {
	root       *h5.Object
	dimensions int
	arrays     []dataset.Array
	domain     dataset.Grid
	domains    []dataset.Box
	ratios     [][3]int
	blocks     []dataset.StoredBlock
}

func open(path, _ string, _ dataset.Choice) (*dataset.Data, error) {
	root, err := h5.Open(path)
	if err != nil {
		return nil, err
	}
	global, err := root.Get("Chombo_global")
	if err != nil {
		return nil, err
	}
	f := &file{root: root}
	if f.dimensions, _ = global.Attr("SpaceDim").Int(); f.dimensions != 2 && f.dimensions != 3 {
		return nil, fmt.Errorf("a Chombo file with a SpaceDim of %d is not supported; two and three dimensions are", f.dimensions)
	}
	if centring, _ := root.Attr("data_centering").Int(); centring != 0 {
		return nil, errors.New("a Chombo file with values on nodes, edges or faces is not supported; write them at the centres of cells")
	}
	components, _ := root.Attr("num_components").Int()
	levels, _ := root.Attr("num_levels").Int()
	if components < 1 || components > dataset.MaxArrays || levels > dataset.MaxLevels {
		return nil, fmt.Errorf("it has %d components and %d levels, which is none or past the limits", components, levels)
	}
	for k := range components {
		name := fmt.Sprint("component_", k)
		f.arrays = append(f.arrays, dataset.Array{Name: cmp.Or(root.Attr(name).Text(), name), Association: dataset.OnCells, Components: 1})
	}
	for l := range levels {
		if err := f.addLevel(l); err != nil {
			return nil, fmt.Errorf("level %d: %w", l, err)
		}
	}
	d, err := dataset.NewAMR(f.domain, f.ratios, f.arrays, f.blocks)
	if err != nil {
		return nil, err
	}
	if d.Time, d.HasTime = root.Attr("time").Number(); !d.HasTime {
		level, _ := root.Get("level_0") // it has been read
		d.Time, d.HasTime = level.Attr("time").Number()
	}
	d.Verify = func() error { return nil } // the lengths of the data sets were checked
	return d, nil
}

// boxes returns the boxes in compounds whose members are lo_i, hi_i and so on.
func (f *file) boxes(v h5.Value) ([]dataset.Box, error) {
	boxes := make([]dataset.Box, len(v.Members["lo_i"].Numbers))
	for a, letter := range "ijk" {
		lo, hi := v.Members["lo_"+string(letter)].Ints(), v.Members["hi_"+string(letter)].Ints()
		if a < f.dimensions && (len(lo) != len(boxes) || len(hi) != len(boxes)) {
			return nil, errors.New("a box lacks a corner")
		}
		for i := range boxes {
			if boxes[i].Max[a] = 1; a < f.dimensions {
				boxes[i].Min[a], boxes[i].Max[a] = lo[i], hi[i]+1
			}
		}
	}
	return boxes, nil
}

// vector returns a compound such as intvecti, intvectj and intvectk, whose missing members are 0.
func vector(v h5.Value, prefix, letters string) (numbers [3]float64) {
	for a, letter := range letters {
		numbers[a], _ = v.Members[prefix+string(letter)].Number()
	}
	return numbers
}

// setDomain places level 0. Chombo itself has only a spacing, to which PLUTO and others add an origin and a stretch.
func (f *file) setDomain(level *h5.Object, cells dataset.Box) error {
	geometry, _ := level.Attr("geometry").Int()
	if logarithmic, _ := level.Attr("logr").Int(); geometry > 2 || logarithmic != 0 {
		return errors.New("a Chombo file in PLUTO's polar, spherical or logarithmic geometry is not supported; Cartesian and r-z ones are")
	}
	dx, _ := level.Attr("dx").Number()
	spacing, origin := vector(level.Attr("vec_dx"), "", "xyz"), vector(f.root.Attr("prob_lo"), "", "xyz")
	for a := range f.dimensions {
		stretch, _ := level.Attr(fmt.Sprintf("g_x%dstretch", a+1)).Number()
		begin, _ := level.Attr(fmt.Sprint("domBeg", a+1)).Number()
		f.domain.Spacing[a] = cmp.Or(spacing[a], dx*cmp.Or(stretch, 1))
		f.domain.Dims[a], f.domain.Origin[a] = cells.Dims()[a]+1, origin[a]+begin+float64(cells.Min[a])*f.domain.Spacing[a]
	}
	if f.dimensions == 2 {
		f.domain.Dims[2], f.domain.Spacing[2] = 1, f.domain.Spacing[0]
	}
	return nil
}

func (f *file) addLevel(l int) error {
	level, err := f.root.Get(fmt.Sprint("level_", l))
	if err != nil {
		return err
	}
	domain, err := f.boxes(level.Attr("prob_domain"))
	if err != nil || len(domain) != 1 || domain[0].Empty() {
		return errors.New("it has no prob_domain")
	}
	if f.domains = append(f.domains, domain[0]); l == 0 {
		return cmp.Or(f.setDomain(level, domain[0]), f.addBlocks(level, l))
	}
	var ratio [3]int
	for a, coarse := range f.domains[l-1].Dims() {
		if ratio[a] = domain[0].Dims()[a] / coarse; ratio[a]*coarse != domain[0].Dims()[a] {
			return errors.New("its prob_domain is not that of the level before, refined by whole numbers")
		}
	}
	f.ratios = append(f.ratios, ratio)
	return f.addBlocks(level, l)
}

// addBlocks finds a level's boxes in its one array, where each has all of one component and then all of the next.
func (f *file) addBlocks(level *h5.Object, l int) error {
	list, listErr := level.Get("boxes")
	values, valuesErr := level.Get("data:datatype=0")
	about, aboutErr := level.Get("data_attributes")
	if err := cmp.Or(listErr, valuesErr, aboutErr); err != nil {
		return err
	}
	listed, listErr := list.Value()
	boxes, boxesErr := f.boxes(listed)
	all, valuesErr := values.Column(1)
	if err := cmp.Or(listErr, boxesErr, valuesErr); err != nil {
		return err
	}
	for k := range f.arrays {
		f.arrays[k].Type = all.Type
	}
	ghosts, first, used := vector(about.Attr("outputGhost"), "intvect", "ijk"), f.domains[l].Min, 0
	for _, box := range boxes {
		box = box.Shift([3]int{-first[0], -first[1], -first[2]})
		stored := box
		for a := range f.dimensions {
			width := int(ghosts[a])
			stored.Min[a], stored.Max[a] = stored.Min[a]-width, stored.Max[a]+width
		}
		if err := dataset.CheckDims(stored.Dims()); err != nil || stored.Intersect(box) != box {
			return cmp.Or(err, errors.New("its outputGhost is negative"))
		}
		start := used
		if used += stored.Count() * len(f.arrays); used > values.Count() {
			break
		}
		f.blocks = append(f.blocks, dataset.StoredBlock{Block: dataset.Block{Level: l, Cells: box}, Load: func() (*dataset.Content, error) {
			content := &dataset.Content{Extent: new(f.domain.PointsOf(stored))}
			for k := range f.arrays {
				content.Columns = append(content.Columns, columns.From(all, start+k*stored.Count()))
			}
			return content, nil
		}})
	}
	if used != values.Count() {
		return fmt.Errorf("its %d values are not those of its boxes, with their ghost cells", values.Count())
	}
	return nil
}
