package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// asMPICH returns the variables under which a program built for MPICH runs on a site's MPI, which has the same binary
// interface. Intel's package has no headers, and this spares a build for each.
func asMPICH(t *testing.T, name string) []string {
	if runtime.GOARCH != "amd64" {
		t.Skip("conda-forge has these MPIs for x86-64")
	}
	prefix, links := testenv.Conda(t, name), t.TempDir()
	must(t, os.Symlink(prefix+"/lib/libmpi.so", links+"/libmpich.so.12"))
	return append(testenv.Env(t), "LD_LIBRARY_PATH="+links+":"+prefix+"/lib", "PATH="+prefix+"/bin:"+os.Getenv("PATH"),
		"I_MPI_ROOT="+prefix, "I_MPI_PIN=0", "I_MPI_HYDRA_IFACE=lo", "FI_PROVIDER_PATH="+prefix+"/lib", "FI_PROVIDER=tcp", "FI_TCP_IFACE=lo")
}

func with(cmd *exec.Cmd, variables ...string) *exec.Cmd {
	cmd.Env = append(cmd.Env, variables...)
	return cmd
}

func TestSiteMPIs(t *testing.T) {
	t.Parallel()
	cluster, oriel, program := startTwoNodes(t), testenv.MPICH.Oriel(t), filepath.Join(t.TempDir(), "patterns")
	testenv.Output(t, testenv.Command(t, testenv.MPICH.Tool(t, "mpicc"), testenv.Root("examples", "trace", "patterns.c"), "-o", program))
	for name, product := range map[string]string{"intelmpi": "Intel MPI 2021.17", "mvapich": "MVAPICH 4.1"} {
		t.Run(name, func(t *testing.T) {
			env, mpirun := asMPICH(t, name), filepath.Join(testenv.Conda(t, name), "bin", "mpirun")
			run := func(program string, args ...string) string {
				return testenv.Output(t, with(cluster.Command(t, program, args...), env...))
			}
			if report := run(oriel, "doctor"); !strings.Contains(report, "mpi       "+product+"\n") || strings.Contains(report, "\nproblem") {
				t.Errorf("the doctor says\n%s", report)
			}

			s := newScene(t, 5, "")
			if result := decode[runResult](t, run(mpirun, "-np", "3", oriel, "run", s.job, "--json")); result.Transport != "mpi" || result.Ranks != 3 {
				t.Errorf("ran as %+v", result)
			}
			s.checkComplete(t)

			// Between nodes, packets go through MPI.
			s = newScene(t, 5, "[slurm]\nnodes = 2\nranks = 3")
			if script := run(oriel, "submit", "--dry-run", s.job); strings.Contains(script, "/libpmi2.so.0") != (name == "intelmpi") {
				t.Errorf("the script is\n%s", script)
			}
			run(oriel, "submit", "--wait", s.job)
			s.checkComplete(t)

			record := func(mpirun string, env []string) traffic {
				out := filepath.Join(t.TempDir(), "run.trace")
				testenv.Output(t, with(testenv.Command(t, oriel, "trace", "record", "-o", out, "--", mpirun, "-np", "3", program, "chain"), append(env, "WORK=sleep")...))
				return decode[traffic](t, run(oriel, "trace", "info", "--json", out))
			}
			if got, want := record(mpirun, env), record(testenv.MPICH.Tool(t, "mpirun"), testenv.Env(t)); got != want || got.Ranks != 3 || got.Messages == 0 {
				t.Errorf("recorded %+v, and on MPICH %+v", got, want)
			}
		})
	}
}

// traffic is part of the JSON of `oriel trace info`.
type traffic struct{ Ranks, Messages, Bytes int }

// On this cluster MPICH can use the default, and Debian's Open MPI cannot.
func TestASiteWhoseDefaultIsPMI2(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartSlurm(t, "MpiDefault=pmi2")
	// Open MPI's component for Flux is a client of PMI, so it makes Debian's build one that starts without PMIx.
	withPMI := []string{"FLUX_JOB_ID=1", "FLUX_PMI_LIBRARY_PATH=libpmi.so.0", "OMPI_MCA_pmix=flux"}
	for _, c := range []struct {
		mpi  testenv.MPI
		env  []string
		want string
	}{{testenv.MPICH, nil, ""}, {testenv.OpenMPI, nil, "pmix"}, {testenv.OpenMPI, withPMI, ""}} {
		prolog := filepath.Join(t.TempDir(), "prolog")
		must(t, os.WriteFile(prolog, []byte("#!/bin/sh\necho print started by $SLURM_MPI_TYPE\n"), 0o755))
		s := newScene(t, 5, fmt.Sprintf("[slurm]\nranks = 2\nlauncher = 'srun --task-prolog=%s'", prolog))
		r := testenv.Run(t, with(user{cluster, c.mpi}.oriel(t, "submit", "--wait", s.job), c.env...))
		if r.Status != 0 || strings.Count(s.logs(), "started by "+cmp.Or(c.want, "pmi2")+"\n") != 2 {
			t.Errorf("%+v: got %+v", c, r)
		}
		s.checkComplete(t)
	}

	s := newScene(t, 5, "")
	r := testenv.Run(t, cluster.Command(t, "srun", "--ntasks=2", testenv.OpenMPI.Oriel(t), "run", s.job))
	if r.Status == 0 || s.finished() > 0 || !strings.Contains(r.Stderr, "PMIx") {
		t.Errorf("an Open MPI without PMI gave %+v", r)
	}
}

// The stand-in prints what Cray's cc does, and its MPI is MPICH under Cray's name for it.
func TestBuildingWithCraysCompiler(t *testing.T) {
	t.Parallel()
	const build = `mkdir bin lib
		mpich=$("$2" -show | grep -o -e '-I[^ ]*' | xargs)
		ln -s "$(gcc -print-file-name=libmpich.so)" lib/libmpi_gnu_123.so
		gcc -shared -x c /dev/null -o lib/libmpi_gtl_cuda.so
		cat >bin/cc <<-END
			#!/bin/sh
			case \$1 in
			--cray-print-opts=cflags) echo $mpich ;;
			--cray-print-opts=libs) echo -L$PWD/lib -Wl,--as-needed,-lmpi_gnu_123,--no-as-needed -lmpi_gtl_cuda -ldl -Wl,--disable-new-dtags ;;
			*) exit 1 ;;
			esac
		END
		chmod +x bin/cc
		echo '#include <mpi.h>
			int main(void) { return MPI_Init(0, 0); }' >main.c
		# gompi adds the flags of Debian's Open MPI.
		PATH=$PWD/bin:$PATH MPICC= "$1" bash -c 'echo $MPI; eval gcc -Wl,--as-needed $CGO_CFLAGS main.c $CGO_LDFLAGS -lmpi'
		readelf --dynamic a.out | grep -o 'libmpi[^.]*'`
	if got := inDir(t, t.TempDir(), build, testenv.Root("scripts", "with-mpi.sh"), testenv.MPICH.Tool(t, "mpicc")); got != "mpich\nlibmpich\nlibmpi_gtl_cuda\n" {
		t.Errorf("the family and the libraries are\n%s", got)
	}
}
