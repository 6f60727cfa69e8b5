package h5

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/dynlib"
)

// The classes of type.
const (
	classInteger, classFloat, classString, classBits = 0, 1, 3, 4
	classCompound, classEnum, classArray             = 6, 8, 10
)

func (l *lib) size(t id) int { return int(l.check(l.Call("H5Tget_size", t))) }

func (l *lib) arrayShape(t id) []int {
	shape := make([]int, l.do("H5Tget_array_ndims", t))
	l.do("H5Tget_array_dims2", t, shape)
	checkShape(shape)
	return shape
}

func (l *lib) element(t id) (e element) {
	class := l.do("H5Tget_class", t)
	switch class {
	case classEnum:
		return l.element(l.open("H5Tget_super", t))
	case classArray:
		if e = l.element(l.open("H5Tget_super", t)); e.Type != "" {
			e.Inner = append(l.arrayShape(t), e.Inner...)
		}
		return e
	case classInteger, classFloat, classBits:
	default:
		return e
	}
	const bigEndian, signed, halfBias = 1, 1, 15
	bits := 8 * l.size(t)
	if precision := int(l.Call("H5Tget_precision", t)); bits > 128 || precision <= 0 || l.do("H5Tget_offset", t)+precision > bits {
		fail("the file is corrupt: it has a type of number that cannot exist")
	}
	e.BigEndian = l.do("H5Tget_order", t) == bigEndian
	family, order := "STD_U", map[bool]string{false: "LE", true: "BE"}[e.BigEndian]
	e.Type = dataset.Type(fmt.Sprint("uint", bits))
	switch {
	case class == classFloat:
		family, e.Type = "IEEE_F", dataset.Type(fmt.Sprint("float", bits))
	case class == classBits:
		family = "STD_B"
	case l.do("H5Tget_sign", t) == signed:
		family, e.Type = "STD_I", e.Type[1:]
	}
	standard := fmt.Sprint("H5T_", family, bits, order)
	if e.Type == dataset.Float16 && l.Call("H5Tget_ebias", t) == halfBias || l.Has(standard+"_g") && l.do("H5Tequal", t, l.constant(standard)) > 0 {
		return e
	}
	return element{Type: dataset.Float64, Converted: true}
}

// eachMember visits the members of a compound.
func (l *lib) eachMember(t id, visit func(name string, member id, offset int)) {
	for i := range l.do("H5Tget_nmembers", t) {
		address := uintptr(l.Call("H5Tget_member_name", t, i))
		name := dynlib.TextAt(address)
		l.Call("H5free_memory", address)
		visit(name, l.open("H5Tget_member_type", t, i), int(l.Call("H5Tget_member_offset", t, i)))
	}
}

func (l *lib) members(t id) (members []element) {
	if l.do("H5Tget_class", t) != classCompound {
		return nil
	}
	l.eachMember(t, func(name string, member id, _ int) {
		if e := l.element(member); e.Type != "" && name != "" {
			e.Member = name
			members = append(members, e)
		}
	})
	return members
}

// memoryType returns the type in which the library is to give an element of a data set whose type is t.
func (l *lib) memoryType(t id, e element) id {
	if e.Member != "" {
		t = l.open("H5Tget_member_type", t, l.do("H5Tget_member_index", t, e.Member))
	}
	if e.Converted {
		if t = l.constant("H5T_NATIVE_DOUBLE"); len(e.Inner) > 0 {
			t = l.open("H5Tarray_create2", t, len(e.Inner), e.Inner)
		}
	}
	if e.Member == "" {
		return t
	}
	compound := l.open("H5Tcreate", classCompound, l.size(t))
	l.do("H5Tinsert", compound, e.Member, 0, t)
	return compound
}

// value reads and decodes all of an attribute or data set.
func (l *lib) value(t, space id, read func(dst []byte)) Value {
	const limit = 64 << 20
	shape, _ := l.shape(space)
	if class := l.do("H5Tget_class", t); product(shape) == 0 || l.element(t).Type == "" && !slices.Contains([]int{classString, classCompound, classArray}, class) {
		return Value{Shape: shape}
	}
	if product(shape) > limit/max(1, l.size(t)) {
		fail("%d values of %d bytes are too many for metadata; the file may be corrupt", product(shape), l.size(t))
	}
	raw := make([]byte, product(shape)*l.size(t))
	read(raw)
	return l.decode(t, shape, raw)
}

// decode takes apart values that the library has read in their own type.
func (l *lib) decode(t id, shape []int, raw []byte) Value {
	v, size := Value{Shape: shape}, l.size(t)
	switch class := l.do("H5Tget_class", t); class {
	case classEnum:
		return l.decode(l.open("H5Tget_super", t), shape, raw)
	case classArray:
		return l.decode(l.open("H5Tget_super", t), slices.Concat(shape, l.arrayShape(t)), raw)
	case classInteger, classFloat, classBits:
		if e := l.element(t); class == classBits {
			t = l.constant(fmt.Sprint("H5T_STD_U", 8*min(size, e.Type.Size()), map[bool]string{false: "LE", true: "BE"}[e.BigEndian]))
		}
		count := len(raw) / size
		numbers := make([]float64, count*(size+7)/8+count) // they are converted in place
		copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), len(raw)), raw)
		l.do("H5Tconvert", t, l.constant("H5T_NATIVE_DOUBLE"), count, numbers, nil, defaults)
		v.Numbers = numbers[:count]
	case classString:
		variable := l.do("H5Tis_variable_str", t) > 0
		for text := range slices.Chunk(raw, size) {
			if variable {
				address := uintptr(binary.NativeEndian.Uint64(text))
				text = []byte(dynlib.TextAt(address))
				l.Call("H5free_memory", address)
			}
			text, _, _ = bytes.Cut(text, []byte{0})
			v.Strings = append(v.Strings, strings.TrimRight(string(text), " "))
		}
	case classCompound:
		v.Members = map[string]Value{}
		l.eachMember(t, func(name string, member id, offset int) {
			var gathered []byte
			width := l.size(member)
			for record := range slices.Chunk(raw, size) {
				gathered = append(gathered, record[offset:][:width]...)
			}
			v.Members[name] = l.decode(member, shape, gathered)
		})
	}
	return v
}
