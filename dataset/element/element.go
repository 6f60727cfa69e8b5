// Package element holds what pictures need to know of the chemical elements. They go by their atomic numbers.
package element

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// Symbols lists the elements, from hydrogen.
var Symbols = strings.Fields(`H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr
	Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg
	Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og`)

type facts struct {
	mass, covalentRadius float64
	color                uint32
}

// known has the elements up to curium. The radii are those of Cordero and others (Dalton Transactions, 2008), in
// ångströms. The colours follow the convention of Corey, Pauling and Koltun, as chemists' programs have extended it.
var known = [...]facts{
	{1.008, 0.31, 0xf2f2f2}, {4.003, 0.28, 0xd9ffff}, // H
	{6.94, 1.28, 0xcc80ff}, {9.012, 0.96, 0xc2ff00}, {10.81, 0.84, 0xffb5b5}, {12.011, 0.76, 0x808080}, // Li
	{14.007, 0.71, 0x3a5ff0}, {15.999, 0.66, 0xe62e24}, {18.998, 0.57, 0x90e050}, {20.180, 0.58, 0xb3e3f5}, // N
	{22.990, 1.66, 0xab5cf2}, {24.305, 1.41, 0x8aff00}, {26.982, 1.21, 0xbfa6a6}, {28.085, 1.11, 0xf0c8a0}, // Na
	{30.974, 1.07, 0xff8000}, {32.06, 1.05, 0xf5e030}, {35.45, 1.02, 0x2fd52f}, {39.948, 1.06, 0x80d1e3}, // P
	{39.098, 2.03, 0x8f40d4}, {40.078, 1.76, 0x3dff00}, {44.956, 1.70, 0xe6e6e6}, {47.867, 1.60, 0xbfc2c7}, // K
	{50.942, 1.53, 0xa6a6ab}, {51.996, 1.39, 0x8a99c7}, {54.938, 1.39, 0x9c7ac7}, {55.845, 1.32, 0xe06633}, // V
	{58.933, 1.26, 0xf090a0}, {58.693, 1.24, 0x50d050}, {63.546, 1.32, 0xc88033}, {65.38, 1.22, 0x7d80b0}, // Co
	{69.723, 1.22, 0xc28f8f}, {72.630, 1.20, 0x668f8f}, {74.922, 1.19, 0xbd80e3}, {78.971, 1.20, 0xffa100}, // Ga
	{79.904, 1.20, 0xa62929}, {83.798, 1.16, 0x5cb8d1}, // Br
	{85.468, 2.20, 0x702eb0}, {87.62, 1.95, 0x00ff00}, {88.906, 1.90, 0x94ffff}, {91.224, 1.75, 0x94e0e0}, // Rb
	{92.906, 1.64, 0x73c2c9}, {95.95, 1.54, 0x54b5b5}, {97.907, 1.47, 0x3b9e9e}, {101.07, 1.46, 0x248f8f}, // Nb
	{102.906, 1.42, 0x0a7d8c}, {106.42, 1.39, 0x006985}, {107.868, 1.45, 0xc0c0c0}, {112.414, 1.44, 0xffd98f}, // Rh
	{114.818, 1.42, 0xa67573}, {118.710, 1.39, 0x668080}, {121.760, 1.39, 0x9e63b5}, {127.60, 1.38, 0xd47a00}, // In
	{126.904, 1.39, 0x940094}, {131.293, 1.40, 0x429eb0}, // I
	{132.905, 2.44, 0x57178f}, {137.327, 2.15, 0x00c900}, {138.905, 2.07, 0x70d4ff}, {140.116, 2.04, 0xffffc7}, // Cs
	{140.908, 2.03, 0xd9ffc7}, {144.242, 2.01, 0xc7ffc7}, {144.913, 1.99, 0xa3ffc7}, {150.36, 1.98, 0x8fffc7}, // Pr
	{151.964, 1.98, 0x61ffc7}, {157.25, 1.96, 0x45ffc7}, {158.925, 1.94, 0x30ffc7}, {162.500, 1.92, 0x1fffc7}, // Eu
	{164.930, 1.92, 0x00ff9c}, {167.259, 1.89, 0x00e675}, {168.934, 1.90, 0x00d452}, {173.045, 1.87, 0x00bf38}, // Ho
	{174.967, 1.87, 0x00ab24}, {178.49, 1.75, 0x4dc2ff}, {180.948, 1.70, 0x4da6ff}, {183.84, 1.62, 0x2194d6}, // Lu
	{186.207, 1.51, 0x267dab}, {190.23, 1.44, 0x266696}, {192.217, 1.41, 0x175487}, {195.084, 1.36, 0xd0d0e0}, // Re
	{196.967, 1.36, 0xffd123}, {200.592, 1.32, 0xb8b8d0}, {204.38, 1.45, 0xa6544d}, {207.2, 1.46, 0x575961}, // Au
	{208.980, 1.48, 0x9e4fb5}, {208.982, 1.40, 0xab5c00}, {209.987, 1.50, 0x754f45}, {222.018, 1.50, 0x428296}, // Bi
	{223.020, 2.60, 0x420066}, {226.025, 2.21, 0x007d00}, {227.028, 2.15, 0x70abfa}, {232.038, 2.06, 0x00baff}, // Fr
	{231.036, 2.00, 0x00a1ff}, {238.029, 1.96, 0x008fff}, {237.048, 1.90, 0x0080ff}, {244.064, 1.87, 0x006bff}, // Pa
	{243.061, 1.80, 0x545cf2}, {247.070, 1.69, 0x785ce3}, // Am
}

func factsOf(number int) facts {
	if number < 1 || number > len(known) {
		return facts{covalentRadius: known[5].covalentRadius}
	}
	return known[number-1]
}

// Mass returns an element's atomic weight in daltons, or 0 if it is not known.
func Mass(number int) float64 { return factsOf(number).mass }

// CovalentRadius returns an element's radius in ångströms. What is no known element gets that of carbon.
func CovalentRadius(number int) float64 { return factsOf(number).covalentRadius }

// Color returns an element's usual colour as 0xRRGGBB, if it has one.
func Color(number int) (rgb uint32, ok bool) {
	return factsOf(number).color, factsOf(number).color != 0
}

// OfMass returns the element that weighs so many daltons, or 0. Rounded masses, such as 16 for oxygen, will do.
func OfMass(mass float64) (number int) {
	nearest := 0.06
	for i, f := range known {
		if gap := math.Abs(f.mass - mass); gap < nearest {
			number, nearest = i+1, gap
		}
	}
	return number
}

// OfSymbol returns the element that has a symbol, in either case, or 0.
func OfSymbol(symbol string) int {
	return 1 + slices.IndexFunc(Symbols, func(s string) bool { return strings.EqualFold(s, symbol) })
}

// OfName returns the element of an atom that a force field or a crystal's site names, such as OW, HW1, C12, CL or Fe3+.
// It returns 0 for a name that starts with none.
func OfName(name string) int {
	if end := strings.IndexFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
		name = name[:end]
	}
	number := OfSymbol(name)
	// In capitals, CA is the carbon at the position α, and HO a hydrogen on an oxygen.
	isSite := len(name) > 1 && strings.ContainsRune("HCNOSP", rune(name[0])) && (name == strings.ToUpper(name) || number == 0 && len(name) == 2)
	if isSite && !slices.Contains([]string{"CL", "NA", "SI", "CU", "NI"}, name) && len(name) <= 3 {
		return OfSymbol(name[:1])
	}
	return number
}
