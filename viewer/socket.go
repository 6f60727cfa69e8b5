package viewer

import (
	"context"
	"net/http"
	"time"

	"github.com/coder/websocket"
)

const (
	// MaxMessage is the most bytes that a browser may send at once.
	MaxMessage = 4 << 20
	// A browser that answers no ping for this long is gone, as when a laptop is closed.
	silenceLimit = 30 * time.Second
	// The page gives a connection up when it misses a few of these; see web/connection.js.
	heartbeat = 3 * time.Second
)

// Accept answers the Connection of web/connection.js. The socket closes when the request's context ends,
// or when the browser has gone silent. The caller keeps reading from it, and calls CloseNow at the end.
func Accept(w http.ResponseWriter, r *http.Request) (*websocket.Conn, error) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(MaxMessage)
	go func() {
		defer func() { _ = socket.CloseNow() }() // it may be closed already
		for beat(r.Context(), socket) == nil {
			select {
			case <-time.After(heartbeat):
			case <-r.Context().Done():
			}
		}
	}()
	return socket, nil
}

// beat shows the page that the server is there, since a script cannot see pings, and checks that the browser is.
func beat(ctx context.Context, socket *websocket.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	if err := socket.Write(ctx, websocket.MessageText, nil); err != nil {
		return err
	}
	return socket.Ping(ctx)
}
