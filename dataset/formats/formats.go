package formats

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/bov"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/table"
	"github.com/oriel-hpc/oriel/dataset/lammps"
	"github.com/oriel-hpc/oriel/dataset/metaimage"
	"github.com/oriel-hpc/oriel/dataset/npy"
	"github.com/oriel-hpc/oriel/dataset/nrrd"
	"github.com/oriel-hpc/oriel/dataset/raw"
	"github.com/oriel-hpc/oriel/dataset/vtklegacy"
	"github.com/oriel-hpc/oriel/dataset/vtkxml"
	"github.com/oriel-hpc/oriel/dataset/xyz"
)

// format is one entry of the table of formats. It has either open or frames.
type format struct {
	name       string
	extensions string
	// magic matches the start of a file whose extension says nothing, such as dump.melt.
	magic  *regexp.Regexp
	open   func(path string, spec Raw) (*dataset.Data, error)
	frames table.Format
}

var (
	rawFormat = &format{name: "raw", extensions: ".raw", open: raw.Open}
	all       = []*format{
		{name: "VTK XML", extensions: ".vti .pvti .vtr .pvtr .vts .pvts .vtu .pvtu .vtp .pvtp .pvd", magic: regexp.MustCompile(`^(<\?xml[^>]*>\s*)?<VTKFile`), open: described(vtkxml.Open)},
		{name: "legacy VTK", extensions: ".vtk", magic: vtklegacy.Magic, open: described(vtklegacy.Open)},
		{name: "NRRD", extensions: ".nrrd .nhdr", magic: regexp.MustCompile(`^NRRD00`), open: described(nrrd.Open)},
		{name: "MetaImage", extensions: ".mha .mhd", open: described(metaimage.Open)},
		{name: "BOV", extensions: ".bov", open: described(bov.Open)},
		{name: "NumPy", extensions: ".npy", open: openNumPy},
		{name: "LAMMPS dump", extensions: ".lammpstrj .dump", magic: regexp.MustCompile(`^ITEM:`), frames: lammps.Format},
		{name: "XYZ", extensions: ".xyz .extxyz", frames: xyz.Format},
		rawFormat,
	}
	errSelfDescribing = errors.New("it describes itself, so remove dims, type, endian, spacing and origin, which are for raw files")
)

// described adapts the reader of a format that has a header.
func described(open func(string) (*dataset.Data, error)) func(string, Raw) (*dataset.Data, error) {
	return func(path string, spec Raw) (*dataset.Data, error) {
		if spec != (Raw{}) {
			return nil, errSelfDescribing
		}
		return open(path)
	}
}

func openNumPy(path string, spec Raw) (*dataset.Data, error) {
	if spec != (Raw{Origin: spec.Origin, Spacing: spec.Spacing}) {
		return nil, errors.New("it states its own dims, type and endian; give only spacing and origin")
	}
	return npy.Open(path, spec.Origin, cmp.Or(spec.Spacing, [3]float64{1, 1, 1}))
}

// identify picks a file's format by its extension, and else by how it starts.
func identify(path string, spec Raw) (*format, error) {
	name, zipped := strings.CutSuffix(strings.ToLower(filepath.Base(path)), ".gz")
	for _, f := range all {
		if !slices.Contains(strings.Fields(f.extensions), filepath.Ext(name)) {
			continue
		}
		if zipped && f.frames == nil && f != rawFormat {
			return nil, fmt.Errorf("%s within gzip is not supported; unpack it with gunzip", f.name)
		}
		return f, nil
	}
	if spec.Dims != [3]int{} {
		return rawFormat, nil
	}
	start, err := firstBytes(path)
	if err != nil {
		return nil, err
	}
	for _, f := range all {
		if f.magic != nil && f.magic.Match(start) {
			return f, nil
		}
	}
	if ext := filepath.Ext(name); raw.NamesSize(name) && (ext == ".bin" || ext == ".dat" || ext == "") {
		return rawFormat, nil
	}
	return nil, unknown(filepath.Ext(name), start)
}

// firstBytes returns the start of a file, unpacked, without a byte order mark or space.
func firstBytes(path string) ([]byte, error) {
	file, err := stream.Text(path)
	if err != nil {
		return nil, err
	}
	start := make([]byte, 512)
	err = file.With(func(r io.ReaderAt) error {
		n, err := r.ReadAt(start, 0)
		if start = start[:n]; errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	return bytes.TrimLeft(start, "\ufeff \t\r\n"), err
}

func unknown(extension string, start []byte) error {
	what := fmt.Sprintf("the format %q", extension)
	for magic, name := range map[string]string{"\x89HDF": "HDF5", "CDF": "netCDF", "\x28\xb5\x2f\xfd": "zstd compression", "PK\x03\x04": "a zip archive"} {
		if bytes.HasPrefix(start, []byte(magic)) {
			what = name
		}
	}
	var extensions []string
	for _, f := range all {
		extensions = append(extensions, f.extensions)
	}
	return fmt.Errorf("%s is not supported; oriel reads %s, and takes any other file as raw if a job file gives its dims and type", what, strings.Join(extensions, " "))
}

// stepsOf lists the time steps in a file.
func stepsOf(path string, spec Raw) ([]Step, error) {
	if _, err := stream.File(path); err != nil {
		return nil, err
	}
	if strings.EqualFold(filepath.Ext(path), ".pvd") {
		return collection(path, spec)
	}
	f, err := identify(path, spec)
	if err != nil || f.frames == nil {
		return []Step{{Paths: []string{path}, Raw: spec}}, err
	}
	if spec != (Raw{}) {
		return nil, errSelfDescribing
	}
	frames, err := f.frames.Index(path)
	steps := make([]Step, len(frames))
	for i, frame := range frames {
		steps[i] = Step{Paths: []string{path}, Frame: frame, Time: frame.Time, HasTime: frame.HasTime}
	}
	return steps, err
}

// collection lists a .pvd's steps by time. Files of the same time are the parts of one step.
func collection(path string, spec Raw) (steps []Step, err error) {
	entries, err := vtkxml.Collection(path)
	slices.SortStableFunc(entries, func(a, b vtkxml.Entry) int { return cmp.Compare(a.Time, b.Time) })
	for i, e := range entries {
		if i == 0 || e.Time != entries[i-1].Time {
			steps = append(steps, Step{Raw: spec, Time: e.Time, HasTime: e.HasTime})
		}
		// A restarted simulation lists a file again.
		if last := &steps[len(steps)-1]; !slices.Contains(last.Paths, e.Path) {
			last.Paths = append(last.Paths, e.Path)
		}
	}
	return steps, err
}

func openFile(path string, step Step) (d *dataset.Data, err error) {
	f, err := identify(path, step.Raw)
	switch {
	case err != nil:
	case f.frames == nil:
		d, err = f.open(path, step.Raw)
	case step.Frame.Pieces == nil:
		err = fmt.Errorf("%s in a .pvd is not supported; name the files with a glob", f.name)
	default:
		d, err = f.frames.Open(path, step.Frame)
	}
	if err != nil {
		return nil, err
	}
	d.Format, d.Files = f.name, append([]string{path}, d.Files...)
	return d, nil
}
