package slurm

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/oriel-hpc/oriel/internal/launcher"
)

// probeTimeout is shorter than Slurm's own, since nothing depends on a probe's success.
const probeTimeout = 10 * time.Second

// ErrNoSlurm matches the error of any call on a machine that is no part of a cluster.
var ErrNoSlurm = errors.New("no Slurm is set up on this machine")

// Site describes the Slurm that this machine belongs to.
type Site struct {
	Version string
	PMI     []string // the values that srun's --mpi takes
}

// Probe describes the installation, without asking its controller.
func Probe(ctx context.Context) (Site, error) {
	if !configured() {
		return Site{}, ErrNoSlurm
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	version, err := call(ctx, "", "srun", "--version")
	if err != nil {
		return Site{}, err
	}
	plugins, err := call(ctx, "", "srun", "--mpi=list")
	// Releases differ in the list's layout, and in which stream gets it.
	words := strings.Fields(plugins.stdout + " " + plugins.stderr)
	pmi := slices.DeleteFunc([]string{launcher.PMIx, launcher.PMI2, launcher.CrayShasta}, func(name string) bool { return !slices.Contains(words, name) })
	return Site{strings.TrimSpace(version.stdout), pmi}, err
}

// configured tells a cluster from a workstation that only has the distribution's package, where
// every command would search DNS for a controller.
func configured() bool {
	srun, err := exec.LookPath("srun")
	if err != nil {
		return false
	}
	if filepath.Dir(srun) != "/usr/bin" && filepath.Dir(srun) != "/bin" || os.Getenv("SLURM_CONF")+os.Getenv("SLURM_CONF_SERVER") != "" {
		return true
	}
	found, _ := filepath.Glob("/etc/slurm*/slurm.conf")
	_, err = os.Stat("/run/slurm/conf")
	return len(found) > 0 || err == nil
}

// Partitions asks the controller for its partitions; the default one ends in *.
func Partitions(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	r, err := call(ctx, "", "sinfo", "--noheader", "--format=%P")
	return strings.Fields(r.stdout), err
}
