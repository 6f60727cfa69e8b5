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

	"github.com/oriel-hpc/oriel/internal/parallel"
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

// A reply is the length of this as four bytes, this as JSON, and the PNG files of Tiles.
type reply struct {
	Error   string          `json:"error,omitempty"`
	Now     int64           `json:"now"`
	Size    image.Point     `json:"size"`
	Plot    image.Rectangle `json:"plot"`
	Details []string        `json:"details"` // of what is under the pointer
	Tiles   []tile          `json:"tiles"`   // none if the picture is unchanged; one of the whole Size replaces all earlier ones
}

// A tile is a PNG file that is stretched over an area of the picture.
type tile struct {
	Area   image.Rectangle `json:"area"`
	Bytes  int             `json:"bytes"`
	repeat int
}

// A session is one browser's player.
type session struct {
	source   *source
	player   *animate.Player
	trace    *trace.Trace
	findings *animate.Findings
	last     request
	onPage   *animate.Player // whose still parts the page has
	files    []bytes.Buffer
	message  []byte
}

func (s *source) serveFrames(w http.ResponseWriter, r *http.Request) {
	socket, err := viewer.Accept(w, r)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	session := &session{source: s}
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
			answer.Tiles = s.encode(s.player.Draw(asked.Now, asked.Fade))
		}
		if answer.Plot = s.player.Plot(); asked.Pointer != nil {
			answer.Details = s.player.Inspect(*asked.Pointer)
		}
	}
	head, _ := json.Marshal(answer) // of plain values
	s.message = append(binary.BigEndian.AppendUint32(s.message[:0], uint32(len(head))), head...)
	for i := range answer.Tiles {
		s.message = append(s.message, s.files[i].Bytes()...)
	}
	return s.message
}

// prepare makes the player fit the request, and tells whether the picture differs from the last.
func (s *session) prepare(asked request) (changed bool, err error) {
	t, findings, last := s.source.latest(), s.source.analysis().findings, s.last
	switch {
	case t == nil:
		return false, errors.New("the recording has not started")
	case s.player == nil || !reflect.DeepEqual(asked.View, last.View):
		s.player, err = animate.NewPlayer(t, asked.View)
	case t != s.trace:
		s.player, err = s.player.Follow(t)
	case asked.Now == last.Now && asked.Fade == last.Fade && findings == s.findings:
		return false, nil
	}
	if s.trace, s.findings, s.last = t, findings, asked; err != nil {
		return false, err
	}
	if s.player.Show(findings); !t.Growing && s.player != s.onPage {
		s.player.KeepCheckpoints()
	}
	return true, nil
}

// encode compresses what moves in the picture, on all cores, after the whole of it if the page lacks that.
func (s *session) encode(picture *image.NRGBA) []tile {
	const mostStrips, leastRows = 8, 64
	var tiles []tile
	if s.onPage != s.player {
		tiles, s.onPage = append(tiles, tile{Area: picture.Rect, repeat: 1}), s.player
	}
	for _, region := range s.player.Moving() {
		rows := region.Area.Dy() / region.Repeat
		strips := max(1, min(runtime.GOMAXPROCS(0), mostStrips, rows/leastRows))
		for i := range strips {
			area := region.Area
			area.Min.Y, area.Max.Y = area.Min.Y+i*rows/strips*region.Repeat, area.Min.Y+(i+1)*rows/strips*region.Repeat
			tiles = append(tiles, tile{Area: area, repeat: region.Repeat})
		}
	}
	s.files = append(s.files, make([]bytes.Buffer, max(0, len(tiles)-len(s.files)))...)
	parallel.Each(len(tiles), func(i int) {
		t := &tiles[i]
		part := picture.SubImage(t.Area).(*image.NRGBA)
		part.Stride, part.Rect = part.Stride*t.repeat, image.Rect(0, 0, t.Area.Dx(), t.Area.Dy()/t.repeat)
		s.files[i].Reset()
		_ = encode.Still(&s.files[i], part, encode.PNG) // a buffer takes it all
		t.Bytes = s.files[i].Len()
	})
	return tiles
}
