package formats

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/openfoam"
)

// lackingPatience is how many times longer than usual a last step is waited for, if it has fewer arrays than the one before.
const lackingPatience = 30

// OpenGrowing is [OpenChoice] for a series that is being written. It leaves out a last step that cannot be opened, and
// says why in [Series.Unfinished]. Unless settle is 0, it also leaves out one that looks cut short, or whose files
// have changed within that time.
func OpenGrowing(patterns []string, spec Raw, choice dataset.Choice, settle time.Duration) (*Series, error) {
	return openSeries(patterns, spec, choice, &growth{settle: settle})
}

// growth is the leave to open a series without its end. Nil gives none.
type growth struct {
	settle     time.Duration
	unfinished error
	// withinFile says that a writer has begun on another frame of a file, so that those before are whole.
	withinFile bool
}

// forgives reports whether a file that could not be listed to its end may be one that is being written.
func (g *growth) forgives(l *listing, isLast bool, err error) bool {
	if g == nil || !isLast && l.particles == nil {
		return false
	}
	if len(l.steps) > 0 && l.steps[0].Frames == nil { // only frames of text are sound up to an error
		l.steps = nil
	}
	g.unfinished, g.withinFile = err, g.withinFile || len(l.steps) > 0
	return true
}

// trim leaves out the last step, if that is not whole.
func (g *growth) trim(listings []listing) ([]listing, error) {
	if g.withinFile {
		return listings, nil
	}
	last := &listings[len(listings)-1]
	step, others := last.steps[len(last.steps)-1], last.steps[:len(last.steps)-1]
	var before *Step
	if len(others) > 0 {
		before = &others[len(others)-1]
	} else if len(listings) > 1 {
		steps := listings[len(listings)-2].steps
		before = &steps[len(steps)-1]
	}
	err := g.check(step, before)
	if err == nil {
		return listings, nil
	}
	if last.steps, g.unfinished = others, err; before == nil {
		return nil, err
	}
	if len(others) == 0 {
		return listings[:len(listings)-1], nil
	}
	return listings, nil
}

// check says why a step may not be whole.
func (g *growth) check(step Step, before *Step) error {
	h, err := step.verify(new(0))
	if err != nil || g.settle == 0 {
		return err
	}
	age := sinceChanged(h.Files)
	switch {
	case age < g.settle:
		err = errors.New("it has only just been written")
	case step.Frames != nil && !endWithLines(step.Paths):
		err = errors.New("its last line has no end")
	case before != nil && age < lackingPatience*g.settle:
		if d, failure := before.Open(); failure == nil && len(h.Arrays) < len(d.Arrays) {
			err = errors.New("its last step has fewer arrays than the one before")
		}
	}
	return stream.Blame(step.Paths[0], err)
}

// sinceChanged returns the time since the latest change to some files, or to those in a folder that is named alone.
// A file server's clock may be ahead, so a change in the future counts as one in the past.
func sinceChanged(paths []string) time.Duration {
	if len(paths) == 1 {
		paths = append(within(paths[0]), paths[0])
	}
	least := time.Duration(1<<63 - 1)
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			least = min(least, time.Since(info.ModTime()).Abs())
		}
	}
	return least
}

// within lists what a folder holds.
func within(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder) // a file holds nothing
	for _, e := range entries {
		paths = append(paths, filepath.Join(folder, e.Name()))
	}
	return paths
}

// endWithLines reports whether no file of text stops within a line, where a number may lack digits.
func endWithLines(paths []string) bool {
	for _, path := range paths {
		last := []byte{'\n'}
		if file, err := stream.File(path); err == nil && !strings.HasSuffix(path, ".gz") {
			_ = file.With(func(r io.ReaderAt) error { _, err := r.ReadAt(last, file.Size-1); return err }) // it has just been read
		}
		if last[0] != '\n' && last[0] != '\r' {
			return false
		}
	}
	return true
}

// Listing sums up, without opening any file, what a path or glob names. It changes when a step may have been added.
func Listing(pattern string) string {
	paths, _ := Expand([]string{pattern}) // files that have gone count as none
	if len(paths) == 0 {
		return ""
	}
	text, last := fmt.Append(nil, paths), paths[len(paths)-1]
	if openfoam.IsMarker(last) {
		last = filepath.Dir(last)
	}
	for _, path := range append(within(last), last) {
		if info, err := os.Stat(path); err == nil {
			text = fmt.Appendln(text, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return string(text)
}
