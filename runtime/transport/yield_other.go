//go:build !linux

package transport

import "runtime"

// YieldProcessor lets other goroutines run.
func YieldProcessor() { runtime.Gosched() }
