package auto

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/scene"
)

// Figure is all that a job says of its frames. Without panels, a frame is the one picture that the settings describe.
// With them, the settings hold for the panels that say nothing else.
type Figure struct {
	Settings
	Layout Layout
	Panels []Panel
	// Orbit and Views are as in [Motion].
	Orbit float64
	Views []Pose
	// Frames and Steps are the lengths of the movie and of the series. They are 0 for data that is still coming.
	Frames, Steps int
}

// Layout is the [figure] table.
type Layout struct {
	Columns *int      `toml:"columns,omitempty" json:"columns,omitempty"`
	Widths  []float64 `toml:"widths,omitempty" json:"widths,omitempty"`
	Heights []float64 `toml:"heights,omitempty" json:"heights,omitempty"`
	// Labels is that of the first panel, such as "(a)", from which the others count on.
	Labels      *string `toml:"labels,omitempty" json:"labels,omitempty"`
	ShareColors *bool   `toml:"share_colors,omitempty" json:"share_colors,omitempty"`
}

// Panel is one [[panel]] table: a picture, or the plot of a Table. docs/figures.md explains each key.
type Panel struct {
	Title string  `toml:"title,omitempty" json:"title,omitempty"`
	Label *string `toml:"label,omitempty" json:"label,omitempty"`
	Span  *[2]int `toml:"span,omitempty" json:"span,omitempty"`
	Step  *int    `toml:"step,omitempty" json:"step,omitempty"`

	Source    string          `toml:"source,omitempty" json:"source,omitempty"`
	Field     string          `toml:"field,omitempty" json:"field,omitempty"`
	Axes      string          `toml:"axes,omitempty" json:"axes,omitempty"`
	Box       *[2]render.Vec3 `toml:"box,omitempty" json:"box,omitempty"`
	TimeLabel *string         `toml:"time_label,omitempty" json:"time_label,omitempty"`
	Orbit     *float64        `toml:"orbit,omitempty" json:"orbit,omitempty"`
	Camera    *Camera         `toml:"camera,omitempty" json:"camera,omitempty"`
	Keyframes Keyframes       `toml:"keyframe,omitempty" json:"keyframes,omitempty"`
	Layers    []Layer         `toml:"layer,omitempty" json:"layers,omitempty"`

	Table *scene.TableSettings `toml:"table,omitempty" json:"table,omitempty"`
}

// PanelError is a fault in one panel, counted from 0.
type PanelError struct {
	Index int
	Err   error
}

func (e *PanelError) Error() string { return fmt.Sprintf("panel %d: %v", e.Index+1, e.Err) }

func (e *PanelError) Unwrap() error { return e.Err }

const (
	maxPanels = 64
	// panelSide is the width and the height that a column and a row get if the figure has no size.
	panelSide = 768
)

// InPanel says which panel an error is in, if the figure has any.
func (f *Figure) InPanel(i int, err error) error {
	if err == nil || len(f.Panels) == 0 {
		return err
	}
	return &PanelError{i, err}
}

// all returns the panels, of which a lone picture is one.
func (f *Figure) all() []Panel {
	if len(f.Panels) == 0 {
		return []Panel{{}}
	}
	return f.Panels
}

// Pictures yields the settings of each panel that is no plot.
func (f *Figure) Pictures(yield func(int, Settings) bool) {
	for i, p := range f.all() {
		if p.Table == nil && !yield(i, f.settingsOf(i)) {
			return
		}
	}
}

func (f *Figure) settingsOf(i int) Settings {
	if len(f.Panels) == 0 {
		return f.Settings
	}
	p, s := &f.Panels[i], f.Settings
	if s.Camera, s.Keyframes = setting.Or(p.Camera, s.Camera), f.Motion(i).Keyframes; len(p.Layers) > 0 {
		s.Layers = p.Layers
	}
	if s.Layers = slices.Clone(s.Layers); len(s.Layers) == 0 && p.Source+p.Field != "" {
		s.Layers = []Layer{{}}
	}
	for k := range s.Layers {
		l := &s.Layers[k]
		l.Source, l.Field = cmp.Or(l.Source, p.Source), cmp.Or(l.Field, p.Field)
	}
	if s.Image.Title, s.Image.Axes, s.Image.Box = p.Title, cmp.Or(p.Axes, s.Image.Axes), cmp.Or(p.Box, s.Image.Box); p.Step == nil {
		s.Image.TimeLabel = new("") // the figure's heading has it
	}
	s.Image.TimeLabel = cmp.Or(p.TimeLabel, s.Image.TimeLabel)
	s.Image.FontSize, s.Image.DPI, s.Image.panelEm = nil, nil, f.em()
	size, grid := f.Pixels(), f.grid()
	cell := grid.Cells[i].Size()
	s.Image.Size = &[2]int{max(1, size[0]*cell.X/len(grid.Widths)), max(1, size[1]*cell.Y/len(grid.Heights))} // until the colour bars are known
	return s
}

