// Package preload puts a C library into a program that was built without it, on all its ranks.
//
// Such a library needs no MPI to build. An installation carries it. Otherwise the system's C compiler builds it once,
// from the source that is part of oriel.
package preload

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed" // for the script
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/internal/fault"
)

//go:embed build.sh
var script string

const (
	parameterPrefix = "OMPI_MCA_"
	// fileParameter names a file of options for Open MPI, whose mpirun passes on only the variables it is told to.
	// Unlike its list of variables, such a file may be combined with the user's own -x.
	fileParameter = "mca_base_envar_file_prefix"
	listParameter = "mca_base_env_list"
	// pmixVariable does the same for Open MPI 5, which ignores the file.
	pmixVariable = "PMIX_MCA_pmdl_ompi_include_envars"
)

// Library describes a library to preload.
type Library struct {
	// Name is what users know it as, and File is its name on disk, which ends in .so.
	Name, File string
	// Variable is the environment variable from which it takes its settings.
	Variable string
	// Source holds its C files and headers, in folders at the top.
	Source fs.FS
}

// Built is a library that is ready.
type Built struct {
	Library
	folder string
}

// Find returns the library that was installed with this program, or else the one in the user's cache,
// which it builds if this version is not there yet.
func (l Library) Find(ctx context.Context) (Built, error) {
	if runtime.GOOS != "linux" {
		return Built{}, fmt.Errorf("the %s works on Linux only", l.Name)
	}
	if program, err := os.Executable(); err == nil {
		if b := (Built{l, filepath.Join(program, "..", "..", "lib", "oriel")}); b.exists() && b.canPreload() {
			return b, nil
		}
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return Built{}, fmt.Errorf("the %s has nowhere to be kept (%w); set XDG_CACHE_HOME to a folder that all hosts share", l.Name, err)
	}
	b := Built{l, filepath.Join(cache, "oriel", "preload-"+l.sourceHash()+"-"+runtime.GOARCH)}
	if !b.canPreload() {
		return b, fault.Inputf("LD_PRELOAD cannot name %q; set XDG_CACHE_HOME to a folder without spaces, colons or commas", b.folder)
	}
	if b.exists() {
		return b, nil
	}
	if err := b.compile(ctx); err != nil {
		return b, fmt.Errorf("building the %s in %s (XDG_CACHE_HOME moves it): %w", l.Name, b.folder, err)
	}
	return b, nil
}

func (b Built) path() string { return filepath.Join(b.folder, b.File) }

func (l Library) optionsFile() string { return strings.TrimSuffix(l.File, ".so") + ".conf" }

func (b Built) exists() bool {
	_, err := os.Stat(b.path())
	return err == nil
}

func (b Built) canPreload() bool { return !strings.ContainsAny(b.folder, " :,") }

func (l Library) sourceHash() string {
	hash := sha256.New()
	hash.Write([]byte(script))
	names, _ := fs.Glob(l.Source, "*/*") // embedded files cannot fail
	for _, name := range names {
		text, _ := fs.ReadFile(l.Source, name)
		hash.Write(text)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// compile works in a draft folder, so that jobs that start together never load half a library.
func (b Built) compile(ctx context.Context) error {
	if err := os.MkdirAll(b.folder, 0o755); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(b.folder, "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)

	if err := os.CopyFS(draft, b.Source); err != nil {
		return err
	}
	sources, _ := fs.Glob(b.Source, "*/*.c") // the pattern is well formed
	build := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", script, "build.sh", b.File, b.Variable}, sources...)...)
	build.Dir = draft
	if output, err := build.CombinedOutput(); err != nil {
		return errors.New(cmp.Or(string(bytes.TrimSpace(output)), err.Error()))
	}
	return errors.Join(os.Rename(filepath.Join(draft, b.optionsFile()), filepath.Join(b.folder, b.optionsFile())),
		os.Rename(filepath.Join(draft, b.File), b.path()))
}

// Env returns the variables that give a command's programs the library, and the library its settings.
// They replace those of the same names in this process's environment, and keep what those held.
func (b Built) Env(settings string, command []string) []string {
	prepend := func(name, value, separator string) string {
		return name + "=" + strings.TrimSuffix(value+separator+os.Getenv(name), separator)
	}
	env := []string{
		b.Variable + "=" + settings,
		prepend("LD_PRELOAD", b.path(), ":"),
		pmixVariable + "=" + cmp.Or(os.Getenv(pmixVariable), "OMPI_*,OPAL_*") + ",LD_PRELOAD," + b.Variable,
	}
	// Open MPI refuses to start with both a list of variables and our file.
	switch {
	case slices.Contains(command, listParameter):
		return env
	case os.Getenv(parameterPrefix+listParameter) != "":
		separator := cmp.Or(os.Getenv(parameterPrefix+listParameter+"_delimiter"), ";")
		return append(env, prepend(parameterPrefix+listParameter, "LD_PRELOAD"+separator+b.Variable, separator))
	}
	return append(env, prepend(parameterPrefix+fileParameter, filepath.Join(b.folder, b.optionsFile()), ","))
}
