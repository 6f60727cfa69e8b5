package nc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/internal/dynlib"
)

var library = dynlib.Declare(dynlib.Library{
	Name: "NetCDF",
	For:  "NetCDF, WRF and Exodus files",
	Files: []string{
		"libnetcdf.so.22", "libnetcdf.so.19", "libnetcdf.so.18", "libnetcdf.so.15", "libnetcdf.so.13", "libnetcdf.so",
		"libnetcdf_mpi.so.22", "libnetcdf_mpi.so.19", "libnetcdf.dylib",
	},
	Variable: "ORIEL_NETCDF_LIBRARY",
	Homes:    []string{"NETCDF_DIR", "NETCDF_ROOT", "NETCDF_C_ROOT", "NETCDF_HOME", "NETCDF", "EBROOTNETCDF"},
	Install:  "install libnetcdf-dev (Debian, Ubuntu), netcdf (Fedora) or libnetcdf (conda-forge), or 'module load netcdf'",
	Needs:    []string{"nc_open", "nc_inq_grps", "nc_get_vara"},
	Start: func(h *dynlib.Handle) (string, error) {
		version, _, _ := strings.Cut(h.Text("nc_inq_libvers"), " ")
		return version, nil
	},
})

func init() { library.Serve() }

// Numbers of netcdf.h.
const (
	global     = -1
	typeChar   = 2
	typeString = 12
	chunked    = 0
	maxName    = 256
	maxRank    = 1024

	errHDF5     = -101
	errNotBuilt = -128
	errFilter   = -132
	errNoFilter = -136
)

// caller calls the library until a call fails, and keeps that error.
type caller struct {
	*dynlib.Handle
	err error
}

func (c *caller) call(function string, arguments ...any) {
	if c.err != nil {
		return
	}
	switch status := c.Int(function, arguments...); status {
	case 0:
	case errHDF5:
		c.err = errors.New("the file is truncated or corrupt: the NetCDF library cannot read the HDF5 within it")
	case errNotBuilt:
		c.err = fmt.Errorf("%s was built without this kind of NetCDF; set ORIEL_NETCDF_LIBRARY to a build with NetCDF-4 and CDF-5", c.Path)
	case errFilter, errNoFilter:
		c.err = errors.New("it is compressed with a filter that the NetCDF library lacks; set HDF5_PLUGIN_PATH to the filter's folder")
	default:
		c.err = fmt.Errorf("the file is corrupt or not supported (%s)", c.Text("nc_strerror", status))
	}
}

// name calls a function whose last argument takes a name.
func (c *caller) name(function string, arguments ...any) string {
	text := make([]byte, maxName+1)
	c.call(function, append(arguments, text)...)
	return unix.ByteSliceToString(text)
}

// version names a file as it was at some time. The library does not see what is appended to a file that it has open.
type version struct {
	Path string
	Seen int64
}

type openFile struct {
	version
	id int32
	// pinned is the file behind a name under /dev/fd.
	pinned *os.File
}

// opened lists the files that a helper keeps open, the latest last.
var opened []openFile

// open returns the id of a file, which stays open for later calls.
func (c *caller) open(v version) int32 {
	const maxOpen = 16
	if at := slices.IndexFunc(opened, func(f openFile) bool { return f.Path == v.Path }); at >= 0 && opened[at].Seen >= v.Seen {
		return opened[at].id
	} else if at >= 0 || len(opened) == maxOpen {
		c.close(max(at, 0))
	}
	f := openFile{version: v}
	// The library takes some names for URLs or Windows paths. An absolute one without their signs is always a local file.
	name, err := filepath.Abs(v.Path)
	if err == nil && strings.ContainsAny(name, `\:#?[`) {
		if f.pinned, err = os.Open(name); err == nil {
			name = fmt.Sprint("/dev/fd/", f.pinned.Fd())
		}
	}
	c.err = err
	if c.call("nc_open", name, 0, &f.id); c.err == nil {
		opened = append(opened, f)
	}
	return f.id
}

func (c *caller) close(at int) {
	c.Int("nc_close", opened[at].id)
	_ = opened[at].pinned.Close() // only read from, and nil as a rule
	opened = slices.Delete(opened, at, at+1)
}

var describe = dynlib.Guard(library, func(h *dynlib.Handle, v version) (Header, error) {
	d := describer{caller: caller{Handle: h}, dimensions: map[int32]Dimension{}}
	root := d.open(v)
	d.header.Attributes = d.attributes(root, global)
	d.group(root, "")
	return d.header, d.err
})

type describer struct {
	caller
	header     Header
	dimensions map[int32]Dimension
}

