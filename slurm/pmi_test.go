package slurm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/launcher"
	"github.com/oriel-hpc/oriel/jobs"
)

// pretendSite puts a Slurm under a prefix on PATH, which answers as 22.05 and 24.11 do. It returns its PMI-2 library.
func pretendSite(t *testing.T, mpiDefault string) string {
	prefix := t.TempDir()
	for path, text := range map[string]string{
		"bin/srun":           "#!/bin/sh\nprintf 'MPI plugin types are...\\n\\tnone\\n\\tpmix\\n\\tcray_shasta\\n\\tpmi2\\n'\n",
		"bin/scontrol":       "#!/bin/sh\nprintf 'MinJobAge = 300 sec\\nMpiDefault              = " + mpiDefault + "\\nMpiParams = (null)\\n'\n",
		"lib64/libpmi2.so.0": "",
	} {
		path = filepath.Join(prefix, path)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o755) != nil {
			t.Fatal("cannot write", path)
		}
	}
	t.Setenv("PATH", filepath.Join(prefix, "bin"))
	return filepath.Join(prefix, "lib64", "libpmi2.so.0")
}

func TestTheSitesPMIIsLeftInForce(t *testing.T) {
	openMPI, mpich := launcher.MPI{Family: launcher.OpenMPI}, launcher.MPI{Family: launcher.MPICH}
	cray, intel := launcher.MPI{Family: launcher.MPICH, Product: launcher.CrayMPICH}, launcher.MPI{Family: launcher.MPICH, Product: launcher.IntelMPI}
	const library = "I_MPI_PMI_LIBRARY=${I_MPI_PMI_LIBRARY:-LIBRARY}"
	for _, c := range []struct {
		mpi                 launcher.MPI
		mpiDefault, setting string
		table               jobs.Slurm
		flag, export        string
		trial               bool
	}{
		{mpi: mpich, mpiDefault: "none", flag: "pmi2"},
		{mpi: mpich, mpiDefault: "(null)", flag: "pmi2"},
		{mpi: mpich, mpiDefault: "pmi2"},
		{mpi: mpich, mpiDefault: "pmix", trial: true, export: "SLURM_MPI_TYPE=pmi2"},
		{mpi: mpich, mpiDefault: "cray_shasta", trial: true, export: "SLURM_MPI_TYPE=pmi2"},
		{mpi: mpich, mpiDefault: "pmix", setting: "SLURM_MPI_TYPE=pmi2"},
		{mpi: mpich, mpiDefault: "pmi2", table: jobs.Slurm{PMI: "pmix"}, flag: "pmix"},
		{mpi: cray, mpiDefault: "cray_shasta"},
		{mpi: cray, mpiDefault: "(null)", flag: "cray_shasta"},
		{mpi: openMPI, mpiDefault: "pmix_v5"},
		{mpi: openMPI, mpiDefault: "pmi2", trial: true, export: "SLURM_MPI_TYPE=pmix"},
		{mpi: intel, mpiDefault: "none", flag: "pmi2", export: library},
		{mpi: intel, mpiDefault: "pmi2", export: library},
		{mpi: intel, mpiDefault: "pmix", trial: true, export: "SLURM_MPI_TYPE=pmi2 " + library},
		{mpi: intel, mpiDefault: "pmix", table: jobs.Slurm{Launcher: "srun --mpi pmi2"}, flag: "pmi2", export: library},
		{mpi: intel, mpiDefault: "none", setting: "I_MPI_PMI_LIBRARY=/usr/lib64/libpmix.so", flag: "pmix"},
	} {
		path := pretendSite(t, c.mpiDefault)
		t.Setenv(pmiVariable, "")
		t.Setenv(launcher.IntelPMILibrary, "")
		if name, value, set := strings.Cut(c.setting, "="); set {
			t.Setenv(name, value)
		}
		got, err := Submission{job: &jobs.Job{Slurm: c.table}, program: Program{"/bin/oriel", c.mpi}}.launch(t.Context(), size{ranks: 2})
		flag, _ := flagValue(got.words, "mpi")
		_, export, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(got.before, path, "LIBRARY")), "export ")
		if err != nil || flag != c.flag || export != c.export || strings.Contains(got.before, TrialCommand) != c.trial {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
