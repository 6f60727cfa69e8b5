package cuda

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
)

// Two errors of [Devices] that mean only that there is no GPU to be had.
var (
	ErrNoDriver = errors.New("NVIDIA's driver (libcuda.so.1) is not installed")
	ErrNotBuilt = errors.New("this build has no GPU support") // which needs Linux and cgo
)

// Device is a GPU, or a MIG instance of one, that this process can see.
type Device struct {
	Ordinal    int // in CUDA's order
	Name, UUID string

	major, minor          int  // the compute capability
	prohibited, exclusive bool // the compute mode admits no process, or only one
}

func (d Device) String() string { return fmt.Sprintf("GPU %d (%s)", d.Ordinal, d.Name) }

// Check says why oriel's kernels cannot run on the device, if they cannot.
func (d Device) Check() error {
	switch {
	case d.major < 7:
		return fmt.Errorf("%v has compute capability %d.%d, and 7.0 is the least that will do", d, d.major, d.minor)
	case d.prohibited:
		return fmt.Errorf("%v is in the compute mode that admits no program", d)
	}
	return nil
}

var devices = sync.OnceValues(findDevices)

// Devices lists the GPUs that CUDA_VISIBLE_DEVICES and the job's cgroup leave to this process.
func Devices() ([]Device, error) {
	all, err := devices()
	return slices.Clone(all), err
}

// ForRank deals the usable devices round to the ranks of a node. A rank that its launcher
// has bound to a GPU sees only that one, and so gets it.
func ForRank(nodeRank int) (Device, error) {
	all, err := Devices()
	if err != nil {
		return Device{}, err
	}
	if len(all) == 0 {
		return Device{}, errors.New("NVIDIA's driver finds no GPU")
	}
	first := all[0]
	if all = slices.DeleteFunc(all, func(d Device) bool { return d.Check() != nil }); len(all) == 0 {
		return Device{}, first.Check()
	}
	return all[nodeRank%len(all)], nil
}

// GPU is one of the node's GPUs, or a MIG instance of one, as NVML sees it. NVML has an order of its own, and
// ignores CUDA_VISIBLE_DEVICES, so only the UUID says which [Device] it is, if any.
type GPU struct {
	Index       int // as nvidia-smi shows it; the instances of a GPU share it
	Name, UUID  string
	Free, Total int64 // bytes; 0 where NVML cannot tell
	Err         error // why it could not be read
}

// Inventory lists the node's GPUs, without taking memory on any.
func Inventory() ([]GPU, error) { return takeInventory() }

// Expected reports whether a machine on which the search for a GPU gave err seems meant to have one.
func Expected(err error) bool {
	if errors.Is(err, ErrNotBuilt) {
		_, missing := os.Stat("/dev/nvidiactl")
		return missing == nil
	}
	return !errors.Is(err, ErrNoDriver)
}
