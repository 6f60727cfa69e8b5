// Package record runs an unmodified MPI program with a recording library preloaded. One build of that serves Open MPI,
// MPICH and their relatives.
package record

import (
	"context"
	"embed"

	"github.com/oriel-hpc/oriel/internal/preload"
)

//go:embed c
var source embed.FS

var library = preload.Library{Name: "recorder", File: "liboriel-record.so", Variable: "ORIEL_TRACE", Source: source}

// A Recorder is the built library. Its settings are the absolute path of the folder to record into.
type Recorder struct{ preload.Built }

// Find returns the recorder, which it may have to build.
func Find(ctx context.Context) (Recorder, error) {
	built, err := library.Find(ctx)
	return Recorder{built}, err
}
