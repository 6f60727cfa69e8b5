package insitu

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/mpi"
)

// IsAddress reports whether a path names a simulation's address file, and not data.
func IsAddress(path string) bool { return filepath.Ext(path) == ".oriel" }

// address is what a simulation's address file says.
type address struct {
	name  string
	ranks int
	root  endpoint
}

// id tells one run of a simulation from another, and gives nothing of its token away.
func (a address) id() string {
	sum := sha256.Sum256([]byte(a.root.Token))
	return fmt.Sprintf("%x", sum[:8])
}

func parseAddress(text, path string) (address, error) {
	values := map[string]string{}
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		values[key] = value
	}
	ranks, _ := strconv.Atoi(values["ranks"])
	a := address{values["name"], ranks, endpoint{Host: values["host"], Address: values["address"], Token: values["token"]}}
	switch version := values[addressMagic]; {
	case version != "" && version != "1":
		return a, fault.Inputf("%s is from a newer liboriel (version %.20s of its protocol); use the oriel that came with it", path, version)
	case version == "" || ranks < 1 || len(a.root.Token) != 2*halfToken:
		return a, fault.Inputf("%s is not a simulation's address file, as oriel_start writes it", path)
	}
	return a, nil
}

func readAddress(path string) (address, error) {
	if text, sameJob := mpi.Neighbour(); sameJob {
		if text == "" {
			return address{}, fault.Inputf("the simulation in this job could not listen for oriel; its output says why")
		}
		return parseAddress(text, "the address of the simulation in this job")
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return address{}, fmt.Errorf("there is no %s yet", path)
	} else if err != nil {
		return address{}, fault.Input(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 4096))
	if err != nil {
		return address{}, fault.Input(err)
	}
	return parseAddress(string(text), path)
}

// find waits for a simulation, and takes control of it. An address that nobody answers may be left over from
// an earlier run, so it is waited on like a missing one.
func (r *Run) find(ctx context.Context) (address, *link, error) {
	path := cmp.Or(os.Getenv("ORIEL_ADDRESS"), r.options.Address)
	wanted := path + ".wanted"
	defer os.Remove(wanted)
	var said string
	for began := time.Now(); ; {
		a, err := readAddress(path)
		if err == nil {
			var control *link
			if control, err = a.root.control(ctx); err == nil {
				return a, control, nil
			}
		}
		switch {
		case errors.Is(err, fault.ErrInput), errors.Is(err, errTaken):
			return a, nil, err
		case r.options.Wait > 0 && time.Since(began) >= r.options.Wait:
			return a, nil, fmt.Errorf("no simulation came in %v: %w", r.options.Wait, err)
		case err.Error() != said && ctx.Err() == nil:
			said = err.Error()
			r.note("waiting for the simulation: %s", said)
		}
		// A simulation that starts now sees this file, and waits for oriel before its first step.
		_ = os.WriteFile(wanted, nil, 0o600) // without it, oriel attaches a moment later
		select {
		case <-ctx.Done():
			return a, nil, context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
