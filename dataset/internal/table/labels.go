package table

import (
	"fmt"
	"slices"
	"strings"
)

const maxLabels = 4096

var elements = strings.Fields(`H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr
	Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg
	Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og`)

// Labels numbers names from 1: the elements first, and others as they are met.
type Labels struct {
	all   []string
	codes map[string]int
}

// NewLabels starts with the elements, and the others that have been met.
func NewLabels(others []string) *Labels {
	l := &Labels{all: slices.Concat(elements, others), codes: map[string]int{}}
	for i, name := range l.all {
		l.codes[name] = i + 1
	}
	return l
}

// Others returns the names that are not elements.
func (l *Labels) Others() []string { return slices.Clip(l.all[len(elements):]) }

// All returns every name, for [dataset.Array.Labels].
func (l *Labels) All() []string { return l.all }

// Add numbers a name, unless it has been met.
func (l *Labels) Add(name []byte) error {
	if l.codes[string(name)] > 0 {
		return nil
	}
	if len(l.all) >= len(elements)+maxLabels {
		return fmt.Errorf("the kinds of particle pass the limit of %d names", maxLabels)
	}
	l.all = append(l.all, string(name))
	l.codes[string(name)] = len(l.all)
	return nil
}

// Code returns the number of a name that has been added.
func (l *Labels) Code(name []byte) (float64, error) {
	if code := l.codes[string(name)]; code > 0 {
		return float64(code), nil
	}
	return 0, fmt.Errorf("the file has changed since it was opened: %.40q is new", name)
}
