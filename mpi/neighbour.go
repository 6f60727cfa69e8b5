package mpi

var neighbour struct {
	address string
	present bool
}

// Neighbour returns the text of the address file of a simulation in the same job, if there is one.
// The text is empty if that simulation could not listen.
func Neighbour() (address string, present bool) { return neighbour.address, neighbour.present }
