package trace

import (
	"fmt"
	"path"
	"regexp"
)

// NoSite is the Site of a call whose place in the program is not known. Names.Sites has the zero Site there.
const NoSite = 0

// A Site is the place in the program from which a call was made. Its texts come from a file: see Printable.
type Site struct {
	Function string `json:"function,omitempty"` // the caller, demangled
	File     string `json:"file,omitempty"`     // the path that the compiler saw
	Line     int    `json:"line,omitempty"`
	// Module is the path of the program or library, and Offset the address that addr2line takes.
	// They are given only where there is no line, so that all calls on one line have one site.
	Module string `json:"module,omitempty"`
	Offset uint64 `json:"offset,omitempty"`
}

// pythonTag is most of a name such as MPI.cpython-311-x86_64-linux-gnu.so, and would make tables wide.
var pythonTag = regexp.MustCompile(`\.cpython-[^.]+\.`)

// Place is "solve.c:42", or "libsolve.so+0x1a2b" where there are no line tables, or "" if neither is known.
func (s Site) Place() string {
	switch {
	case s.File != "" && s.Line > 0:
		return fmt.Sprintf("%s:%d", path.Base(s.File), s.Line)
	case s.File != "":
		return path.Base(s.File)
	case s.Module != "":
		return fmt.Sprintf("%s+%#x", pythonTag.ReplaceAllString(path.Base(s.Module), "."), s.Offset)
	}
	return ""
}

// String is as much of "exchange (solve.c:42)" as is known.
func (s Site) String() string {
	if place := s.Place(); s.Function == "" || place == "" {
		return s.Function + place
	}
	return s.Function + " (" + s.Place() + ")"
}
