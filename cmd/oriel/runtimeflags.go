package main

import (
	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/bytesize"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

const maxThreads = 4096

// runtimeFlags are the flags of every command that starts ranks. Zero values are the runtime's defaults.
type runtimeFlags struct {
	ranks     int
	shareRoot bool
	threads   int
	memory    bytesize.Size
}

func addRuntimeFlags(cmd *cobra.Command) *runtimeFlags {
	f := new(runtimeFlags)
	flags := cmd.Flags()
	flags.IntVar(&f.ranks, "ranks", 0, "without mpirun or srun, run `N` ranks inside this process (default 1)")
	flags.BoolVar(&f.shareRoot, "share-root", false, "let rank 0 take tasks as well as coordinate")
	flags.IntVar(&f.threads, "threads", 0, "`N` threads per rank (default: the rank's share of the node)")
	flags.Var(&f.memory, "memory", "memory budget per rank, such as 4GiB (default: from the allocation)")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("ranks") && (f.ranks < 1 || f.ranks > promise.MaxEmbeddedRanks) {
			return fault.Inputf("--ranks is %d; it must be from 1 to %d", f.ranks, promise.MaxEmbeddedRanks)
		}
		if f.threads < 0 || f.threads > maxThreads {
			return fault.Inputf("--threads is %d; it must be from 0 to %d", f.threads, maxThreads)
		}
		return nil
	}
	return f
}

func (f *runtimeFlags) config() promise.Config {
	return promise.Config{
		Ranks: f.ranks, ShareRoot: f.shareRoot, Threads: f.threads, Memory: int64(f.memory),
		Warn: func(warning string) { logf("%s", warning) },
	}
}

func (f *runtimeFlags) start() (*promise.Runtime, error) { return promise.Start(f.config()) }
