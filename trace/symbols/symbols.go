// Package symbols finds the function, file and line of a call from its address, in the very build that made the call.
package symbols

import (
	"debug/elf"
	"os"
)

// A Module is one build of a program or shared library.
type Module struct {
	Path    string `json:"module"`
	BuildID string `json:"build_id,omitempty"` // in hexadecimal
	// Size and Modified, in nanoseconds from 1970, tell builds apart that have no build ID. They are 0 if not known.
	Size     int64 `json:"size,omitempty"`
	Modified int64 `json:"modified,omitempty"`
}

// A Call is an instruction that led to an MPI function.
type Call struct {
	Module
	Offset uint64 `json:"offset"` // of its last byte, as the linker laid the module out
	Callee string `json:"callee"`
}

// A Source is as much as is known of where a call stands.
type Source struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// A Finder holds open the files of the modules that it has been asked about, so that it can still read them after they
// have been replaced. The zero value is ready.
type Finder struct {
	files map[Module][]*os.File
}

// Find leaves out the calls of which it learns nothing, such as those of a build that is gone.
func (f *Finder) Find(calls []Call) map[Call]Source {
	if f.files == nil {
		f.files = map[Module][]*os.File{}
	}
	byModule := map[Module][]Call{}
	for _, call := range calls {
		if byModule[call.Module] = append(byModule[call.Module], call); len(byModule[call.Module]) == 1 && f.files[call.Module] == nil {
			f.files[call.Module] = openBuild(call.Module)
		}
	}
	found := map[Call]Source{}
	for module, calls := range byModule {
		findIn(module, f.files[module], calls, found)
	}
	return found
}

// Close lets go of the files.
func (f *Finder) Close() {
	for _, files := range f.files {
		for _, file := range files {
			_ = file.Close() // it was only read
		}
	}
	f.files = nil
}

func findIn(module Module, files []*os.File, calls []Call, found map[Call]Source) {
	defer ignoreMalformed()
	var functions functionTable
	var debug *debugInfo
	for i, file := range files {
		object, err := elf.NewFile(file)
		// Copying over a file changes it even while it is held open.
		if err != nil || (i == 0 || module.BuildID != "") && !module.is(file, object) {
			return
		}
		functions.add(object)
		if debug == nil {
			debug = readDebugInfo(object, &functions)
		}
	}
	for _, call := range calls {
		source := Source{Function: readableName(functions.at(call.Offset))}
		if source != (Source{}) {
			found[call] = source
		}
	}
	for _, call := range calls {
		if source := debug.find(call); source.Line > 0 {
			found[call] = source
		}
	}
}

// ignoreMalformed is deferred, because debug/elf and debug/dwarf may panic on a damaged file.
func ignoreMalformed() { _ = recover() }
