package bp

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/internal/dynlib"
)

var library = dynlib.Declare(dynlib.Library{
	Name: "ADIOS2",
	For:  "BP files and SST streams, such as those of openPMD and DOLFINx",
	Files: []string{
		"libadios2_c.so", "libadios2_c.so.2.13", "libadios2_c.so.2.12", "libadios2_c.so.2.11", "libadios2_c.so.2.10", "libadios2_c.so.2.9",
		"libadios2_serial_c.so", "libadios2_serial_c.so.2.11", "libadios2_serial_c.so.2.10", "libadios2_serial_c.so.2",
	},
	Variable: "ORIEL_ADIOS2_LIBRARY",
	Homes:    []string{"ADIOS2_ROOT", "ADIOS2_DIR", "ADIOS2_HOME", "OLCF_ADIOS2_ROOT", "EBROOTADIOS2"},
	Cached:   "adios2",
	Install:  "'module load adios2', or install libadios2 from conda-forge",
	Needs:    []string{"adios2_init_serial", "adios2_available_variables", "adios2_inquire_blockinfo", "adios2_free_blockinfo"},
	Start:    start,
})

func init() { library.Serve() }

// complaints is the end of a pipe that holds what the library has printed. It gives the reason for a failure only so.
var complaints int

func start(c *dynlib.Handle) (version string, err error) {
	var ends [2]int
	if err := unix.Pipe(ends[:]); err != nil {
		return "", err
	}
	complaints = ends[0]
	if text := c.Symbol("adios2_version_str"); text != nil {
		version = dynlib.TextAt(uintptr(text))
	}
	return version, errors.Join(unix.SetNonblock(ends[0], true), unix.SetNonblock(ends[1], true), unix.Dup2(ends[1], unix.Stderr))
}

// printed returns what the library has printed since the last call.
func printed() string {
	var text [1 << 16]byte
	n, _ := unix.Read(complaints, text[:]) // an empty pipe gives an error
	return string(text[:max(n, 0)])
}

var (
	colors = regexp.MustCompile("\x1b\\[[0-9;]*m")
	// An exception is printed after the date and the names of the class and the function that threw it.
	exception = regexp.MustCompile(`(?m)^.*EXCEPTION\].*?> : (.*)$`)
	shortRead = regexp.MustCompile(`(?i)past end of file|EOF|couldn't read from file|read size of`)
	absent    = regexp.MustCompile(`couldn't open file (.*?), .*No such file`)
)

// complaint returns what the library has just said of a call that failed.
func complaint() string {
	reason := strings.TrimSpace(colors.ReplaceAllString(printed(), ""))
	if match := exception.FindStringSubmatch(reason); match != nil {
		reason = match[1]
	}
	reason, _, _ = strings.Cut(reason, "\n")
	return reason
}

// failure words a complaint about a file.
func failure() error {
	reason := complaint()
	switch match := absent.FindStringSubmatch(reason); {
	case match != nil:
		return fmt.Errorf("no such file: %s", filepath.Clean(match[1]))
	case reason == "":
		return errors.New("one of its files is truncated, corrupt or missing: ADIOS2 cannot read it, and does not say which")
	case shortRead.MatchString(reason):
		return errors.New("the file is truncated: its data ends before the last value that its metadata promises")
	case strings.Contains(reason, "compile with"):
		return fmt.Errorf("it is compressed in a way that this build of ADIOS2 lacks (%.200s); use the build that wrote it", reason)
	}
	return fmt.Errorf("it is corrupt or not supported: ADIOS2 says %.200q", reason)
}

// check calls a function that returns an error code.
func check(c *dynlib.Handle, function string, arguments ...any) error {
	if c.Int(function, arguments...) != 0 {
		return failure()
	}
	return nil
}

// memoryAt returns n values at an address that the library gave.
func memoryAt[T any](address uintptr, n int) []T {
	if address == 0 {
		return nil
	}
	return unsafe.Slice(dynlib.At[T](address), n)
}

// names calls a function that lists the names in an IO object.
func names(c *dynlib.Handle, function string, io int64) ([]string, error) {
	var count int
	list := uintptr(c.Call(function, io, &count))
	if list == 0 && count > 0 {
		return nil, failure()
	}
	all := make([]string, count)
	for i, name := range memoryAt[uintptr](list, count) {
		all[i] = dynlib.TextAt(name)
		c.Call("free", name)
	}
	c.Call("free", list)
	return all, nil
}

// typeName calls a function that names the type of a variable or an attribute.
func typeName(c *dynlib.Handle, function string, object int64) (string, error) {
	var name [64]byte
	var length int
	err := check(c, function, name[:], &length, object)
	return string(name[:length]), err
}
