//go:build !mpi

package mpi

import "github.com/oriel-hpc/oriel/internal/launcher"

// Library returns the MPI that this process has loaded.
func Library() launcher.MPI { return launcher.MPI{} }
