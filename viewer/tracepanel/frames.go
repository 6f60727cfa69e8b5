package tracepanel

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"image"
	"net/http"
	"reflect"
	"runtime"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/animate"
	"github.com/oriel-hpc/oriel/viewer"
)

// A request asks for a frame. Each gets one reply, so the page sets the pace.
type request struct {
	View    animate.View `json:"view"`
	Now     int64        `json:"now"`
	Fade    int64        `json:"fade"`
	Pointer *image.Point `json:"pointer"`
}

// A reply is the length of this as four bytes, this as JSON, and the PNG files of Strips.
type reply struct {
	Error   string          `json:"error,omitempty"`
	Now     int64           `json:"now"`
	Size    image.Point     `json:"size"`
	Plot    image.Rectangle `json:"plot"`
	Details []string        `json:"details"` // of what is under the pointer
	Strips  []int           `json:"strips"`  // their lengths, from the top; none if the picture is unchanged
}

// A session is one browser's player.
type session struct {
	source  *source
	player  *animate.Player
	trace   *trace.Trace
	last    request
	strips  []bytes.Buffer
	message []byte
}

func newSession(s *source) *session {
	const mostStrips = 8
	return &session{source: s, strips: make([]bytes.Buffer, min(runtime.GOMAXPROCS(0), mostStrips))}
}

func (s *source) serveFrames(w http.ResponseWriter, r *http.Request) {
	socket, err := viewer.Accept(w, r)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	session := newSession(s)
	for {
		var asked request
		if wsjson.Read(r.Context(), socket, &asked) != nil || socket.Write(r.Context(), websocket.MessageBinary, session.answer(asked)) != nil {
			return
		}
	}
}

func (s *session) answer(asked request) []byte {
	answer := reply{Now: asked.Now, Size: image.Pt(asked.View.Width, asked.View.Height)}
	changed, err := s.prepare(asked)
	if err != nil {
		answer.Error = err.Error()
	} else {
		if changed {
			answer.Strips = s.encode(s.player.Draw(asked.Now, asked.Fade))
		}
		if answer.Plot = s.player.Plot(); asked.Pointer != nil {
			answer.Details = s.player.Inspect(*asked.Pointer)
		}
	}
	head, _ := json.Marshal(answer) // of plain values
	s.message = append(binary.BigEndian.AppendUint32(s.message[:0], uint32(len(head))), head...)
	for i := range answer.Strips {
		s.message = append(s.message, s.strips[i].Bytes()...)
	}
	return s.message
}

// prepare makes the player fit the request, and tells whether the picture differs from the last.
func (s *session) prepare(asked request) (changed bool, err error) {
	t, last := s.source.latest(), s.last
	switch {
	case t == nil:
		return false, errors.New("the recording has not started")
	case s.player == nil || !reflect.DeepEqual(asked.View, last.View):
		s.player, err = animate.NewPlayer(t, asked.View)
	case t != s.trace:
		s.player, err = s.player.Follow(t)
	case asked.Now == last.Now && asked.Fade == last.Fade:
		return false, nil
	}
	if s.trace, s.last = t, asked; err == nil && !t.Growing {
		s.player.KeepCheckpoints()
	}
	return true, err
}

// encode cuts the picture into strips, so that all cores compress it, and the browser's decode it.
func (s *session) encode(picture *image.NRGBA) []int {
	lengths, area := make([]int, len(s.strips)), picture.Rect
	trace.Parallel(len(lengths), func(i int) {
		strip := picture.SubImage(image.Rect(0, i*area.Dy()/len(lengths), area.Dx(), (i+1)*area.Dy()/len(lengths)))
		s.strips[i].Reset()
		_ = encode.Still(&s.strips[i], strip.(*image.NRGBA), encode.PNG) // a buffer takes it all
		lengths[i] = s.strips[i].Len()
	})
	return lengths
}
