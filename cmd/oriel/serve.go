package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/internal/viewerlink"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/server"
)

type serveFlags struct {
	*runtimeFlags
	backend, session, listen string
	childFlags
}

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Keep ranks ready for Python scripts and notebooks",
		Long: `Serve Python's oriel.connect() until Ctrl-C. Any number of your scripts share the ranks.

Whoever can read the session file can run code as you, so only you can.
In a Slurm job, scripts also find the server by the job's id.`,
		Example: `  oriel serve --ranks 3 --session work.session
  mpirun --bind-to none -np 9 oriel serve`,
		Args: arguments(),
	}
	f := &serveFlags{runtimeFlags: addRuntimeFlags(cmd)}
	addBackendFlag(cmd, &f.backend)
	cmd.Flags().StringVar(&f.session, "session", "", "the `FILE` that scripts connect to (default: oriel.session, and in a Slurm job none)")
	cmd.Flags().StringVar(&f.listen, "listen", "", "also take scripts of other hosts at `ADDR`, as HOST:PORT or :PORT (default: none, and in a Slurm job a free port)")
	f.addChildFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if f.launcher != "" || f.slurm != "" {
			return f.startElsewhere(cmd)
		}
		return f.serve(cmd.Context())
	}
	return cmd
}

func inSlurmJob() bool { return os.Getenv("SLURM_JOB_ID") != "" }

func (f *serveFlags) serve(ctx context.Context) (err error) {
	if cmp.Or(f.backend, "auto") == "auto" {
		device.CheckAhead()
	}
	if here, _ := os.Hostname(); f.childOf == "" && inSlurmJob() || f.childOf != "" && f.childOf != here {
		f.listen = cmp.Or(f.listen, ":0")
	}
	config := server.Config{Backend: f.backend, HasStarter: f.childOf != "" || f.hasStarter, Note: note}
	if config.Patience, err = server.Patience(); err != nil {
		return err
	}
	listener, err := rpc.Listen(f.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if config.Runtime, err = f.start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, config.Runtime.Close()) }()
	withdraw, err := f.announce(listener.Address)
	if err != nil {
		return err
	}
	defer withdraw()
	ignoreBrokenPipes()
	return server.Serve(ctx, listener, config)
}

// announce gives the address to the script that started this process, or else leaves it in files. It prints the key nowhere else.
func (f *serveFlags) announce(address rpc.Address) (withdraw func(), err error) {
	if f.childOf != "" {
		return func() {}, printJSON(address)
	}
	byID, err := viewerlink.PublishSession(address)
	if err != nil && f.session == "" {
		return nil, err
	}
	byName, target := func() {}, os.Getenv("SLURM_JOB_ID")
	if f.session != "" || !inSlurmJob() {
		if target, byName, err = server.WriteSession(cmp.Or(f.session, "oriel.session"), address); err != nil {
			byID()
			return nil, err
		}
	}
	withdraw = func() { byID(); byName() }
	if f.hasStarter {
		return withdraw, nil
	}
	return withdraw, printResult(map[string]string{"session": target}, func(out *printer) {
		out.Printf("In Python, join these ranks with\n\n  oriel.connect(%q)\n\nCtrl-C stops them.\n", target)
	})
}

// admitScripts lets the owner's scripts join a viewer's Slurm job by its id, until stop is called. Elsewhere it does nothing.
func admitScripts(ctx context.Context, rt *promise.Runtime, job *jobs.Job, backend string) (stop func()) {
	if !inSlurmJob() {
		return func() {}
	}
	config := server.Config{Runtime: rt, Backend: backend, Subject: job.Data.Path, Note: note}
	if job.IsLive() {
		config.Simulation = job.Data.Path[0]
	} else if job.Path != "" {
		config.Subject = []string{job.Path}
	}
	config.Patience, _ = server.Patience() // a viewer does not fail for the sake of scripts
	listener, err := rpc.Listen(":0")
	if err != nil {
		logf("scripts cannot join this job: %v", err)
		return func() {}
	}
	withdraw, err := viewerlink.PublishSession(listener.Address)
	if err != nil {
		logf("%v", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(ctx, listener, config) }) // it fails only for want of a starter
	return func() { withdraw(); cancel(); serving.Wait() }
}
