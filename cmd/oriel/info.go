package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/report"
	"github.com/oriel-hpc/oriel/internal/fault"
)

func init() { rootCommand.AddCommand(newInfoCommand()) }

func newInfoCommand() *cobra.Command {
	var (
		probes []string
		step   int
	)
	cmd := &cobra.Command{
		Use:   "info FILE...",
		Short: "Describe a data file or a time series",
		Long:  "Describe a data file or a time series: its size and geometry, and the exact range and mean of each array.",
		Example: `  oriel info density.vti --probe 10,20,30
  oriel info 'out/step-*.pvtu' --step 12 --json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			samples, err := parseProbes(probes)
			if err != nil {
				return err
			}
			series, err := formats.Open(paths, formats.Raw{})
			if err != nil {
				return err
			}
			if step < 0 && step >= -len(series.Steps) {
				step += len(series.Steps)
			}
			r, err := report.Describe(series, step, samples)
			if err != nil {
				return err
			}
			return printResult(r, func(out *printer) { printInfo(out, r) })
		},
	}
	cmd.Flags().StringArrayVar(&probes, "probe", nil, "print each array's value at sample `I,J,K`, counting from 0; may be repeated")
	cmd.Flags().IntVar(&step, "step", 0, "describe time step `N`, counting from 0, or from the end if negative")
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

func printInfo(out *printer, r *report.Report) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format+"\n", args...) } // printResult reports write errors
	row("file\t%s\nkind\t%s (%s)", r.Path, r.Kind, r.Format)
	if r.Frames > 1 {
		row("time steps\t%d, of which this is step %d", r.Frames, r.Step)
	}
	if r.Time != nil {
		row("time\t%g", *r.Time)
	}
	if v := r.Volume; v != nil {
		row("points\t%d x %d x %d\norigin\t%g", v.Dims[0], v.Dims[1], v.Dims[2], v.Origin)
		if v.Spacing != nil {
			row("spacing\t%g", *v.Spacing)
		}
		if v.Direction != nil {
			row("axes\t%g", *v.Direction)
		}
	} else if r.Kind == dataset.KindMesh {
		row("points\t%d\ncells\t%d", r.Points, r.Cells)
	} else {
		row("particles\t%d", r.Count)
	}
	if r.Bounds != nil {
		row("bounds\t%.7g to %.7g", r.Bounds.Min, r.Bounds.Max)
	}
	if len(r.Arrays) > 0 {
		row("\narray\ton\ttype\tcomponents\tmin\tmax\tmean\tNaN")
	}
	for _, a := range r.Arrays {
		row("%s\t%ss\t%s\t%d\t%.7g\t%.7g\t%.7g\t%d", arrayLabel(a.Name), a.Association, a.Type, a.Components, a.Min, a.Max, a.Mean, a.NaN)
	}
	for _, a := range r.Arrays {
		for _, p := range a.Probes {
			row("%s at %d,%d,%d is %g", arrayLabel(a.Name), p.IJK[0], p.IJK[1], p.IJK[2], p.Value)
		}
	}
	_ = table.Flush()
}

// arrayLabel returns a name as a field is written, with control characters escaped.
func arrayLabel(name string) string {
	if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return cmp.Or(name, "value")
}
