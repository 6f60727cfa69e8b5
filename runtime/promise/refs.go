package promise

import (
	"bytes"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/oriel-hpc/oriel/runtime/internal/courier"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// Ref says where an array is.
type Ref struct {
	Rank  int
	Bytes int64
	// URL gives the bytes, for as long as the promise lives, to a GET with the header
	// "Authorization: Bearer TOKEN" (see [Runtime.Token]). It is empty unless Config.ServeArrays is set.
	URL string
}

type references struct {
	refs   []Ref
	hidden bool // the rest of the value is itself in an array
}

// ByReference marks an argument whose arrays stay where they are. The action sees them as nil slices
// in Value, and finds them, in order, in Refs.
func ByReference[T any](p Promise[T]) Promise[T] {
	p.role = wire.Reference
	return p
}

// Refs returns the references of an argument passed [ByReference].
func (p Promise[T]) Refs() []Ref {
	if p.input == nil || p.input.references == nil {
		return nil
	}
	return p.input.refs
}

// Refs waits for a promise and returns the references of its arrays. Like Get, it is one use.
func (rt *Runtime) Refs(ctx context.Context, p Handle) (refs []Ref, err error) {
	_, fetched, err := rt.obtain(ctx, p.handle(), wire.Reference)
	if fetched == nil {
		return nil, err
	}
	defer rt.endFetch(&run{Context: &Context{engine: rt.engine}, task: fetched})
	for i := range fetched.Inputs {
		refs = append(refs, rt.refsOf(&fetched.Inputs[i])...)
	}
	return refs, nil
}

// Token returns the secret that opens the URLs of this runtime's arrays.
func (rt *Runtime) Token() string { return rt.settings.Token }

func (e *engine) refsOf(in *wire.Input) []Ref {
	refs := make([]Ref, len(in.Value.Arrays))
	for i, array := range in.Value.Arrays {
		refs[i] = Ref{Rank: int(in.Count), Bytes: array.Size}
		if directory := e.arrays.directory.Load(); directory != nil {
			refs[i].URL = fmt.Sprintf("http://%s/arrays/%d/%d", (*directory)[in.Count], in.ID, i)
		}
	}
	return refs
}

// arrayServer serves one rank's arrays.
type arrayServer struct {
	server    *http.Server
	address   string
	directory atomic.Pointer[[]string] // every rank's address
}

func (s *arrayServer) setDirectory(addresses []string) { s.directory.Store(&addresses) }

func (s *arrayServer) close() {
	if s.server != nil {
		_ = s.server.Close() // clients see their connections end
	}
}

func (e *engine) serveArrays() error {
	host := e.settings.ServeArrays
	if host == "host" {
		host = e.net.Peers()[e.rank].Host
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return fmt.Errorf("cannot serve arrays: %w", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /arrays/{id}/{index}", e.serveArray)
	e.arrays.server = &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	e.arrays.address = listener.Addr().String()
	go func() { _ = e.arrays.server.Serve(listener) }() // ends with the session
	return nil
}

func (e *engine) serveArray(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+e.settings.Token)) != 1 {
		http.Error(w, "this needs the job's token", http.StatusUnauthorized)
		return
	}
	id, idErr := strconv.ParseUint(r.PathValue("id"), 10, 64)
	index, indexErr := strconv.ParseUint(r.PathValue("index"), 10, 31)
	if idErr != nil || indexErr != nil {
		http.NotFound(w, r)
		return
	}
	array, err := e.pinArray(wire.ID(id), int(index))
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	defer array.Block.Unpin()
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(array.Bytes()))
}

func (e *engine) pinArray(id wire.ID, index int) (*wire.Array, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	value, ok := e.executor.Lookup(id)
	if !ok || e.closed || index >= len(value.Arrays) {
		return nil, errors.New("no such array: its promise has been released or moved")
	}
	array := &value.Arrays[index]
	array.Block.Alias() // a Move must not change it under the reader
	pinned, err := courier.PinOnHost(e.pool, *array)
	return &pinned, err
}
