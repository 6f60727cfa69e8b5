// Package chombo reads the HDF5 plot files of Chombo, which PLUTO, GRChombo, BISICLES and ORION write, and AMReX
// if it is asked for HDF5.
package chombo

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
	"github.com/oriel-hpc/oriel/dataset/internal/leaves"
)

// Format reads a plot file.
var Format = &container.Format{Claims: claims, Open: open}

var claims = h5.Marked(func(root *h5.Object) bool {
	return root.Has("Chombo_global") && root.HasAttr("num_levels")
})

// file is what is known of a plot file's levels so far.
type file struct {
	root       *h5.Object
	dimensions int
	arrays     []dataset.Array
	domain     dataset.Grid
	domains    []dataset.Box
	ratios     [][3]int
	blocks     []dataset.StoredBlock
	system     leaves.System
	// isLogarithmic says that the first coordinate is the logarithm of the radius.
	isLogarithmic bool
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
	return f.inSpace(d)
}

// inSpace returns a Cartesian or an r-z grid as it is.
func (f *file) inSpace(d *dataset.Data) (*dataset.Data, error) {
	if !f.isLogarithmic && f.system.Name == leaves.Cartesian.Name {
		return d, nil
	}
	if !f.isLogarithmic {
		return leaves.Mesh(d, f.system, leaves.Even)
	}
	f.system.Name = "ln " + f.system.Name
	return leaves.Mesh(d, f.system, func(_, axis, _ int, even float64) float64 {
		if axis == 0 {
			return math.Exp(even)
		}
		return even
	})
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

// vector returns a list of numbers, or a compound such as intvecti, intvectj and intvectk. Those that it lacks are 0.
func vector(v h5.Value, prefix, letters string) (numbers [3]float64) {
	for a, letter := range letters {
		numbers[a], _ = v.Members[prefix+string(letter)].Number()
	}
	copy(numbers[:], v.Numbers)
	return numbers
}

// setDomain places level 0. Chombo itself has only a spacing, to which PLUTO and others add an origin and a stretch.
func (f *file) setDomain(level *h5.Object, cells dataset.Box) error {
	const plutoPolar, plutoSpherical, amrexSpherical = 3, 4, 2
	geometry, _ := level.Attr("geometry").Int()
	logarithmic, _ := level.Attr("logr").Int()
	switch coordinates, _ := f.root.Attr("coordinate_system").Int(); {
	case geometry > plutoSpherical:
		return fmt.Errorf("the geometry %d is not supported", geometry)
	case geometry == plutoSpherical || coordinates == amrexSpherical:
		f.system = leaves.Spherical
	case geometry == plutoPolar:
		f.system = leaves.Polar
	default:
		f.system = leaves.Cartesian
	}
	f.isLogarithmic = logarithmic != 0
	dx, _ := level.Attr("dx").Number()
	spacing := cmp.Or(vector(level.Attr("vec_dx"), "", "xyz"), vector(level.Attr("Vec_dx"), "", "xyz"))
	origin := cmp.Or(vector(f.root.Attr("prob_lo"), "", "xyz"), vector(level.Attr("prob_lo"), "", "xyz"))
	for a := range f.dimensions {
		stretch, _ := level.Attr(fmt.Sprintf("g_x%dstretch", a+1)).Number()
		begin, _ := level.Attr(fmt.Sprint("domBeg", a+1)).Number()
		if a == 0 && f.isLogarithmic {
			begin = math.Log(begin)
		}
		f.domain.Spacing[a] = cmp.Or(spacing[a], dx*cmp.Or(stretch, 1))
		f.domain.Dims[a], f.domain.Origin[a] = cells.Dims()[a]+1, origin[a]+begin
		if !level.HasAttr("Vec_dx") { // AMReX gives the corner of the domain, and Chombo that of cell 0
			f.domain.Origin[a] += float64(cells.Min[a]) * f.domain.Spacing[a]
		}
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

// findValues returns a level's arrays, and the number of values in each. Chombo has one array, in which each box has all
// of one component and then all of the next. AMReX may have one for each component.
func (f *file) findValues(level *h5.Object) (all []dataset.Column, count int, err error) {
	sets := 1
	if level.HasAttr("Vec_dx") && level.Has("data:datatype=1") {
		sets = len(f.arrays)
	}
	for k := range sets {
		values, err := level.Get(fmt.Sprint("data:datatype=", k))
		if err != nil {
			return nil, 0, err
		}
		column, err := values.Column(1)
		if err != nil || k > 0 && values.Count() != count {
			return nil, 0, cmp.Or(err, errors.New("its components differ in their lengths"))
		}
		all, count = append(all, column), values.Count()
	}
	for k := range f.arrays {
		f.arrays[k].Type = all[k%sets].Type
	}
	return all, count, nil
}

// ghostsOf returns the layers of ghost cells that are stored around each box. AMReX leaves them out.
func ghostsOf(level *h5.Object) ([3]float64, error) {
	about, err := level.Find("data_attributes")
	if about == nil {
		return [3]float64{}, err
	}
	return vector(about.Attr("outputGhost"), "intvect", "ijk"), nil
}

func (f *file) addBlocks(level *h5.Object, l int) error {
	list, err := level.Get("boxes")
	if err != nil {
		return err
	}
	listed, listErr := list.Value()
	boxes, boxesErr := f.boxes(listed)
	ghosts, ghostsErr := ghostsOf(level)
	all, count, valuesErr := f.findValues(level)
	if err := cmp.Or(listErr, boxesErr, ghostsErr, valuesErr); err != nil {
		return err
	}
	first, used := f.domains[l].Min, 0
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
		if used += stored.Count() * len(f.arrays) / len(all); used > count {
			break
		}
		f.blocks = append(f.blocks, dataset.StoredBlock{Block: dataset.Block{Level: l, Cells: box}, Load: func() (*dataset.Content, error) {
			content := &dataset.Content{Extent: new(f.domain.PointsOf(stored))}
			for k := range f.arrays {
				content.Columns = append(content.Columns, columns.From(all[k%len(all)], start+k/len(all)*stored.Count()))
			}
			return content, nil
		}})
	}
	if used != count {
		return fmt.Errorf("its %d values are not those of its boxes, with their ghost cells", count)
	}
	return nil
}
