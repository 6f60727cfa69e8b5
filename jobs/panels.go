package jobs

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/scene"
)

const panelKey = "panel"

// decodePanels takes the panels out of a parsed job file, so that a fault can say which it is in.
func (j *Job) decodePanels(tree map[string]any) error {
	tables, isList := tree[panelKey].([]any)
	if !isList {
		return nil
	}
	delete(tree, panelKey)
	j.Panels = make([]auto.Panel, len(tables))
	for i, value := range tables {
		if table, _ := value.(map[string]any); table != nil {
			if path, isPath := table["table"].(string); isPath {
				table["table"] = map[string]any{"path": path}
			}
		}
		if err := decode(value, reflect.ValueOf(&j.Panels[i]).Elem(), place{key: panelKey}); err != nil {
			return &auto.PanelError{Index: i, Err: err}
		}
	}
	return nil
}

// Figure returns all that the job says of its frames. A panel that names one of its tables has that table's keys.
func (j *Job) Figure() auto.Figure {
	f := auto.Figure{Settings: j.Settings(), Layout: j.Layout, Panels: slices.Clone(j.Panels), Orbit: j.Image.Orbit}
	for i, p := range f.Panels {
		if named := j.tableOf(p); named != nil {
			f.Panels[i].Table = named
		}
	}
	for view := 0; isCinema(j.Image.Path) && view < j.Cinema.views(); view++ {
		f.Views = append(f.Views, j.Cinema.pose(view))
	}
	return f
}

// tableOf returns the [[table]] that a panel names, if it does.
func (j *Job) tableOf(p auto.Panel) *scene.TableSettings {
	for i := range j.Tables {
		if p.Table != nil && p.Table.Path == j.Tables[i].Path {
			return &j.Tables[i]
		}
	}
	return nil
}

// SetFigure replaces what the job says of its frames, by a figure that has the same plots.
func (j *Job) SetFigure(f auto.Figure) {
	for i := range f.Panels {
		f.Panels[i].Table = j.Panels[i].Table
	}
	j.SetSettings(f.Settings)
	j.Layout, j.Panels, j.Image.Orbit = f.Layout, f.Panels, f.Orbit
}

// everyLayer returns settings with the layers of all the job's pictures.
func (j *Job) everyLayer() (all auto.Settings) {
	figure := j.Figure()
	for _, settings := range figure.Pictures {
		all.Layers = append(all.Layers, settings.Layers...)
	}
	return all
}

// checkFigure refuses what is wrong with the pictures and the panels, whatever the data.
func (j *Job) checkFigure() error {
	figure := j.Figure()
	for i, p := range j.Panels {
		if c := (setting.Checker{Table: panelKey}); p.Table != nil {
			named := j.tableOf(p)
			c.Require(p.Table.Path == "" || named != nil, "table", "no [[table]] is written to %s; name one that is, or give a table's keys without a path", p.Table.Path)
			c.Require(named == nil || reflect.DeepEqual(*p.Table, scene.TableSettings{Path: named.Path}), "table", "it names a [[table]], so give its other keys there")
			c.Require(p.Table.Plot == "", "table", "the panel is its plot; for a file of its own, give plot in a [[table]]")
			c.Require(figure.Panels[i].Table.Definition().Compute != nil || j.IsLive(), "table", "only a running simulation has scalars")
			if c.Err != nil {
				return figure.InPanel(i, c.Err)
			}
		}
	}
	err := figure.Check()
	if err != nil {
		return err
	}
	for panel, settings := range figure.Pictures {
		for i, layer := range settings.Layers {
			c := setting.Checker{Table: "layer", Index: i}
			c.Require(!layer.Follow || layer.Range == nil && layer.Extinction == nil, "follow", "it chooses range and extinction at each step; remove them, or it")
			err = cmp.Or(err, figure.InPanel(panel, c.Err))
		}
	}
	return err
}

// figure returns the plan's frames, with the lengths that it has found.
func (p *Plan) figure() auto.Figure {
	f := p.job.Figure()
	if f.Frames, f.Steps = p.Frames(), p.steps; f.IsStill() && p.data != nil {
		f.Steps = p.data.steps()
	}
	return f
}

// planStill has a figure whose panels are all held at some steps drawn once. The job's tables and extracts still
// go through every step, so they get a plan of their own.
func (p *Plan) planStill() (err error) {
	j := p.job
	if p.steps = 1; len(j.Tables)+len(j.Extracts) == 0 {
		return nil
	}
	results, figure := *j, *j
	results.Camera, results.Keyframes, results.Layers, results.Panels = auto.Camera{}, nil, nil, nil
	results.Layout, results.Image, results.Cinema = auto.Layout{}, Image{}, Cinema{}
	figure.Panels, figure.Tables, figure.Extracts = j.Figure().Panels, nil, nil
	p.job = &figure
	p.resultsFirst, err = results.Plan(Part{Index: p.part.Index, Count: p.part.Count})
	return err
}
