package mesh

import "golang.org/x/sys/cpu"

//go:generate go run ./gen/cells -out cells_amd64.s -stubs cells_amd64.go -pkg mesh

var hasAVX2 = cpu.X86.HasAVX2
