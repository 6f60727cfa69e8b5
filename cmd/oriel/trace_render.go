package main

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/animate"
	"github.com/oriel-hpc/oriel/trace/report"
)

func newTraceRenderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render TRACE -o OUT",
		Short: "Write a trace's animation as MP4, GIF, PNG or JPEG",
		Long: `Write a trace's animation as MP4, GIF, PNG or JPEG, alone or under mpirun or srun.

Each call is a particle. Across is its rank, and up is its age on a log scale. It rises
while the call lasts, stops where the call ends, and fades into the history. Late ranks and
the critical path are marked above the particles.`,
		Example: `  oriel trace render run.trace -o run.mp4
  oriel trace render run.trace -o waits.png --only wait,collective --to 2.5s
  oriel trace render run.trace -o timeline.png --timeline --show-ranks 0-1
  mpirun -np 9 oriel trace render run.trace -o 'frames/{frame}.png' --frames 1000`,
		Args: arguments("TRACE"),
	}
	out := addRequiredOutputFlag(cmd, "the `PATH` to write: .mp4, .gif, .png or .jpg; a still is of the end, and {frame} in its name makes a series")
	film := animate.Film{}
	cmd.Flags().IntVar(&film.Frames, "frames", 0, "`N` frames (default 240)")
	cmd.Flags().Float64Var(&film.FPS, "fps", 30, "`N` frames a second")
	cmd.Flags().BoolVar(&film.Timeline, "timeline", false, "draw a few ranks along time, with their waits and messages, in place of the particles")
	unmarked := cmd.Flags().Bool("no-marks", false, "do not analyze the trace, and so mark no late ranks, waits or critical path")
	chosen, ranks := addTraceViewFlags(cmd), addRuntimeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		film.Path = *out
		if err := film.Check(); err != nil {
			return err
		}
		return withTrace(func(cmd *cobra.Command, t *trace.Trace) (err error) {
			if film.View, err = chosen.view(t); err != nil {
				return err
			}
			if err := film.CheckFor(t); err != nil {
				return err
			}
			return renderTrace(cmd, ranks, t, film, !*unmarked)
		})(cmd, args)
	}
	return cmd
}

func renderTrace(cmd *cobra.Command, ranks *runtimeFlags, t *trace.Trace, film animate.Film, marked bool) error {
	rt, err := ranks.start()
	if err != nil {
		return err
	}
	film.Progress = new(progress).update
	started := time.Now()
	if marked {
		r, err := unlessStopped(cmd.Context(), func() (report.Report, error) { return report.AnalyzeContext(cmd.Context(), t) })
		if err != nil {
			return errors.Join(err, rt.Close())
		}
		film.Findings = animate.NewFindings(t, &r)
	}
	rendered, err := animate.Render(cmd.Context(), rt, t, film)
	clearBar()
	if err = cmp.Or(err, rt.Close()); err != nil {
		return err
	}
	result := struct {
		animate.Rendered
		Path      string   `json:"path"`
		Ranks     int      `json:"ranks"`
		Transport string   `json:"transport"`
		Problems  []string `json:"problems"`
	}{rendered, rendered.Paths[0], rt.Ranks(), rt.Transport(), append([]string{}, t.Problems...)}
	return printResult(result, func(out *printer) {
		out.Printf("%s\n", strings.Join(rendered.Paths, "\n"))
		_ = out.Flush() // printResult reports the error; this only orders the two streams
		logf("rendered %s on %s (%s) in %s", counted(rendered.Frames, "frame"), counted(result.Ranks, "rank"), result.Transport, seconds(time.Since(started).Seconds()))
	})
}

// traceViewFlags choose what part of a trace is shown.
type traceViewFlags struct {
	width, height                      int
	ranks                              string
	from, to, shortest, longest, split time.Duration
	only, hide, sites, comms           []string
}

func addTraceViewFlags(cmd *cobra.Command) *traceViewFlags {
	f, flags := &traceViewFlags{width: 1280, height: 720}, cmd.Flags()
	addSizeFlag(cmd, &f.width, &f.height)
	flags.StringVar(&f.ranks, "show-ranks", "", "show only the ranks `FIRST-LAST`")
	flags.DurationVar(&f.from, "from", 0, "start at this `TIME`, such as 1.5s")
	flags.DurationVar(&f.to, "to", 0, "end at this `TIME`")
	flags.StringSliceVar(&f.only, "only", nil, "show only these `FUNCTIONS`: names, patterns such as 'MPI_Wait*', or families such as collective")
	flags.StringSliceVar(&f.hide, "hide", nil, "leave out these `FUNCTIONS`")
	flags.StringSliceVar(&f.sites, "site", nil, "show only calls from these `SITES`: solve.c:42, a file, or a calling function")
	flags.StringSliceVar(&f.comms, "comm", nil, "show only calls on these `COMMUNICATORS`")
	flags.DurationVar(&f.shortest, "min-duration", 0, "leave out calls shorter than this `TIME`")
	flags.DurationVar(&f.longest, "max-duration", 0, "leave out calls longer than this `TIME`")
	flags.DurationVar(&f.split, "split", 0, "draw calls shorter and longer than this `TIME` apart")
	return f
}

func (f *traceViewFlags) view(t *trace.Trace) (v animate.View, err error) {
	v = animate.View{From: int64(f.from), To: int64(f.to), Shortest: int64(f.shortest), Longest: int64(f.longest), Split: int64(f.split)}
	v.Width, v.Height = f.width, f.height
	if f.ranks != "" {
		var ok bool
		if v.FirstRank, v.EndRank, ok = twoNumbers(f.ranks, "-"); !ok || v.EndRank < 0 {
			return v, fault.Inputf("--show-ranks is %q; write it like 0-255", f.ranks)
		}
		v.EndRank++
	}
	return v, cmp.Or(v.Choose(t, f.only, f.hide, f.comms), v.ChooseSites(t, f.sites), v.Check(t))
}
