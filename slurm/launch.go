package slurm

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/launcher"
)

// launch is how the ranks are started. For a binary without MPI it is empty.
type launch struct {
	before string   // shell text
	words  []string // the launcher and its flags
}

// launch takes flags to add to those of srun.
func (sub Submission) launch(ctx context.Context, s size, srunFlags ...string) (launch, error) {
	words := strings.Fields(sub.job.Slurm.Launcher)
	if len(words) == 0 {
		words = []string{sub.defaultLauncher(ctx)}
	}
	switch name := filepath.Base(words[0]); {
	case name != "srun" && !strings.HasPrefix(name, "mpirun") && !strings.HasPrefix(name, "mpiexec"):
		return launch{}, badKey("launcher", "%q must start with srun, mpirun or mpiexec", sub.job.Slurm.Launcher)
	case sub.program.MPI.Family == launcher.None:
		return launch{}, nil
	case name == "srun":
		return sub.srun(ctx, append(words, srunFlags...), s)
	}
	words, err := sub.mpirun(ctx, words, s)
	return launch{words: words}, err
}

// defaultLauncher is srun, which binds and accounts for each rank, wherever it can start this MPI.
func (sub Submission) defaultLauncher(ctx context.Context) string {
	if sub.job.Slurm.PMI != "" || sub.program.MPI.Family == launcher.None {
		return "srun"
	}
	if sub.job.Slurm.Survive && sub.program.MPI.Family == launcher.OpenMPI {
		return "mpirun"
	}
	if site, err := Probe(ctx); err == nil && !slices.Contains(site.PMI, sub.program.MPI.PMI()) {
		return "mpirun"
	}
	return "srun"
}

func (sub Submission) srun(ctx context.Context, written []string, s size) (launch, error) {
	words, pmi := []string{written[0]}, sub.choosePMI(ctx, written)
	if pmi.source == byFlag {
		words = append(words, "--mpi="+pmi.plugin)
	}
	if s.cpus > 0 { // in releases 22.05 and 23.02, srun does not inherit this from sbatch
		words = append(words, "--cpus-per-task="+strconv.Itoa(s.cpus), "--cpu-bind=cores")
	} else { // the ranks share out whatever the job was given
		words = append(words, "--cpu-bind=none")
	}
	switch {
	case !sub.job.Slurm.Survive:
		words = append(words, "--kill-on-bad-exit=1")
	case sub.program.MPI.Family == launcher.MPICH:
		words = append(words, "--no-kill", "--kill-on-bad-exit=0", "--wait=0")
	default:
		return launch{}, sub.cannotSurvive("srun")
	}
	words = append(words, "--export=ALL") // srun inherits sbatch's --export=NONE, which would undo the modules and setup
	words = append(words, written[1:]...)
	return launch{pmi.prepare(sub.program, words), words}, nil
}

func (sub Submission) mpirun(ctx context.Context, written []string, s size) ([]string, error) {
	program, err := sub.findMpirun(ctx, written[0])
	if err != nil {
		return nil, err
	}
	words := []string{program, "-np", strconv.Itoa(s.ranks)}
	if _, bound := flagValue(written, "bind-to"); sub.program.MPI.Family == launcher.OpenMPI && !bound {
		words = append(words, "--bind-to", "none") // by default it may confine a rank's threads to one core
	}
	if sub.job.Slurm.Survive {
		if sub.program.MPI.Family != launcher.OpenMPI || sub.program.MPI.Major() < 5 {
			return nil, sub.cannotSurvive("mpirun")
		}
		words = append(words, "--with-ft", "ulfm")
	}
	return append(words, written[1:]...), nil
}

// flagValue allows for mpirun's single dash, and for a value after "=" or in the next word.
func flagValue(words []string, name string) (value string, given bool) {
	for i, word := range words {
		flag, value, joined := strings.Cut(word, "=")
		if flag != "--"+name && flag != "-"+name {
			continue
		}
		if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		return value, true
	}
	return "", false
}

// findMpirun takes plain "mpirun" to mean the one that suits the binary.
func (sub Submission) findMpirun(ctx context.Context, name string) (string, error) {
	l, found := launcher.Inspect(ctx, name)
	if name == "mpirun" && !l.Starts(sub.program.MPI) {
		l, found = launcher.For(ctx, sub.program.MPI)
	}
	switch {
	case found && l.Starts(sub.program.MPI):
		return l.Name, nil
	case len(sub.job.Slurm.Modules)+len(sub.job.Slurm.Setup) > 0, found && l.Family == launcher.None:
		return name, nil // the job's PATH may be another, or this is a site's own wrapper
	}
	return "", fault.Inputf("found no %s that starts %s, which this oriel was built with; "+
		"name its module in slurm.modules, or its path in slurm.launcher", name, sub.program.MPI)
}

func (sub Submission) cannotSurvive(program string) error {
	return badKey("survive", "this needs Open MPI 5 with mpirun, or MPICH with srun, not %s with %s", sub.program.MPI, program)
}
