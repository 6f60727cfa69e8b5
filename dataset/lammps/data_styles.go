package lammps

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// atomStyles holds the columns of the Atoms section, by the names that a dump gives them.
var atomStyles = map[string]string{
	"amoeba": "id mol type q x y z", "angle": "id mol type x y z", "atomic": "id type x y z", "body": "id type bodyflag mass x y z",
	"bond": "id mol type x y z", "bpm/sphere": "id mol type diameter density x y z", "charge": "id type q x y z",
	"dielectric": "id mol type q x y z mux muy muz area ed em epsilon curvature", "dipole": "id type q x y z mux muy muz",
	"dpd": "id type theta x y z", "edpd": "id type temp cv x y z", "electron": "id type q espin eradius x y z",
	"ellipsoid": "id type ellipsoidflag density x y z", "full": "id mol type q x y z", "line": "id mol type lineflag density x y z",
	"mdpd": "id type rho x y z", "meso": "id type rho esph cv x y z", "molecular": "id mol type x y z", "oxdna": "id type x y z",
	"peri": "id type volume density x y z", "rheo": "id type status rho x y z", "rheo/thermal": "id type status rho energy x y z",
	"smd": "id type mol volume mass kradius cradius x0 y0 z0 x y z", "sph": "id type rho esph cv x y z",
	"sphere": "id type diameter density x y z", "spin": "id type x y z spx spy spz sp", "template": "id mol molindex molatom type x y z",
	"tri": "id mol type triangleflag density x y z", "wavepacket": "id type q espin eradius etag cs_re cs_im x y z",
	"hybrid": "id type x y z", "tdpd": "id type x y z",
}

// spinColumns holds the columns that follow vx, vy and vz in the Velocities section.
var spinColumns = map[string]string{
	"sphere": "omegax omegay omegaz", "bpm/sphere": "omegax omegay omegaz", "line": "omegax omegay omegaz",
	"ellipsoid": "angmomx angmomy angmomz", "body": "angmomx angmomy angmomz", "electron": "ervel", "wavepacket": "ervel",
}

var imageFlags = []string{"ix", "iy", "iz"}

// statedStyle returns the style that the comment of the Atoms section names, or nothing.
func statedStyle(comment string) string {
	style := strings.TrimSuffix(string(text.Nth([]byte(comment), 0)), "/kk")
	if atomStyles[style] == "" {
		return ""
	}
	return style
}

// padded names the columns up to a width that have no name.
func padded(names []string, width int, prefix string) []string {
	for len(names) < width {
		names = append(names, prefix+strconv.Itoa(len(names)+1))
	}
	return names[:width]
}

// atomColumns names the columns of rows that have so many.
func atomColumns(style string, width int) ([]string, error) {
	names := strings.Fields(atomStyles[style])
	switch {
	case width == len(names):
		return names, nil
	case width > len(names) && (style == "hybrid" || style == "tdpd"): // the file does not say what follows
		return padded(names, width, "column"), nil
	case width == len(names)+len(imageFlags):
		return append(names, imageFlags...), nil
	}
	return nil, fmt.Errorf("atoms of the style %s have %d values, or %d with image flags, but these have %d", style, len(names), len(names)+len(imageFlags), width)
}

// guessStyle goes by the first rows of atoms. The usual styles of one width agree in where the position is, so a
// wrong guess only misnames the other columns. If more than one fits, it also returns what to tell the user.
func (f *dataFile) guessStyle(rows [][]string) (style, assumed string, err error) {
	const remedy = `name the style on the section's first line, as in "Atoms # full"`
	styles := []string{"atomic", "molecular", "charge", "full", "sphere"}
	styles = slices.DeleteFunc(styles, func(style string) bool {
		names, err := atomColumns(style, len(rows[0]))
		needsMolecules := f.counts["bonds"] > 0 && !slices.Contains(names, "mol")
		return err != nil || needsMolecules || slices.ContainsFunc(rows, func(row []string) bool { return !f.fits(names, row) })
	})
	switch len(styles) {
	case 0:
		return "", "", fmt.Errorf("its atoms have %d values, which fit none of the usual styles; %s", len(rows[0]), remedy)
	case 1:
		return styles[0], "", nil
	}
	return styles[0], fmt.Sprintf("its atoms are taken to be of the style %s; for %s, %s", styles[0], styles[1], remedy), nil
}

func (f *dataFile) fits(names, row []string) bool {
	for i, name := range names[:min(len(names), len(row))] {
		value, err := strconv.Atoi(row[i])
		if name == "type" && f.types[row[i]] > 0 {
			continue
		}
		if integers[name] != "" && err != nil || name == "type" && (value < 1 || value > max(f.counts["atom types"], 1)) {
			return false
		}
	}
	return true
}
