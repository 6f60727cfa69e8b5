// Package container describes formats whose file or folder may hold several time steps and several data sets.
package container

import "github.com/oriel-hpc/oriel/dataset"

// Format reads a kind of container. Its functions are called from several goroutines, and leave nothing open.
type Format struct {
	// Claims reports whether a path is of this format, and looks at little to find out. It is asked of every folder,
	// and of a file if its row's extensions or magic match, or the row has neither. The first row to claim a path
	// reads it. Nil claims every file that matches, and no folder.
	Claims func(path string) bool
	// Steps lists the time steps of what is chosen, in order. It is nil if a container is always one step.
	// It is called again and again while a simulation appends to the container, so it must not answer from a stale cache.
	Steps func(path string, choice dataset.Choice) ([]Step, error)
	// Open describes what is chosen, at the step of that name, which is empty if Steps is nil. With more than one thing
	// to choose from, it calls [dataset.Choice.Resolve] and sets the header's Contents. The header's Files must list the
	// further files that the step is read from, since that is how a change to them is noticed. If it leaves the header's
	// Format empty, that is the row's name.
	Open func(path, step string, choice dataset.Choice) (*dataset.Data, error)
}

// Step is one of the time steps in a container. Only the first is opened with the series, so this is all that is
// known of the others until they are drawn.
type Step struct {
	// Name tells Open which step is meant, and stays the same when steps are appended. Only a sole step's may be empty.
	Name string
	// Time is the simulation's, if HasTime. If TimeIsStep too, it is only the number of the solver's step.
	Time                float64
	HasTime, TimeIsStep bool
	// IsSteady says that the time is only what the format takes where a file states none. It is dropped in a series.
	IsSteady bool
	// Files may name files or folders that hold this step alone, where that is known without opening it. If the user
	// names those too, as a glob of the files of many ranks does, they are not steps of their own.
	Files []string
}
