// Package formats opens data files and time series of any supported format.
// Every error that it returns is bad input, and names the file.
package formats

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/parallel"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/table"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// Series describes a time series; a single file is a series of one step, or of its frames.
type Series struct {
	// Header describes the first step, passing over files that are empty of points. Others may differ in size and arrays.
	dataset.Header
	Steps []Step
	// AllFiles lists every file that the series consists of, as absolute paths, each once, in the order of the steps.
	AllFiles []string
	// Notes tell the user what had to be guessed or left out.
	Notes []string
	// Unfinished, unless nil, is why [OpenGrowing] has left out the end of the series.
	Unfinished error
}

// listing is the steps that one named file holds or lists, or that the files of LAMMPS's ranks hold together.
type listing struct {
	namedPath
	steps []Step
	// unchosen says why there are no steps, in a file that lacks what is selected.
	unchosen error
	// particles counts those of each step, if the file may be one rank's share of a dump.
	particles []int
	// files holds the named file and all that its steps consist of.
	files []string
	// isSteady is as in a container's step. The units and the calendar are as in the header of the first step.
	isSteady            bool
	timeUnits, calendar string
}

// Open reads and checks the headers of a series. Each pattern is a path or a glob.
// The times that the files state decide their order, and otherwise [Expand] does.
func Open(patterns []string, spec Raw) (*Series, error) {
	return OpenChoice(patterns, spec, dataset.Choice{})
}

// OpenChoice is [Open] for what is chosen from files that hold several grids, species, blocks or patches.
func OpenChoice(patterns []string, spec Raw, choice dataset.Choice) (*Series, error) {
	return openSeries(patterns, spec, choice, nil)
}

func openSeries(patterns []string, spec Raw, choice dataset.Choice, growth *growth) (*Series, error) {
	paths, err := expand(patterns)
	if err != nil {
		return nil, fault.Input(err)
	}
	choice.Particles, choice.InSeries = spec.Kind == dataset.KindParticles, len(paths) > 1 || growth != nil
	options, labels := &Options{Raw: spec, Choice: choice}, table.NewLabels(nil)
	var listings []listing
	companions := map[string]bool{}
	for i, named := range paths {
		if companions[named.path] {
			continue
		}
		l := listing{namedPath: named, files: []string{named.path}}
		err := stream.Blame(named.path, l.list(options, labels))
		if err != nil && (!growth.forgives(&l, i == len(paths)-1, err) || len(l.steps)+len(listings) == 0) {
			return nil, err
		}
		for _, file := range l.files[1:] {
			companions[file] = file != named.path
		}
		if len(l.steps) > 0 {
			listings = append(listings, l)
		}
	}
	if listings, err = dropUnchosen(listings); err != nil {
		return nil, err
	}
	options.Labels = labels.Others()
	s := new(Series)
	if listings, s.Notes, err = joinRanks(listings); err != nil {
		return nil, err
	}
	if growth != nil {
		if listings, err = growth.trim(listings); err != nil {
			return nil, err
		}
		s.Unfinished = growth.unfinished
	}
	checked := listings[0].steps[0].Paths
	if err := s.check(listings); err != nil {
		return nil, err
	}
	if listings[0].steps[0].Container == "" && len(dataset.Chosen(s.Contents)) == len(s.Contents) {
		options.Choice.Fields = nil // they chose nothing, so steps that are read alike have one key
	}
	shareClock(listings, options)
	s.Steps, s.AllFiles = inOrderOfTime(listings)
	for i := range s.Steps {
		if !s.Steps[i].HasTime {
			s.Steps[i].Time = float64(i)
		}
	}
	return s, s.describeFirst(slices.Equal(checked, s.Steps[0].Paths))
}

// check opens the first step of every file, and gives the listings the times and files that the headers name.
// It keeps the first header alone.
func (s *Series) check(listings []listing) (err error) {
	// Decoding every step of a series that is all doubtful would double its reading, so the first vouches for
	// those of its size.
	var vouched int
	first := &listings[0].steps[0]
	if s.Header, err = first.verify(&vouched); err != nil {
		return err
	}
	if s.Assumed != "" { // a guess from one file's shape holds for them all
		s.Notes, first.Options.Raw.Kind = append(s.Notes, first.Paths[0]+": "+s.Assumed), s.Kind
	}
	type check struct {
		listing *listing
		step    *Step
		files   []string
	}
	var checks []check
	for i := range listings {
		for k := range listings[i].steps {
			if step := &listings[i].steps[k]; k == 0 || step.Frames == nil && step.Container == "" {
				checks = append(checks, check{listing: &listings[i], step: step})
			}
		}
	}
	err = parallel.Each(len(checks), func(i int) (err error) {
		c, h := &checks[i], s.Header
		if i > 0 {
			h, err = c.step.verify(new(vouched))
		}
		if c.files = h.Files; c.step == &c.listing.steps[0] {
			c.listing.timeUnits, c.listing.calendar = h.TimeUnits, h.Calendar
		}
		return cmp.Or(err, s.absorb(c.step, &h))
	})
	if err != nil {
		return err
	}
	for _, c := range checks {
		c.listing.files = append(c.listing.files, c.files...)
	}
	return nil
}

// absorb completes a step from its header.
func (s *Series) absorb(step *Step, h *dataset.Header) error {
	if (h.Kind == dataset.KindVolume) != (s.Kind == dataset.KindVolume) || (h.AMR == nil) != (s.AMR == nil) {
		return fault.Inputf("%s holds %s data, but the series starts with %s data", step.Paths[0], h.Kind, s.Kind)
	}
	if h.HasTime {
		step.Time, step.HasTime, step.TimeIsStep = h.Time, true, h.TimeIsStep
	}
	return nil
}

// describeFirst finds the series' header, which may already be that of its first step.
func (s *Series) describeFirst(isFirst bool) error {
	for i, step := range s.Steps {
		if i > 0 || !isFirst {
			d, err := step.Open()
			if err != nil {
				return err
			}
			s.Header = d.Header
		}
		if s.Kind == dataset.KindVolume || len(s.Arrays)+s.Total().Points > 0 {
			break
		}
	}
	return nil
}
