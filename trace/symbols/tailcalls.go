package symbols

import (
	"debug/dwarf"
	"slices"
)

// An optimizing compiler jumps to a call that ends a function, so the recorder sees the address in that function's caller.
// The compiler also lists its calls and jumps, from which the line of the MPI call can be found again.

// What GCC writes before DWARF 5.
const (
	tagGNUCallSite  = 0x4109
	attrGNUTailCall = 0x2115
)

type callSite struct {
	entry   *dwarf.Entry
	address uint64 // within the instruction
	isJump  bool
}

func (u *unit) addCallSite(entry *dwarf.Entry) {
	c := callSite{entry: entry, isJump: entry.Val(dwarf.AttrCallTailCall) != nil || entry.Val(attrGNUTailCall) != nil}
	c.address, _ = entry.Val(dwarf.AttrCallPC).(uint64)
	for _, attribute := range [...]dwarf.Attr{dwarf.AttrCallReturnPC, dwarf.AttrLowpc} {
		if after, ok := entry.Val(attribute).(uint64); ok {
			c.address = after - 1
		}
	}
	u.calls = append(u.calls, c)
}

// followTailCalls returns the address of the jump that reached the MPI function, if there can have been only one.
// Otherwise it returns the call's own.
func (d *debugInfo) followTailCalls(call Call) uint64 {
	var ends []uint64
	visited := map[*dwarf.Entry]bool{}
	var follow func(u *unit, c callSite)
	follow = func(u *unit, c callSite) {
		target := d.referent(c.entry, dwarf.AttrCallOrigin, dwarf.AttrAbstractOrigin)
		if target == nil || visited[c.entry] {
			return
		}
		visited[c.entry] = true
		name, symbol := d.nameOf(target)
		if standsFor(name, call.Callee) {
			ends = append(ends, c.address)
			return
		}
		u, code := d.codeOf(u, target, symbol)
		for _, next := range u.calls {
			if next.isJump && code.has(next.address) {
				follow(u, next)
			}
		}
	}
	u := d.unitAt(call.Offset)
	if i := slices.IndexFunc(u.calls, func(c callSite) bool { return c.address == call.Offset }); i >= 0 {
		follow(u, u.calls[i])
	}
	if len(ends) == 1 {
		return ends[0]
	}
	return call.Offset
}

// codeOf finds a function that a unit calls: in that unit, or else by its symbol.
func (d *debugInfo) codeOf(caller *unit, function *dwarf.Entry, symbol string) (*unit, ranges) {
	var code ranges
	for _, s := range caller.scopes {
		if s.entry.Tag == dwarf.TagSubprogram && (s.entry.Offset == function.Offset ||
			s.entry.Val(dwarf.AttrAbstractOrigin) == function.Offset || s.entry.Val(dwarf.AttrSpecification) == function.Offset) {
			code = append(code, s.ranges...)
		}
	}
	if code != nil {
		return caller, code
	}
	if address, ok := d.functions.exported(symbol); ok {
		u := d.unitAt(address)
		if i := slices.IndexFunc(u.scopes, func(s scope) bool { return s.ranges.has(address) }); i >= 0 {
			return u, u.scopes[i].ranges
		}
	}
	return &unit{}, nil
}
