//go:build !linux

package hugepage

func advise([]byte) {}

// Fill does nothing here.
func Fill([]byte) {}
