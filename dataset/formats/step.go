package formats

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/combine"
	"github.com/oriel-hpc/oriel/dataset/internal/parallel"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/table"
	"github.com/oriel-hpc/oriel/dataset/memory"
	"github.com/oriel-hpc/oriel/dataset/raw"
)

// Raw says what a file does not say of itself. Its zero value takes all from the file's name or shape.
type Raw = raw.Spec

// Step says where one time step lies. It holds only plain fields, so it can travel between ranks.
// A series may have millions, so whatever steps have in common is shared, and must not be changed.
type Step struct {
	// Paths holds one file or folder, or the parts of one time: those that a .pvd lists, or the dumps of LAMMPS's ranks.
	Paths []string
	// Frames says where the step lies in each of them, if they are text files of particles.
	Frames []table.Frame
	// Container names the format of a container, which is costly to tell, and Within the step among those that it holds.
	Container, Within string
	// Options may be nil.
	Options *Options
	// Time is what the data states if HasTime is set, and otherwise the step's place in the series.
	// TimeIsStep says that the data states only the number of the solver's step.
	Time                float64
	HasTime, TimeIsStep bool
}

// Options say how all the files of a series are read.
type Options struct {
	Raw Raw
	// Labels holds the names of particles that are not elements, so that each has one number in all files.
	Labels []string
	Choice dataset.Choice
	// TimeUnits, unless empty, are those of the steps' times, where the files count theirs from different dates.
	TimeUnits string
	// Memory, unless nil, takes the place of the files.
	Memory *memory.Data
}

func (s Step) options() Options {
	if s.Options == nil {
		return Options{}
	}
	return *s.Options
}

// String differs between steps that are read differently, and does not depend on where they lie in memory.
// Records of finished frames are keyed by it, so what it says of a step must not change between versions.
func (s Step) String() string {
	o := s.options()
	text := s.Within + fmt.Sprintf("%v %v {%v %v} %v", s.Paths, s.Frames, o.Raw, o.Labels, s.Time)
	if len(o.Choice.Select)+len(o.Choice.Fields) > 0 {
		text += fmt.Sprintf(" %q %q", o.Choice.Select, o.Choice.Fields)
	}
	if o.Choice.Scales != (dataset.Scales{}) {
		text += fmt.Sprint(o.Choice.Scales)
	}
	return text
}

// Open reads the step's header, and none of its values.
func (s Step) Open() (*dataset.Data, error) {
	parts := make([]*dataset.Data, len(s.Paths))
	for i, path := range s.Paths {
		var err error
		if parts[i], err = s.openPart(i); err != nil {
			return nil, stream.Blame(path, err)
		}
	}
	d, err := combine.Parts(parts)
	if err != nil {
		return nil, stream.Blame(s.Paths[0], err)
	}
	if s.HasTime {
		d.Time, d.HasTime, d.TimeIsStep = s.Time, true, s.TimeIsStep
		d.TimeUnits = cmp.Or(s.options().TimeUnits, d.TimeUnits)
	}
	return d, nil
}

func (s Step) openPart(part int) (d *dataset.Data, err error) {
	path, options := s.Paths[part], s.options()
	if options.Memory != nil {
		return options.openMemory()
	}
	f, err := s.format(path)
	switch {
	case err != nil:
	case f.open == nil && options.Raw.DescribesValues():
		err = errSelfDescribing
	case f.choose != nil:
		d, err = f.choose(path, options.Choice)
	case f.container != nil:
		d, err = s.openContainer(f, path)
	case f.frames == nil:
		d, err = f.open(path, options.Raw)
	case part >= len(s.Frames):
		err = fmt.Errorf("%s in a .pvd or .series is not supported; name the files with a glob", f.name)
	default:
		d, err = f.frames.Open(path, s.Frames[part], options.Labels)
	}
	if err != nil {
		return nil, err
	}
	if f.container == nil || d.Format == "" {
		d.Format = f.name
	}
	d.Files = append([]string{path}, d.Files...)
	if len(d.Contents) == 0 { // a reader with nothing to choose from may have ignored the choice
		_, err = options.Choice.Resolve(nil)
	}
	return d, err
}

func (s Step) format(path string) (*format, error) {
	if at := slices.IndexFunc(all, func(f *format) bool { return f.container != nil && f.name == s.Container }); at >= 0 {
		return all[at], nil
	}
	return identify(path, s.options().Raw)
}

// verify opens the step, and the pieces of a volume, which Open leaves until they are read. Unless it has the
// vouched number of points, it decodes a doubtful stream before anyone allocates room for it, and then vouches for its own.
func (s Step) verify(vouched *int) (dataset.Header, error) {
	d, err := s.Open()
	if err != nil {
		return dataset.Header{}, err
	}
	if d.Kind == dataset.KindParticles { // loading a table would parse it
		return d.Header, nil
	}
	if d.Verify != nil {
		return d.Header, stream.Blame(s.Paths[0], d.Verify())
	}
	points := d.Grid.Samples(dataset.OnPoints).Count() + d.Total().Points
	var doubtful atomic.Bool
	err = parallel.Each(len(d.Pieces), func(i int) error {
		content, err := d.Pieces[i].Load()
		if err == nil && len(content.Columns) == 1 && content.Columns[0].Doubtful {
			doubtful.Store(true)
		}
		return err
	})
	if err == nil && doubtful.Load() && points != *vouched {
		_, err = d.Summarize(0)
		*vouched = points
	}
	if err != nil {
		return dataset.Header{}, stream.Blame(s.Paths[0], err)
	}
	return d.Header, nil
}
