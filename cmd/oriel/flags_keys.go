package main

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/render/colormap"
	"github.com/oriel-hpc/oriel/scene"
)

// keyFlag is a flag that is short for a key of the job file. Without a `VALUE` in its usage, it is a switch.
type keyFlag struct {
	name, key, usage string
	completion       cobra.CompletionFunc
}

// dataKeys say how to read the files.
var dataKeys = []keyFlag{
	selectKey,
	{"dims", "data.dims", "a raw file's size, `XxYxZ`", nil},
	{"type", "data.type", "a raw file's `TYPE`, such as float32",
		oneOf("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64")},
	{"endian", "data.endian", "a raw file's byte `ORDER`: little or big (default little)", oneOf("little", "big")},
	{"spacing", "data.spacing", "the distances between the points of a raw or .npy file, `X,Y,Z`", nil},
	{"vertical-scale", "data.vertical_scale", "multiply the z of a NetCDF grid by this `FACTOR`", nil},
	{"displacement", "data.displacement", "multiply the displacements of an Exodus mesh by this `FACTOR` (default 1)", nil},
}

// selectKey may be given several times.
var selectKey = keyFlag{"select", "data.select", "the grid, species, block or patch of this `NAME` or glob, as 'oriel info' lists them; may be repeated", contentsOfFile}

// lookKeys say what a picture shows.
var lookKeys = []keyFlag{
	{"field", "data.field", "the array or expression to show, as a `NAME` such as density or velocity.x", fieldsOfFile},
	{"kind", "layer.kind", "the `LAYER`: " + strings.Join(scene.KindNames(), ", "), oneOf(scene.KindNames()...)},
	{"value", "layer.value", "show the isosurface at this `VALUE`", nil},
	{"normal", "layer.normal", "show the slice with this normal, `X,Y,Z`", nil},
	{"origin", "layer.origin", "show the slice through this point, `X,Y,Z` (default: the middle)", nil},
	{"radius", "layer.radius", "the `RADIUS` of particles or tubes: a length, a field, or a table such as H=0.3,O=0.7", nil},
	{"radius-scale", "layer.radius_scale", "multiply the radii by this `FACTOR`", nil},
	{"bonds", "layer.bonds", "draw bonds; after =, `HOW` to find them: file, covalent, a cut-off, a table such as O-H=1.2, or false", nil},
	{"replicate", "layer.replicate", "show so many periodic images of particles, `AxBxC`", nil},
	{"edges", "layer.edges", "draw the edges of a surface's or a slice's cells; after =, `WHICH`: feature", nil},
	{"method", "layer.method", "project along the view by this `METHOD`: " + strings.Join(scene.Methods, ", "), oneOf(scene.Methods...)},
	{"colormap", "layer.colormap", "a colour `MAP`, such as viridis or magma_r, or a ParaView .json preset",
		cobra.FixedCompletions(colormap.Names(), cobra.ShellCompDirectiveDefault)},
	{"range", "layer.range", "the values at the colour map's ends, `MIN,MAX`", nil},
	{"log", "layer.log", "use a logarithmic colour scale", nil},
	{"opacity", "layer.opacity", "the `OPACITY` of a surface, slice or particles, from 0 to 1, or a factor on a volume's", nil},
	{"from", "camera.from", "look from this direction, `X,Y,Z`", nil},
	{"zoom", "camera.zoom", "magnify by this `FACTOR`", nil},
	{"orthographic", "camera.orthographic", "use parallel rays", nil},
	{"background", "image.background", "the background, `R,G,B` from 0 to 1", nil},
	{"transparent", "image.transparent", "leave the background transparent", nil},
	{"ambient-occlusion", "image.ambient_occlusion", "darken creases and cavities", nil},
	{"shadows", "image.shadows", "cast soft shadows", nil},
	{"light", "image.light", "light from this direction, `X,Y,Z` (default: with the camera)", nil},
	{"title", "image.title", "a `TEXT` for the top of the picture", nil},
	{"annotate", "image.annotate", "draw the colour bar, axes and time; --annotate=false for none", nil},
}

