//go:build !mpi

package transport

import "github.com/oriel-hpc/oriel/mpi"

// Join connects this process to the launcher's others, which a binary without MPI cannot do.
func Join(launch mpi.Launch) (World, error) { return nil, launch.Check(mpi.Library()) }
