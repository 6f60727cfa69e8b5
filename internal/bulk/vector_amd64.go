package bulk

import "golang.org/x/sys/cpu"

//go:generate go run ./gen -out loops_amd64.s -stubs stubs_amd64.go -pkg bulk

var vectors = cpu.X86.HasAVX2
