package slurm

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/oriel-hpc/oriel/internal/launcher"
)

// This file chooses the plugin through which srun lets the ranks find each other.

// TrialCommand is the oriel command that only starts MPI, and fails unless the ranks have found each other.
const TrialCommand = "try-launch"

// pmiVariable is the environment's way to say srun's --mpi.
const pmiVariable = "SLURM_MPI_TYPE"

var defaultPattern = regexp.MustCompile(`(?m)^MpiDefault\s*=\s*(\w+)`) // from 23.11, none is shown as (null)

// DefaultPMI returns the plugin that srun takes unless it is told another. It is "" if that is none, or not known.
func DefaultPMI(ctx context.Context) string {
	plugin := os.Getenv(pmiVariable)
	if plugin == "" && configured() {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		config, _ := callCluster(ctx, "", "scontrol", "show", "config") // a controller that is down has no default
		if match := defaultPattern.FindStringSubmatch(config.stdout); match != nil {
			plugin = match[1]
		}
	}
	if plugin == "none" {
		return ""
	}
	return plugin
}

// SamePMI reports whether a plugin is the wanted one, or a version of it such as pmix_v5.
func SamePMI(plugin, wanted string) bool {
	return plugin == wanted || strings.HasPrefix(plugin, wanted+"_v")
}

// pmiChoice is how a job comes by its plugin.
type pmiChoice struct {
	plugin string // the one that is expected to work
	source pmiSource
}

type pmiSource int

const (
	byFlag     pmiSource = iota // oriel gives srun --mpi
	byOthers                    // the launcher's own flags or the site's default name it
	afterTrial                  // the site's default is another, and is kept if a trial shows that the MPI starts under it
)

// choosePMI leaves a site's default in force wherever it works. What an MPI can use depends on how the site built it,
// and on the job's modules, so an unusual pair is tried in the job.
func (sub Submission) choosePMI(ctx context.Context, written []string) pmiChoice {
	if plugin, given := flagValue(written, "mpi"); given {
		return pmiChoice{plugin, byOthers}
	}
	if sub.job.Slurm.PMI != "" {
		return pmiChoice{sub.job.Slurm.PMI, byFlag}
	}
	switch usual, sites := sub.program.MPI.PMI(), DefaultPMI(ctx); {
	case sites == "":
		return pmiChoice{usual, byFlag}
	case SamePMI(sites, usual):
		return pmiChoice{usual, byOthers}
	default:
		return pmiChoice{usual, afterTrial}
	}
}

// prepare returns the shell text that comes before the srun command, which is given with its flags.
func (c pmiChoice) prepare(program Program, srun []string) string {
	var settings []string
	if c.source == afterTrial {
		settings = append(settings, pmiVariable+"="+c.plugin)
	}
	if library := PMI2Library(); library != "" && c.plugin == launcher.PMI2 && program.MPI.Product == launcher.IntelMPI {
		settings = append(settings, launcher.IntelPMILibrary+"=${"+launcher.IntelPMILibrary+":-"+shellescape.Quote(library)+"}")
	}
	if len(settings) == 0 {
		return ""
	}
	export := "export " + strings.Join(settings, " ") + "\n"
	if c.source != afterTrial {
		return export
	}
	trial := shellescape.QuoteCommand(slices.Concat(srun, []string{"--kill-on-bad-exit=1", program.Path, TrialCommand}))
	return "# Keep the site's default PMI, unless this MPI does not start under it.\n" +
		trial + " </dev/null >/dev/null 2>&1 ||\n  " + export
}

// PMI2Library returns the path of Slurm's client library for PMI-2, which Intel MPI does not bring, or "".
func PMI2Library() string {
	srun, err := exec.LookPath("srun")
	if err != nil {
		return ""
	}
	installed, _ := filepath.EvalSymlinks(srun)
	for _, prefix := range []string{filepath.Join(installed, "../.."), filepath.Join(srun, "../.."), "/usr"} {
		for _, folder := range []string{"lib64", "lib", "lib/*-linux-gnu"} {
			if found, _ := filepath.Glob(filepath.Join(prefix, folder, "libpmi2.so.0")); len(found) > 0 {
				return found[0]
			}
		}
	}
	return ""
}
