package bp

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"strings"
	"unsafe"

	"github.com/oriel-hpc/oriel/internal/dynlib"
)

// Attribute holds numbers or texts. One of another type holds neither.
type Attribute struct {
	Numbers []float64
	Texts   []string
}

// Text returns the first text, or "".
func (a Attribute) Text() string {
	if len(a.Texts) == 0 {
		return ""
	}
	return a.Texts[0]
}

// Attributes returns those whose names start with a prefix, with the values that they had at this step.
func (s *Step) Attributes(prefix string) (map[string]Attribute, error) {
	if f := s.frame(); f != nil {
		return f.attributes(prefix), nil
	}
	return listAttributes(attributesRequest{At: s.place(), Name: prefix, IsPrefix: true})
}

// Attribute returns the one of that name, which is empty if there is none.
func (s *Step) Attribute(name string) (Attribute, error) {
	if f := s.frame(); f != nil {
		return f.Attributes[name], nil
	}
	found, err := listAttributes(attributesRequest{At: s.place(), Name: name})
	return found[name], err
}

type attributesRequest struct {
	At       place
	Name     string
	IsPrefix bool
}

var listAttributes = dynlib.Guard(library, func(c *dynlib.Handle, r attributesRequest) (map[string]Attribute, error) {
	return within(c, r.At, func(e *engine) (map[string]Attribute, error) { return e.attributes(r) })
})

func (e *engine) attributes(r attributesRequest) (all map[string]Attribute, err error) {
	c, listed := e.c, []string{r.Name}
	if r.IsPrefix {
		if listed, err = names(c, "adios2_available_attributes", e.io); err != nil {
			return nil, err
		}
	}
	all = map[string]Attribute{}
	for _, name := range listed {
		if !strings.HasPrefix(name, r.Name) {
			continue
		}
		if handle := c.Call("adios2_inquire_attribute", e.io, name); handle != 0 {
			if all[name], err = readAttribute(c, name, handle); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

func readAttribute(c *dynlib.Handle, name string, handle int64) (a Attribute, err error) {
	const maxValues = 1 << 24
	var count int
	kind, err := typeName(c, "adios2_attribute_type_string", handle)
	if err != nil {
		return a, err
	}
	if err := check(c, "adios2_attribute_size", &count, handle); err != nil || count == 0 {
		return a, err
	}
	if count < 0 || count > maxValues {
		return a, fmt.Errorf("it is corrupt: the attribute %q has %d values", name, uint(count))
	}
	switch t := typeNamed(kind); {
	case kind == "string":
		a.Texts, err = readTexts(c, handle, count)
	case kind == "long double" && runtime.GOARCH == "amd64":
		raw := make([]byte, 16*count)
		for err = check(c, "adios2_attribute_data", raw, &count, handle); len(raw) > 0; raw = raw[16:] {
			a.Numbers = append(a.Numbers, extended(raw))
		}
	case t != "":
		raw := make([]byte, t.Size()*count)
		err = check(c, "adios2_attribute_data", raw, &count, handle)
		a.Numbers = numbers(raw, t, count)
	}
	return a, err
}

// extended converts one of x86's numbers of 80 bits, which openPMD's Python writers use for times and positions.
func extended(raw []byte) float64 {
	const bias = 16383 + 63
	top := binary.LittleEndian.Uint16(raw[8:])
	return math.Copysign(math.Ldexp(float64(binary.LittleEndian.Uint64(raw)), int(top&0x7fff)-bias), float64(int16(top)))
}

// textRoom receives texts. Before version 2.11 the library neither tells their lengths nor ends them, so it is far larger
// than any, and is kept full of zeros. Pages that are never written take no memory.
var textRoom []byte

func readTexts(c *dynlib.Handle, handle int64, count int) (texts []string, err error) {
	if textRoom == nil {
		textRoom = make([]byte, 256<<20)
	}
	var single int32
	if err := check(c, "adios2_attribute_is_value", &single, handle); err != nil {
		return nil, err
	}
	each := len(textRoom) / count
	starts := make([]uintptr, count)
	for i := range starts {
		starts[i] = uintptr(unsafe.Pointer(&textRoom[i*each]))
	}
	var into any = starts
	if single != 0 {
		into = textRoom
	}
	err = check(c, "adios2_attribute_data", into, &count, handle)
	for i := range starts {
		text, _, _ := bytes.Cut(textRoom[i*each:][:each], []byte{0})
		texts = append(texts, string(text))
		clear(text)
	}
	return texts, err
}
