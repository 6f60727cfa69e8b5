package insitu

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/dataset"
)

// These mirror oriel/protocol.h, which explains them.

const (
	addressMagic = "oriel-live"
	halfToken    = 32
)

const (
	forControl = 1 + iota
	forData
)

type hello struct {
	Token   [halfToken]byte
	Purpose int64
}

type place struct {
	Host    name
	Address [128]byte
}

const (
	kindReplay = 1 + iota
	kindAttach
	kindPing
	kindWant
	kindSet
	kindPause
	kindAdvance
	kindRelease
	kindEndDue
	kindSubscribe
	kindProceed
)

const attachReplays, attachKeepsLatest = 1, 2

const (
	kindTaken = 32 + iota
	kindStarted
	kindState
	kindParameter
	kindChanged
	kindSettled
	kindScalar
	kindOffer
	kindMissed
	kindDiverged
	kindEnded
	kindSubscribed
	kindOverdue
	kindAdvanced
	kindReason
	kindRevised
	kindDeclined
)

const needsStep = 2

const (
	subscribeLockstep = 1 << iota
	subscribeScalarsOnly
)

const (
	statePaused = 1 << iota
	statePauseAsked
	stateOwnPause
	stateBegun
	stateReplaying
)

const (
	offerDue = 1 << iota
	offerHeld
	offerNoData
)

const (
	declinedOutOfRange = 1 + iota
	declinedLocked
	declinedInReplay
)

const (
	tooLate = 1 + iota
	notAllowed
	notReached
	anotherReplay
)

type message struct {
	Kind, Index, Step int64
	Value, Low, High  float64
	Name              name
}

const (
	entryManifest = -1
	entryPlaces   = -2
	entryLoans    = -3
)

type loan struct {
	Entry, Offset int64
	GPU           [16]byte
	Handle        cuda.SharedHandle
}

type request struct {
	Serial, Entry, Offset, Run int64
	Count, Stride              [3]int64
}

const (
	refusedGone       = -1
	refusedOverflowed = -2
	refusedUnready    = -4
)

const (
	roleBlock = 1 + iota
	roleAxis
	rolePositions
	roleField
	roleConnectivity
	roleOffsets
	roleShapes
	roleRefused
	roleCell
)

const roleFirstLevel = 64

type entry struct {
	Set, Name           name
	Role, Type, OnCells int64
	Size, Stride        [4]int64
	Start, Points       [3]int64
	Origin, Spacing     [3]float64
}

var types = map[int64]dataset.Type{
	1: dataset.Int8, 2: dataset.Uint8, 3: dataset.Int16, 4: dataset.Uint16, 5: dataset.Int32,
	6: dataset.Uint32, 7: dataset.Int64, 8: dataset.Uint64, 9: dataset.Float32, 10: dataset.Float64,
}

func (e *entry) array() dataset.Array {
	a := dataset.Array{Name: e.Name.String(), Association: dataset.OnPoints, Type: types[e.Type], Components: int(e.Size[0])}
	if e.OnCells != 0 {
		a.Association = dataset.OnCells
	}
	return a
}

type name [64]byte

func nameOf(text string) (n name) {
	copy(n[:len(n)-1], text)
	return n
}

func (n name) String() string { return terminated(n[:]) }

func terminated(b []byte) string {
	b, _, _ = bytes.Cut(b, []byte{0})
	return strings.ToValidUTF8(string(b), "\uFFFD")
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

func readRecord(r io.Reader, record any) error { return binary.Read(r, binary.LittleEndian, record) }

func writeRecord(w io.Writer, record any) error { return binary.Write(w, binary.LittleEndian, record) }
