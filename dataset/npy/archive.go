package npy

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// Archive reads .npz files. Arrays of one shape are the fields of one grid, and a table of positions makes particles of
// the arrays that are as long.
var Archive = container.Format{Open: openArchive}

// member is an array in an archive.
type member struct {
	name   string
	values stream.Source
	column dataset.Column
	shape  []int
}

// archive lists what can be chosen, with each as a data set.
type archive struct {
	members []member
	items   []dataset.Item
	sets    []*dataset.Data
	// refused says why the first array that is left out cannot be read.
	refused error
}

func openArchive(path, _ string, choice dataset.Choice) (*dataset.Data, error) {
	a := new(archive)
	if err := a.read(path); err != nil {
		return nil, err
	}
	particles, used, err := a.particles()
	if err != nil {
		return nil, err
	}
	for _, m := range a.members {
		if !slices.Contains(used, m.name) && len(m.shape) > 1 {
			a.addGrid(m)
		}
	}
	if particles != nil {
		at := 0 // the first is the default, and only a volume comes before particles
		if len(a.sets) > 0 && a.sets[0].Grid.Dims[2] > 1 {
			at = len(a.sets)
		}
		a.add(at, dataset.Item{Name: "particles", About: fmt.Sprintf("%d particles", particles.Total().Points)}, particles)
	}
	if a.items == nil {
		return nil, cmp.Or(a.refused, errors.New("it holds nothing to draw; save an array of two or three axes, or positions as x, y and z"))
	}
	items, err := choice.Resolve(a.items)
	if err != nil {
		return nil, err
	}
	chosen := dataset.Chosen(items)
	d := a.sets[chosen[0]]
	if d.Kind == dataset.KindVolume {
		if d, err = a.join(chosen); err != nil {
			return nil, err
		}
	}
	if len(items) > 1 {
		d.Contents = items
	}
	return d, nil
}

