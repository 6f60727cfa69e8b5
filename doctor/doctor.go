// Package doctor finds out what oriel can use on this machine, and what the user could fix.
package doctor

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/internal/launcher"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/render/encode"
)

// Level says how much a finding matters.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Note    Level = "note"    // oriel works without it
	Problem Level = "problem" // something that is installed will not work as it stands
)

// Finding is one line of the report.
type Finding struct {
	Topic string `json:"topic"`
	Level Level  `json:"level"`
	Found string `json:"found"`
	Fix   string `json:"fix,omitempty"`
}

// Examine runs every check. library is the MPI that this program is linked with, if any.
func Examine(ctx context.Context, library launcher.MPI) []Finding {
	checks := []func() []Finding{
		func() []Finding { return checkMPI(library, launcher.Find(ctx)) },
		checkCPU,
		checkGPU,
		func() []Finding { return checkSlurm(ctx, library) },
		checkFFmpeg,
	}
	results := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { results[i] = check() })
	}
	running.Wait()
	return slices.Concat(results...)
}

func checkCPU() []Finding {
	found := fmt.Sprintf("%d usable cores, %s; back ends %v", runtime.GOMAXPROCS(0), runtime.GOARCH, kernels.Backends())
	return []Finding{{Topic: "cpu", Level: OK, Found: found}}
}

func checkFFmpeg() []Finding {
	path, err := encode.FindFFmpeg()
	if err != nil {
		return []Finding{{"ffmpeg", Note, "not on PATH", "only .mp4 output needs it: install ffmpeg, or load its module"}}
	}
	return []Finding{{Topic: "ffmpeg", Level: OK, Found: path}}
}