// fileKeys matter only for pictures that go to files.
var fileKeys = []keyFlag{
	{"dpi", "image.dpi", "`N` pixels to an inch, which gives the file a size on paper (default 300 for a --size in mm)", nil},
	{"size", "image.size", "the picture's size, `WxH` in pixels, or on paper as in 86x60mm (default 1024x1024)", nil},
	{"font-size", "image.font_size", "the size of the text in `POINTS`, or in pixels if there is no dpi", nil},
	{"frames", "image.frames", "`N` frames per time step", nil},
	{"watch", "data.watch", "draw time steps as they are written, until none has come for so many `SECONDS`", nil},
	{"orbit", "image.orbit", "`DEGREES` that the camera turns from one frame to the next", nil},
}

// mayStandAlone are switches that can also take a value.
var mayStandAlone = []string{"bonds", "edges"}

func addKeyFlags(cmd *cobra.Command, groups ...[]keyFlag) {
	for _, flag := range slices.Concat(groups...) {
		switch {
		case flag.name == selectKey.name:
			cmd.Flags().StringArray(flag.name, nil, flag.usage)
		case strings.Contains(flag.usage, "`"):
			cmd.Flags().String(flag.name, "", flag.usage)
		default:
			cmd.Flags().Bool(flag.name, false, flag.usage)
		}
		if slices.Contains(mayStandAlone, flag.name) {
			cmd.Flags().Lookup(flag.name).NoOptDefVal = "true"
		}
		if flag.completion != nil {
			complete(cmd, flag.name, flag.completion)
		}
	}
}

// givenKeys returns the key flags on the command line.
func givenKeys(cmd *cobra.Command) []keyFlag {
	return slices.DeleteFunc(slices.Concat(dataKeys, lookKeys, fileKeys), func(flag keyFlag) bool { return !cmd.Flags().Changed(flag.name) })
}

func selected(cmd *cobra.Command) []string {
	names, _ := cmd.Flags().GetStringArray(selectKey.name) // a command without the flag selects nothing
	return names
}

// jobFromFlags makes the job that shows some data files as the key flags say.
func jobFromFlags(cmd *cobra.Command, files []string, output string) (*jobs.Job, error) {
	if err := checkAreData(cmd.Name(), files); err != nil {
		return nil, err
	}
	job := &jobs.Job{Data: jobs.Data{Path: slices.Clone(files)}}
	job.Image.Path = output
	for _, flag := range givenKeys(cmd) {
		if flag.name == selectKey.name {
			job.Data.Select = selected(cmd)
		} else if err := job.Set(flag.key, cmd.Flags().Lookup(flag.name).Value.String()); err != nil {
			return nil, fault.Inputf("--%s: %w", flag.name, err)
		}
	}
	if jobs.IsData(output) {
		if err := exportInstead(cmd, job, output); err != nil {
			return nil, err
		}
	}
	dir, err := os.Getwd()
	job.Anchor(dir)
	return job, err
}

// exportKeys are those that say what is written as data, beside the keys of [data].
var exportKeys = []string{"layer.kind", "layer.value", "layer.normal", "layer.origin"}

// exportInstead has a job write what it would show as data.
func exportInstead(cmd *cobra.Command, job *jobs.Job, output string) error {
	for _, flag := range givenKeys(cmd) {
		if !slices.Contains(exportKeys, flag.key) && !strings.HasPrefix(flag.key, "data.") {
			return fault.Inputf("--%s: it is for pictures, and %s is data; leave it out", flag.name, output)
		}
	}
	return inFlagTerms(job, job.Export(output))
}

// asForPictures gives, for the keys of a job that exports, those that the same flags have in one that draws.
var asForPictures = strings.NewReplacer(
	"source."+jobs.ShapeSource+".field", "data.field", "source."+jobs.ShapeSource+".filter", "layer.kind", "source."+jobs.ShapeSource, "layer",
	"table.fields", "data.field", "extract.fields", "data.field", "table.path", "image.path", "extract.path", "image.path")

// inFlagTerms names the flag, and not its key, in an error of a job that jobFromFlags made.
func inFlagTerms(job *jobs.Job, err error) error {
	bad, ok := errors.AsType[*setting.Error](err)
	if !ok || job.Path != "" {
		return err
	}
	for _, flag := range slices.Concat(dataKeys, lookKeys, fileKeys, []keyFlag{{name: "output", key: "image.path"}, {name: "step", key: "data.first"}}) {
		if flag.key == asForPictures.Replace(bad.Key) {
			return fault.Inputf("--%s: %w", flag.name, bad.Err)
		}
	}
	return err
}
