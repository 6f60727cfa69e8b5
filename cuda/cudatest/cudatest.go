// Package cudatest gives tests a CUDA driver and an NVML that need no GPU. The driver runs the kernels' own
// source, compiled for the host, or their PTX, and is strict in the ways that testdata/driver.cpp lists.
//
// These variables set it up:
//
//	FAKE_CUDA_PTX=1          the PTX is run, which is slower
//	FAKE_CUDA_DEVICES=N      the number of devices, 1 by default; CUDA_VISIBLE_DEVICES chooses among them
//	FAKE_CUDA_MEMORY=BYTES   of each
//	FAKE_CUDA_VERSION=11020  of the driver
//	FAKE_CUDA_STUB=1         it is the toolkit's stub
//	FAKE_CUDA_PROHIBITED=N   device N admits no process
//	FAKE_CUDA_TAKEN=N        device N admits one, and has it
//	FAKE_CUDA_OLD=N          device N has compute capability 6.0
//	FAKE_CUDA_WRONG=KERNEL:N from its Nth launch on, the kernel leaves out half of its pixels
//	FAKE_CUDA_FAULT=KERNEL:N its Nth launch faults; "download" counts as a kernel
//	FAKE_CUDA_NO_IPC=1       no process can open another's memory
//	FAKE_CUDA_LOG=FILE       is where [Counts] reads from
//	FAKE_NVML_MIG=1          the devices are MIG instances
//	FAKE_NVML_STATUS=N       is what starting NVML returns
//
// With ORIEL_TEST_GPU=real, as in `make gpu-check`, tests use the machine's own driver instead,
// and those that need any of these variables are skipped.
package cudatest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

const mode = "ORIEL_TEST_GPU"

// Real reports whether tests use the machine's own driver.
func Real() bool { return os.Getenv(mode) == "real" }

// Toolkit returns the folder that has NVIDIA's include and lib folders.
func Toolkit(t testing.TB) string {
	t.Helper()
	targets, _ := filepath.Glob(filepath.Join(testenv.Conda(t, "cuda"), "targets", "*-linux"))
	if len(targets) == 0 {
		testenv.Missing(t, "the CUDA toolkit has no headers")
	}
	return targets[0]
}

func source(name string) string { return testenv.Root("cuda", "cudatest", "testdata", name) }

// folder is where the libraries are kept, under a name that changes with their sources.
func folder(t testing.TB) string {
	own, _ := filepath.Glob(source("*"))
	kernels, _ := filepath.Glob(testenv.Root("kernels", "gpu", "c", "*"))
	hash := sha256.New()
	for _, path := range append(own, kernels...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		hash.Write(text)
	}
	return testenv.Root("build", "test", "cuda", fmt.Sprintf("%.6x", hash.Sum(nil)))
}

// building keeps the parallel tests of one process from writing the same draft.
var building sync.Mutex

// library builds a shared library, unless it is there. Test processes that race each put a whole one in place.
func library(t testing.TB, path, compiler string, args ...string) string {
	t.Helper()
	building.Lock()
	defer building.Unlock()
	if _, err := os.Stat(path); err == nil {
		return path
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	draft := fmt.Sprint(path, ".", os.Getpid())
	args = append(args, "-shared", "-fPIC", "-Wall", "-Werror", "-Wl,-soname,"+filepath.Base(path), "-o", draft)
	testenv.Output(t, testenv.Command(t, compiler, args...))
	if err := os.Rename(draft, path); err != nil {
		t.Fatal(err)
	}
	return path
}

func driver(t testing.TB) string {
	t.Helper()
	dir, compiler, include := folder(t), testenv.Require(t, "g++"), "-I"+filepath.Join(Toolkit(t), "include")
	library(t, filepath.Join(dir, "libnvidia-ml.so.1"), compiler, source("nvml.cpp"), include)
	return library(t, filepath.Join(dir, "libcuda.so.1"), compiler, source("driver.cpp"), include, "-I"+testenv.Root("kernels", "gpu", "c"),
		"-std=c++17", "-O1", "-ffp-contract=off", "-fno-strict-aliasing")
}

// Env returns the variables that give a process the test driver, a fresh log, and some settings.
func Env(t testing.TB, settings ...string) []string {
	t.Helper()
	path := strings.TrimSuffix(filepath.Dir(driver(t))+":"+os.Getenv("LD_LIBRARY_PATH"), ":")
	return append([]string{mode + "=fake", "LD_LIBRARY_PATH=" + path, "CUDA_VISIBLE_DEVICES=0,1,2,3,4,5,6,7", "FAKE_CUDA_LOG=" + filepath.Join(t.TempDir(), "log")}, settings...)
}

// AwareMPI returns the variable that makes an MPI take the test driver's device addresses.
func AwareMPI(t testing.TB, m testenv.MPI) string {
	t.Helper()
	cuda := driver(t)
	path := filepath.Join(filepath.Dir(cuda), string(m), "libuct_cuda.so.0") // as UCX calls its module for CUDA
	return "LD_PRELOAD=" + library(t, path, m.Tool(t, "mpicc"), source("aware_mpi.c"), cuda)
}

// Rerun runs the current test in a process that has the test driver, and reports true, unless this is that process:
//
//	if cudatest.Rerun(t, "FAKE_CUDA_DEVICES=2") {
//		return
//	}
func Rerun(t *testing.T, settings ...string) bool {
	t.Helper()
	if Real() && len(settings) > 0 {
		t.Skip("this needs the test driver")
	}
	if os.Getenv(mode) != "" {
		return false
	}
	levels := strings.Split(t.Name(), "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	pass(t, testenv.Command(t, os.Args[0], "-test.v", "-test.run="+strings.Join(levels, "/")), settings)
	return true
}

// RerunOn runs the current test on some ranks that have the test driver. They are [testenv.Rerunning].
func RerunOn(t *testing.T, m testenv.MPI, ranks int, settings ...string) {
	t.Helper()
	pass(t, m.RerunCommand(t, ranks), settings)
}

func pass(t *testing.T, cmd *exec.Cmd, settings []string) {
	t.Helper()
	cmd.Env = append(cmd.Env, Env(t, settings...)...)
	out := testenv.Output(t, cmd)
	if t.Log(out); !strings.Contains(out, "--- PASS: "+t.Name()) {
		t.Fatal("the test did not pass with the test driver")
	}
}

// Counts returns what the test driver has done so far in all processes of this one's log: the bytes of "upload",
// "download" and "mpi", the calls of "alloc" and "synchronize", the handles "opened" and "closed",
// the contexts as "context0" and so on, the launches of each kernel,
// and their "accesses" to memory.
func Counts(t testing.TB) map[string]int {
	t.Helper()
	text, err := os.ReadFile(os.Getenv("FAKE_CUDA_LOG"))
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for line := range strings.Lines(string(text)) {
		what, amount, _ := strings.Cut(strings.TrimSpace(line), " ")
		n, _ := strconv.Atoi(amount)
		counts[what] += n
	}
	return counts
}
