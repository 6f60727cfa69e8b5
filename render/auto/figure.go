package auto

import (
	"cmp"
	"context"
	"image"
	"slices"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/annotate"
)

// FigureData is what a figure is of.
type FigureData struct {
	Sources []Source
	// Steps is as in [Data], and tells each step's index too. It includes those that panels are held at.
	Steps func(ctx context.Context, visit func(index int, step Step) error) error
	// Moment is any one of the steps. It says whether they have a label.
	Moment Moment
	// Held, unless nil, has the earlier choices for data that is still coming, by panel. Complete adds to it.
	Held map[int]*Held
}

// FigureLook is a figure with every choice made.
type FigureLook struct {
	// Figure is as it was given.
	Figure
	// Looks has one for each panel, which is nil for a plot, and Areas says where the panels lie.
	Looks  []*Look
	Areas  []image.Rectangle
	Notes  []string
	strips []annotate.Strip
}

// Complete closes every choice that the figure leaves open, in one pass over the data.
func (f Figure) Complete(ctx context.Context, data FigureData) (*FigureLook, error) {
	panels, err := f.surveyed(ctx, data)
	if err != nil {
		return nil, err
	}
	subjects, colors := make([]subject, len(panels)), newSharing(panels)
	for i, c := range panels {
		if c == nil {
			continue
		}
		if data.Held == nil {
			subjects[i], err = c.finish()
		} else {
			data.Held[i] = cmp.Or(data.Held[i], new(Held))
			subjects[i], err = data.Held[i].finish(c)
		}
		if err != nil {
			return nil, f.InPanel(i, err)
		}
	}
	if setting.Or(f.Layout.ShareColors, true) {
		colors.share()
	}
	l := &FigureLook{Figure: f, Looks: make([]*Look, len(panels))}
	if err := l.arrange(panels, subjects, data.Moment); err != nil {
		return nil, err
	}
	for i, c := range panels {
		if c == nil {
			continue
		}
		c.Image.Size = &[2]int{l.Areas[i].Dx(), l.Areas[i].Dy()}
		if l.Looks[i], err = c.framed(subjects[i], f.Motion(i).Poses()); err != nil {
			return nil, f.InPanel(i, err)
		}
		l.Notes = append(l.Notes, l.Looks[i].Notes...)
	}
	l.Notes = append(l.Notes, annotate.Problems(f.ownLabels()...)...)
	return l, nil
}

// surveyed returns a completion for each panel, which is nil for a plot. Panels that share their colours all look at every step
// that any of them shows, so that what is chosen for one time suits the others too.
func (f *Figure) surveyed(ctx context.Context, data FigureData) (panels []*completion, err error) {
	var all []*survey
	panels = make([]*completion, len(f.all()))
	for i, settings := range f.Pictures {
		if panels[i], err = newCompletion(settings, data.Sources); err != nil {
			return nil, f.InPanel(i, err)
		}
		all = append(all, panels[i].surveys...)
	}
	if !slices.ContainsFunc(all, (*survey).isWanted) {
		return panels, nil
	}
	err = data.Steps(ctx, func(index int, step Step) error {
		for i, c := range panels {
			if own, isHeld := f.StepOf(i); c == nil || isHeld && own != index && !setting.Or(f.Layout.ShareColors, true) {
				continue
			}
			if err := visitSources(ctx, step, c.surveys); err != nil {
				return f.InPanel(i, err)
			}
		}
		return nil
	})
	for _, s := range all {
		s.conclude()
	}
	return panels, err
}

// arrange gives the panels their areas. That needs their colour bars, which a look in a provisional size tells.
func (l *FigureLook) arrange(panels []*completion, subjects []subject, moment Moment) error {
	size := image.Pt(l.Pixels()[0], l.Pixels()[1])
	if len(l.Panels) == 0 {
		l.Areas = []image.Rectangle{{Max: size}}
		return nil
	}
	bars := make([][]annotate.ColorBar, len(panels))
	for i, c := range panels {
		if c == nil {
			continue
		}
		trial := *c
		look, err := trial.framed(subjects[i], nil)
		if err != nil {
			return l.InPanel(i, err)
		}
		bars[i] = look.Overlay(look.Scene.Camera, moment).Bars
	}
	heading := l.Annotation(moment)
	l.Areas, l.strips = l.grid().Arrange(size, l.em(), heading.Title+heading.Time != "", bars)
	c := setting.Checker{Table: "image"}
	c.Require(!slices.ContainsFunc(l.Areas, image.Rectangle.Empty), "size", "%d by %d pixels leave a panel no room; give more, or a smaller font_size", size.X, size.Y)
	return c.Err
}

// ownLabels lists the texts that belong to no panel's look.
func (f *Figure) ownLabels() (labels []string) {
	for i, p := range f.Panels {
		if labels = append(labels, f.Tag(i)); p.Table != nil {
			labels = append(append(labels, p.Title, p.Table.Title, p.Table.XLabel), p.Table.YLabels...)
		}
	}
	if len(f.Panels) > 0 {
		labels = append(labels, f.Image.Title, setting.Or(f.Image.TimeLabel, ""))
	}
	return labels
}

// Annotation returns the heading and the colour bars of a figure that has panels. The panels' own annotation is left to add.
func (l *FigureLook) Annotation(moment Moment) annotate.Figure {
	a := annotate.Figure{Em: l.em(), Background: l.Background(), Strips: l.strips}
	if !setting.Or(l.Image.Annotate, true) {
		return a
	}
	if a.Title = l.Image.Title; !l.IsStill() {
		a.Time = moment.label(l.Image.TimeLabel)
	}
	return a
}

// Background returns red, green, blue and alpha.
func (f *Figure) Background() [4]float64 { return f.Image.background() }

// First returns the look of the first picture, or nil if the figure has only plots.
func (l *FigureLook) First() *Look { return cmp.Or(l.Looks...) }

// Written returns the figure with its choices written in, but for those that follow the data. Completing it surveys nothing else.
func (l *FigureLook) Written() Figure {
	f := l.Figure
	if len(f.Panels) == 0 {
		f.Settings = l.Looks[0].Settings.Reopened()
		return f
	}
	f.Panels, f.Camera, f.Layers, f.Keyframes, f.Orbit, f.Image.Size = slices.Clone(f.Panels), Camera{}, nil, nil, 0, new(l.Pixels())
	for i, look := range l.Looks {
		if look == nil {
			continue
		}
		p, s, motion := &f.Panels[i], look.Settings.Reopened(), l.Motion(i)
		p.Source, p.Field, p.Axes, p.Box, p.Camera, p.Layers = "", "", s.Image.Axes, s.Image.Box, &s.Camera, s.Layers
		if p.Keyframes = motion.Keyframes; motion.Orbit != 0 {
			p.Orbit = &motion.Orbit
		}
	}
	return f
}

// Follows reports whether any layer is fitted to each time step.
func (l *FigureLook) Follows() bool {
	return slices.ContainsFunc(l.Looks, func(look *Look) bool {
		return look != nil && slices.ContainsFunc(look.Settings.Layers, func(layer Layer) bool { return layer.Follow })
	})
}
