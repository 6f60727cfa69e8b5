package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/server"
)

type serveFlags struct {
	*runtimeFlags
	backend string
	childOf string
}

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:    "serve",
		Short:  "Start ranks for Python scripts and notebooks",
		Args:   arguments(),
		Hidden: true,
	}
	f := &serveFlags{runtimeFlags: addRuntimeFlags(cmd)}
	addBackendFlag(cmd, &f.backend)
	cmd.Flags().StringVar(&f.childOf, "child-of", "", "print the address and its key for the program on `HOST` that started this one, and end with it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		network := ""
		if here, _ := os.Hostname(); here != f.childOf {
			network = ":0"
		}
		listener, err := rpc.Listen(network)
		if err != nil {
			return err
		}
		defer listener.Close()
		rt, err := f.start()
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, rt.Close()) }()
		if err := printJSON(listener.Address); err != nil {
			return err
		}
		return server.Serve(cmd.Context(), listener, server.Config{Runtime: rt, Backend: f.backend, EndsWithFirst: true, Note: note})
	}
	_ = cmd.MarkFlagRequired("child-of") // the flag exists
	return cmd
}
