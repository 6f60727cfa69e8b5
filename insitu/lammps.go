package insitu

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/element"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/preload"
)

//go:embed lammps/*.[ch] oriel/*.[ch]
var couplerSource embed.FS

var coupler = preload.Library{Name: "coupler for LAMMPS", File: "liboriel-lammps.so", Variable: "ORIEL_LAMMPS", Source: couplerSource}

// LAMMPS says how to couple an unmodified LAMMPS. The folder lammps has the library that does it.
type LAMMPS struct {
	// Command starts LAMMPS, perhaps through a launcher.
	Command []string
	// Name is that of the address file. By default it follows the script's.
	Name string
	// Ranges are each NAME=LOW:HIGH, for a variable whose default range does not suit.
	Ranges []string
	// Elements has the symbol of each atom type in turn, where the script does not tell.
	Elements []string
}

var (
	plainName = regexp.MustCompile(`^[\w.+-]{1,48}$`)
	rangeText = regexp.MustCompile(`^(\w{1,63})=([^:]+):([^:]+)$`)
)

// name takes melt from in.melt, melt.in or melt.lmp.
func (l LAMMPS) name() string {
	name := strings.TrimSuffix(l.Name, addressExtension)
	if at := slices.IndexFunc(l.Command, func(word string) bool { return word == "-in" || word == "-i" }); name == "" && at >= 0 && at+1 < len(l.Command) {
		script := filepath.Base(l.Command[at+1])
		stem, isPrefixed := strings.CutPrefix(script, "in.")
		if !isPrefixed {
			stem = strings.TrimSuffix(script, filepath.Ext(script))
		}
		name = plainName.FindString(stem)
	}
	return cmp.Or(name, "lammps")
}

// Address returns the address file that LAMMPS will write, unless that is taken.
func (l LAMMPS) Address() string {
	return cmp.Or(os.Getenv("ORIEL_ADDRESS"), l.name()+addressExtension)
}

// Env returns the variables with which the command is coupled. It may first have to build the library.
func (l LAMMPS) Env(ctx context.Context) ([]string, error) {
	settings, err := l.settings()
	if err != nil {
		return nil, err
	}
	built, err := coupler.Find(ctx)
	if err != nil {
		return nil, err
	}
	return built.Env(strings.Join(settings, "\t"), l.Command), nil
}

// settings returns what lammps/support.c reads.
func (l LAMMPS) settings() (settings []string, err error) {
	if !plainName.MatchString(l.name()) {
		return nil, fault.Inputf("the name %q is not up to 48 letters, digits, dots and dashes; for another folder, set ORIEL_ADDRESS", l.Name)
	}
	var steered, masses []string
	for _, text := range l.Ranges {
		name, low, high, err := parseRange(text)
		if err != nil {
			return nil, err
		}
		steered, settings = append(steered, name), append(settings, fmt.Sprintf("range.%s=%v %v", name, low, high))
	}
	for _, symbol := range l.Elements {
		if element.OfSymbol(symbol) == 0 {
			return nil, fault.Inputf("%q is not the symbol of an element; give one for each atom type, as in Si,C", symbol)
		}
	}
	for number := 1; element.Mass(number) > 0; number++ {
		masses = append(masses, fmt.Sprint(element.Mass(number)))
	}
	for _, name := range []string{"ORIEL_LISTEN", "ORIEL_WAIT", "ORIEL_CLIENTS", "ORIEL_ADDRESS", "ORIEL_BUFFER_MIB"} {
		if value := os.Getenv(name); value != "" {
			settings = append(settings, name+"="+value)
		}
	}
	return append(settings, "name="+l.name(), "ranges="+strings.Join(steered, " "), "elements="+strings.Join(l.Elements, " "),
		"symbols="+strings.Join(element.Symbols, " "), "masses="+strings.Join(masses, " ")), nil
}

func parseRange(text string) (name string, low, high float64, err error) {
	if parts := rangeText.FindStringSubmatch(text); parts != nil {
		low, lowErr := strconv.ParseFloat(parts[2], 64)
		high, highErr := strconv.ParseFloat(parts[3], 64)
		if lowErr == nil && highErr == nil && low < high && !math.IsInf(high-low, 0) {
			return parts[1], low, high, nil
		}
	}
	return "", 0, 0, fault.Inputf("%q is not a variable with a rising range; write it as in T=0.5:3", text)
}
