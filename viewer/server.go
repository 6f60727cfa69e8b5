// Package viewer serves oriel's web page to whoever holds its token.
//
// The page is a row of panels. A [Panel] is an HTTP handler here and a module in web/.
// Package field is the panel that shows data and steers a simulation.
package viewer

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// Panel is one part of the page.
type Panel struct {
	// Name names web/NAME.js, which exports mount(element, url), and web/NAME.css.
	Name string
	// Handler gets the requests below that url, with their paths starting at "/". They have passed the
	// checks of token, Host and Origin, and their contexts end when the server stops.
	Handler http.Handler
}

// Server is a listening socket and the token that opens it.
type Server struct {
	listener net.Listener
	name     string // the host as the user gave it
	token    string
}

// Listen opens HOST:PORT, HOST, :PORT or PORT. The host defaults to loopback, and the port to a free one.
func Listen(address string) (*Server, error) {
	host, port, err := net.SplitHostPort(address)
	if _, notNumber := strconv.Atoi(address); notNumber == nil {
		host, port = "", address
	} else if err != nil {
		host, port = address, "0"
	}
	if host == "" {
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fault.Inputf("cannot listen on %q: %w; give another HOST:PORT, or none for a free port on loopback", address, err)
	}
	return &Server{listener: listener, name: host, token: rand.Text()}, nil
}

// Close stops listening. Serve does so too.
func (s *Server) Close() error { return s.listener.Close() }

// Serve shows the panels, side by side, until ctx ends. It returns once their handlers have.
func (s *Server) Serve(ctx context.Context, title string, panels ...Panel) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	routes := s.guard(s.routes(title, panels))
	var handlers sync.RWMutex // http.Server does not wait for web sockets
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			handlers.RLock()
			defer handlers.RUnlock()
			if ctx.Err() != nil {
				http.Error(w, "The viewer is stopping.", http.StatusServiceUnavailable)
				return
			}
			routes.ServeHTTP(w, r)
		}),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 20 * time.Second,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // Serve reports what matters
	err := server.Serve(s.listener)
	cancel()
	handlers.Lock()
	defer handlers.Unlock()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}
