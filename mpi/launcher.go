package mpi

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/internal/launcher"
)

// Launch is what the environment says about the launcher that started this process.
type Launch struct {
	Launcher string // as the user would call it, such as "srun --mpi=pmix"
	Rank     int
	Size     int    // 0 if the launcher does not say
	pmi      string // the start-up protocol that it offers, as srun's --mpi names it; empty for none
}

// NoLauncher is the variable that is "none" in a process which no launcher has started itself.
const NoLauncher = "ORIEL_LAUNCHER"

const hydra = "MPICH's mpirun"

// UnderHydra reports whether the launcher is MPICH's own.
func (l Launch) UnderHydra() bool { return l.Launcher == hydra }

// DetectLaunch reads the variables that mpirun and srun set. It reports false without a launcher,
// which includes a batch script and an interactive shell inside an allocation. A process that a rank starts inherits
// that rank's variables, and is told to ignore them by [NoLauncher].
func DetectLaunch(getenv func(string) string) (Launch, bool) {
	if getenv(NoLauncher) == "none" {
		return Launch{}, false
	}
	read := func(name, pmi, rank, size string) (Launch, bool) {
		r, rankErr := strconv.Atoi(getenv(rank))
		n, sizeErr := strconv.Atoi(getenv(size))
		return Launch{Launcher: name, Rank: r, Size: n, pmi: pmi}, rankErr == nil && sizeErr == nil
	}
	if l, ok := read("Open MPI's mpirun", launcher.PMIx, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"); ok {
		return l, true
	}
	step, inStep := read("srun", "", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS")
	if l, ok := read(hydra, launcher.PMI2, "PMI_RANK", "PMI_SIZE"); ok && (!inStep || getenv("MPI_LOCALNRANKS") != "") {
		return l, true
	}
	if !inStep {
		return detectByRank(getenv)
	}
	if step.Size == 1 || getenv("SLURM_PTY_PORT") != "" {
		return Launch{}, false
	}
	switch {
	case getenv("PMIX_RANK") != "":
		step.pmi = launcher.PMIx
	case getenv("PALS_RANKID") != "": // newer releases of this plugin set PMI_RANK too
		step.pmi = launcher.CrayShasta
	case getenv("PMI_RANK") != "":
		step.pmi = launcher.PMI2
	}
	if step.pmi != "" {
		step.Launcher += " --mpi=" + step.pmi
	}
	return step, true
}

// detectByRank finds the launchers that tell a process only its rank, such as prterun and Cray's mpiexec.
func detectByRank(getenv func(string) string) (Launch, bool) {
	if rank, err := strconv.Atoi(getenv("PMIX_RANK")); err == nil {
		return Launch{Launcher: "a PMIx launcher", Rank: rank, pmi: launcher.PMIx}, true
	}
	rank, err := strconv.Atoi(getenv("PALS_RANKID"))
	return Launch{Launcher: "Cray's mpiexec", Rank: rank, pmi: launcher.CrayShasta}, err == nil
}

func (l Launch) underSrun() bool { return strings.HasPrefix(l.Launcher, "srun") }

// Check refuses, before MPI starts, a launcher that no build of the library can use. Which of srun's
// plugins it can use depends on how the site built it, so that is only found out by the size of the world.
func (l Launch) Check(library launcher.MPI) error {
	if library.Family == launcher.None {
		ranks := "N"
		if l.Size > 0 {
			ranks = strconv.Itoa(l.Size)
		}
		return fmt.Errorf("started by %s as %s ranks, but this binary was built without MPI; "+
			"install MPI and run 'make build', or drop the launcher and use --ranks %s", l.Launcher, ranks, ranks)
	}
	if library.Family == launcher.OpenMPI && l.pmi != launcher.PMIx && (l.pmi == "" || !l.underSrun()) {
		return l.mismatch(library)
	}
	return nil
}

func (l Launch) mismatch(library launcher.MPI) error {
	return fmt.Errorf("this binary was built with %s but started by %s, so its ranks cannot find each other; %s",
		library.Name(), l.Launcher, l.remedy(library))
}

func (l Launch) remedy(library launcher.MPI) string {
	switch usual := library.PMI(); {
	case !l.underSrun() && library.Product == "":
		return fmt.Sprintf("use %s's own mpirun (mpirun.%s on Debian)", library.Name(), strings.ToLower(strings.ReplaceAll(library.Name(), " ", "")))
	case !l.underSrun() && library.Product != launcher.CrayMPICH:
		return fmt.Sprintf("use %s's own mpirun", library.Name())
	case library.Product == launcher.IntelMPI:
		return "use 'srun --mpi=pmi2', with the path of Slurm's libpmi2.so in " + launcher.IntelPMILibrary
	case l.pmi == usual:
		return "this build takes another of the plugins that 'srun --mpi=list' names, or its own mpirun"
	default:
		return "use 'srun --mpi=" + usual + "'"
	}
}
