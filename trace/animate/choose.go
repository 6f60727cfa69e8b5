package animate

import (
	"path"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/trace"
)

// Choose sets the view's filters from what a user typed. A function is named by a shell pattern, in any case
// and with or without MPI_, or by its family. If only is empty, all are shown but those in hide.
func (v *View) Choose(t *trace.Trace, only, hide, comms []string) error {
	matches := func(function string) func(string) bool {
		name := strings.ToLower(function)
		return func(pattern string) bool {
			pattern = strings.ToLower(pattern)
			whole, _ := path.Match(pattern, name)
			short, _ := path.Match("mpi_"+pattern, name)
			return whole || short || pattern == name || pattern == trace.FamilyOf(function).String()
		}
	}
	for _, pattern := range slices.Concat(only, hide) {
		if !isFamily(pattern) && !slices.ContainsFunc(t.Functions, func(function string) bool { return matches(function)(pattern) }) {
			return fault.Inputf("no function of the trace matches %q; 'oriel trace info' lists them", pattern)
		}
	}
	for _, function := range t.Functions {
		if len(only) > 0 && !slices.ContainsFunc(only, matches(function)) || slices.ContainsFunc(hide, matches(function)) {
			v.Hidden = append(v.Hidden, function)
		}
	}
	if len(only) > 0 && len(v.Hidden) == len(t.Functions) {
		return fault.Inputf("no function of the trace is left to show; 'oriel trace info' lists them")
	}
	for _, name := range comms {
		before := len(v.Comms)
		for id := range int32(len(t.Comms)) {
			if label := t.CommLabel(id); label == name || label == "comm "+name {
				v.Comms = append(v.Comms, id)
			}
		}
		if len(v.Comms) == before {
			return fault.Inputf("the trace has no communicator %q; 'oriel trace info' lists them", name)
		}
	}
	return nil
}

// ChooseSites shows only the calls from some sites. Each is a file and line, a file, or the name of a calling function.
func (v *View) ChooseSites(t *trace.Trace, names []string) error {
	for _, name := range names {
		before := len(v.Sites)
		for _, site := range t.Sites {
			if place := site.Place(); place != "" && (path.Base(name) == place || name == site.Function || site.File != "" && path.Base(name) == path.Base(site.File)) {
				v.Sites = append(v.Sites, place)
			}
		}
		if len(v.Sites) == before {
			return fault.Inputf("the trace has no call site %q; 'oriel trace report' lists them", name)
		}
	}
	return nil
}

func isFamily(name string) bool {
	for family := range trace.FamilyTask + 1 {
		if strings.EqualFold(name, family.String()) {
			return true
		}
	}
	return false
}
