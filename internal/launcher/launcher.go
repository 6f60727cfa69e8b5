// Package launcher finds MPI launchers and tells whose they are. A launcher of the wrong MPI starts
// separate worlds of one rank each.
package launcher

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// Launcher is an mpirun or mpiexec.
type Launcher struct {
	Name string `json:"name"` // as typed
	Path string `json:"path"`
	MPI
}

// Starts reports whether the launcher suits a program that is linked with library.
func (l Launcher) Starts(library MPI) bool {
	if library.Product == CrayMPICH { // it has no client for Hydra
		return false
	}
	// Open MPI replaced its run-time system in release 5.
	return l.Family != None && l.Family == library.Family && (l.Family != OpenMPI || l.Major() >= 5 == (library.Major() >= 5))
}

// Inspect asks a launcher whose it is. It reports false if there is no such program.
func Inspect(ctx context.Context, name string) (Launcher, bool) {
	path, err := exec.LookPath(name)
	if err != nil {
		return Launcher{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.WaitDelay = time.Second     // a site's wrapper may leave a child that holds the pipe
	text, _ := cmd.CombinedOutput() // one that fails has no family
	return Launcher{name, path, Identify(string(text))}, true
}

// Find lists the launchers on PATH, each once, the usual name first.
func Find(ctx context.Context) []Launcher {
	var found []Launcher
	var programs []string
	for _, name := range []string{"mpirun", "mpiexec", "mpirun.openmpi", "mpirun.mpich"} {
		path, err := exec.LookPath(name)
		program, _ := filepath.EvalSymlinks(path)
		if err != nil || slices.Contains(programs, program) {
			continue
		}
		programs = append(programs, program)
		if l, ok := Inspect(ctx, name); ok {
			found = append(found, l)
		}
	}
	return found
}

// For returns the first launcher on PATH that suits library.
func For(ctx context.Context, library MPI) (Launcher, bool) {
	for _, l := range Find(ctx) {
		if l.Starts(library) {
			return l, true
		}
	}
	return Launcher{}, false
}
