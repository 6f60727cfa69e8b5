package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/mpi"
	"github.com/oriel-hpc/oriel/server"
	"github.com/oriel-hpc/oriel/slurm"
)

// childFlags are the flags of 'oriel serve' that Python's start passes, and that people have no use for.
type childFlags struct {
	childOf, launcher, slurm string
	hasStarter               bool
}

func (f *childFlags) addChildFlags(cmd *cobra.Command) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&f.childOf, "child-of", "", "print the address and its key for the script on `HOST` that started this process, and end with that")
	flags.BoolVar(&f.hasStarter, "has-starter", false, "end with the script that submitted this job")
	flags.StringVar(&f.launcher, "launcher", "", "start again under this `COMMAND`, which is mpirun or srun")
	flags.StringVar(&f.slurm, "slurm", "", "start again in a job with this [slurm] table, as `JSON`")
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	cmd.Flags().AddFlagSet(flags)
}

// startElsewhere becomes the launcher, or submits a job and follows it.
func (f *serveFlags) startElsewhere(cmd *cobra.Command) (err error) {
	s := slurm.Server{Program: slurm.Program{MPI: mpi.Library()}}
	if f.childOf == "" {
		return fault.Inputf("--launcher and --slurm are for Python's start; run 'oriel serve' under the launcher, or in a batch script")
	}
	if f.slurm != "" {
		var table server.Keys
		if err = json.Unmarshal([]byte(f.slurm), &table); err == nil {
			s.Slurm, err = jobs.SlurmFrom(table)
		}
	}
	if err != nil {
		return fault.Input(err)
	}
	if f.ranks > 0 {
		s.Slurm.Ranks = f.ranks
	}
	if f.launcher != "" {
		s.Slurm.Launcher = f.launcher
	}
	for _, name := range []string{"threads", "memory", "share-root", "backend"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed {
			s.Flags = append(s.Flags, fmt.Sprintf("--%s=%s", name, flag.Value))
		}
	}
	if s.Program.Path, err = os.Executable(); err == nil {
		s.Folder, err = os.Getwd()
	}
	if err = errors.Join(err, os.Unsetenv(mpi.NoLauncher)); err != nil {
		return err
	}
	if f.slurm != "" {
		s.Flags = append(s.Flags, "--has-starter")
		return followServer(cmd.Context(), s)
	}
	s.Flags = append(s.Flags, "--json", "--child-of="+f.childOf)
	words, err := s.Command(cmd.Context())
	if err != nil {
		return err
	}
	program, err := exec.LookPath(words[0])
	if err != nil {
		return fault.Input(err)
	}
	return syscall.Exec(program, words, os.Environ())
}

// followServer cancels the job if the script that waits for it goes away.
func followServer(ctx context.Context, s slurm.Server) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ignoreBrokenPipes()
	go func(script int) {
		for os.Getppid() == script && ctx.Err() == nil {
			time.Sleep(200 * time.Millisecond)
		}
		cancel()
	}(os.Getppid())
	changed := func(now slurm.Status) {
		if !now.Ended() {
			logf("job %s: %s", now.ID, now.Describe())
		}
	}
	return s.Run(ctx, slurm.Watcher{Changed: changed, Warn: note, Log: os.Stderr}, func(session string) error {
		address, err := os.ReadFile(session)
		if err != nil {
			return err
		}
		return printJSON(json.RawMessage(address))
	})
}
