package h5

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/internal/dynlib"
)

var library = dynlib.Declare(dynlib.Library{
	Name:     "HDF5",
	For:      "files based on HDF5",
	Files:    libraryFiles(),
	Variable: "ORIEL_HDF5_LIBRARY",
	Homes:    []string{"HDF5_ROOT", "HDF5_DIR", "HDF5_HOME", "EBROOTHDF5"},
	Cached:   "adios2", // which brings HDF5 2
	Install:  "install libhdf5-dev (Debian, Ubuntu) or hdf5 (Fedora, conda-forge, Spack), run 'module load hdf5'",
	Needs:    []string{"H5open", "H5Dopen2", "H5Pget_virtual_count", "H5free_memory"},
	Memory:   768 << 20,
	Start:    start,
})

// What the helpers do.
var (
	describe     = orNewer(dynlib.Guard(library, serve((*lib).describePath)), description.isTooNew)
	describeEach = orNewer(dynlib.Guard(library, serve((*lib).describeEntries)), anyTooNew)
	listLinks    = dynlib.Guard(library, serve((*lib).listLinks))
	readValue    = dynlib.Guard(library, serve((*lib).readDataSet))
	listChunks   = dynlib.Guard(library, serve((*lib).listChunks))
	readPacked   = dynlib.GuardRead(library, serveRead((*lib).readPacked))
	readBlock    = dynlib.GuardRead(library, serveRead((*lib).readBlock))
	layOut       = dynlib.Guard(library, serve((*lib).layOut))
)

func init() { library.Serve() }

// orNewer asks again, of the newest library on the machine, if the usual one is too old for what was asked.
func orNewer[Request, Reply any](ask func(Request) (Reply, error), isTooNew func(Reply) bool) func(Request) (Reply, error) {
	return func(request Request) (Reply, error) {
		reply, err := ask(request)
		if err != nil && err.Error() == errTooNew.Error() || isTooNew(reply) { // errors come from a helper as their text
			library.UseNewest()
			return ask(request)
		}
		return reply, err
	}
}

func (d description) isTooNew() bool { return d.Problem == errTooNew.Error() }

func anyTooNew(all []description) bool { return slices.ContainsFunc(all, description.isTooNew) }

// libraryFiles lists the newest first, and builds for one process before those that load an MPI.
func libraryFiles() (files []string) {
	for _, build := range []string{"", "_serial", "_openmpi", "_mpich", "_parallel"} {
		for _, version := range []string{".320", ".310", ".200", ".103", ".102", ".101", ".100", ""} {
			files = append(files, "libhdf5"+build+".so"+version)
		}
	}
	return append(files, "libhdf5.dylib", "/opt/homebrew/lib/libhdf5.dylib")
}

// id is HDF5's hid_t.
type id int64

// Numbers of HDF5's interface, which no version since 1.10 has changed.
const (
	defaults, everything = id(0), id(0) // H5P_DEFAULT, H5S_ALL
	readOnly, readSWMR   = 0, 0x40
	byName, byCreation   = 0, 1
	increasing           = 0
)

// lib is the library within one call to a helper. Its methods panic with a failure, which ends the call.
type lib struct {
	*dynlib.Handle
	// held lists what is to be closed.
	held []id
}

type failure struct{ error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func serve[Request, Reply any](work func(*lib, Request) Reply) func(*dynlib.Handle, Request) (Reply, error) {
	return func(h *dynlib.Handle, request Request) (reply Reply, err error) {
		l := &lib{Handle: h}
		err = l.try(func() { reply = work(l, request) })
		return reply, err
	}
}

func serveRead[Request any](work func(*lib, Request, []byte)) func(*dynlib.Handle, Request, []byte) error {
	return func(h *dynlib.Handle, request Request, dst []byte) error {
		l := &lib{Handle: h}
		return l.try(func() { work(l, request, dst) })
	}
}

// try returns the failure of some work, and closes what that has opened.
func (l *lib) try(work func()) (err error) {
	before := len(l.held)
	defer func() {
		for _, held := range slices.Backward(l.held[before:]) {
			l.Call("H5Idec_ref", held)
		}
		l.held = l.held[:before]
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}

func start(h *dynlib.Handle) (version string, err error) {
	if h.Int("H5open") < 0 {
		return "", errors.New("it does not start")
	}
	h.Call("H5Eset_auto2", defaults, nil, nil)
	v := (&lib{Handle: h}).version()
	return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]), nil
}

func (l *lib) version() []uint32 {
	v := make([]uint32, 3)
	l.Call("H5get_libversion", &v[0], &v[1], &v[2])
	return v
}

// constant returns a type or a class of properties, such as H5T_NATIVE_DOUBLE.
func (l *lib) constant(name string) id { return *(*id)(l.Symbol(name + "_g")) }

// either returns the first name that the library has. Versions rename functions whose arguments they change.
func (l *lib) either(names ...string) string {
	return names[max(0, slices.IndexFunc(names, l.Has))]
}