// Motion returns how a panel's camera moves. One of its own stands still, unless the panel moves it.
func (f *Figure) Motion(i int) Motion {
	m, p := Motion{Keyframes: f.Keyframes, Orbit: f.Orbit, Views: f.Views, Frames: f.Frames}, f.all()[i]
	if p.Camera != nil {
		m.Keyframes, m.Orbit, m.Views = nil, 0, nil
	}
	if m.Orbit = setting.Or(p.Orbit, m.Orbit); len(p.Keyframes) > 0 {
		m.Keyframes = p.Keyframes
	}
	return m
}

// StepOf returns the time step that a panel is held at, if it is.
func (f *Figure) StepOf(i int) (step int, isHeld bool) {
	given := f.all()[i].Step
	if given != nil && *given < 0 {
		return *given + f.Steps, true
	}
	return setting.Or(given, 0), given != nil
}

// HeldSteps lists the time steps that panels are held at, in ascending order.
func (f *Figure) HeldSteps() (steps []int) {
	for i := range f.Panels {
		if step, isHeld := f.StepOf(i); isHeld {
			steps = append(steps, step)
		}
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

// IsStill reports whether the figure looks the same at every time step, because all its pictures are held at one.
func (f *Figure) IsStill() bool {
	return len(f.HeldSteps()) > 0 && !slices.ContainsFunc(f.Panels, func(p Panel) bool { return p.Step == nil && p.Table == nil })
}

// Pixels returns the width and height of the whole.
func (f *Figure) Pixels() [2]int {
	if f.Image.Size != nil || len(f.Panels) == 0 {
		return f.Image.Pixels()
	}
	const longest = 4096
	grid := f.grid()
	side := min(panelSide, longest/max(len(grid.Widths), len(grid.Heights)))
	return [2]int{side * len(grid.Widths), side * len(grid.Heights)}
}

// em returns the size of the text, which by default suits both the whole and its panels.
func (f *Figure) em() float64 {
	const mostOfPanel = 1.0 / 26
	whole, grid := f.Image, f.grid()
	whole.Size = new(f.Pixels())
	if whole.FontSize != nil || whole.DPI != nil {
		return whole.em()
	}
	return min(whole.em(), max(annotate.Em(image.Point{}), mostOfPanel*float64(min(whole.Size[0]/len(grid.Widths), whole.Size[1]/len(grid.Heights)))))
}

// grid has up to three panels side by side by default, and more in a square.
func (f *Figure) grid() (g annotate.Grid) {
	spans, area := make([]image.Point, len(f.Panels)), 0
	for i, p := range f.Panels {
		span := setting.Or(p.Span, [2]int{1, 1})
		spans[i], area = image.Pt(span[0], span[1]), area+span[0]*span[1]
		g.Stretches = append(g.Stretches, p.Table != nil)
	}
	columns := int(math.Ceil(math.Sqrt(float64(area))))
	if area <= 3 {
		columns = area
	}
	for _, span := range spans {
		columns = max(columns, span.X)
	}
	columns, rows := setting.Or(f.Layout.Columns, cmp.Or(len(f.Layout.Widths), columns)), 0
	g.Cells = annotate.Flow(spans, columns)
	for _, cell := range g.Cells {
		rows = max(rows, cell.Max.Y)
	}
	g.Widths, g.Heights = slices.Repeat([]float64{1}, columns), slices.Repeat([]float64{1}, rows)
	copy(g.Widths, f.Layout.Widths)
	copy(g.Heights, f.Layout.Heights)
	return g
}

// Tag returns a panel's label.
func (f *Figure) Tag(i int) string {
	if !setting.Or(f.Image.Annotate, true) || f.Panels[i].Label != nil || len(f.Panels) == 1 && f.Layout.Labels == nil {
		return setting.Or(f.Panels[i].Label, "")
	}
	first := setting.Or(f.Layout.Labels, "(a)")
	at := strings.LastIndexAny(first, "aA1")
	if at < 0 {
		return ""
	}
	mark := strconv.Itoa(i + 1)
	if first[at] != '1' {
		mark = strings.Repeat(string(rune(int(first[at])+i%26)), 1+i/26)
	}
	return first[:at] + mark + first[at+1:]
}

// Check refuses a figure that is wrong whatever the data.
func (f *Figure) Check() error {
	whole := f.Settings
	if err := f.checkLayout(); err != nil {
		return err
	}
	whole.Image.Size = new(f.Pixels())
	err := whole.Check()
	for i, p := range f.Panels {
		if p.Table != nil {
			err = cmp.Or(err, f.InPanel(i, p.Table.Check(0)))
		} else {
			err = cmp.Or(err, f.InPanel(i, f.settingsOf(i).Check()))
		}
	}
	return err
}

func (f *Figure) checkLayout() error {
	c, l := setting.Checker{Table: "figure"}, f.Layout
	c.Require(len(f.Panels) > 0 || l.Columns == nil && l.Widths == nil && l.Heights == nil && l.Labels == nil && l.ShareColors == nil,
		"columns", "[figure] arranges panels; add some as [[panel]]")
	c.Within("columns", 1, maxPanels, float64(setting.Or(l.Columns, 1)))
	c.Within("widths", 1e-3, 1e6, l.Widths...)
	c.Within("heights", 1e-3, 1e6, l.Heights...)
	c.Require(len(l.Widths) <= maxPanels, "widths", "a figure has at most %d columns", maxPanels)
	c.Require(setting.Or(l.Labels, "") == "" || strings.ContainsAny(*l.Labels, "aA1"), "labels", `give the first panel's, such as "(a)", "A" or "1.", or "" for none`)
	for i := 0; i < len(f.Panels) && c.Err == nil; i++ {
		c.Err = f.InPanel(i, f.Panels[i].check(i, setting.Or(l.Columns, cmp.Or(len(l.Widths), maxPanels))))
	}
	if c.Err == nil && len(f.Panels) > 0 {
		g := f.grid()
		c.Require(l.Widths == nil || len(l.Widths) == len(g.Widths), "widths", "give one for each of the %d columns", len(g.Widths))
		c.Require(l.Heights == nil || len(l.Heights) == len(g.Heights), "heights", "give one for each of the %d rows", len(g.Heights))
	}
	return c.Err
}

func (p *Panel) check(index, columns int) error {
	c, span := setting.Checker{Table: "panel"}, setting.Or(p.Span, [2]int{1, 1})
	c.Require(index < maxPanels, "title", "a figure has at most %d panels", maxPanels)
	c.Within("span", 1, maxPanels, float64(span[0]), float64(span[1]))
	c.Require(span[0] <= columns, "span", "it is wider than the figure's %d columns", columns)
	c.OneOf("axes", p.Axes, axesCorner, axesBox, axesNone)
	c.Finite("orbit", setting.Or(p.Orbit, 0))
	isPicture := p.Source+p.Field+p.Axes != "" || p.Box != nil || p.Orbit != nil || p.Camera != nil || len(p.Layers)+len(p.Keyframes) > 0
	c.Require(p.Table == nil || !isPicture, "table", "a panel is a plot or a picture; move its layers, source, field, camera and axes to another")
	return c.Err
}

// CheckLengths refuses the steps and the keyframes that the series and the movie have no room for.
func (f *Figure) CheckLengths() error {
	for i, p := range f.all() {
		c := setting.Checker{Table: "panel"}
		if step, isHeld := f.StepOf(i); isHeld {
			c.Require(f.Steps > 0, "step", "the steps of data that is still coming are not kept; show a saved one as another source")
			c.Require(step >= 0 && step < f.Steps, "step", "there is no step %d; the job shows steps 0 to %d", *p.Step, f.Steps-1)
		}
		if err := cmp.Or(c.Err, f.Motion(i).Keyframes.CheckFor(f.Frames)); err != nil {
			return f.InPanel(i, err)
		}
	}
	return nil
}

// Expect is [Settings.Expect] for every panel. It checks the plots' fields too.
func (f *Figure) Expect(sources []Source) error {
	for i, settings := range f.Pictures {
		if err := settings.Expect(sources); err != nil {
			return f.InPanel(i, err)
		}
	}
	for i, p := range f.Panels {
		if t := p.Table; t != nil && t.Definition().Compute != nil {
			c := setting.Checker{Table: "table"}
			var names []string
			for _, source := range sources {
				names = append(names, source.Name)
			}
			c.OneOf("source", t.Source, names...)
			source := sources[max(0, slices.Index(names, t.Source))]
			if err := cmp.Or(c.Err, t.CheckAgainst(0, source.Header, source.Derived)); err != nil {
				return f.InPanel(i, err)
			}
		}
	}
	return nil
}
