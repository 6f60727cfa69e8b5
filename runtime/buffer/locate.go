package buffer

import (
	"cmp"
	"slices"
	"sync"
	"unsafe"
)

// Place says where another process finds some bytes of an arena: in the file that this one has under Descriptor.
type Place struct {
	Descriptor int
	Location
}

// mapped has every segment that this process has mapped, in the order of their addresses.
var mapped struct {
	sync.Mutex
	segments []mappedSegment
}

type mappedSegment struct {
	address uintptr
	Place
}

// findSegment returns where in the list a segment that began with data would be, and whether one does.
func findSegment(data []byte) (address uintptr, index int, found bool) {
	address = uintptr(unsafe.Pointer(unsafe.SliceData(data)))
	index, found = slices.BinarySearchFunc(mapped.segments, address, func(s mappedSegment, at uintptr) int { return cmp.Compare(s.address, at) })
	return address, index, found
}

func noteMapping(segment []byte, at Place) {
	mapped.Lock()
	defer mapped.Unlock()
	address, index, _ := findSegment(segment)
	mapped.segments = slices.Insert(mapped.segments, index, mappedSegment{address, at})
}

func forgetMapping(segment []byte) {
	mapped.Lock()
	defer mapped.Unlock()
	if _, index, found := findSegment(segment); found {
		mapped.segments = slices.Delete(mapped.segments, index, index+1)
	}
}

// Locate returns the place of some bytes, if they lie in a pool of this node.
func Locate(data []byte) (at Place, found bool) {
	mapped.Lock()
	defer mapped.Unlock()
	address, index, atStart := findSegment(data)
	if !atStart {
		index--
	}
	if index < 0 {
		return at, false
	}
	at = mapped.segments[index].Place
	at.Offset = int64(address - mapped.segments[index].address)
	return at, at.Offset+int64(len(data)) <= at.SegmentSize
}
