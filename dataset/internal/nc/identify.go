package nc

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/internal/h5"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// Magic matches the start of a classic file, and of any HDF5 file.
var Magic = regexp.MustCompile(`^(CDF[\x01\x02\x05]|.HDF\r\n)`)

// Extensions are those that only NetCDF files have.
const Extensions = ".nc .nc3 .nc4 .ncdf .netcdf"

// Is reports whether a file is NetCDF, or is named so and may be a damaged one. It does not need the NetCDF library.
func Is(path string) bool {
	file, err := stream.File(path)
	if err != nil {
		return false
	}
	if start, _ := file.Head(3); string(start) == "CDF" || slices.Contains(strings.Fields(Extensions), strings.ToLower(filepath.Ext(path))) {
		return true
	}
	return h5.Marked(isNetCDF4)(path)
}

func isNetCDF4(root *h5.Object) bool {
	if root.HasAttr("_NCProperties") || root.HasAttr("_nc3_strict") {
		return true
	}
	// Before version 4.4.1, the library left its mark only on the dimensions, which it writes first.
	names, _ := root.Names()
	return slices.ContainsFunc(names[:min(len(names), 8)], func(name string) bool {
		o, err := root.Get(name)
		return err == nil && (o.HasAttr("_Netcdf4Dimid") || strings.HasPrefix(o.Attr("NAME").Text(), "This is a netCDF dimension"))
	})
}

// HasMagic reports whether a file starts as one of NetCDF may.
func HasMagic(path string) bool {
	file, err := stream.File(path)
	if err != nil {
		return false
	}
	start, _ := file.Head(min(file.Size, 8))
	return Magic.Match(start)
}
