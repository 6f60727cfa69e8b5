//go:build !linux

package rpc

import "net"

func yieldProcessor() {}

func listenLocally() (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }

func peerOf(net.Conn) (process, user int, known bool) { return 0, 0, false }
