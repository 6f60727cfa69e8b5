package rpc

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"time"
)

// Version is that of the handshake, the frames and the methods together.
const Version = 1

const (
	nonceSize      = 32
	handshakeLimit = 30 * time.Second
)

// greeting begins every connection, from the server's side.
var greeting = []byte{'o', 'r', 'i', 'e', 'l', 0, 0, Version}

// Address is the way to a server. Whoever has its key can run code as the server's owner.
type Address struct {
	Version int    `json:"version"`
	Host    string `json:"host"`
	// Local is where a process of that host connects: "@" and the name of an abstract socket, or HOST:PORT.
	Local string `json:"local"`
	// Remote is the HOST:PORT for other hosts, if the server listens for them.
	Remote string `json:"remote,omitempty"`
	Key    string `json:"key"`
}

// Listener accepts those who prove that they have its key.
type Listener struct {
	Address
	sockets []net.Listener
}

// Listen listens on this host. If network is a HOST:PORT, it listens there too; without a host, on every interface.
func Listen(network string) (*Listener, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	local, err := listenLocally()
	if err != nil {
		return nil, err
	}
	l := &Listener{Address{Version: Version, Host: host, Local: local.Addr().String(), Key: rand.Text() + rand.Text()}, []net.Listener{local}}
	if network == "" {
		return l, nil
	}
	remote, err := net.Listen("tcp", network)
	if err != nil {
		return nil, errors.Join(err, local.Close())
	}
	l.sockets, l.Remote = append(l.sockets, remote), remote.Addr().String()
	if remote.Addr().(*net.TCPAddr).IP.IsUnspecified() {
		_, port, _ := net.SplitHostPort(l.Remote)
		l.Remote = net.JoinHostPort(host, port)
	}
	return l, nil
}

// Close stops listening.
func (l *Listener) Close() {
	for _, socket := range l.sockets {
		_ = socket.Close() // it may be closed already
	}
}

// Serve calls serve, in a goroutine of its own, for each connection that passes the handshake. Once ctx ends it
// closes them all, and returns when those calls have.
func (l *Listener) Serve(ctx context.Context, serve func(net.Conn)) {
	defer context.AfterFunc(ctx, l.Close)()
	var all sync.WaitGroup
	defer all.Wait()
	for _, socket := range l.sockets {
		all.Go(func() {
			for {
				conn, err := socket.Accept()
				if errors.Is(err, net.ErrClosed) {
					return
				} else if err != nil { // strangers may have used up the descriptors, until their handshakes time out
					time.Sleep(50 * time.Millisecond)
					continue
				}
				all.Go(func() {
					defer conn.Close()
					defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
					if l.admits(conn) {
						serve(conn)
					}
				})
			}
		})
	}
}

// admits is the server's side of the handshake. The key itself is never sent, so an impostor on an old address learns nothing.
func (l *Listener) admits(conn net.Conn) bool {
	if _, user, known := peerOf(conn); known && user != os.Geteuid() {
		return false
	}
	ours, answer := make([]byte, nonceSize), make([]byte, nonceSize+sha256.Size)
	_, _ = rand.Read(ours) // it never fails
	if conn.SetDeadline(time.Now().Add(handshakeLimit)) != nil {
		return false
	}
	if _, err := conn.Write(slices.Concat(greeting, ours)); err != nil {
		return false
	}
	if _, err := io.ReadFull(conn, answer); err != nil {
		return false
	}
	theirs := answer[:nonceSize]
	proof := func(role string) []byte {
		mac := hmac.New(sha256.New, []byte(l.Key))
		mac.Write(slices.Concat([]byte(role+" "+conn.LocalAddr().Network()), ours, theirs))
		return mac.Sum(nil)
	}
	if !hmac.Equal(answer[nonceSize:], proof("client")) {
		return false
	}
	_, err := conn.Write(proof("server"))
	return err == nil && conn.SetDeadline(time.Time{}) == nil
}
