package insitu

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/mpi"
)

const addressExtension = ".oriel"

// IsAddress reports whether a path names a simulation's address file, or the contact file of an ADIOS2 stream, and not data.
func IsAddress(path string) bool { return filepath.Ext(path) == addressExtension || IsStream(path) }

// address is what a simulation's address file says.
type address struct {
	name string
	root endpoint
	job  string // Slurm's id, if it runs in a job
	// single says that its liboriel speaks version 1 of the protocol, which takes one client and no subscriptions.
	single bool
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
	version := values[addressMagic]
	a := address{values["name"], endpoint{Host: values["host"], Address: values["address"], Token: values["token"]}, values["job"], version == "1"}
	switch {
	case version != "" && version != "1" && version != "2":
		return a, fault.Inputf("%s is from a newer liboriel (version %.20s of its protocol); use the oriel that came with it", path, version)
	case version == "" || len(a.root.Token) != 2*halfToken:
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
	return readAddressFile(path)
}

// AddressOfJob returns the address file in a folder that the simulation of a Slurm job has written.
func AddressOfJob(folder, id string) (path string, ok bool) {
	entries, _ := os.ReadDir(folder) // a folder that cannot be read has none
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); entry.Type().IsRegular() && filepath.Ext(path) == addressExtension {
			if a, err := readAddressFile(path); err == nil && id != "" && a.job == id {
				return path, true
			}
		}
	}
	return "", false
}

func readAddressFile(path string) (address, error) {
	text, err := readStart(path)
	if errors.Is(err, fs.ErrNotExist) {
		return address{}, fmt.Errorf("there is no %s yet", path)
	} else if err != nil {
		return address{}, fault.Input(err)
	}
	return parseAddress(text, path)
}

func readStart(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 4096))
	return string(text), err
}

// find waits for a simulation, and connects to it. An address that nobody answers may be left over from
// an earlier run, so it is waited on like a missing one.
func (s *session) find(ctx context.Context) error {
	path := cmp.Or(os.Getenv("ORIEL_ADDRESS"), s.options.Address)
	notices := []string{path + ".wanted-by-" + rand.Text(), path + ".wanted"}
	return s.keepTrying(ctx, notices, func(ctx context.Context) error { return s.connect(ctx, path) })
}

// keepTrying connects until that works, is hopeless, or has taken too long. Meanwhile it keeps some files fresh.
func (s *session) keepTrying(ctx context.Context, notices []string, connect func(context.Context) error) error {
	defer func() {
		for _, notice := range notices {
			_ = os.Remove(notice) // there may be none
		}
	}()
	var said string
	for began, attempt := time.Now(), 0; ; attempt++ {
		err := connect(ctx)
		switch {
		case err == nil:
			return nil
		case s.earlier != "": // whatever stands in the way of a further simulation may pass
		case errors.Is(err, fault.ErrInput), errors.Is(err, errTaken) && !s.options.Again:
			return err
		case s.options.Wait > 0 && time.Since(began) >= s.options.Wait:
			return fmt.Errorf("no simulation came in %v: %w", s.options.Wait, err)
		case err.Error() != said && ctx.Err() == nil:
			said = err.Error()
			s.sayWaiting(err)
		}
		// A simulation that starts while these files are fresh counts the clients, and waits for them before its first step.
		for i := 0; i < len(notices) && attempt%10 == 0; i++ {
			_ = os.WriteFile(notices[i], nil, 0o600) // without them, oriel attaches a moment later
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (s *session) connect(ctx context.Context, path string) (err error) {
	if s.address, err = readAddress(path); err != nil {
		return err
	}
	if s.id() == s.earlier {
		return errors.New("the address is that of the simulation which is over")
	}
	s.control, err = s.root.control(ctx)
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is left from a run that has ended", path)
	}
	if errors.Is(err, errTaken) && s.address.single {
		return fmt.Errorf("%w, since its liboriel takes one at a time; stop the other oriel, or link the simulation with this oriel's library", err)
	}
	return err
}

func (s *session) sayWaiting(why error) {
	limit, problem := "", ""
	if s.options.Wait > 0 {
		limit = fmt.Sprintf(" up to %g s", s.options.Wait.Seconds())
	}
	if errors.Is(why, errTaken) {
		problem = why.Error()
	}
	s.note("waiting%s for the simulation: %v", limit, why)
	s.update(func() { s.status.Problem = problem })
}
