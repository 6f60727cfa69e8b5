package rpc

import (
	"crypto/rand"
	"net"

	"golang.org/x/sys/unix"
)

// yieldProcessor lets the other end run, which on a crowded node may be waiting for this very processor.
func yieldProcessor() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// listenLocally opens a socket that has no file, so that nothing is left behind.
func listenLocally() (net.Listener, error) { return net.Listen("unix", "@oriel-"+rand.Text()) }

// peerOf returns the process and the user at the other end of a local socket.
func peerOf(conn net.Conn) (process, user int, known bool) {
	socket, isLocal := conn.(*net.UnixConn)
	if !isLocal {
		return 0, 0, false
	}
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(descriptor uintptr) { // it fails only if the socket is closed
			if peer, err := unix.GetsockoptUcred(int(descriptor), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
				process, user, known = int(peer.Pid), int(peer.Uid), true
			}
		})
	}
	return process, user, known
}
