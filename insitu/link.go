package insitu

import (
	"bufio"
	"context"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// stallLimit is how long a rank's server thread may leave oriel without a byte.
const stallLimit = time.Minute

var (
	errTaken      = errors.New("the simulation has no room for another client")
	errGone       = errors.New("the simulation no longer holds it")
	errOverflowed = errors.New("it does not fit the simulation's buffer; raise ORIEL_BUFFER_MIB")
	errUnready    = errors.New("the simulation is still preparing its buffer")
	errProtocol   = errors.New("the simulation broke the protocol")
)

// endpoint is where one rank of the simulation listens.
type endpoint struct {
	Rank                 int
	Host, Address, Token string
}

// link is a connection to a rank that has shown that it knows the token.
type link struct {
	conn    net.Conn
	in      *bufio.Reader
	patient bool // reads may take any time
	unhook  func() bool
}

// Read serves l.in.
func (l *link) Read(p []byte) (int, error) {
	var deadline time.Time
	if !l.patient {
		deadline = time.Now().Add(stallLimit)
	}
	_ = l.conn.SetReadDeadline(deadline) // a closed connection fails the read too
	return l.conn.Read(p)
}

func (l *link) close() {
	l.unhook()
	_ = l.conn.Close()
}

// dial returns a link that breaks when ctx ends.
func (e endpoint) dial(ctx context.Context, purpose int64) (*link, error) {
	network, where, _ := strings.Cut(e.Address, " ")
	conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, network, where)
	if err != nil {
		return nil, e.unreachable(network, err)
	}
	if tcp, ok := conn.(*net.TCPConn); ok && purpose == forData {
		_ = tcp.SetLinger(0) // or thousands of short connections would use up the ports
	}
	l := &link{conn: conn, unhook: context.AfterFunc(ctx, func() { _ = conn.Close() })}
	l.in = bufio.NewReaderSize(l, 64<<10)
	var proof [halfToken]byte
	if err = writeRecord(conn, hello{[halfToken]byte([]byte(e.Token)), purpose}); err == nil {
		_, err = io.ReadFull(l.in, proof[:])
	}
	if err == nil && subtle.ConstantTimeCompare(proof[:], []byte(e.Token[halfToken:])) != 1 {
		err = fault.Inputf("the token in the address file is not that of the simulation at %s", where)
	}
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (e endpoint) unreachable(network string, err error) error {
	if here, _ := os.Hostname(); network == "unix" && here != e.Host {
		return fmt.Errorf("the simulation's rank %d can be reached only from its own host, %s; start it with ORIEL_LISTEN=host", e.Rank, e.Host)
	}
	return fmt.Errorf("the simulation's rank %d on %s does not answer: %w", e.Rank, e.Host, err)
}

// control opens the connection that steers.
func (e endpoint) control(ctx context.Context) (*link, error) {
	l, err := e.dial(ctx, forControl)
	if err != nil {
		return nil, err
	}
	var welcome message
	if err = readRecord(l.in, &welcome); err == nil && welcome.Kind == kindTaken {
		err = errTaken
	}
	if err != nil {
		l.close()
		return nil, err
	}
	l.patient = true
	return l, nil
}

// ask makes a request, and returns the number of bytes that follow in l.in.
func (l *link) ask(r request) (length int64, err error) {
	if err := writeRecord(l.conn, r); err != nil {
		return 0, err
	}
	l.patient = r.Entry == entryManifest // the rank may not have finished the step
	err = readRecord(l.in, &length)
	l.patient = false
	switch {
	case err != nil:
		return 0, err
	case length == refusedGone:
		return 0, errGone
	case length == refusedOverflowed:
		return 0, errOverflowed
	case length == refusedUnready:
		return 0, errUnready
	case length < 0:
		return 0, errProtocol
	}
	return length, nil
}

// askList returns the records that answer a request.
func askList[T any](l *link, r request) ([]T, error) {
	const mostBytes = 4 << 30
	length, err := l.ask(r)
	if err != nil {
		return nil, err
	}
	size := int64(binary.Size(new(T)))
	if length%size != 0 || length > mostBytes {
		return nil, errProtocol
	}
	list := make([]T, length/size)
	return list, readRecord(l.in, list)
}

// ranks returns where every rank listens, given rank 0.
func (e endpoint) ranks(ctx context.Context) ([]endpoint, error) {
	l, err := e.dial(ctx, forData)
	if err != nil {
		return nil, err
	}
	defer l.close()
	places, err := askList[place](l, request{Entry: entryPlaces})
	all := []endpoint{e} // its address may have been changed to that of a tunnel
	for rank := 1; rank < len(places); rank++ {
		all = append(all, endpoint{rank, places[rank].Host.String(), terminated(places[rank].Address[:]), e.Token})
	}
	return all, err
}
