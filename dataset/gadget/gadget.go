// Package gadget reads the snapshots of Gadget and of the codes that write as it does, such as Arepo, GIZMO and SWIFT.
package gadget

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/combine"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
	"github.com/oriel-hpc/oriel/dataset/internal/parallel"
)

// Format reads a snapshot, given any of its files or their folder.
var Format = &container.Format{Claims: claims, Steps: steps, Open: open}

// Magic matches the start of HDF5, and of the binary formats 1 and 2 in either byte order.
var Magic = regexp.MustCompile(`^(.HDF|\x00\x01\x00\x00|\x00\x00\x01\x00|....HEAD)`)

// part is one file of a snapshot.
type part struct {
	path string
	// counts has the particles of each type in this file, totals those in all files, and masses the mass of a type
	// whose particles are all alike.
	counts, totals []int
	masses         []float64
	files          int
	time           float64
	box            [3]float64
	lengthUnits    string
	// blocks returns the arrays of a type that has particles here.
	blocks func(kind int) ([]block, error)
}

// block is an array, under the name that it has in HDF5.
type block struct {
	name string
	dataset.Column
}

const (
	positionsName = "Coordinates"
	massesName    = "Masses"
	idsName       = "ParticleIDs"
)

// firstFile returns a path that is a file, or the first file in a snapshot's folder.
func firstFile(path string) string {
	if !strings.HasPrefix(filepath.Base(path), "snap") {
		return path
	}
	entries, _ := os.ReadDir(path) // a file has none
	for _, entry := range entries {
		if match := numbered.FindStringSubmatch(entry.Name()); match != nil && match[2] == "0" {
			return filepath.Join(path, entry.Name())
		}
	}
	return path
}

func claims(path string) bool {
	path = firstFile(path)
	_, _, err := startBinary(path)
	return err == nil || isHDF5Snapshot(path)
}

func openPart(path string) (*part, error) {
	read := readBinary
	if h5.Is(path) {
		read = readHDF5
	}
	p, err := read(path)
	if err == nil && slices.ContainsFunc(p.counts, func(n int) bool { return n < 0 || n > dataset.MaxPiece }) {
		err = fmt.Errorf("its numbers of particles, %v, are outside the limits of 0 to %d in a file", p.counts, dataset.MaxPiece)
	}
	return p, dataset.Blame(path, err)
}

var numbered = regexp.MustCompile(`^(.*\.)(\d+)(\.hdf5|\.h5)?$`)

// filesOf returns the file that is named, and the paths of all the files of its snapshot.
func filesOf(path string) (named *part, paths []string, err error) {
	path = firstFile(path)
	if named, err = openPart(path); err != nil {
		return nil, nil, err
	}
	match := numbered.FindStringSubmatch(path)
	if named.files <= 1 || match == nil && slices.Equal(named.counts, named.totals) { // files that have been joined may still be counted
		return named, []string{path}, nil
	}
	if match == nil {
		return nil, nil, fmt.Errorf("it is one of %d files of a snapshot, but the others cannot be found; name them like snap_010.0.hdf5 and snap_010.1.hdf5", named.files)
	}
	for i := range named.files {
		paths = append(paths, match[1]+strconv.Itoa(i)+match[3])
		if _, err := os.Stat(paths[i]); err != nil {
			return nil, nil, fmt.Errorf("it is one of %d files of a snapshot, but %s is missing", named.files, paths[i])
		}
	}
	return named, paths, nil
}

// steps names the files of the only step, so that a glob which matches them all gives it once.
func steps(path string, _ dataset.Choice) ([]container.Step, error) {
	named, paths, err := filesOf(path)
	if err != nil {
		return nil, err
	}
	return []container.Step{{Time: named.time, HasTime: true, Files: paths}}, nil
}

func openParts(path string) ([]*part, error) {
	named, paths, err := filesOf(path)
	if err != nil || len(paths) == 1 {
		return []*part{named}, err
	}
	parts := make([]*part, len(paths))
	return parts, parallel.Each(len(parts), func(i int) (err error) {
		if parts[i], err = openPart(paths[i]); err == nil && (parts[i].time != named.time || len(parts[i].counts) != len(named.counts)) {
			err = fmt.Errorf("%s is not of the same snapshot: its time is %g, not %g", paths[i], parts[i].time, named.time)
		}
		return err
	})
}

func open(path, _ string, choice dataset.Choice) (*dataset.Data, error) {
	parts, err := openParts(path)
	if err != nil {
		return nil, err
	}
	items, all, err := typesOf(parts)
	if err != nil {
		return nil, err
	}
	if items, err = choice.Resolve(items); err != nil {
		return nil, err
	}
	var chosen []*dataset.Data
	for _, i := range dataset.Chosen(items) {
		chosen = append(chosen, all[i])
	}
	d, err := combine.Parts(chosen)
	if err != nil {
		return nil, err
	}
	first := parts[0]
	d.Contents, d.Time, d.HasTime, d.LengthUnits = items, first.time, true, [3]string{first.lengthUnits, first.lengthUnits, first.lengthUnits}
	for _, p := range parts {
		if p.path != path {
			d.Files = append(d.Files, p.path)
		}
	}
	return d, setCell(d, first.box)
}

