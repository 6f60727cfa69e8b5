package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"path"
	"slices"
	"strings"
)

// debugInfo is a module's DWARF. Only the compilation units that are asked about are parsed.
type debugInfo struct {
	data      *dwarf.Data
	functions *functionTable
	units     []*unit
}

type unit struct {
	entry  *dwarf.Entry
	ranges ranges
	parsed bool
	rows   []row
	files  []*dwarf.LineFile
	scopes []scope // each before those within it
	calls  []callSite
}

// A row is the code of one line.
type row struct {
	low, high uint64
	file      *dwarf.LineFile
	line      int
}

// A scope is the code of a function, or of a copy of one that is inlined.
type scope struct {
	entry  *dwarf.Entry
	ranges ranges
}

type ranges [][2]uint64

// isKept is false of the addresses that linkers give to code which they discard.
func isKept(address uint64) bool { return address > 1 }

func (r ranges) has(address uint64) bool {
	return slices.ContainsFunc(r, func(r [2]uint64) bool { return isKept(r[0]) && r[0] <= address && address < r[1] })
}

// readDebugInfo returns nil if the file has no line tables.
func readDebugInfo(object *elf.File, functions *functionTable) *debugInfo {
	if !hasLines(object) {
		return nil
	}
	data, err := object.DWARF()
	if err != nil {
		return nil
	}
	d := &debugInfo{data: data, functions: functions}
	for r := data.Reader(); ; r.SkipChildren() {
		entry, err := r.Next()
		if entry == nil || err != nil {
			return d
		}
		if code, _ := data.Ranges(entry); len(code) > 0 {
			d.units = append(d.units, &unit{entry: entry, ranges: code})
		}
	}
}

// unitAt returns an empty unit if none has the address.
func (d *debugInfo) unitAt(address uint64) *unit {
	for _, u := range d.units {
		if u.ranges.has(address) {
			if !u.parsed {
				u.parsed = true
				d.readRows(u)
				d.readScopes(u)
			}
			return u
		}
	}
	return &unit{}
}

func (d *debugInfo) readRows(u *unit) {
	lines, err := d.data.LineReader(u.entry)
	if lines == nil || err != nil {
		return
	}
	last, kept := dwarf.LineEntry{EndSequence: true}, false
	for next := last; lines.Next(&next) == nil; last = next {
		if last.EndSequence {
			kept = isKept(next.Address)
		} else if kept && next.Address > last.Address && last.File != nil {
			u.rows = append(u.rows, row{last.Address, next.Address, last.File, last.Line})
		}
	}
	u.files = lines.Files()
}

func (d *debugInfo) readScopes(u *unit) {
	r := d.data.Reader()
	r.Seek(u.entry.Offset)
	for depth := 0; ; {
		entry, err := r.Next()
		if entry == nil || err != nil {
			return
		}
		switch entry.Tag {
		case 0:
			depth--
		case dwarf.TagSubprogram, dwarf.TagInlinedSubroutine:
			if code, _ := d.data.Ranges(entry); len(code) > 0 {
				u.scopes = append(u.scopes, scope{entry, code})
			}
		case dwarf.TagCallSite, tagGNUCallSite:
			u.addCallSite(entry)
		}
		if entry.Children {
			depth++
		}
		if depth <= 0 {
			return
		}
	}
}

// find returns the zero Source if the call has no line.
func (d *debugInfo) find(call Call) (source Source) {
	if d == nil {
		return source
	}
	address := d.followTailCalls(call)
	u := d.unitAt(address)
	at := slices.IndexFunc(u.rows, func(r row) bool { return r.low <= address && address < r.high })
	if at < 0 {
		return source
	}
	source = Source{File: u.rows[at].file.Name, Line: u.rows[at].line}
	for _, s := range slices.Backward(u.scopes) {
		if !s.ranges.has(address) {
			continue
		}
		name, _ := d.nameOf(s.entry)
		file, hasFile := s.entry.Val(dwarf.AttrCallFile).(int64)
		line, _ := s.entry.Val(dwarf.AttrCallLine).(int64)
		if isOwn := !standsFor(name, call.Callee) && !isSystemHeader(source.File); isOwn || !hasFile || uint64(file) >= uint64(len(u.files)) || u.files[file] == nil {
			source.Function = name
			break
		}
		source.File, source.Line = u.files[file].Name, int(line) // a binding, a wrapper or the standard library was inlined there
	}
	source.Function = cmp.Or(source.Function, readableName(d.functions.at(address)))
	if folder, _ := u.entry.Val(dwarf.AttrCompDir).(string); !path.IsAbs(source.File) && path.IsAbs(folder) {
		source.File = path.Join(folder, source.File)
	}
	return source
}

func isSystemHeader(file string) bool {
	return strings.HasPrefix(file, "/usr/include/") || strings.Contains(file, "/include/c++/")
}

const attrMIPSLinkageName = 0x2007 // which compilers used before DWARF 4

// nameOf returns a function's name for people and its symbol. They may be on a declaration that the entry refers to.
func (d *debugInfo) nameOf(entry *dwarf.Entry) (name, symbol string) {
	const mostReferences = 8
	text := func(attribute dwarf.Attr) string {
		value, _ := entry.Val(attribute).(string)
		return value
	}
	for i := 0; i < mostReferences && entry != nil; i++ {
		name, symbol = cmp.Or(name, text(dwarf.AttrName)), cmp.Or(symbol, text(dwarf.AttrLinkageName), text(attrMIPSLinkageName))
		entry = d.referent(entry, dwarf.AttrAbstractOrigin, dwarf.AttrSpecification)
	}
	symbol = cmp.Or(symbol, name)
	if readable := readableName(symbol); readable != symbol || name == "" {
		name = readable
	}
	return name, symbol
}

// referent returns the entry that the first of some attributes refers to, or nil.
func (d *debugInfo) referent(entry *dwarf.Entry, attributes ...dwarf.Attr) *dwarf.Entry {
	for _, attribute := range attributes {
		if offset, ok := entry.Val(attribute).(dwarf.Offset); ok {
			r := d.data.Reader()
			r.Seek(offset)
			referent, _ := r.Next()
			return referent
		}
	}
	return nil
}
