//go:build cgo && linux

package insitu

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/cuda/cudatest"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

// onTestDriver returns nil, unless this is the copy of the test that has the test driver.
func onTestDriver(t *testing.T) *folder {
	f := newFolder(t)
	if cudatest.Rerun(t, builtLibraryVariable+"="+library(t)) {
		return nil
	}
	return &f
}

func (f folder) expectAlikeFromGPU(name string, sets int, simulation *exec.Cmd) {
	s := stageOn(f.T, "cuda", 2)
	onHost, onGPU := s.twoSteps(f.T, f.path(name+".oriel"), f.here(simulation))
	if s.expectAlike(f.T, onHost, onGPU, sets); onGPU.WithinGPU == 0 {
		f.Error("nothing stayed on the GPU")
	}
}

// uploader returns what a program links in order to call upload.
func (f folder) uploader() []string {
	driver, _, _ := strings.Cut(os.Getenv("LD_LIBRARY_PATH"), ":")
	return []string{"-I" + filepath.Join(cudatest.Toolkit(f), "include"), fixture("upload.c"), filepath.Join(driver, "libcuda.so.1")}
}

func TestPythonPublishesFromAGPU(t *testing.T) {
	if f := onTestDriver(t); f != nil {
		python := testenv.Command(t, testenv.Python(t, "numpy"), "-B", fixture("on_gpu.py"))
		f.expectAlikeFromGPU("arrays", 10, f.here(python, "PYTHONPATH="+library(t, "share/oriel/python")))
	}
}

func TestFortranPublishesFromAGPU(t *testing.T) {
	if f := onTestDriver(t); f != nil {
		sources := append([]string{"-O1", library(t, "share/oriel/fortran/oriel.F90"), fixture("on_gpu.f90")}, f.uploader()...)
		f.expectAlikeFromGPU("arrays", 3, testenv.Command(t, compile(t, testenv.OpenMPI, "mpifort", "on_gpu", sources...)))
	}
}

func TestCatalystPublishesFromAGPU(t *testing.T) {
	f := onTestDriver(t)
	if f == nil {
		return
	}
	channels := node{}
	for _, kind := range []string{"uniform", "rectilinear", "structured", "hex", "mixed", "polyhedral", "points", "ascent", "strided"} {
		channels[kind] = node{"type": "mesh", "data": node{"a": blueprint(kind, 0, 0, 2), "b": blueprint(kind, 1, 2, blueprintSide)}}
	}
	f.write("start.yaml", yaml(node{"catalyst": node{"oriel": node{"parameters": node{"gain": node{"value": 0.5, "min": 0, "max": 1}, "sweeps": node{"value": 2, "min": 1, "max": 5}}}}}))
	for step, name := range []string{"host.yaml", "gpu.yaml"} {
		f.write(name, yaml(node{"catalyst": node{"state": node{"timestep": 1 + step, "time": 0}, "channels": channels}}))
	}
	host := catalystHost(*f, testenv.OpenMPI, true, append(f.uploader(), "-DON_GPU")...)
	f.expectAlikeFromGPU("catalyst", len(channels), f.withCatalyst(testenv.OpenMPI.Launch(t, 1, host, "start.yaml", "host.yaml", "gpu.yaml")))
}

// That PTX is written by hand, and the test driver's interpreter is less strict than NVIDIA's assembler.
func TestTheLibrarysKernelAssembles(t *testing.T) {
	ptxas, printer := filepath.Join(testenv.Conda(t, "cuda"), "bin", "ptxas"), filepath.Join(t.TempDir(), "print")
	testenv.Output(t, testenv.Command(t, testenv.Require(t, "gcc"), "-ffunction-sections", "-Wl,--gc-sections", "-o", printer, fixture("print_gather.c")))
	if err := os.WriteFile(printer+".ptx", []byte(testenv.Output(t, testenv.Command(t, printer))), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, architecture := range []string{"sm_70", "sm_90", "sm_100"} {
		testenv.Output(t, testenv.Command(t, ptxas, "--gpu-name", architecture, "-o", printer+".cubin", printer+".ptx"))
	}
}
