package e2e

import (
	"strconv"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestThreeHostsGiveThePictureOfOne(t *testing.T) {
	t.Parallel()
	hosts := testenv.StartHosts(t, 3)
	sent := func(t *testing.T) int {
		count := testenv.Output(t, hosts.Command(t, "host3", "cat", "/sys/class/net/eth0/statistics/tx_bytes"))
		bytes, _ := strconv.Atoi(strings.TrimSpace(count))
		return bytes
	}
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		s, before := newScene(t, 10, ""), sent(t)
		// Five ranks, so that some pairs share a host and some do not.
		result := decode[runResult](t, testenv.Output(t, hosts.Launch(t, m, 5, m.Oriel(t), "run", s.job, "--json")))
		if result.Ranks != 5 || result.Transport != "mpi" {
			t.Errorf("ran as %+v", result)
		}
		s.checkComplete(t)
		if bytes := sent(t) - before; bytes < 50_000 {
			t.Errorf("host3 sent only %d bytes, so its pixels did not cross the network", bytes)
		}
	})
}
