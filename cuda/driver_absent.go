//go:build !cgo || !linux

package cuda

import "errors"

var errAbsent = errors.New("this binary was built without GPU support, which needs Linux and a C compiler")

func findDevices() ([]Device, error) { return nil, errAbsent }
func retain(int) (driver, error)     { return nil, errAbsent }
func takeInventory() ([]GPU, error)  { return nil, errAbsent }
