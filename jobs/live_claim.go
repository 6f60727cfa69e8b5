package jobs

import (
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
)

// markFormat is the whole of a mark: the format's version, and the id of the simulation's run.
const markFormat = "oriel-live-frames 1 %s\n"

// A claim is the right to write a live output. The steps of a run cannot be drawn again, so no run may replace
// another's pictures. A hidden file beside them, the mark, names the run that they belong to for as long as that
// may go on, and the oriel that writes them holds a lock on it.
type claim struct {
	output
	mark   *os.File
	locked bool // some file systems have no locks
	choice int  // which choice of the name it is, from 1
}

var errClaimed = errors.New("another oriel is writing this output")

// numbered returns the output under the n-th choice of its name.
func (o output) numbered(n int) output {
	if o.movie != "" {
		return movieOutput(withNumber(o.movie, n))
	}
	o.stills = withNumber(o.stills, n)
	return o
}

func (o output) markPath() string { return o.recordPath(Part{}, ".live") }

// owner returns the run that the output's mark names, if it has one.
func (o output) owner() (run string) {
	text, _ := os.ReadFile(o.markPath()) // there may be none
	_, _ = fmt.Sscanf(string(text), markFormat, &run)
	return run
}

// isUsed reports whether any run has written to the output, or has begun to.
func (o output) isUsed() bool {
	switch {
	case o.owner() != "" || holdsData(o.movie):
		return true
	case strings.Contains(o.stills, framePlaceholder):
		return len(o.existing(framePlaceholder)) > 0
	case strings.Contains(o.stills, stepPlaceholder):
		return len(o.existing(stepPlaceholder)) > 0
	}
	return holdsData(o.stills)
}

// hasRoomFrom reports whether a further run can write its pictures from a step on, and replace none.
func (o output) hasRoomFrom(step int64) bool {
	switch {
	case o.isTable:
		return endsBefore(o.stills, step)
	case o.movie != "":
		return !holdsData(o.movie) && len(o.existing(framePlaceholder)) == 0
	case strings.Contains(o.stills, framePlaceholder):
		return true // the numbers go on
	case strings.Contains(o.stills, stepPlaceholder):
		return !slices.ContainsFunc(o.existing(stepPlaceholder), func(drawn int64) bool { return drawn >= step })
	}
	return !holdsData(o.stills)
}

// takes reports whether pictures of a size can follow those that are there. A movie has one size.
func (o output) takes(size image.Point) bool {
	if o.movie == "" {
		return true
	}
	first, err := sizeOfStill(o.still(0))
	return err != nil || first == size
}

// claimFor returns the output that a run has already, or else the first choice of name that has room for it.
// It passes over those whose contents do not suit what is to follow.
func (o output) claimFor(run string, step int64, suits func(output) bool) (*claim, error) {
	for n := 1; o.numbered(n).isUsed(); n++ {
		if own := o.numbered(n); own.owner() == run && suits(own) {
			if c, err := own.lock(); err == nil {
				c.choice = n
				return c, nil
			} else if !errors.Is(err, errClaimed) {
				return nil, err
			}
		}
	}
	for n := 1; ; n++ {
		if !o.numbered(n).hasRoomFrom(step) || !suits(o.numbered(n)) {
			continue
		}
		c, err := o.numbered(n).lock()
		if errors.Is(err, errClaimed) {
			continue
		} else if err != nil {
			return nil, err
		}
		mark := fmt.Appendf(nil, markFormat, run)
		if _, err := c.mark.WriteAt(mark, 0); err != nil {
			c.close()
			return nil, fmt.Errorf("cannot write %s: %w", c.markPath(), rootCause(err))
		}
		c.choice = n
		return c, nil
	}
}

// lock also removes the drafts that a killed oriel has left of the output.
func (o output) lock() (*claim, error) {
	path := o.markPath()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	mark, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	err = unix.Flock(int(mark.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	c := &claim{output: o, mark: mark, locked: err == nil}
	if errors.Is(err, unix.EWOULDBLOCK) {
		c.close()
		return nil, errClaimed
	}
	if c.locked {
		atomicfile.SweepMatching(filepath.Dir(o.stills), patternOf(filepath.Base(o.stills)))
		if o.movie != "" {
			atomicfile.Sweep(o.movie)
		}
	}
	return c, nil
}

// tidy removes what served only to go on. A movie must be whole by then.
func (c *claim) tidy() error {
	if c.movie != "" {
		atomicfile.Sweep(c.movie) // a killed oriel's ffmpeg may have opened its draft after the lock was taken
		return os.RemoveAll(filepath.Dir(c.stills))
	}
	return os.Remove(c.markPath())
}

func (c *claim) close() { _ = c.mark.Close() } // nothing is buffered

// label labels a file that was written under the claim. A job of files has none, and labels nothing.
func (c *claim) label(path string) {
	if c != nil {
		labelAsLive(path)
	}
}
