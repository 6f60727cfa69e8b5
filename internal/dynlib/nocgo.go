//go:build !cgo

package dynlib

import (
	"errors"
	"unsafe"
)

const canLoad = false

func open(string) (*Handle, error) { return nil, errors.ErrUnsupported }

func lookUp(unsafe.Pointer, string) unsafe.Pointer { return nil }

func fileOf(unsafe.Pointer) string { return "" }

func call(unsafe.Pointer, *[maxArguments]uintptr, float64) int64 { return 0 }

func offer(Callback) (function uintptr, withdraw func()) { return 0, func() {} }
