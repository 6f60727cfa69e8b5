package field

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/session"
)

// picture returns the PNG file that the view's job would write.
func (f *Field) picture(ctx context.Context, view View) ([]byte, error) {
	var pixels image.NRGBA
	if err := f.shoot(ctx, view, func(s session.Shot) error {
		err := s.Draw(ctx, &pixels)
		if err == nil {
			s.Annotate(&pixels)
		}
		return err
	}); err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err := encode.Still(&file, &pixels, encode.PNG)
	return file.Bytes(), err
}

type jobRequest struct {
	View     View `json:"view"`
	AllSteps bool `json:"all_steps"`
	// Save also writes the file where oriel runs, which is where a batch job needs it.
	Save bool `json:"save"`
}

type jobFile struct {
	Text string `json:"text"`
	Path string `json:"path,omitempty"`
}

func (f *Field) job(ctx context.Context, q jobRequest) (job jobFile, err error) {
	err = f.shoot(ctx, q.View, func(s session.Shot) (err error) {
		step := q.View.Step
		if q.AllSteps {
			step = -1
		} else if f.run != nil {
			step = s.Step.Moment.Step
		}
		textOf := func(name string) ([]byte, error) {
			text, err := f.Jobs.JobFile(session.View{Settings: s.Look.Settings.Reopened(), Filters: filtersFromPage(q.View.Filters), Tables: tablesOf(q.View, name)}, step)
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