// do calls a function that returns an int, which is negative if it fails.
func (l *lib) do(name string, arguments ...any) int {
	return int(l.check(int64(l.Int(name, arguments...))))
}

// open calls a function that returns something to close.
func (l *lib) open(name string, arguments ...any) id {
	opened := id(l.check(l.Call(name, arguments...)))
	l.held = append(l.held, opened)
	return opened
}

// text calls a function whose last arguments are a buffer and its size, and which returns the length of a name.
func (l *lib) text(name string, arguments ...any) string {
	buffer := make([]byte, l.check(l.Call(name, append(arguments, nil, 0)...))+1)
	l.check(l.Call(name, append(arguments, buffer, len(buffer))...))
	return string(buffer[:len(buffer)-1])
}

func (l *lib) check(result int64) int64 {
	if result < 0 {
		panic(failure{explain(l.errorStack())})
	}
	return result
}

// errorStack returns the descriptions of the last failure, the innermost first.
func (l *lib) errorStack() (stack []string) {
	type entry struct {
		_    [6]uint64
		text uintptr
	}
	const upward = 0
	l.Call("H5Ewalk2", defaults, upward, dynlib.Callback(func(_, e, _, _ uintptr) int {
		stack = append(stack, dynlib.TextAt(dynlib.At[entry](e).text))
		return 0
	}), nil)
	return stack
}

var errInUse = errors.New("its writer has marked it as open, and this HDF5 library cannot read it until that ends; if the writer died, run 'h5clear -s' on it")

var errTooNew = errors.New("it is damaged, or in a format that is too new for this HDF5 library; load a newer one with 'module load hdf5', or set ORIEL_HDF5_LIBRARY to its path")

// explain makes one message of an error stack.
func explain(stack []string) error {
	all := strings.Join(stack, "\n")
	find := func(pattern string) []string { return regexp.MustCompile(pattern).FindStringSubmatch(all) }
	if m := find(`truncated file: eof = (\d+).*stored_eof = (\d+)`); m != nil {
		return fmt.Errorf("the file is truncated: it has %s bytes of the %s that its header promises", m[1], m[2])
	}
	if m := find(`unable to open external file.*?name = '([^']*)'`); m != nil {
		return fmt.Errorf("it is a link into %s, which is missing or unreadable; keep the two files together", m[1])
	}
	if m := find(`error message = '([^']*)'`); m != nil {
		return errors.New(strings.ToLower(m[1]))
	}
	switch {
	case strings.Contains(all, "file signature not found"):
		return errors.New("it is not an HDF5 file, or its start is damaged")
	case strings.Contains(all, "bad version number for"):
		return errTooNew
	case strings.Contains(all, "already open for write"):
		return errInUse
	case strings.Contains(all, "external raw data file"):
		return errors.New("the separate file that holds its values is missing; keep the files together")
	}
	// From 1.14 on, a failed open ends with a search for plugins, which says nothing about the file.
	stack = slices.DeleteFunc(stack, func(s string) bool { return strings.Contains(s, "plugin") || strings.Contains(s, "open directory") })
	if len(stack) == 0 {
		return errors.New("the file is corrupt")
	}
	cause, _, _ := strings.Cut(stack[0], "\n")
	return fmt.Errorf("the file is corrupt: the HDF5 library says %q", cause)
}

// openFiles keeps a helper's files from call to call, and with them the library's cache of their metadata.
var openFiles []openedFile

type openedFile struct {
	name string
	id   id
	at   int64
}

func (l *lib) file(p place) id {
	const kept = 16
	current := func(f openedFile) bool { return f.name == p.File && f.at >= p.Opened }
	if at := slices.IndexFunc(openFiles, current); at >= 0 {
		return openFiles[at].id
	}
	// The library would share what it has cached with any handle that is still open, under whatever name.
	full := len(openFiles) == kept
	openFiles = slices.DeleteFunc(openFiles, func(f openedFile) bool {
		stale := full || f.name == p.File || sameFile(f.name, p.File)
		if stale {
			l.Call("H5Fclose", f.id)
		}
		return stale
	})
	file := l.openFile(p.File)
	openFiles = append(openFiles, openedFile{p.File, file, p.Now})
	return file
}

// openFile opens a file even if its writer has marked it as open, or has died and left the mark.
func (l *lib) openFile(name string) (file id) {
	open := func(mode int, access id) error {
		return l.try(func() { file = id(l.check(l.Call("H5Fopen", name, mode, access))) })
	}
	err := open(readOnly, defaults)
	if errors.Is(err, errInUse) && open(readSWMR, defaults) == nil {
		return file
	}
	if errors.Is(err, errInUse) {
		access, yes := l.open("H5Pcreate", l.constant("H5P_CLS_FILE_ACCESS_ID")), uint64(1)
		l.do("H5Pset", access, "clear_status_flags", &yes) // in memory only, since the file is opened for reading
		err = open(readOnly, access)
	}
	if err != nil {
		panic(failure{err})
	}
	return file
}

func sameFile(a, b string) bool {
	one, _ := os.Stat(a)
	other, _ := os.Stat(b)
	return os.SameFile(one, other)
}
