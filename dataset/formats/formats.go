package formats

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/adios"
	"github.com/oriel-hpc/oriel/dataset/amrex"
	"github.com/oriel-hpc/oriel/dataset/athena"
	"github.com/oriel-hpc/oriel/dataset/bov"
	"github.com/oriel-hpc/oriel/dataset/cgns"
	"github.com/oriel-hpc/oriel/dataset/chombo"
	"github.com/oriel-hpc/oriel/dataset/csv"
	"github.com/oriel-hpc/oriel/dataset/cube"
	"github.com/oriel-hpc/oriel/dataset/enzo"
	"github.com/oriel-hpc/oriel/dataset/exodus"
	"github.com/oriel-hpc/oriel/dataset/flash"
	"github.com/oriel-hpc/oriel/dataset/gadget"
	"github.com/oriel-hpc/oriel/dataset/gltf"
	"github.com/oriel-hpc/oriel/dataset/hdf5"
	"github.com/oriel-hpc/oriel/dataset/internal/bp"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/table"
	"github.com/oriel-hpc/oriel/dataset/lammps"
	"github.com/oriel-hpc/oriel/dataset/metaimage"
	"github.com/oriel-hpc/oriel/dataset/molecule"
	"github.com/oriel-hpc/oriel/dataset/netcdf"
	"github.com/oriel-hpc/oriel/dataset/npy"
	"github.com/oriel-hpc/oriel/dataset/nrrd"
	"github.com/oriel-hpc/oriel/dataset/obj"
	"github.com/oriel-hpc/oriel/dataset/openfoam"
	"github.com/oriel-hpc/oriel/dataset/openpmd"
	"github.com/oriel-hpc/oriel/dataset/ply"
	"github.com/oriel-hpc/oriel/dataset/raw"
	"github.com/oriel-hpc/oriel/dataset/stl"
	"github.com/oriel-hpc/oriel/dataset/vtkhdf"
	"github.com/oriel-hpc/oriel/dataset/vtklegacy"
	"github.com/oriel-hpc/oriel/dataset/vtkxml"
	"github.com/oriel-hpc/oriel/dataset/xdmf"
	"github.com/oriel-hpc/oriel/dataset/xyz"
	"github.com/oriel-hpc/oriel/dataset/zarr"
)

// format is one entry of the table of formats. It has one of open, choose, frames and container.
type format struct {
	name       string
	extensions string
	// magic matches the start of a file whose extension says nothing, such as dump.melt. A byte above 127 is written as a dot.
	magic *regexp.Regexp
	open  func(path string, spec Raw) (*dataset.Data, error)
	// choose opens a file of one step that may hold several blocks.
	choose    func(path string, choice dataset.Choice) (*dataset.Data, error)
	frames    table.Format
	container *container.Format
	// text says that a container may be within gzip, as a file of frames may.
	text bool
	// perRank says that each rank of a simulation may have written a file of its own.
	perRank bool
}

