package trace

import (
	"fmt"
	"regexp"
	"strconv"
)

// Version is the version of the recording format that this release writes. It reads all earlier ones.
const Version = 1

const headerSize = 160

var magic = [8]byte{'O', 'R', 'I', 'E', 'L', 'T', 'R', 'C'}

const (
	flagFinished  = 1 << iota // the rank reached its end
	flagSynthetic             // generated
	flagFailed                // the rank stopped recording because it could not write
)

// header starts each file of a recording, in little-endian order. It is struct header of trace/record/c/recorder.h.
type header struct {
	Magic        [8]byte
	Version      uint32
	Rank         uint32
	Ranks        uint32
	Lane         uint32
	Length       uint64 // bytes of whole records after the header
	Flags        uint32
	OpenFunction uint32 // the call in progress, by the stream's own number, or 0
	OpenStart    int64  // like the records' times, counted from Base
	Base         int64  // on the host's clock
	Syncs        [2]clockSync
	Host         [72]byte
}

// A clockSync says that when the host's clock read Local, rank 0's read Local+Offset. It is zero if not measured.
type clockSync struct{ Local, Offset int64 }

// maxDrift is ten times that of a poor crystal. A larger one is an error of measurement in a short run.
const maxDrift = 1e-3

func (h *header) clock() clock {
	first, second := h.Syncs[0], h.Syncs[1]
	c := clock{offset: h.Base + first.Offset}
	if second.Local > first.Local {
		c.drift = min(max(float64(second.Offset-first.Offset)/float64(second.Local-first.Local), -maxDrift), maxDrift)
		c.offset += int64(c.drift * float64(h.Base-first.Local))
	}
	return c
}

// heartbeat returns when an unfinished rank 0 last read its clock, counted from Base, or 0 if it never did.
// In a deadlock nothing else shows that time passes.
func (h *header) heartbeat() int64 {
	local := h.Syncs[1].Local
	if since := local - h.Base; h.Rank == 0 && h.Flags&flagFinished == 0 && local != 0 && since > 0 && since < maxTime {
		return since
	}
	return 0
}

func (h *header) plausible() bool {
	for _, time := range [...]int64{h.OpenStart, h.Base / 4 /* which may count from 1970 */, h.Syncs[0].Offset, h.Syncs[1].Offset} {
		if time <= -maxTime || time >= maxTime {
			return false
		}
	}
	return h.Magic == magic && h.Version > 0 && h.Rank < h.Ranks && h.Ranks <= MaxRanks
}

// streamID is a rank and a lane.
type streamID [2]int

var streamFilePattern = regexp.MustCompile(`^rank-(\d{1,7})(?:\.(\d{1,7}))?\.events$`)

func (id streamID) fileName() string {
	if id[1] == 0 {
		return fmt.Sprintf("rank-%d.events", id[0])
	}
	return fmt.Sprintf("rank-%d.%d.events", id[0], id[1])
}

func parseFileName(name string) (id streamID, ok bool) {
	m := streamFilePattern.FindStringSubmatch(name)
	if m == nil {
		return id, false
	}
	id[0], _ = strconv.Atoi(m[1])
	id[1], _ = strconv.Atoi(m[2]) // 0 if absent
	return id, id.fileName() == name
}

// IsRecordingFile tells whether a file of this name belongs to a recording.
func IsRecordingFile(name string) bool {
	_, ok := parseFileName(name)
	return ok
}
