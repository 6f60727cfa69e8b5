package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// MPI names an MPI installation.
type MPI string

// The installations that `make test` sets up.
const (
	NoMPI    MPI = "none"
	OpenMPI  MPI = "openmpi"
	MPICH    MPI = "mpich"
	OpenMPI5 MPI = "openmpi5" // the one that survives a lost rank, with --with-ft ulfm
)

// EachMPI runs test as a subtest for Open MPI and for MPICH.
func EachMPI(t *testing.T, test func(*testing.T, MPI)) {
	for _, m := range []MPI{OpenMPI, MPICH} {
		t.Run(string(m), func(t *testing.T) { test(t, m) })
	}
}

// Tool returns the path of one of the installation's programs, such as mpicc, mpifort or mpirun.
func (m MPI) Tool(t testing.TB, name string) string {
	t.Helper()
	if m == OpenMPI5 {
		return filepath.Join(Conda(t, string(m)), "bin", name)
	}
	return Require(t, name+"."+string(m))
}

// Env returns the variables that let either MPI's launcher run as root, on loopback alone, with more
// ranks than cores, beside other launchers.
func Env(t testing.TB) []string {
	scratch := shortTempDir(t) // two mpiruns race to make and remove a common session folder
	return []string{
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
		"OMPI_MCA_mpi_yield_when_idle=1", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=^openib,ofi,uct",
		"OMPI_MCA_btl_tcp_if_include=lo", "OMPI_MCA_oob_tcp_if_include=lo", "OMPI_MCA_orte_tmpdir_base=" + scratch,
		"OMPI_MCA_rmaps_base_oversubscribe=1", "OMPI_MCA_hwloc_base_binding_policy=none",
		"PRTE_MCA_prte_tmpdir_base=" + scratch,
		"PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe", "PRTE_MCA_hwloc_default_binding_policy=none",
		"HYDRA_IFACE=lo", "UCX_NET_DEVICES=lo",
	}
}

// Mpirun is Command for the installation's launcher, with Env. The arguments are the launcher's.
func (m MPI) Mpirun(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := Command(t, m.Tool(t, "mpirun"), args...)
	cmd.Env = append(cmd.Env, Env(t)...)
	return cmd
}

// Launch is Mpirun for a number of ranks of one program.
func (m MPI) Launch(t testing.TB, ranks int, program string, args ...string) *exec.Cmd {
	t.Helper()
	return m.Mpirun(t, append([]string{"-np", strconv.Itoa(ranks), program}, args...)...)
}

const rerunVariable = "ORIEL_TEST_RERUN"

// Rerunning reports whether this process is a rank that Rerun started.
func Rerunning() bool { return os.Getenv(rerunVariable) != "" }

// RerunCommand returns the command that runs the current test, and no other, on a number of ranks.
// The package's tests are built for m, with the tag mpi, whatever this binary was built with.
func (m MPI) RerunCommand(t *testing.T, ranks int) *exec.Cmd {
	t.Helper()
	levels := strings.Split(t.Name(), "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	cmd := m.Launch(t, ranks, m.testBinary(t), "-test.v", "-test.run="+strings.Join(levels, "/"))
	cmd.Env = append(cmd.Env, rerunVariable+"=1")
	return cmd
}

// Rerun runs RerunCommand and reports true, unless this process is already one of its ranks:
//
//	if testenv.OpenMPI.Rerun(t, 3) {
//		return
//	}
//	// Three ranks get here.
func (m MPI) Rerun(t *testing.T, ranks int) bool {
	t.Helper()
	if Rerunning() {
		return false
	}
	if out := Output(t, m.RerunCommand(t, ranks)); !strings.Contains(out, "--- PASS: "+t.Name()) {
		t.Fatalf("no rank passed the test:\n%s", out)
	}
	return true
}
