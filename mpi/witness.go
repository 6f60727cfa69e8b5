//go:build mpi

package mpi

import (
	"fmt"
	"os"
	"os/exec"

	"github.com/oriel-hpc/oriel/internal/launcher"
)

// explainDeath names the remedy should the process end before survived is called. Under a plugin of srun's that it was
// not built for, an MPI may call _exit within MPI_Init, so only another process can speak for this one.
func (l Launch) explainDeath(library launcher.MPI) (survived func()) {
	if !l.underSrun() || l.Rank != 0 || l.pmi == library.PMI() {
		return func() {}
	}
	message := fmt.Sprintf("oriel: %s did not start under %s; %s", library.Name(), l.Launcher, l.remedy(library))
	witness := exec.Command("/bin/sh", "-c", `read -r _ || printf '%s\n' "$0" >&2`, message)
	witness.Stderr = os.Stderr
	pipe, err := witness.StdinPipe()
	if err != nil || witness.Start() != nil {
		return func() {} // MPI's own words will have to do
	}
	return func() {
		_, _ = pipe.Write([]byte("\n"))
		_ = witness.Wait()
	}
}
