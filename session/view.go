package session

import (
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/scene"
)

// View is the part of a job that a viewer edits.
type View struct {
	Settings auto.Settings
	// Layout and Panels take the place of the job's.
	Layout auto.Layout
	Panels []auto.Panel
	// Path, unless empty, is that of the pictures, and FramesPerStep, unless 0, their number.
	Path          string
	FramesPerStep int
	// Filters take the place of the job's, unless they are nil.
	Filters map[string]scene.FilterSettings
	// Tables take the place of the job's.
	Tables []scene.TableSettings
}
