//go:build !linux

package run

import "os/exec"

// directCommand gives nil: only Linux can end a program that has not announced itself to the warden.
func directCommand(string) *exec.Cmd { return nil }