func (a *archive) read(path string) error {
	file, err := stream.File(path)
	if err != nil {
		return err
	}
	return file.With(func(r io.ReaderAt) error {
		directory, err := zip.NewReader(r, file.Size)
		if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
			return errors.New("the file is truncated or corrupt: it lacks the directory with which a zip archive ends")
		}
		if len(directory.File) > dataset.MaxArrays {
			return fmt.Errorf("it passes the limit of %d arrays", dataset.MaxArrays)
		}
		for _, f := range directory.File {
			if name, ok := strings.CutSuffix(f.Name, ".npy"); ok {
				if err := a.readMember(file, f, name); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
		return nil
	})
}

func (a *archive) readMember(file stream.Source, f *zip.File, name string) error {
	content, err := file.ZipMember(f)
	if err != nil {
		return err
	}
	header, values, err := split(content)
	if err != nil {
		return err
	}
	m := member{name: name, values: values}
	if m.column, m.shape, err = parse(header); errors.Is(err, errType) { // such as the text of a note
		a.refused = cmp.Or(a.refused, fmt.Errorf("%s: %w", name, err))
		return nil
	}
	count := 1.0
	for _, n := range m.shape {
		count *= float64(n)
	}
	if err == nil && (count*float64(m.column.Type.Size()) != float64(values.Size) || slices.Min(append([]int{0}, m.shape...)) < 0) {
		err = fmt.Errorf("the file is corrupt: %d bytes are not an array of %s with the shape %v", values.Size, m.column.Type, m.shape)
	}
	if len(m.shape) > 0 && count > 0 {
		a.members = append(a.members, m)
	}
	return err
}

func (a *archive) add(at int, item dataset.Item, d *dataset.Data) {
	item.Kind, item.Arrays = d.Kind, []string{}
	for _, array := range d.Arrays {
		item.Arrays = append(item.Arrays, array.Name)
	}
	a.items, a.sets = slices.Insert(a.items, at, item), slices.Insert(a.sets, at, d)
}

// addGrid lists an array after those that have as many samples or more.
func (a *archive) addGrid(m member) {
	d, err := volume(m.values, m.column, slices.Clone(m.shape), dataset.Grid{Spacing: [3]float64{1, 1, 1}})
	if err != nil {
		a.refused = cmp.Or(a.refused, fmt.Errorf("%s: %w", m.name, err))
		return
	}
	samples := func(d *dataset.Data) int { return d.Grid.Samples(dataset.OnPoints).Count() }
	at := len(a.sets)
	for at > 0 && samples(a.sets[at-1]) < samples(d) {
		at--
	}
	d.Arrays[0].Name = m.name
	about := fmt.Sprintf("grid of %d x %d x %d", d.Grid.Dims[0], d.Grid.Dims[1], d.Grid.Dims[2])
	a.add(at, dataset.Item{Name: m.name, About: about, Group: about}, d)
}

// join returns one grid with the arrays of several. Arrays named x, y and z that fit its axes are its coordinates.
func (a *archive) join(chosen []int) (*dataset.Data, error) {
	var arrays []dataset.Array
	var all []dataset.Column
	for _, i := range chosen {
		content, err := a.sets[i].Pieces[0].Load()
		if err != nil {
			return nil, err
		}
		arrays, all = append(arrays, a.sets[i].Arrays[0]), append(all, content.Columns[0])
	}
	grid := a.sets[chosen[0]].Grid
	coordinates, err := a.coordinates(grid.Dims)
	if grid.Coordinates = coordinates; err != nil {
		return nil, err
	}
	d := dataset.NewVolume(grid, arrays, all)
	return d, d.Orient(dataset.Identity)
}

// coordinates returns none unless each axis that has a length has its own, and those rise or fall.
func (a *archive) coordinates(dims [3]int) (all [3][]float64, err error) {
	for axis, name := range axisNames {
		m := a.find(func(m member) bool {
			return strings.EqualFold(m.name, name) && slices.Equal(m.shape, dims[axis:axis+1])
		})
		if all[axis] = []float64{0}; m != nil {
			if all[axis], err = dataset.ReadColumn[float64](m.table(), dims[axis]); err != nil {
				return all, err
			}
		}
		steady := func(c []float64) bool { return slices.IsSorted(c) && len(slices.Compact(c)) == dims[axis] }
		backward := slices.Clone(all[axis])
		if slices.Reverse(backward); !steady(slices.Clone(all[axis])) && !steady(backward) {
			return [3][]float64{}, nil
		}
	}
	return all, nil
}

var (
	axisNames    = [3]string{"x", "y", "z"}
	positionName = regexp.MustCompile(`(?i)^(pos|positions?|points?|coords?|coordinates|xyz|xy|vertices|r|x)$`)
)

func (a *archive) find(matches func(member) bool) *member {
	if at := slices.IndexFunc(a.members, matches); at >= 0 {
		return &a.members[at]
	}
	return nil
}

// table returns an array of one or two axes with a tuple for each row.
func (m member) table() dataset.Column {
	c := m.column
	if c.Transposed = false; len(m.shape) == 2 {
		c.Components = m.shape[1]
	}
	if m.column.Transposed && c.Components > 1 {
		c.Plane = m.shape[0]
	}
	c, _ = m.values.Column(c, m.shape[0]) // its size has been checked
	return c
}

// particles returns those that the archive holds, or nil, and the names of the arrays that they take.
func (a *archive) particles() (d *dataset.Data, used []string, err error) {
	if d, used, err = a.positions(); d == nil || err != nil {
		return nil, nil, err
	}
	content, err := d.Pieces[0].Load()
	if err != nil {
		return nil, nil, err
	}
	for _, m := range a.members {
		if m.shape[0] == d.Total().Points && !slices.Contains(used, m.name) && (len(m.shape) == 1 || len(m.shape) == 2 && m.shape[1] <= maxComponents) {
			column := m.table()
			d.Arrays, content.Columns, used = append(d.Arrays, column.Describe(m.name, dataset.OnPoints)), append(content.Columns, column), append(used, m.name)
		}
	}
	d.Pieces[0].Load = dataset.Ready(content)
	return d, used, nil
}

// positions looks for a table with the name of positions, then for x, y and z, and then for a table of the usual shape.
func (a *archive) positions() (d *dataset.Data, used []string, err error) {
	m := a.find(func(m member) bool {
		return len(m.shape) == 2 && (m.shape[1] == 2 || m.shape[1] == 3) && positionName.MatchString(m.name)
	})
	if m == nil {
		if d, used = a.separatePositions(); d != nil {
			return d, used, nil
		}
		m = a.find(func(m member) bool { kind, _ := guessKind(m.shape); return kind == dataset.KindParticles })
	}
	if m == nil {
		return nil, nil, nil
	}
	d, err = particles(m.values, m.column, m.shape[0], m.shape[1])
	return d, []string{m.name}, err
}

func (a *archive) separatePositions() (d *dataset.Data, used []string) {
	var axes [3]dataset.Column
	count := 0
	for axis, name := range axisNames {
		m := a.find(func(m member) bool { return strings.EqualFold(m.name, name) && len(m.shape) == 1 })
		if m == nil && axis == 2 {
			break
		}
		if m == nil || axis > 0 && m.shape[0] != count {
			return nil, nil
		}
		axes[axis], count, used = m.table(), m.shape[0], append(used, m.name)
	}
	// They may be the coordinates of a grid whose sides are equal.
	if count > dataset.MaxPiece || a.find(func(m member) bool { return len(m.shape) > 1 && m.shape[0] == count && m.shape[1] == count }) != nil {
		return nil, nil
	}
	return dataset.NewPointSet(dataset.Size{Points: count}, nil, &dataset.Content{Points: columns.Vector(count, axes[:]...)}), used
}
