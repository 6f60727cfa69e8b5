//go:build !linux

package dynlib

func isSleeping() bool { return false }
