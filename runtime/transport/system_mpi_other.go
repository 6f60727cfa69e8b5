//go:build mpi && !linux

package transport

import (
	"os"
	"sync/atomic"
	"time"
)

// Only Linux lets ranks open each other's memory, so here every rank is a node of its own, and polls.

func futexWait(_ *atomic.Uint32, _ uint32, limit time.Duration) { time.Sleep(limit) }
func futexWake(*atomic.Uint32)                                  {}
func calmMonitor()                                              {}
func cpuSetHash() uint64                                        { return 0 }
func unread(*os.File) int                                       { return 0 }
func processEnded(int) bool                                     { return false }
