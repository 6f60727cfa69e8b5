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
	Size     int             // 0 if the launcher does not say
	speaks   launcher.Family // whose start-up protocol the launcher offers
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
	read := func(name string, speaks launcher.Family, rank, size string) (Launch, bool) {
		r, rankErr := strconv.Atoi(getenv(rank))
		n, sizeErr := strconv.Atoi(getenv(size))
		return Launch{Launcher: name, Rank: r, Size: n, speaks: speaks}, rankErr == nil && sizeErr == nil
	}
	if l, ok := read("Open MPI's mpirun", launcher.OpenMPI, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"); ok {
		return l, true
	}
	step, inStep := read("srun", launcher.None, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS")
	if l, ok := read(hydra, launcher.MPICH, "PMI_RANK", "PMI_SIZE"); ok && (!inStep || getenv("MPI_LOCALNRANKS") != "") {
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
		step.Launcher, step.speaks = "srun --mpi=pmix", launcher.OpenMPI
	case getenv("PMI_RANK") != "":
		step.Launcher, step.speaks = "srun --mpi=pmi2", launcher.MPICH
	}
	return step, true
}

// detectByRank finds the launchers that tell a process only its rank, such as prterun and Cray's mpiexec.
func detectByRank(getenv func(string) string) (Launch, bool) {
	if rank, err := strconv.Atoi(getenv("PMIX_RANK")); err == nil {
		return Launch{Launcher: "a PMIx launcher", Rank: rank, speaks: launcher.OpenMPI}, true
	}
	rank, err := strconv.Atoi(getenv("PALS_RANKID"))
	return Launch{Launcher: "Cray's mpiexec", Rank: rank, speaks: launcher.MPICH}, err == nil
}

// Check refuses, before MPI starts, a launcher that cannot start the given family. Some builds of
// MPICH do start under PMIx, so that pair is only found out by the size of the world.
func (l Launch) Check(built launcher.Family) error {
	if built == launcher.None {
		ranks := "N"
		if l.Size > 0 {
			ranks = strconv.Itoa(l.Size)
		}
		return fmt.Errorf("started by %s as %s ranks, but this binary was built without MPI; "+
			"install MPI and run 'make build', or drop the launcher and use --ranks %s", l.Launcher, ranks, ranks)
	}
	if built == launcher.OpenMPI && l.speaks != launcher.OpenMPI {
		return l.mismatch(built)
	}
	return nil
}

func (l Launch) mismatch(built launcher.Family) error {
	mpirun, srun := "mpirun.openmpi", "srun --mpi=pmix"
	if built == launcher.MPICH {
		mpirun, srun = "mpirun.mpich", "srun --mpi=pmi2"
	}
	fix := fmt.Sprintf("use %s's own mpirun (%s on Debian)", built, mpirun)
	if strings.HasPrefix(l.Launcher, "srun") {
		fix = "use '" + srun + "'"
	}
	return fmt.Errorf("this binary was built with %s but started by %s, so its ranks cannot find each other; %s",
		built, l.Launcher, fix)
}