var (
	rawFormat = &format{name: "raw", extensions: ".raw", open: raw.Open}
	all       = []*format{
		{name: "VTK XML", extensions: ".vti .pvti .vtr .pvtr .vts .pvts .vtu .pvtu .vtp .pvtp .vtm .vtpd .vtpc .vthb .vth .pvd", magic: regexp.MustCompile(`^(<\?xml[^>]*>\s*)?(?s:<!--.*?-->\s*)*<VTKFile`), choose: vtkxml.Open},
		{name: "legacy VTK", extensions: ".vtk", magic: vtklegacy.Magic, open: described(vtklegacy.Open)},
		{name: "NRRD", extensions: ".nrrd .nhdr", magic: regexp.MustCompile(`^NRRD00`), open: described(nrrd.Open)},
		{name: "MetaImage", extensions: ".mha .mhd", open: described(metaimage.Open)},
		{name: "BOV", extensions: ".bov", open: described(bov.Open)},
		{name: "Gaussian cube", extensions: ".cube .cub", open: described(cube.Open)},
		{name: "NumPy", extensions: ".npy", open: openNumPy},
		{name: "LAMMPS dump", extensions: ".lammpstrj .dump", magic: regexp.MustCompile(`^ITEM:`), frames: lammps.Format, perRank: true},
		{name: "XYZ", extensions: ".xyz .extxyz", frames: xyz.Format},
		rawFormat,

		// Containers are asked in this order. First come folders, and text that describes other files.
		{name: "AMReX plotfile", container: amrex.Format},
		{name: "Zarr", container: zarr.Format},
		{name: "OpenFOAM", container: &openfoam.Format},
		{name: "Enzo", container: enzo.Format},
		{name: "XDMF", extensions: ".xdmf .xmf .xdmf2 .xmf2 .xdmf3 .xmf3", magic: xdmf.Magic, container: xdmf.Format},
		{name: "STL", extensions: ".stl .stlb", container: &stl.Format, text: true},
		{name: "glTF", extensions: ".glb", container: &gltf.Format},
		{name: "PLY", extensions: ".ply", magic: regexp.MustCompile(`^ply\s+format`), container: &ply.Format, text: true},
		{name: "OBJ", extensions: ".obj", container: &obj.Format, text: true},
		{name: "PDB", extensions: ".pdb .ent", container: molecule.PDB, text: true},
		{name: "MDL molfile", extensions: ".mol .sdf .sd", container: molecule.MDL, text: true},
		{name: "MOL2", extensions: ".mol2", container: molecule.MOL2, text: true},
		{name: "NumPy archive", extensions: ".npz", container: &npy.Archive},

		// Conventions on ADIOS2, and then plain ADIOS2.
		{name: "openPMD", extensions: bp.Extensions + " .h5 .hdf5", magic: regexp.MustCompile(`^.HDF`), container: openpmd.Format},
		{name: "ADIOS2", extensions: bp.Extensions, container: adios.Format},

		// Conventions on HDF5.
		{name: "CGNS", extensions: ".cgns", magic: cgns.Magic, container: cgns.Format},
		{name: "Gadget snapshot", extensions: ".hdf5 .h5", magic: gadget.Magic, container: gadget.Format},
		{name: "Athena++", container: athena.Format},
		{name: "Chombo", container: chombo.Format},
		{name: "FLASH", container: flash.Format},
		{name: "VTKHDF", container: vtkhdf.Format},

		// Conventions on NetCDF, and then plain NetCDF, which may be stored as HDF5.
		{name: "Exodus II", extensions: exodus.Extensions, magic: nc.Magic, container: exodus.Format},
		{name: "NetCDF", extensions: nc.Extensions, magic: nc.Magic, container: netcdf.Format},

		// Plain HDF5 takes what is left.
		{name: "HDF5", container: hdf5.Format},

		// Text that has no mark of its own is known by its content.
		{name: "LAMMPS data", container: &lammps.DataFormat, text: true},
		{name: "CSV", extensions: ".csv .tsv .tab .txt .dat", container: &csv.Format, text: true},
	}
	errSelfDescribing = errors.New("it describes itself, so remove dims, type, endian, spacing and origin, which are for raw files")
)

// described adapts the reader of a format that has a header.
func described(open func(string) (*dataset.Data, error)) func(string, Raw) (*dataset.Data, error) {
	return func(path string, spec Raw) (*dataset.Data, error) {
		if spec.DescribesValues() {
			return nil, errSelfDescribing
		}
		return open(path)
	}
}

func openNumPy(path string, spec Raw) (*dataset.Data, error) {
	if spec != (Raw{Origin: spec.Origin, Spacing: spec.Spacing, Kind: spec.Kind}) {
		return nil, errors.New("it states its own dims, type and endian; give only spacing and origin")
	}
	return npy.Open(path, spec.Kind, spec.Origin, cmp.Or(spec.Spacing, [3]float64{1, 1, 1}))
}

// list finds the time steps in the file or folder.
func (l *listing) list(options *Options, labels *table.Labels) (err error) {
	if !stream.IsFolder(l.path) {
		if file, err := stream.File(l.path); err != nil || file.Size == 0 && !openfoam.IsMarker(l.path) {
			return cmp.Or(err, errors.New("the file is empty"))
		}
		switch strings.ToLower(filepath.Ext(l.path)) {
		case ".pvd":
			l.steps, err = collection(l.path, options)
			return err
		case ".series":
			l.steps, err = fileSeries(l.path, options)
			return err
		}
	}
	paths := []string{l.path}
	f, err := identify(l.path, options.Raw)
	if err == nil && f.container != nil {
		return l.listContainer(f, options)
	}
	if err != nil || f.frames == nil {
		l.steps = []Step{{Paths: paths, Options: options}}
		return err
	}
	if options.Raw.DescribesValues() {
		return errSelfDescribing
	}
	return f.frames.Index(l.path, labels, func(frame table.Frame, layout *table.Layout) {
		l.steps = append(l.steps, Step{
			Paths: paths, Frames: []table.Frame{frame}, Options: options, Time: layout.Time, HasTime: layout.HasTime, TimeIsStep: layout.TimeIsStep,
		})
		if f.perRank {
			l.particles = append(l.particles, layout.Rows)
		}
	})
}
