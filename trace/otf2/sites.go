package otf2

// #include "shim.h"
import "C"

import (
	"cmp"
	"strings"

	"github.com/oriel-hpc/oriel/trace"
)

// siteAttributes are those of an Enter event in an export, by their ids. Only the first is OTF2's own.
var siteAttributes = [...]struct {
	name     string
	dataType C.uint8_t
}{
	C.ATTRIBUTE_LINE:   {"SOURCE_CODE_LOCATION", C.TYPE_SOURCE_CODE_LOCATION},
	C.ATTRIBUTE_CALLER: {"oriel: caller", C.TYPE_STRING},
	C.ATTRIBUTE_MODULE: {"oriel: module", C.TYPE_STRING},
	C.ATTRIBUTE_OFFSET: {"oriel: offset in the module", C.TYPE_UINT64},
}

var unknownOrigin = C.origin{line: undefined, context: undefined, caller: undefined, module: undefined}

// defineSites returns what the Enter events from each site say of it.
func (d *definer) defineSites(sites []trace.Site) (origins []C.origin) {
	for id, attribute := range siteAttributes {
		d.add(C.definition{kind: C.DEF_ATTRIBUTE, id: C.uint64_t(id), name: d.text(attribute.name), _type: attribute.dataType})
	}
	var lines C.uint32_t
	for _, site := range sites {
		o := unknownOrigin
		if site.File != "" {
			d.add(C.definition{kind: C.DEF_LINE, id: C.uint64_t(lines), name: d.text(site.File), count: C.uint64_t(site.Line)})
			o.line, lines = lines, lines+1
		}
		if site.Function != "" {
			o.caller = d.text(site.Function)
		}
		if site.Module != "" {
			o.module, o.offset = d.text(site.Module), C.uint64_t(site.Offset)
		}
		origins = append(origins, o)
	}
	return origins
}

// A siteKey is all that an archive may tell of a call's site.
type siteKey struct {
	origin    C.origin
	enclosing C.uint32_t // the region that the call was made in
}

func (c *converter) site(key siteKey) int32 {
	id, known := c.sites[key]
	if !known {
		id = c.builder.Site(c.defs.site(key))
		c.sites[key] = id
	}
	return id
}

// site takes the caller from the calling context if the tool unwound the stack, or else from the region of an instrumented function.
func (d *definitions) site(key siteKey) (site trace.Site) {
	o, caller := key.origin, key.enclosing
	if context, ok := d.byKind[C.DEF_CONTEXT][uint64(o.context)]; ok {
		if caller = context.ref; o.line == undefined {
			o.line = C.uint32_t(context.count)
		}
	} else if d.byKind[C.DEF_REGION][uint64(caller)].paradigm != paradigmCompiler {
		caller = undefined
	}
	if region, ok := d.byKind[C.DEF_REGION][uint64(caller)]; ok {
		site.Function, site.File = withoutSignature(d.strings[uint32(region.name)]), d.strings[uint32(region.ref)]
	}
	if line, ok := d.byKind[C.DEF_LINE][uint64(o.line)]; ok {
		site.File, site.Line = d.strings[uint32(line.name)], int(line.count)
	}
	if d.name(C.DEF_ATTRIBUTE, C.ATTRIBUTE_CALLER) == siteAttributes[C.ATTRIBUTE_CALLER].name {
		site.Function = cmp.Or(d.strings[uint32(o.caller)], site.Function)
		site.Module, site.Offset = d.strings[uint32(o.module)], uint64(o.offset)
	}
	return site
}

// withoutSignature makes "main" of "int main(int, char**)", and leaves names with templates or operators as they are.
func withoutSignature(function string) string {
	name, _, _ := strings.Cut(function, "(")
	if name == function || strings.ContainsAny(name, "<>") || strings.Contains(name, "operator") {
		return function
	}
	return cmp.Or(name[strings.LastIndexAny(name, " *&")+1:], function)
}
