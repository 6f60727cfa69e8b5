package field

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/session"
)

type pictureRequest struct {
	View
	// Format is the file's extension, or empty for PNG.
	Format string `json:"format"`
}

// picture returns the still that the view's job would write.
func (f *Field) picture(ctx context.Context, q pictureRequest) (_ []byte, err error) {
	format, err := encode.FormatOf(cmp.Or(q.Format, ".png"))
	if err != nil || format == encode.MP4 {
		return nil, fault.Inputf("a picture cannot be saved as %.20q", q.Format)
	}
	var page encode.Page
	if q.Figure != nil {
		page, err = f.drawFigure(ctx, q.View)
	} else {
		err = f.shoot(ctx, q.View, func(s session.Shot) error {
			page = s.Page(new(image.NRGBA))
			return s.Draw(ctx, page.Picture)
		})
	}
	var file bytes.Buffer
	if err == nil {
		err = page.Write(&file, format)
	}
	return file.Bytes(), err
}

type jobRequest struct {
	View     View `json:"view"`
	AllSteps bool `json:"all_steps"`
	// Format is the extension of the job's pictures, or empty for PNG.
	Format string `json:"format"`
	// Save also writes the file where oriel runs, which is where a batch job needs it.
	Save bool `json:"save"`
}

type jobFile struct {
	Text string `json:"text"`
	Path string `json:"path,omitempty"`
}

func (f *Field) job(ctx context.Context, q jobRequest) (job jobFile, err error) {
	err = f.shoot(ctx, q.View, func(s session.Shot) (err error) {
		view, step, err := f.savedView(q, s)
		if err != nil {
			return err
		}
		textOf := func(name string) ([]byte, error) {
			view.Tables, view.Path = tablesOf(q.View, name), f.picturesOf(name, q.Format, view)
			text, err := f.Jobs.JobFile(view, step)
			job.Text = string(text)
			return text, err
		}
		if q.Save {
			job.Path, err = f.saveJob(textOf)
		} else {
			_, err = textOf(f.Name + "-view")
		}
		return err
	})
	return job, err
}

// savedView returns what a job must say to draw a request, and its one step, or -1 for all.
func (f *Field) savedView(q jobRequest, s session.Shot) (view session.View, step int, err error) {
	view, step = session.View{Settings: s.Look.Settings.Reopened(), Filters: filtersFromPage(q.View.Filters)}, q.View.Step
	if q.AllSteps {
		step = -1
	} else if f.run != nil {
		step = s.Step.Moment.Step
	}
	figure := auto.Figure{Settings: view.Settings}
	if q.View.Figure != nil {
		if err := f.checkPanels(q.View); err != nil {
			return view, step, err
		}
		// The steps that panels are held at count among all, so one step is saved by holding the others too.
		if figure = f.figureOf(q.View, true); slices.ContainsFunc(figure.Panels, needsOtherSteps) && step >= 0 && f.Series != nil {
			for i := range figure.Pictures {
				figure.Panels[i].Step = cmp.Or(figure.Panels[i].Step, new(step))
			}
			step = -1
		}
		view.Settings, view.Layout, view.Panels = figure.Settings, figure.Layout, figure.Panels
	}
	length, moves := 0, false
	for i := range figure.Pictures {
		motion := figure.Motion(i)
		length, moves = max(length, motion.Keyframes.Length()), moves || len(motion.Keyframes) > 0 || motion.Orbit != 0
	}
	switch {
	case !moves:
	case step >= 0 || figure.IsStill():
		view.FramesPerStep = f.framesPerStep(length, 1)
	case f.Series != nil:
		view.FramesPerStep = f.framesPerStep(length, f.Series.Steps())
	default:
		view.FramesPerStep = f.FramesPerStep
	}
	format, err := encode.FormatOf(cmp.Or(q.Format, ".png"))
	if im := &view.Settings.Image; format.IsVector() && !im.Transparent {
		im.Background = cmp.Or(im.Background, new([3]float64)) // such a job would take white
	}
	return view, step, err
}

func needsOtherSteps(p auto.Panel) bool { return p.Step != nil || p.Table != nil }

// picturesOf returns the path of a saved job's pictures, or "" for the default.
func (f *Field) picturesOf(job, extension string, view session.View) string {
	switch {
	case extension == "" || extension == ".png":
		return ""
	case extension == ".mp4":
		return job + extension
	case f.run != nil && view.FramesPerStep <= 1:
		return job + "-{step}" + extension
	}
	return job + "-{frame}" + extension
}

// saveJob never writes over a file: it takes the first free name of NAME-view.toml, NAME-view-2.toml and so on.
func (f *Field) saveJob(textOf func(name string) ([]byte, error)) (string, error) {
	for n, name := 2, f.Name+"-view"; ; n, name = n+1, fmt.Sprint(f.Name, "-view-", n) {
		text, err := textOf(name)
		if err != nil {
			return "", err
		}
		path := filepath.Join(f.Folder, name+".toml")
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return "", fmt.Errorf("%w; download the job file instead", err)
		}
		_, err = file.Write(text)
		if err = errors.Join(err, file.Close()); err != nil {
			return "", errors.Join(err, os.Remove(path))
		}
		return path, nil
	}
}
