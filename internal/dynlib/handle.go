package dynlib

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Handle is a loaded library.
type Handle struct {
	Found
	// Pointer is what dlopen returned.
	Pointer unsafe.Pointer
	symbols sync.Map
}

// Symbol returns the address of a function or variable of the library, or of one that it depends on, or nil.
func (h *Handle) Symbol(name string) unsafe.Pointer {
	address, known := h.symbols.Load(name)
	if !known {
		address = lookUp(h.Pointer, name)
		h.symbols.Store(name, address)
	}
	return address.(unsafe.Pointer)
}

// Has reports whether the library has a symbol.
func (h *Handle) Has(name string) bool { return h.Symbol(name) != nil }

// maxArguments is as many as any bound function takes.
const maxArguments = 12

// Callback is a function for C to call with up to four integers or pointers. It cannot pass on another callback.
type Callback func(a, b, c, d uintptr) int

// Call calls a function that returns 64 bits, or nothing. An argument is an integer, nil, a string, a pointer, a slice or
// a [Callback], which C must not keep. One may be a float32 or a float64. Structures cannot be passed or returned.
func (h *Handle) Call(name string, arguments ...any) int64 {
	function := h.Symbol(name)
	if function == nil {
		panic(fmt.Sprintf("%s lacks %s", h.Path, name))
	}
	var words [maxArguments]uintptr
	var float float64
	var pinned runtime.Pinner
	defer pinned.Unpin()
	i := 0
	for _, argument := range arguments {
		switch given := argument.(type) {
		case float32:
			float = math.Float64frombits(uint64(math.Float32bits(given)))
			continue
		case float64:
			float = given
			continue
		case string:
			argument = append([]byte(given), 0)
		case Callback:
			function, withdraw := offer(given)
			defer withdraw()
			argument = function
		}
		switch v := reflect.ValueOf(argument); {
		case !v.IsValid():
		case v.CanInt():
			words[i] = uintptr(v.Int())
		case v.CanUint():
			words[i] = uintptr(v.Uint())
		default:
			pinned.Pin(v.UnsafePointer())
			words[i] = uintptr(v.UnsafePointer())
		}
		i++
	}
	return call(function, &words, float)
}

// Int is Call for a function that returns an int or an enum.
func (h *Handle) Int(name string, arguments ...any) int {
	return int(int32(h.Call(name, arguments...)))
}

// Text is Call for a function that returns a string which the library keeps.
func (h *Handle) Text(name string, arguments ...any) string {
	return TextAt(uintptr(h.Call(name, arguments...)))
}

// TextAt copies the C string at an address that a library gave. The address 0 gives "".
func TextAt(address uintptr) string { return unix.BytePtrToString(At[byte](address)) }

// At returns a pointer to the library's memory at an address that it gave.
func At[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }
