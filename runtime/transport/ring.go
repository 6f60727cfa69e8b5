//go:build mpi

package transport

import (
	"encoding/binary"
	"os"
	"sync/atomic"
	"unsafe"
)

// ring carries fragments from one rank to another on the same node. It costs two cache lines a fragment,
// a quarter of the time of MPI's own shared memory through cgo, and an empty one is polled with one load.
// A writer that dies leaves nothing half written, since it publishes a fragment last.
type ring struct {
	written, read *atomic.Uint64 // bytes so far, as the two sides have published them
	data          []byte
	at            uint64 // this side's own count
	limit         uint64 // the other side's, when last looked at
}

const (
	ringSize   = 64 << 10
	lineSize   = 64
	ringHeader = 4 // the length of a fragment, or 0 for "continued at the start"
)

func recordSize(length int) uint64 { return uint64(ringHeader+length+lineSize-1) &^ (lineSize - 1) }

// mapPages takes the ring's page faults now. Each would otherwise hold a message up for several round trips.
func (r *ring) mapPages() {
	for at := 0; at < ringSize; at += os.Getpagesize() {
		atomic.LoadUint32((*uint32)(unsafe.Pointer(&r.data[at]))) // atomic, so that the compiler keeps it
	}
}

// write reports false if there is no room.
func (r *ring) write(kind byte, data []byte) bool {
	size, left := recordSize(1+len(data)), ringSize-r.at%ringSize
	var skipped uint64
	if size > left {
		skipped = left
	}
	if r.at+skipped+size > r.limit+ringSize {
		if r.limit = r.read.Load(); r.at+skipped+size > r.limit+ringSize {
			return false
		}
	}
	if skipped > 0 {
		binary.NativeEndian.PutUint32(r.data[r.at%ringSize:], 0)
		r.at += skipped
	}
	record := r.data[r.at%ringSize:]
	binary.NativeEndian.PutUint32(record, uint32(1+len(data)))
	record[ringHeader] = kind
	copy(record[ringHeader+1:], data)
	r.at += size
	r.written.Store(r.at)
	return true
}

// peek returns the next fragment, or nil. It is valid until consume.
func (r *ring) peek() []byte {
	if r.at == r.limit {
		if r.limit = r.written.Load(); r.at == r.limit {
			return nil
		}
	}
	if binary.NativeEndian.Uint32(r.data[r.at%ringSize:]) == 0 {
		r.at += ringSize - r.at%ringSize
	}
	record := r.data[r.at%ringSize:]
	return record[ringHeader : ringHeader+binary.NativeEndian.Uint32(record)]
}

func (r *ring) consume(fragment []byte) {
	r.at += recordSize(len(fragment))
	r.read.Store(r.at)
}
