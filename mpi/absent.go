//go:build !mpi

package mpi

// Library returns the family and version of the MPI that this binary was built with.
func Library() (Family, string) { return None, "" }
