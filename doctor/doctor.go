// Package doctor finds out what oriel can use on this machine, and what the user could fix.
package doctor

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/oriel-hpc/oriel/internal/allocation"
	"github.com/oriel-hpc/oriel/internal/launcher"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/trace/record"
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
		checkLibraries,
		func() []Finding { return checkRecorder(ctx) },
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
	var backends []string
	for _, backend := range kernels.Backends() {
		backends = append(backends, string(backend))
	}
	limits := allocation.Current()
	found := fmt.Sprintf("%s, with back ends %s; may use %s and %s, and spills to %s", runtime.GOARCH, strings.Join(backends, ", "),
		english.Plural(runtime.GOMAXPROCS(0), "core", ""), humanize.IBytes(uint64(limits.Memory)), limits.TempDir)
	return []Finding{{Topic: "cpu", Level: OK, Found: found}}
}

func checkFFmpeg() []Finding {
	path, err := encode.FindFFmpeg()
	if err != nil {
		return []Finding{{"ffmpeg", Note, "not on PATH", "only .mp4 output needs it: install ffmpeg, or load its module"}}
	}
	return []Finding{{Topic: "ffmpeg", Level: OK, Found: path}}
}

func checkRecorder(ctx context.Context) []Finding {
	if _, err := record.Find(ctx); err != nil {
		return []Finding{{"recorder", Note, strings.TrimSpace(err.Error()), "only 'oriel trace record' needs it"}}
	}
	return []Finding{{Topic: "recorder", Level: OK, Found: "ready for 'oriel trace record'"}}
}
