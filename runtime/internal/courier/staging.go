package courier

import (
	"slices"

	"github.com/oriel-hpc/oriel/runtime/buffer"
	"github.com/oriel-hpc/oriel/runtime/transport"
)

// The last message of a staged array says whether the others can be trusted, since the GPU may fail on the way.
const (
	whole = iota
	broken
)

// verdicts is outside the Go heap, as what is sent must be.
var verdicts = [...]byte{whole: 1, broken: 2}

// mostStages is how many of an array's stages are under way at once.
const mostStages = 4

// staging sends a device array through pinned memory, so that the GPU copies some stages while the network takes others.
type staging struct {
	device  buffer.Device
	network transport.Network
	to      int
	turn    *turn

	address          uint64 // of what is left
	left             int64
	copying, sending []stage
	verdict          int
}

type stage struct {
	copied  func() ([]byte, error)
	sent    transport.Transfer
	release func()
}

// advance is the staging's transport.Transfer.
func (s *staging) advance() bool {
	if !s.turn.come() {
		return false
	}
	s.sending = slices.DeleteFunc(s.sending, func(st stage) bool {
		done := st.sent()
		if done {
			st.release()
		}
		return done
	})
	for s.left > 0 && len(s.copying)+len(s.sending) < mostStages {
		s.startCopy()
	}
	for len(s.copying) > 0 && s.startSend(s.copying[0]) {
		s.copying = s.copying[1:]
	}
	if s.left == 0 && len(s.copying) == 0 && !s.turn.over {
		s.sending = append(s.sending, stage{sent: s.network.SendArray(verdicts[s.verdict:][:1], s.to), release: func() {}})
		s.turn.over = true
	}
	return s.turn.over && len(s.sending) == 0
}

func (s *staging) startCopy() {
	size := min(s.left, buffer.StageSize)
	copied, release, err := s.device.Stage(s.address, int(size))
	if err != nil {
		copied, release = func() ([]byte, error) { return nil, err }, func() {}
	}
	s.copying = append(s.copying, stage{copied: copied, release: release})
	s.address, s.left = s.address+uint64(size), s.left-size
}

// startSend sends a stage if it has been copied, and an empty message if it never will be.
func (s *staging) startSend(st stage) bool {
	data, err := st.copied()
	if err != nil {
		s.verdict = broken
	} else if data == nil {
		return false
	}
	st.sent = s.network.SendArray(data, s.to)
	s.sending = append(s.sending, st)
	return true
}

// abandon gives back the stages that were meant for a lost rank.
func (s *staging) abandon() {
	for _, st := range slices.Concat(s.copying, s.sending) {
		st.release()
	}
}
