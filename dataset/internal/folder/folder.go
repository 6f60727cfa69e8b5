// Package folder describes formats whose data set is a folder of files.
package folder

import "github.com/oriel-hpc/oriel/dataset"

// Format reads a kind of folder.
type Format struct {
	// Claims reports whether a folder is of this format. It looks at little more than the names in it.
	Claims func(path string) bool
	// Steps lists the time steps in a folder, in order. It is nil if a folder is always one step.
	Steps func(path string) ([]Step, error)
	// Open describes the step of that name, which is empty if Steps is nil. The header's Files must list the files
	// that the step is read from, since that is how a change to them is noticed.
	Open func(path, step string) (*dataset.Data, error)
}

// Step is one of the time steps in a folder.
type Step struct {
	// Name tells Open which step is meant. It is not empty.
	Name    string
	Time    float64
	HasTime bool
}
