package viewer

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
)

// Relay makes the requests of an embedded page, which reaches the server only by messages that somebody else carries, and
// never has the token. web/embedded.js is its other end.
type Relay struct {
	base   string
	client *http.Client
	ctx    context.Context
	cancel func()
	out    chan []byte // it is short, so a page that is slow holds its answers back

	mu        sync.Mutex
	exchanges map[uint32]*exchange
}

// exchange is a request or a web socket.
type exchange struct {
	cancel func()
	texts  chan string // for the socket
}

// relayed is a message from the page.
type relayed struct {
	// Do is an HTTP method, or else "open", "send" or "close". With an ID of 0, the last closes everything.
	Do   string `json:"do"`
	ID   uint32 `json:"id"`
	Path string `json:"path"`
	Body string `json:"body"`
}

// A message to the page is one of these bytes, the ID of its exchange in four more, and its content.
const (
	relayStatus byte = iota // of an answer, as text; 101 opens a socket
	relayBytes
	relayText
	relayEnd
	relayFailure
)

// NewRelay returns a relay that lasts until it is closed, or ctx ends.
func (s *Server) NewRelay(ctx context.Context) *Relay {
	r := &Relay{
		base: "http://" + s.local() + "/" + s.token + "/", client: &http.Client{Transport: new(http.Transport)},
		out: make(chan []byte, 16), exchanges: map[uint32]*exchange{},
	}
	r.ctx, r.cancel = context.WithCancel(ctx)
	context.AfterFunc(r.ctx, r.client.CloseIdleConnections)
	return r
}

// Close ends all that the page has under way.
func (r *Relay) Close() { r.cancel() }

// Send takes a message from the page, and does not wait.
func (r *Relay) Send(message []byte) error {
	const mostUnsent = 1024
	var m relayed
	if err := json.Unmarshal(message, &m); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch known := r.exchanges[m.ID]; {
	case m.Do == "close":
		for id, e := range r.exchanges {
			if m.ID == id || m.ID == 0 {
				e.cancel()
			}
		}
	case m.Do == "send" && known != nil:
		select {
		case known.texts <- m.Body:
		default:
			known.cancel() // the page connects again
		}
	case m.Do != "send" && known == nil:
		ctx, cancel := context.WithCancel(r.ctx)
		e := &exchange{cancel: cancel}
		if r.exchanges[m.ID] = e; m.Do == "open" {
			e.texts = make(chan string, mostUnsent)
		}
		go r.carryOut(ctx, m, e)
	}
	return nil
}

func (r *Relay) carryOut(ctx context.Context, m relayed, e *exchange) {
	run, last := r.request, relayEnd
	if e.texts != nil {
		run = func(ctx context.Context, m relayed) error { return r.converse(ctx, m, e.texts) }
	}
	if run(ctx, m) != nil { // the error may hold the token
		last = relayFailure
	}
	e.cancel()
	r.mu.Lock()
	delete(r.exchanges, m.ID)
	r.mu.Unlock()
	r.tell(last, m.ID, nil)
}

func (r *Relay) tell(kind byte, id uint32, content []byte) {
	select {
	case r.out <- append(binary.LittleEndian.AppendUint32([]byte{kind}, id), content...):
	case <-r.ctx.Done():
	}
}

func (r *Relay) request(ctx context.Context, m relayed) error {
	request, err := http.NewRequestWithContext(ctx, m.Do, r.base+m.Path, strings.NewReader(m.Body))
	if err != nil {
		return err
	}
	answer, err := r.client.Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	r.tell(relayStatus, m.ID, []byte(strconv.Itoa(answer.StatusCode)))
	for piece := make([]byte, 256<<10); ; {
		n, err := answer.Body.Read(piece)
		if n > 0 {
			r.tell(relayBytes, m.ID, piece[:n])
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (r *Relay) converse(ctx context.Context, m relayed, texts chan string) error {
	socket, _, err := websocket.Dial(ctx, r.base+m.Path, &websocket.DialOptions{HTTPClient: r.client})
	if err != nil {
		return err
	}
	defer func() { _ = socket.CloseNow() }() // it may be closed already
	socket.SetReadLimit(-1)
	r.tell(relayStatus, m.ID, []byte(strconv.Itoa(http.StatusSwitchingProtocols)))
	go func() {
		for {
			select {
			case text := <-texts:
				_ = socket.Write(ctx, websocket.MessageText, []byte(text)) // a failure closes the socket, which ends the reading
			case <-ctx.Done():
				return
			}
		}
	}()
	for {
		kind, content, err := socket.Read(ctx)
		if err != nil {
			return err
		}
		if kind == websocket.MessageText {
			r.tell(relayText, m.ID, content)
		} else {
			r.tell(relayBytes, m.ID, content)
		}
	}
}

// Receive returns the next messages for the page. After a few seconds it returns none, so that its caller can see whether the page is still there.
func (r *Relay) Receive(ctx context.Context) (messages [][]byte, err error) {
	select {
	case first := <-r.out:
		for messages = append(messages, first); len(r.out) > 0 && len(messages) < cap(r.out); {
			messages = append(messages, <-r.out)
		}
	case <-time.After(heartbeat):
	case <-r.ctx.Done():
		err = errors.New("the viewer is closed")
	case <-ctx.Done():
		err = ctx.Err()
	}
	return messages, err
}
