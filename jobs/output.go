package jobs

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/placeholder"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/scene"
)

const (
	framePlaceholder = "{frame}"
	stepPlaceholder  = "{step}" // a simulation's
)

// output says where a job's files go.
type output struct {
	// stills is the path of each frame's own file, with framePlaceholder. A movie's frames have files too,
	// in a hidden folder until the movie is whole, because an unfinished MP4 cannot be taken up again.
	stills string
	format encode.Format // of the stills
	movie  string        // if the output is one
	index  string        // if the output is a Cinema database

	isTable bool // whether stills is a table, which has rows for many steps
}

// HoldsManyFrames reports whether an output path has room for more than one frame.
func HoldsManyFrames(path string) bool {
	format, _ := encode.FormatOf(path)
	return format == encode.MP4 || isCinema(path) || strings.Contains(path, framePlaceholder)
}

// newOutput also checks all that does not depend on the frames. Its path may hold the placeholders.
func newOutput(c *setting.Checker, im Image, placeholders ...string) output {
	path, name := im.Path, filepath.Base(im.Path)
	format, err := encode.FormatOf(path)
	o := output{stills: path, format: format}
	switch {
	case isCinema(path):
		o = output{stills: filepath.Join(path, "images", framePlaceholder+".png"), index: filepath.Join(path, "data.csv")}
	case err != nil:
		c.Fail("path", fmt.Errorf("%w, or in .cdb for a Cinema database", err))
	case format == encode.MP4:
		o = movieOutput(path)
		_, err := encode.FindFFmpeg()
		c.Fail("path", err)
	}
	c.Fail("path", placeholder.Check(path, placeholders...))
	for _, mark := range placeholders {
		c.Require(o.stills == path || !strings.Contains(path, mark), "path", "%s holds all frames; leave %s out", name, mark)
	}
	c.Require(!im.Transparent || o.movie == "" && o.format != encode.JPEG, "transparent", "only .png, .pdf and .svg keep transparency")
	return o
}

func movieOutput(path string) output {
	return output{stills: filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".frames", framePlaceholder+".png"), movie: path}
}

// recordPath names a hidden file in the deepest folder that all frames share. It tells outputs and parts apart.
func (o output) recordPath(part Part, extension string) string {
	before, _, _ := strings.Cut(strings.ReplaceAll(o.stills, stepPlaceholder, framePlaceholder), framePlaceholder)
	dir, _ := filepath.Split(before)
	id := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d/%d", strings.TrimPrefix(o.stills, dir), part.Index, max(1, part.Count)))
	return filepath.Join(dir, fmt.Sprintf(".oriel-%x%s", id[:4], extension))
}

func (o output) still(frame int) string {
	return strings.ReplaceAll(o.stills, framePlaceholder, fmt.Sprintf("%04d", frame))
}

// files lists everything that the plan's part writes.
func (p *Plan) files() (files []plannedFile) {
	pictures := place{key: "image.path"}
	if whole := p.output.movie + p.output.index; whole != "" {
		files = append(files, plannedFile{pictures, whole})
	}
	for frame := p.first; frame < p.end && p.draws && !p.job.InMemory; frame++ {
		files = append(files, plannedFile{pictures, p.output.still(frame)})
	}
	return append(files, p.job.resultFiles(p.ownSteps())...)
}

// planOutput finds where the frames and the results of a job of files go, and tries whether they can.
func (p *Plan) planOutput() error {
	c, path := setting.Checker{Table: "image"}, p.job.Image.Path
	if p.draws {
		p.output = newOutput(&c, p.job.Image, framePlaceholder)
		c.Require(p.Frames() == 1 || !p.job.InMemory, "path", "%d frames need files; choose one step, or give an output with %s in its name or .mp4 at its end", p.Frames(), framePlaceholder)
		c.Require(p.Frames() == 1 || HoldsManyFrames(path), "path",
			"%d frames would all be written to %s; put %s in the name, or end it in .mp4", p.Frames(), filepath.Base(path), framePlaceholder)
		c.Require(p.output.movie == "" || p.part.Count <= 1, "path", "a movie cannot be made in parts; write .png frames, and join them with ffmpeg")
	}
	if p.resultsFirst != nil {
		c.Err = cmp.Or(c.Err, checkApart(append(p.files(), p.resultsFirst.files()...)))
	}
	files, isMany := p.files(), func(e *scene.ExtractSettings) bool { return p.steps > setting.Or(e.Every, 1) }
	if err := cmp.Or(p.job.checkOverwrite(p.data, files), c.Err, p.planExtracts(fmt.Sprintf("all %d time steps", p.steps), isMany)); err != nil {
		return err
	}
	return checkWritable(files)
}

// fileID tells whether two paths lead to one file.
type fileID struct{ device, inode uint64 }

func idOf(path string) (fileID, bool) {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	return fileID{uint64(stat.Dev), stat.Ino}, err == nil //nolint:unconvert // Dev is narrower on macOS
}

// checkOverwrite refuses files that would replace what the job reads, or what a live run has written.
func (j *Job) checkOverwrite(data *timeline, files []plannedFile) error {
	inputs := map[fileID]string{}
	for _, path := range append(j.inputs(data), j.Path) {
		if id, exists := idOf(path); exists {
			inputs[id] = path
		}
	}
	for _, f := range files {
		for _, path := range f.replaced() {
			if id, exists := idOf(path); exists && inputs[id] != "" {
				return f.fail(fmt.Errorf("the output %s would overwrite the input %s; choose another name", f.path, inputs[id]))
			}
		}
	}
	return checkNotLive(files)
}

// checkWritable tries the first files of each output, and any that is there already, as it may be protected or be a folder.
func checkWritable(files []plannedFile) error {
	if err := checkApart(files); err != nil {
		return err
	}
	for i, f := range files {
		var stat unix.Stat_t
		isLater := i > 1 && files[i-2].place == f.place
		if isLater && (unix.Stat(f.path, &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFREG && unix.Access(f.path, unix.W_OK) == nil) {
			continue
		}
		if err := atomicfile.Check(f.path); errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
			return err
		} else if err != nil {
			return fault.Input(err)
		}
	}
	return nil
}