// usualUses are what Gadget's types stand for in most runs. Codes differ in what they make of the others.
var usualUses = map[int]string{0: "/gas", 1: "/dark_matter", 4: "/stars", 5: "/black_holes"}

// typesOf describes the types that have particles. They are joined only if the user asks, so all but the first are extra.
func typesOf(parts []*part) (items []dataset.Item, all []*dataset.Data, err error) {
	for kind := range parts[0].counts {
		d, err := openType(parts, kind)
		if err != nil {
			return nil, nil, err
		}
		if d == nil {
			continue
		}
		item := dataset.Item{
			Name: fmt.Sprint("PartType", kind, usualUses[kind]), Kind: dataset.KindParticles,
			About: fmt.Sprint(d.Total().Points, " particles"), Group: "snapshot", Extra: len(items) > 0,
		}
		for _, a := range d.Arrays {
			item.Arrays = append(item.Arrays, a.Name)
		}
		items, all = append(items, item), append(all, d)
	}
	if len(items) == 0 {
		return nil, nil, errors.New("it has nothing to draw: no type of particles has Coordinates")
	}
	return items, all, nil
}

// openType returns nil for a type that has no particles, or none with positions, as Arepo's tracers.
func openType(parts []*part, kind int) (*dataset.Data, error) {
	d := &dataset.Data{Header: dataset.Header{Kind: dataset.KindParticles}}
	for _, p := range parts {
		if p.counts[kind] == 0 {
			continue
		}
		if len(d.Pieces) == 0 {
			content, arrays, err := p.content(kind)
			if content == nil {
				return nil, err
			}
			d.Arrays = arrays
		}
		want := d.Arrays
		d.Sizes = append(d.Sizes, dataset.Size{Points: p.counts[kind]})
		d.Pieces = append(d.Pieces, dataset.Piece{Load: sync.OnceValues(func() (*dataset.Content, error) {
			content, have, err := p.content(kind)
			if content == nil {
				return nil, dataset.Blame(p.path, cmp.Or(err, fmt.Errorf("PartType%d has no %s", kind, positionsName)))
			}
			content.Columns, err = combine.Columns(content.Columns, have, want)
			return content, dataset.Blame(p.path, err)
		})})
	}
	if len(d.Pieces) == 0 {
		return nil, nil
	}
	return d, nil
}

// content returns nil if the type has no positions.
func (p *part) content(kind int) (content *dataset.Content, arrays []dataset.Array, err error) {
	blocks, err := p.blocks(kind)
	at := slices.IndexFunc(blocks, func(b block) bool { return b.name == positionsName })
	if err != nil || at < 0 {
		return nil, nil, dataset.Blame(p.path, err)
	}
	if blocks[at].Components > 3 || len(blocks) > dataset.MaxArrays {
		return nil, nil, fmt.Errorf("PartType%d has %d coordinates and %d arrays, which passes the limits", kind, blocks[at].Components, len(blocks))
	}
	content = &dataset.Content{Points: columns.InSpace(blocks[at].Column, p.counts[kind])}
	blocks = slices.Delete(blocks, at, at+1)
	slices.SortStableFunc(blocks, func(a, b block) int { return interest(b.name) - interest(a.name) })
	if kind < len(p.masses) && p.masses[kind] != 0 && !slices.ContainsFunc(blocks, func(b block) bool { return b.name == massesName }) {
		blocks = append(blocks, block{massesName, columns.Constant(p.masses[kind])})
	}
	for _, b := range append(blocks, block{"PartType", columns.Constant(float64(kind))}) {
		content.Columns, arrays = append(content.Columns, b.Column), append(arrays, b.Describe(b.name, dataset.OnPoints))
	}
	return content, arrays, nil
}

// interest orders the arrays, since the first is shown by default.
func interest(name string) int {
	return map[string]int{"Density": 3, "Densities": 3, "SubfindDensity": 2, "Velocities": 1, "Velocity": 1, idsName: -1}[name]
}

// setCell gives the data its periodic box. An isolated system states one too, but lies about the origin, and so mostly outside.
func setCell(d *dataset.Data, box [3]float64) error {
	const sampled = 64
	cell, outside := dataset.BoxCell([3]float64{}, box), 0
	count := min(sampled, d.Sizes[0].Points)
	err := d.ReadPoints(0, 0, count, func(_ int, xyz []float64) {
		for i, v := range xyz {
			if size := box[i%3]; v < -1e-3*size || v > 1.001*size {
				outside++
			}
		}
	})
	if !cell.IsPlaceholder() && outside <= count/8 {
		d.Cell = &cell
	}
	return err
}
