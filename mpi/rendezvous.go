//go:build mpi

package mpi

/*
#include "glue.h"

static int combine_world(void *bytes, int count) {
	return MPI_Allreduce(MPI_IN_PLACE, bytes, count, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
}
*/
import "C"

import (
	"bytes"
	"os"
	"unsafe"
)

// rendezvous matches the two calls that liboriel makes on the world, in insitu/oriel/session.c. The first
// tells the simulation whether the job spans hosts, and the second brings its address.
func rendezvous() error {
	const nameBytes, addressBytes = 64, 512
	host, _ := os.Hostname()
	bits, address := make([]byte, 2*nameBytes), make([]byte, addressBytes)
	copy(bits[:nameBytes-1], host)
	for i, b := range bits[:nameBytes] {
		bits[nameBytes+i] = ^b
	}
	for _, shared := range [][]byte{bits, address} {
		if err := check("MPI_Allreduce", C.combine_world(unsafe.Pointer(&shared[0]), C.int(len(shared)))); err != nil {
			return err
		}
	}
	neighbour.address, neighbour.present = string(bytes.TrimRight(address, "\x00")), true
	return nil
}
