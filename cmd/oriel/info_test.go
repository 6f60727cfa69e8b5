package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestInfo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ramp_2x2x2_uint8.raw")
	if err := os.WriteFile(path, []byte{1, 2, 3, 4, 5, 6, 7, 8}, 0o600); err != nil {
		t.Fatal(err)
	}
	oriel := testenv.NoMPI.Oriel(t)
	var report struct {
		Dims   [3]int
		Arrays []struct {
			Mean   float64
			Probes []struct{ Value float64 }
		}
	}
	text := testenv.Output(t, testenv.Command(t, oriel, "info", path, "--json", "--probe", "1,1,0", "--probe", "0,0,1"))
	if err := json.Unmarshal([]byte(text), &report); err != nil {
		t.Fatal(err)
	}
	if a := report.Arrays[0]; report.Dims != [3]int{2, 2, 2} || a.Mean != 4.5 || a.Probes[0].Value != 4 || a.Probes[1].Value != 5 {
		t.Errorf("got %s", text)
	}
	for arguments, want := range map[string]struct {
		status int
		text   string
	}{
		"--probe=1,0,0":   {0, "value at 1,0,0 is 2"},
		"--probe=1,0":     {2, "three whole numbers"},
		"--probe=2,0,0":   {2, "outside the 2 x 2 x 2 points"},
		"--dims=8x1x1":    {0, "8 x 1 x 1"},
		"--type=int16":    {2, "need 16 bytes"},
		"--field=value^2": {0, "25.5"},
		"--field=valeu":   {2, `the arrays are "value"`},
		"--step=1":        {2, "no step 1"},
		"--step=-1":       {0, "4.5"},
		"--step=-2":       {2, "no step -2"},
	} {
		cmd := testenv.Command(t, oriel, "info", path, arguments)
		output, _ := cmd.CombinedOutput() // the status is checked below
		if cmd.ProcessState.ExitCode() != want.status || !strings.Contains(string(output), want.text) {
			t.Errorf("%s: status %d, %s", arguments, cmd.ProcessState.ExitCode(), output)
		}
	}
}
