//go:build !mpi

package mpi

import "github.com/oriel-hpc/oriel/internal/launcher"

// Library returns the family and version of the MPI that this binary was built with.
func Library() (launcher.Family, string) { return launcher.None, "" }
