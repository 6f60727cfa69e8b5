package auto

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
)

// Complete closes every choice that the settings leave open. It changes nothing that they point to.
// Completing a [Look]'s own Settings again gives the same look, and surveys nothing.
func Complete(ctx context.Context, settings Settings, data Data) (*Look, error) {
	c, err := surveyed(ctx, settings, data)
	if err != nil {
		return nil, err
	}
	subject, err := c.finish()
	if err != nil {
		return nil, err
	}
	return c.framed(subject, data.Poses)
}

// finish makes the layers' choices, and returns what the camera must show.
func (c *completion) finish() (subject, error) {
	for i := range c.drafts {
		if err := c.drafts[i].finish(c.Image); err != nil {
			return subject{}, err
		}
	}
	return c.subject(), nil
}

// surveyed returns a completion that knows all it needs to of the data.
func surveyed(ctx context.Context, settings Settings, data Data) (*completion, error) {
	c, err := newCompletion(settings, data.Sources)
	if err != nil {
		return nil, err
	}
	return c, runSurveys(ctx, data, c.surveys)
}

// framed chooses the camera, once the layers are finished.
func (c *completion) framed(s subject, poses []Pose) (*Look, error) {
	notes := c.frame(s, poses)
	if err := c.Check(); err != nil {
		return nil, err
	}
	look := c.look()
	look.Notes = append(notes, look.lackingCharacters()...)
	return look, nil
}

// CheckAgainst is Check, and also refuses the fields and kinds that the sources' headers rule out.
func (s Settings) CheckAgainst(sources []Source) error {
	_, err := newCompletion(s, sources)
	return err
}

// completion is settings on their way to being complete.
type completion struct {
	Settings
	surveys []*survey    // one per source
	drafts  []layerDraft // one per layer
}

// newCompletion makes the choices that need only headers, and notes what the others need to know.
func newCompletion(settings Settings, sources []Source) (*completion, error) {
	if err := settings.Check(); err != nil {
		return nil, err
	}
	c := &completion{Settings: settings}
	c.Layers = slices.Clone(settings.Layers)
	c.AddUsualLayers(sources)
	c.chooseFinish(sources[0].Header)
	c.Image.Size = new(c.Image.Pixels())
	names := make([]string, len(sources))
	for i, source := range sources {
		c.surveys, names[i] = append(c.surveys, newSurvey(source)), source.Name
	}
	for i := range c.Layers {
		d := layerDraft{Layer: &c.Layers[i], Checker: &setting.Checker{Table: "layer", Index: i}}
		d.choosesView = c.Camera.Eye == nil && c.Camera.From == nil
		d.OneOf("source", d.Source, names...)
		d.source = max(0, slices.Index(names, d.Source))
		d.data, d.isFramed = c.surveys[d.source], c.Camera.Eye != nil
		d.findListing(sources)
		if d.start(); d.Err != nil {
			return nil, d.Err
		}
		d.data.wantsBounds = d.data.wantsBounds || c.Camera.Eye == nil || c.Camera.LookAt == nil
		if d.Kind == render.Particles && c.Camera.Eye == nil && c.Image.Box == nil {
			d.data.ask(coordinates[:]...) // to find those that have escaped
		}
		c.drafts = append(c.drafts, d)
	}
	for i := range c.drafts {
		c.drafts[i].isAlone = !slices.ContainsFunc(c.drafts, func(other layerDraft) bool { return other.Index != i && other.Kind.ShowsField() })
	}
	if marked := c.marked(); marked != nil {
		marked.wantsBounds = true
	}
	c.askProjections()
	return c, nil
}

// AddUsualLayers gives each source a layer, if the settings have none. Complete calls it by itself.
func (s *Settings) AddUsualLayers(sources []Source) {
	if len(s.Layers) == 0 {
		s.Layers = usualLayers(sources)
	}
}

// chooseFinish smooths whatever has edges, and puts a box round a grid, a map or a simulation cell.
func (s *Settings) chooseFinish(h *dataset.Header) {
	onlyVolume := len(s.Layers) == 1 && s.Layers[0].KindFor(h) == render.Volume
	if size := s.Image.Pixels(); !onlyVolume && size[0]*size[1] <= 4096*4096 {
		fill(&s.Image.AntiAlias, 2)
	}
	if h.HasGrid() || h.Cell != nil || strings.HasPrefix(h.LengthUnits[0], "deg") {
		s.Image.Axes = cmp.Or(s.Image.Axes, axesBox)
	}
}
