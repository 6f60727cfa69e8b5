package trace

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"strconv"
)

// Version is the version of the recording format that this release writes. It reads all earlier ones.
const Version = 2

// The sizes of what docs/trace-format.md specifies, and trace/record/c/recorder.h repeats. All is little-endian.
const (
	nodeHeaderSize   = 176
	entrySize        = 16
	streamHeaderSize = 64
)

var magic = [8]byte{'O', 'R', 'I', 'E', 'L', 'T', 'R', 'C'}

const (
	flagFinished  = 1 << iota // the rank reached its end
	flagSynthetic             // generated
	flagFailed                // the rank stopped recording because it could not write
)

// A nodeHeader starts each file of a recording. An entry for each of the node's ranks follows it.
type nodeHeader struct {
	Magic   [8]byte
	Version uint32
	Ranks   uint32 // of the run
	Entries uint32
	Flags   uint32
	Run     uint64 // the same in all files of a recording
	Syncs   [2]clockSync
	Alive   int64 // when rank 0 last read its clock; in a deadlock nothing else shows that time passes
	Host    [72]byte
	_       [4]uint64 // with which the node's ranks share out the file
}

// An entry says where a rank's first stream is.
type entry struct {
	rank, flags uint32
	stream      uint64 // 0 until the rank has begun
}

func decodeEntry(b []byte) entry {
	return entry{binary.LittleEndian.Uint32(b), binary.LittleEndian.Uint32(b[4:]), binary.LittleEndian.Uint64(b[8:])}
}

func (e entry) appendTo(b []byte) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, uint64(e.rank)|uint64(e.flags)<<32), e.stream)
}

// A streamHeader comes just before a stream's first record. Its places are offsets in the file.
type streamHeader struct {
	rank, lane   uint32
	end          uint64 // of the whole records
	seal         uint64 // end again, once the stream is finished, so that damage to either shows
	flags        uint32
	openFunction uint32 // the call in progress, by the stream's own number, or 0
	openStart    int64  // like the records' times, counted from base
	base         int64  // on the host's clock
	nextLane     uint64 // the header of the rank's next stream, or 0
	lastAddress  uint64 // the latest definition of a module or an address, or 0
}

// decodeStreamHeader reads the flags before the end, so that a running rank is never seen as finished too early.
func decodeStreamHeader(b []byte) (h streamHeader) {
	le := binary.LittleEndian
	h.rank, h.lane, h.flags = le.Uint32(b), le.Uint32(b[4:]), le.Uint32(b[24:])
	h.end, h.seal = le.Uint64(b[8:]), le.Uint64(b[16:])
	h.openFunction, h.openStart, h.base = le.Uint32(b[28:]), int64(le.Uint64(b[32:])), int64(le.Uint64(b[40:]))
	h.nextLane, h.lastAddress = le.Uint64(b[48:]), le.Uint64(b[56:])
	return h
}

func (h *streamHeader) appendTo(b []byte) []byte {
	for _, field := range [...]uint64{
		uint64(h.rank) | uint64(h.lane)<<32, h.end, h.seal, uint64(h.flags) | uint64(h.openFunction)<<32,
		uint64(h.openStart), uint64(h.base), h.nextLane, h.lastAddress,
	} {
		b = binary.LittleEndian.AppendUint64(b, field)
	}
	return b
}

func isPlausibleTime(time int64) bool { return time > -maxTime && time < maxTime }

func (h *streamHeader) plausible() bool {
	return isPlausibleTime(h.openStart) && isPlausibleTime(h.base/4) // which may count from 1970
}

func (h *nodeHeader) plausible() bool {
	return h.Magic == magic && h.Version > 0 && h.Version <= Version && h.Entries > 0 && h.Entries <= h.Ranks && h.Ranks <= MaxRanks &&
		isPlausibleTime(h.Syncs[0].Offset) && isPlausibleTime(h.Syncs[1].Offset)
}

// A clockSync says that when the host's clock read Local, rank 0's read Local+Offset. It is zero if not measured.
type clockSync struct{ Local, Offset int64 }

// maxDrift is ten times that of a poor crystal. A larger one is an error of measurement in a short run.
const maxDrift = 1e-3

// clock is for a stream whose times count from base.
func (h *nodeHeader) clock(base int64) clock {
	first, second := h.Syncs[0], h.Syncs[1]
	c := clock{offset: base + first.Offset}
	if second.Local > first.Local {
		c.drift = min(max(float64(second.Offset-first.Offset)/float64(second.Local-first.Local), -maxDrift), maxDrift)
		c.offset += int64(c.drift * float64(base-first.Local))
	}
	return c
}

// A fileID is what a file's name says: its lowest and its highest rank, so that a share of the ranks need not open the
// files of others. Only version 1 has files for further lanes.
type fileID struct{ first, last, lane int }

var fileNamePattern = regexp.MustCompile(`^(?:rank-(\d{1,7})(?:\.(\d{1,7}))?|node-(\d{1,7})-(\d{1,7}))\.events$`)

func (id fileID) name() string {
	switch {
	case id.last > id.first:
		return fmt.Sprintf("node-%d-%d.events", id.first, id.last)
	case id.lane > 0:
		return fmt.Sprintf("rank-%d.%d.events", id.first, id.lane)
	}
	return fmt.Sprintf("rank-%d.events", id.first)
}

func parseFileName(name string) (id fileID, ok bool) {
	m := fileNamePattern.FindStringSubmatch(name)
	if m == nil {
		return id, false
	}
	id.first, _ = strconv.Atoi(m[1] + m[3])
	id.last, _ = strconv.Atoi(m[1] + m[4])
	id.lane, _ = strconv.Atoi(m[2]) // 0 if absent
	return id, id.name() == name
}

// IsRecordingFile tells whether a file of this name belongs to a recording.
func IsRecordingFile(name string) bool {
	_, ok := parseFileName(name)
	return ok || name == siteNamesFile
}
