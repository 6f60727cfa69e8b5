// Package dynlib loads C libraries when they are first needed, so that one binary starts without them and builds
// without their headers.
//
// Libraries that parse files trust them, and a corrupt file can make one crash or loop. So a binding calls its library
// in a helper, which is a second process of the same binary:
//
//	var library = dynlib.Declare(dynlib.Library{Name: "Cube", Files: []string{"libcube.so.1"}, ...})
//
//	var count = dynlib.Guard(library, func(c *dynlib.Handle, path string) (int, error) {
//		return c.Int("cube_count", path), nil
//	})
//
//	func init() { library.Serve() }
//
// That also keeps two builds of one library, or a library's MPI and oriel's, out of each other's way. A helper serves
// one call at a time on one thread, so the library needs no lock. Calls from several goroutines go to several helpers.
package dynlib

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Library describes a C library. It is used through the pointer that [Declare] returns.
type Library struct {
	// Name is what users call it, and For is what needs it, such as "HDF5, XDMF and VTKHDF files".
	Name, For string
	// Files are the names under which it is installed, the preferred first.
	Files []string
	// Variable is the environment variable that gives its path, in place of any search.
	Variable string
	// Homes are environment variables, as modules set them, that name a folder with the library in its lib or lib64.
	Homes []string
	// Cached, unless empty, is the environment in the user's cache to which scripts/setup.sh installs it. It is tried last.
	Cached string
	// Install says how to get it, as in "install libcube1 (Debian, Ubuntu), or 'module load cube'".
	Install string
	// Needs lists the symbols without which a file is passed over. The first is one that the library itself defines.
	Needs []string
	// Memory, unless 0, is the most that a call which fills no buffer could need for a sound file.
	Memory int64
	// Start, unless nil, prepares the library once it is loaded, and returns its version.
	Start func(*Handle) (version string, err error)

	*state
}

// Found says which library was loaded.
type Found struct{ Path, Version string }

// ErrMissing matches the error of a library that cannot be loaded.
var ErrMissing = errors.New("the library is missing")

// MissingError says why a library cannot be loaded, and what to do about it.
type MissingError struct{ Name, Reason, Remedy string }

func (e *MissingError) Error() string {
	return fmt.Sprintf("the %s library is needed, but %s; %s", e.Name, e.Reason, e.Remedy)
}

func (e *MissingError) Is(target error) bool { return target == ErrMissing }

var declared []*Library

// Declare makes a library known to [All]. It is for the declarations of package variables, and loads nothing.
func Declare(l Library) *Library {
	l.prepare()
	declared = append(declared, &l)
	return &l
}

// All returns the libraries that this program may load, by name.
func All() []*Library {
	return slices.SortedFunc(slices.Values(declared), func(a, b *Library) int { return strings.Compare(a.Name, b.Name) })
}

// Load loads the library into this process, once. Code that hands it files uses [Guard] instead.
func (l *Library) Load() (*Handle, error) { return l.loaded() }

// Find loads the library where its binding would, and says which it is.
func (l *Library) Find() (Found, error) {
	if l.served {
		return l.find(true)
	}
	h, err := l.Load()
	if err != nil {
		return Found{}, err
	}
	return h.Found, nil
}

func (l *Library) search() (*Handle, error) {
	if !canLoad {
		return nil, l.withoutCgo()
	}
	reason := "it is not installed"
	for _, name := range l.candidates() {
		h, err := l.try(name)
		if err == nil {
			return h, nil
		}
		// A bare name that is not found says nothing new, unless the user gave it.
		if !strings.HasPrefix(err.Error(), name+": cannot open") || os.Getenv(l.Variable) != "" {
			reason = "it cannot be loaded (" + err.Error() + ")"
		}
	}
	return nil, &MissingError{l.Name, reason, l.Install + ", or set " + l.Variable + " to its path"}
}

func (l *Library) withoutCgo() error {
	return &MissingError{l.Name, "this oriel was built without cgo", "build it with a C compiler on PATH"}
}

func (l *Library) try(name string) (h *Handle, err error) {
	if h, err = open(name); err != nil {
		return nil, err
	}
	for _, symbol := range l.Needs {
		if !h.Has(symbol) {
			return nil, fmt.Errorf("%s lacks %s", name, symbol)
		}
	}
	if h.Path = name; len(l.Needs) > 0 {
		h.Path = fileOf(h.Symbol(l.Needs[0]))
	}
	if l.Start != nil {
		h.Version, err = l.Start(h)
	}
	return h, err
}

// candidates lists what to try. A loaded module comes before the system's library, whatever their versions.
func (l *Library) candidates() []string {
	if name := os.Getenv(l.Variable); name != "" {
		return []string{name}
	}
	folders := filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))
	for _, home := range l.Homes {
		folders = append(folders, libFolders(home)...)
	}
	last := libFolders("CONDA_PREFIX")
	if cache, err := os.UserCacheDir(); err == nil && l.Cached != "" {
		last = append(last, filepath.Join(cache, "oriel", l.Cached, "lib"))
	}
	all := slices.Concat(l.filesIn(folders), l.Files, l.filesIn(last))
	if os.Getenv(newestVariable) != "" {
		slices.SortStableFunc(all, func(a, b string) int {
			return slices.Index(l.Files, filepath.Base(a)) - slices.Index(l.Files, filepath.Base(b))
		})
	}
	return all
}

// newestVariable tells a helper to go by the order of [Library.Files] alone.
const newestVariable = "ORIEL_HELPER_NEWEST"

// UseNewest makes later guarded calls go to the first of Files that can be found anywhere, such as in a conda environment
// beside the system's. It is for a file that the usual library is too old for.
func (l *Library) UseNewest() { l.helpers.newest.Store(true) }

func libFolders(variable string) []string {
	home := os.Getenv(variable)
	if home == "" {
		return nil
	}
	return []string{filepath.Join(home, "lib"), filepath.Join(home, "lib64")}
}

func (l *Library) filesIn(folders []string) (paths []string) {
	for _, folder := range folders {
		for _, name := range l.Files {
			if _, err := os.Stat(filepath.Join(folder, name)); err == nil && filepath.IsAbs(folder) {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
	}
	return paths
}