// ids calls a function that gives a count and then a list, with some further arguments.
func (d *describer) ids(function string, group int32, more ...any) []int32 {
	var count int32
	d.call(function, append([]any{group, &count, nil}, more...)...)
	ids := make([]int32, count+1)
	d.call(function, append([]any{group, &count, ids}, more...)...)
	if d.err != nil {
		return nil
	}
	return ids[:count]
}

func (d *describer) group(group int32, prefix string) {
	unlimited := d.ids("nc_inq_unlimdims", group)
	for _, id := range d.ids("nc_inq_dimids", group, 0) {
		dimension := Dimension{Name: prefix + d.name("nc_inq_dimname", group, id), Unlimited: slices.Contains(unlimited, id)}
		d.call("nc_inq_dimlen", group, id, &dimension.Length)
		d.dimensions[id], d.header.Dimensions = dimension, append(d.header.Dimensions, dimension)
	}
	dimensions := make([]int32, maxRank)
	for _, id := range d.ids("nc_inq_varids", group) {
		var rank, kind int32
		v := &Variable{Name: prefix + d.name("nc_inq_varname", group, id), ID: id, Attributes: d.attributes(group, id)}
		d.call("nc_inq_var", group, id, nil, &kind, &rank, dimensions, nil)
		storage := int32(-1)
		d.Int("nc_inq_var_chunking", group, id, &storage, nil) // older versions refuse this of classic files
		v.Type, v.IsText, v.IsChunked = typeOf(kind), kind == typeChar, storage == chunked
		for _, dimension := range dimensions[:rank] {
			v.Dimensions = append(v.Dimensions, d.dimensions[dimension])
		}
		d.header.Variables = append(d.header.Variables, v)
	}
	for _, child := range d.ids("nc_inq_grps", group) {
		d.group(child, prefix+d.name("nc_inq_grpname", child)+"/")
	}
}

func (d *describer) attributes(group, variable int32) Attributes {
	const longest = 1 << 16 // longer ones are histories and tables, which no convention needs
	var count int32
	d.call("nc_inq_varnatts", group, variable, &count)
	all := Attributes{}
	for i := int32(0); i < count && d.err == nil; i++ {
		var kind int32
		var length int
		name := d.name("nc_inq_attname", group, variable, i)
		d.call("nc_inq_att", group, variable, name, &kind, &length)
		var a Attribute
		switch {
		case length == 0 || length > longest:
		case kind == typeChar:
			text := make([]byte, length)
			d.call("nc_get_att_text", group, variable, name, text)
			a.Text = cutText(text)
		case kind == typeString:
			addresses := make([]uintptr, length)
			d.call("nc_get_att_string", group, variable, name, addresses)
			for _, address := range addresses {
				a.Text = strings.TrimSpace(a.Text + " " + dynlib.TextAt(address))
			}
			d.call("nc_free_string", length, addresses)
		case typeOf(kind) != "":
			a.Type, a.Numbers = typeOf(kind), make([]float64, length)
			d.call("nc_get_att_double", group, variable, name, a.Numbers)
		}
		all[name] = a
	}
	return all
}

// cutText returns a string that C has ended with a zero, or Fortran has padded with spaces.
func cutText(text []byte) string {
	text, _, _ = bytes.Cut(text, []byte{0})
	return strings.TrimSpace(strings.ToValidUTF8(string(text), "?"))
}

// run asks for a variable's values from one on, as if it had one dimension.
type run struct {
	File        version
	Group       string
	Variable    int32
	Shape       []int
	First, Size int // Size is that of a value
}

var readRun = dynlib.GuardRead(library, func(h *dynlib.Handle, r run, dst []byte) error {
	c := caller{Handle: h}
	group := c.open(r.File)
	if r.Group != "" {
		c.call("nc_inq_grp_full_ncid", group, "/"+r.Group, &group)
	}
	// The library writes as much as the variable has, so it must still be the one that was described.
	var rank, kind int32
	c.call("nc_inq_var", group, r.Variable, nil, &kind, &rank, nil, nil)
	if c.err == nil && (int(rank) != len(r.Shape) || typeOf(kind).Size() != r.Size) {
		return errors.New("the file was replaced while it was read")
	}
	for len(dst) > 0 && c.err == nil {
		start, count, values := hyperslab(r.Shape, r.First, len(dst)/r.Size)
		c.call("nc_get_vara", group, r.Variable, start, count, dst)
		r.First, dst = r.First+values, dst[values*r.Size:]
	}
	return c.err
})

// hyperslab returns the largest box that starts a run of values, and how many of them it holds.
func hyperslab(shape []int, first, length int) (start, count []int, values int) {
	start, count, values = make([]int, len(shape)), make([]int, len(shape)), 1
	whole := true
	for a, n := range slices.Backward(shape) {
		start[a], count[a], first = first%n, 1, first/n
		if whole {
			count[a] = min(n-start[a], length/values)
			values, whole = values*count[a], count[a] == n
		}
	}
	return start, count, values
}
