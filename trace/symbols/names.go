package symbols

import (
	"debug/elf"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// A functionTable is the functions in a module's symbol tables. Even a stripped library has those that it exports.
type functionTable struct{ symbols []elf.Symbol }

func (t *functionTable) add(object *elf.File) {
	all, _ := object.Symbols() // either may be absent
	exported, _ := object.DynamicSymbols()
	for _, s := range append(all, exported...) {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Size > 0 && s.Section != elf.SHN_UNDEF {
			t.symbols = append(t.symbols, s)
		}
	}
}

// at returns the symbol that holds an address, or "".
func (t *functionTable) at(address uint64) string {
	for i := range t.symbols {
		if s := &t.symbols[i]; address-s.Value < s.Size {
			return s.Name
		}
	}
	return ""
}

// exported returns the address of the function that other source files know by a name.
func (t *functionTable) exported(name string) (address uint64, ok bool) {
	for i := range t.symbols {
		if s := &t.symbols[i]; s.Name == name && elf.ST_BIND(s.Info) != elf.STB_LOCAL {
			return s.Value, true
		}
	}
	return 0, false
}

// readableName is a symbol as it stands in the source, without parameters or template arguments.
func readableName(symbol string) string {
	// Compilers name the parts and copies of a function so: solve.cold, solve.isra.0, solve._omp_fn.1.
	symbol, _, _ = strings.Cut(symbol, ".")
	if module, procedure, ok := strings.Cut(symbol, "_MOD_"); ok && strings.HasPrefix(module, "__") { // gfortran
		return module[2:] + "::" + procedure
	}
	return demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams)
}

// standsFor tells whether a function is only another way to call an MPI function: its name in a binding, or a wrapper of it.
// trace/record/c/wrappers.c applies the same rule to the functions on the stack.
func standsFor(function, callee string) bool {
	if strings.HasPrefix(function, "MPI::") || strings.HasPrefix(function, "boost::mpi::") {
		return true
	}
	name := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(function), "__wrap_"), "p")
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(strings.ToLower(callee), "_c"))
	rest = strings.Trim(rest, "_")
	return ok && (rest == "" || rest == "c" || rest == "f" || strings.Contains(rest, "f08"))
}
