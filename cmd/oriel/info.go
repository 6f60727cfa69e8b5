package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/report"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/units"
	"github.com/oriel-hpc/oriel/jobs"
)

func newInfoCommand() *cobra.Command {
	var (
		probes []string
		fields []string
		step   int
	)
	cmd := &cobra.Command{
		Use:   "info FILE...",
		Short: "Describe a data file or a time series",
		Long:  "Describe a data file or a time series: its size and geometry, and the exact range and mean of each array.",
		Example: `  oriel info density.vti --probe 10,20,30
  oriel info 'density_*.vti' --step -1 --json
  oriel info flow.vtu --field 'mag(velocity)^2 / 2'
  oriel info density.out --dims 256x256x128 --type float32`,
		Args: arguments("FILE..."),
		RunE: func(cmd *cobra.Command, paths []string) error {
			samples, err := parseProbes(probes)
			if err != nil {
				return err
			}
			job, err := jobFromFlags(cmd, paths, "")
			if err != nil {
				return err
			}
			if job.IsLive() {
				return fault.Inputf("%s is the address of a running simulation; 'oriel view %[1]s' shows it", paths[0])
			}
			r, err := unlessStopped(cmd.Context(), func() (*report.Report, error) { return describe(cmd.Context(), job, step, samples, fields) })
			if err != nil {
				return err
			}
			return printResult(r, func(out *printer) { printInfo(out, r); printContents(out, r.Contents) })
		},
	}
	cmd.Flags().StringArrayVar(&probes, "probe", nil, "print each array's value at sample `I,J,K`, counting from 0; may be repeated")
	cmd.Flags().StringArrayVar(&fields, "field", nil, "describe only the array or expression `NAME`; may be repeated")
	cmd.Flags().IntVar(&step, "step", 0, "describe time step `N`, counting from 0, or from the end if negative")
	addKeyFlags(cmd, dataKeys, []keyFlag{{"kind", "layer.kind", "read a .npy of two axes for this `LAYER`: particles or slice", oneOf("particles", "slice")}})
	return cmd
}

func parseProbes(probes []string) ([][3]int, error) {
	samples := make([][3]int, len(probes))
	for i, probe := range probes {
		words := strings.Split(probe, ",")
		for a, word := range words {
			index, err := strconv.Atoi(strings.TrimSpace(word))
			if err != nil || len(words) != 3 {
				return nil, fault.Inputf("--probe %s: give three whole numbers, as in --probe 10,20,30", probe)
			}
			samples[i][a] = index
		}
	}
	return samples, nil
}

func describe(ctx context.Context, job *jobs.Job, step int, samples [][3]int, fields []string) (r *report.Report, err error) {
	series, err := job.Open(fields...)
	if err != nil {
		return nil, err
	}
	for _, text := range series.Notes {
		note(text)
	}
	if step < 0 && step >= -len(series.Steps) {
		step += len(series.Steps)
	}
	if err := report.CheckStep(series, step); err != nil {
		return nil, err
	}
	wanted := make([]dataset.Field, len(fields))
	for i, name := range fields {
		wanted[i].Name = name
	}
	err = data.ReadAlone(ctx, data.Source{File: series.Steps[step]}, wanted, func(d *dataset.Data) (err error) {
		r, err = report.DescribeOpen(d, series, step, samples, fields...)
		return err
	})
	return r, err
}

func printInfo(out *printer, r *report.Report) {
	out.Table(geometryTable(r))
	if len(r.Arrays) == 0 {
		return
	}
	arrays := table{{"array", "on", "type", "components", "min", "max", "mean", "NaN"}}
	digits := func(value any) string { return fmt.Sprintf("%.7g", value) }
	for _, a := range r.Arrays {
		arrays.add(units.Label(cmp.Or(a.Name, "value"), a.Units), a.Association+"s", a.Type, a.Components, digits(a.Min), digits(a.Max), digits(a.Mean), a.NaN)
	}
	out.Printf("\n")
	out.Table(arrays)
	printLeaves(out, r)
	for _, a := range r.Arrays {
		for _, p := range a.Probes {
			out.Printf("%s at %d,%d,%d is %g\n", printable(cmp.Or(a.Name, "value")), p.IJK[0], p.IJK[1], p.IJK[2], p.Value)
		}
	}
}

func geometryTable(r *report.Report) table {
	rows := table{{"file", r.Path}, {"kind", fmt.Sprintf("%s (%s)", r.Kind, r.Format)}}
	add := func(name, format string, args ...any) { rows.add(name, fmt.Sprintf(format, args...)) }
	if r.Frames > 1 {
		add("time steps", "%d, of which this is step %d", r.Frames, r.Step)
	}
	if r.TimeIsStep {
		add("solver's step", "%.0f", *r.Time)
	} else if r.Time != nil {
		rows.add("time", units.After(fmt.Sprintf("%g", *r.Time), r.TimeUnits))
	}
	if r.Date != "" {
		rows.add("date", r.Date)
	}
	switch v := r.Volume; {
	case v != nil:
		add("points", "%d x %d x %d", r.Dims[0], r.Dims[1], r.Dims[2])
		rows.add("origin", vector(v.Origin, "%g"))
		if v.Spacing != nil {
			rows.add("spacing", vector(*v.Spacing, "%g"))
		}
		if v.Direction != nil {
			rows.add("axes", vector(*v.Direction, "%g"))
		}
	case r.AMR != nil:
		addLevels(&rows, r.AMR)
	case r.Kind == dataset.KindMesh:
		rows.add("points", r.Points)
		if r.Dims != [3]int{} {
			add("curvilinear", "%d x %d x %d", r.Dims[0], r.Dims[1], r.Dims[2])
		}
		rows.add("cells", r.Cells)
	default:
		rows.add("particles", r.Count)
		if r.Cell != nil {
			add("cell", "from %s along %s", vector(r.Cell.Origin, "%.7g"), vector(r.Cell.Edges, "%.7g"))
		}
	}
	if r.Bounds != nil {
		add("bounds", "%s to %s", vector(r.Bounds.Min, "%.7g"), vector(r.Bounds.Max, "%.7g"))
	}
	if r.CoordinateSystem != "" {
		add("coordinates", "%s here; it is drawn as a mesh in x, y and z", r.CoordinateSystem)
	}
	if r.VerticalScale != 0 {
		add("vertical scale", "%g, by which z is multiplied in pictures and jobs", r.VerticalScale)
	}
	if r.LengthUnits != [3]string{} {
		add("units", "%s, %s, %s", units.Label("x", r.LengthUnits[0]), units.Label("y", r.LengthUnits[1]), units.Label("z", r.LengthUnits[2]))
	}
	return rows
}

// vector writes numbers as a job file takes them.
func vector(values any, format string) string {
	return strings.ReplaceAll(fmt.Sprintf(format, values), " ", ", ")
}
