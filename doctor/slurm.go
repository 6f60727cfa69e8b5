package doctor

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/internal/launcher"
	"github.com/oriel-hpc/oriel/slurm"
)

func checkSlurm(ctx context.Context, library launcher.MPI) []Finding {
	site, err := slurm.Probe(ctx)
	if errors.Is(err, slurm.ErrNoSlurm) {
		return []Finding{{"slurm", Note, err.Error(), "only submit, status, cancel, attach and exec=slurm need it"}}
	}
	var partitions []string
	if err == nil {
		partitions, err = slurm.Partitions(ctx)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("the controller does not answer")
	}
	if err != nil {
		return []Finding{{"slurm", Problem, err.Error(), "check SLURM_CONF, and try 'scontrol ping'"}}
	}
	findings := []Finding{{Topic: "slurm", Level: OK, Found: site.Version + "; partitions " + strings.Join(partitions, ", ")}}
	if library.Family == launcher.None {
		return findings
	}
	return append(findings, checkSrun(library, site.PMI, slurm.DefaultPMI(ctx))...)
}

func checkSrun(library launcher.MPI, plugins []string, siteDefault string) []Finding {
	pmi := library.PMI()
	if !slices.Contains(plugins, pmi) {
		found := strings.TrimSuffix("srun has no --mpi="+pmi+", only "+strings.Join(plugins, " and "), ", only ")
		return []Finding{{"launcher", Note, found, "use mpirun in jobs, as 'oriel submit' will"}}
	}
	findings := []Finding{{Topic: "launcher", Level: OK, Found: "srun --mpi=" + pmi + " matches"}}
	if siteDefault != "" && !slurm.SamePMI(siteDefault, pmi) {
		findings = append(findings, Finding{"launcher", Note, "srun's default is " + siteDefault + ", which only some builds of " + library.Name() + " take",
			"'oriel submit' tries it first; to skip that, set pmi in the [slurm] table"})
	}
	if library.Product == launcher.IntelMPI && os.Getenv(launcher.IntelPMILibrary) == "" {
		fix := "Slurm's libpmi2.so was not found; if the ranks do not find each other under srun, install it or use mpirun"
		if path := slurm.PMI2Library(); path != "" {
			fix = "in your own scripts, set it to " + path + " before srun, as 'oriel submit' will"
		}
		findings = append(findings, Finding{"launcher", Note, launcher.IntelPMILibrary + " is not set", fix})
	}
	return findings
}
