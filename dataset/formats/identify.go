package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/raw"
)

// identify picks a file's format by its extension, and else by how it starts. A container must also claim it.
func identify(path string, spec Raw) (*format, error) {
	if stream.IsFolder(path) {
		return identifyFolder(path)
	}
	name, zipped := strings.CutSuffix(strings.ToLower(filepath.Base(path)), ".gz")
	for _, f := range all {
		if f.container != nil || !f.hasExtension(filepath.Ext(name)) {
			continue
		}
		if zipped && f.frames == nil && f != rawFormat {
			return nil, f.refuseGzip()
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
	if tecplotZones.Match(start) {
		return nil, unknown(".tec", nil)
	}
	for _, f := range all {
		if f.claimsFile(path, filepath.Ext(name), start) || f.container == nil && f.magic != nil && f.magic.Match(start) {
			if zipped && f.container != nil && !f.text {
				return nil, f.refuseGzip()
			}
			return f, nil
		}
	}
	if ext := filepath.Ext(name); raw.NamesSize(name) && (ext == ".bin" || ext == ".dat" || ext == "") {
		return rawFormat, nil
	}
	return nil, unknown(filepath.Ext(name), start)
}

func (f *format) hasExtension(extension string) bool {
	return slices.Contains(strings.Fields(f.extensions), extension)
}

func (f *format) refuseGzip() error {
	return fmt.Errorf("%s within gzip is not supported; unpack it with gunzip", f.name)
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

// tecplotZones matches the kinds of Tecplot's text that are no table of points, though they look like one.
var tecplotZones = regexp.MustCompile(`(?is)^(#[^\n]*\n\s*)*(TITLE|VARIABLES)\s*=.*\bZONE\b.*=\s*(BLOCK|FE[A-Z]+)\b`)

// foreign lists formats that users are likely to bring, with the way to one that is read.
var foreign = []struct{ name, magic, extensions, advice string }{
	{"zstd compression", "\x28\xb5\x2f\xfd", "", "unpack it with unzstd"},
	{"a workbook", "", ".xlsx .xls .ods", "save the sheet as CSV"},
	{"a zip archive", "PK\x03\x04", "", "unzip it, or name it .npz if NumPy wrote it"},
	{"Tecplot", "#!TDV", ".tec .plt .szplt", "save it as .vtu from ParaView, or as CGNS from Tecplot"},
	{"EnSight", "", ".case .encas", "save it as .vtu or .vtkhdf from ParaView"},
	{"GRIB", "GRIB", ".grib .grb .grib2 .grb2", "convert it to NetCDF with 'cdo -f nc4 copy' or grib_to_netcdf"},
	{"this mesh format", "", ".msh .inp .su2 .off .mesh .bdf .nas", "convert it to .vtu with meshio or ParaView"},
	{"NIfTI or DICOM", "", ".nii .dcm", "convert it to .nrrd with 3D Slicer or SimpleITK"},
}

func unknown(extension string, start []byte) error {
	for _, f := range foreign {
		if f.magic != "" && bytes.HasPrefix(start, []byte(f.magic)) || slices.Contains(strings.Fields(f.extensions), extension) {
			return fmt.Errorf("%s is not supported; %s", f.name, f.advice)
		}
	}
	var names []string
	for _, f := range all {
		names = append(names, f.name)
	}
	return fmt.Errorf("the format %q is not supported; oriel reads %s, which needs --dims and --type, or dims and type under [data] in a job file",
		extension, strings.Join(names, ", "))
}
