// Command gen writes the marcher's AVX2 and AVX-512 stages. Each does for a
// packet of sixteen rays what the plain Go code does for one, with the same
// operations in the same order. The assembler fills in the places of struct
// fields, from go_asm.h.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"regexp"

	asm "github.com/mmcloughlin/avo/build"
)

func main() {
	for _, wide := range []bool{false, true} {
		aim(wide)
		locate(wide)
		fetchPoints(wide)
		fetchCells(wide)
		hide(wide)
		classify(wide)
		paint(wide)
		shadePoints(wide)
		shadeCells(wide)
		mix(wide)
		blend(wide)
		finish(wide)
	}
	fetchWindows()
	asm.Generate()
	if err := complete(os.Args[len(os.Args)-1]); err != nil {
		log.Fatal(err)
	}
}

// complete checks the file that avo wrote, and adds the header that avo has no
// way to include.
func complete(path string) error {
	code, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// The register allocator reaches for the upper sixteen without a word, and
	// the result would pass every test on a processor with AVX-512.
	needsAVX512 := regexp.MustCompile(`.*(\b([XY](1[6-9]|[23]\d)|[ZK]\d+)\b|AVX512).*`)
	for _, function := range bytes.Split(code, []byte("\n// func ")) {
		name, _, _ := bytes.Cut(function, []byte("("))
		if line := needsAVX512.Find(function); line != nil && bytes.HasSuffix(name, []byte("AVX2")) {
			return fmt.Errorf("%s needs AVX-512: %s", name, line)
		}
	}
	return os.WriteFile(path, bytes.Replace(code, []byte("#include"), []byte("#include \"go_asm.h\"\n#include"), 1), 0o644)
}
