package lammps

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/element"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/table"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// DataFormat reads the atoms and bonds of the files that read_data takes and write_data gives.
var DataFormat = container.Format{Claims: isData, Open: openData}

// pieceAtoms is the size of the pieces that the atoms and the bonds are cut into, so that ranks can share their parsing.
const pieceAtoms = dataset.BondsPerPiece

// dataFile is what one pass over a data file finds.
type dataFile struct {
	dataHeader
	file                     stream.Source
	atoms, velocities, bonds rowSection
	style, assumed           string
	// types holds the number of each type's label, and labels the other way round.
	types  map[string]int
	labels map[int]string
	masses map[int]float64
	// byID remembers the velocities if they are in another order than the atoms.
	byID recent.Memo
}

// rowSection says where a section with a row for each atom or bond lies.
type rowSection struct {
	comment string
	// starts holds the place before each piece, and sample the words of the first rows.
	starts []text.Mark
	sample [][]string
	// order is a hash of the atoms' ids.
	order uint64
	names []string
}

var (
	dataFiles = recent.Files[*dataFile]{Most: 8}
	orderSeed = maphash.MakeSeed()
)

func openData(path, _ string, choice dataset.Choice) (*dataset.Data, error) {
	if _, err := choice.Resolve(nil); err != nil {
		return nil, err
	}
	f, err := dataFiles.Get(path, func() (*dataFile, error) { return indexData(path) })
	if err != nil {
		return nil, err
	}
	return f.describe()
}

func indexData(path string) (f *dataFile, err error) {
	f = &dataFile{types: map[string]int{}, labels: map[int]string{}, masses: map[int]float64{}}
	if f.file, err = stream.Text(path); err != nil {
		return nil, err
	}
	err = f.file.Scan(text.Mark{}, func(s *text.Scanner) (err error) {
		var next section
		f.dataHeader, next, err = parseDataHeader(s)
		for err == nil && next.name != "" {
			next, err = f.readSection(s, next)
		}
		if err == nil && f.atoms.starts == nil && f.counts["atoms"] > 0 {
			err = s.Ended("the Atoms section")
		}
		return cmp.Or(err, s.Err())
	})
	if err != nil || f.counts["atoms"] == 0 {
		return f, err
	}
	if f.style = statedStyle(f.atoms.comment); f.style == "" {
		if f.style, f.assumed, err = f.guessStyle(f.atoms.sample); err != nil {
			return nil, err
		}
	}
	if f.velocities.starts != nil {
		f.velocities.names = padded(strings.Fields("id vx vy vz "+spinColumns[f.style]), max(len(f.velocities.sample[0]), 4), "velocity_column")
	}
	f.atoms.names, err = atomColumns(f.style, len(f.atoms.sample[0]))
	return f, err
}

// readSection passes over a section, and returns the next.
func (f *dataFile) readSection(s *text.Scanner, this section) (next section, err error) {
	perAtom := this.name == "Atoms" || this.name == "Velocities"
	switch this.name {
	case "Atoms":
		f.atoms, err = f.passRows(s, this, "atoms")
	case "Velocities":
		f.velocities, err = f.passRows(s, this, "atoms")
	case "Bonds":
		f.bonds, err = f.passRows(s, this, "bonds")
	}
	for rows := 0; err == nil; rows++ {
		line, comment, ok := content(s)
		// A row of masses may start with a type's label, and so with a capital.
		isMass := ok && this.name == "Masses" && rows < f.counts["atom types"] && f.types[string(text.Nth(line, 0))] > 0
		switch {
		case !ok:
			return section{}, nil
		case startsSection(line) && !isMass:
			return newSection(line, comment), nil
		case perAtom:
			err = fmt.Errorf("the %s section has more rows than the header's %d atoms", this.name, f.counts["atoms"])
		case this.name == "Masses":
			err = f.addMass(line)
		case this.name == "Atom Type Labels":
			var number int
			number, err = text.Count("the type", string(text.Nth(line, 0)), dataset.MaxPiece)
			f.types[string(text.Nth(line, 1))], f.labels[number] = number, string(text.Nth(line, 1))
		}
		if err != nil {
			err = s.Errorf("%w", err)
		}
	}
	return section{}, err
}

func (f *dataFile) addMass(line []byte) error {
	number, err := f.typeOf(text.Nth(line, 0))
	if err == nil {
		f.masses[int(number)], err = text.Float(text.Nth(line, 1))
	}
	return err
}

// typeOf parses the number or the label of a type.
func (f *dataFile) typeOf(word []byte) (float64, error) {
	if number := f.types[string(word)]; number > 0 {
		return float64(number), nil
	}
	number, err := text.Float(word)
	if err != nil {
		return 0, fmt.Errorf("%.40q is neither the number of a type nor among the Atom Type Labels", word)
	}
	return number, nil
}

// passRows passes over a row for each of the things that the header counts.
func (f *dataFile) passRows(s *text.Scanner, this section, things string) (found rowSection, err error) {
	const sampleRows = 1000
	count := f.counts[things]
	var order maphash.Hash
	order.SetSeed(orderSeed)
	for i := range count {
		if i%pieceAtoms == 0 {
			found.starts = append(found.starts, s.Mark())
		}
		row, _, ok := content(s)
		if !ok {
			return found, s.Ended(fmt.Sprintf("row %d of %d of the %s section", i+1, count, this.name))
		}
		if startsSection(row) {
			return found, s.Errorf("the %s section has %d rows, but the header has %d %s", this.name, i, count, things)
		}
		if i < sampleRows {
			found.sample = append(found.sample, strings.Fields(string(row)))
		}
		_, _ = order.Write(row[:min(text.WordEnd(row, 0)+1, len(row))]) // it never fails
	}
	if count > 0 && len(found.sample[0]) > dataset.MaxArrays/2 {
		err = fmt.Errorf("the columns of the %s section pass the limit of %d", this.name, dataset.MaxArrays/2)
	}
	found.comment, found.order = this.comment, order.Sum64()
	return found, err
}

func (f *dataFile) describe() (*dataset.Data, error) {
	d := &dataset.Data{Header: dataset.Header{Kind: dataset.KindParticles, Time: f.step, HasTime: f.hasStep, TimeIsStep: f.hasStep, Assumed: f.assumed}}
	if !f.cell.IsPlaceholder() {
		d.Cell = &f.cell
	}
	add := func(name string) {
		d.Arrays = append(d.Arrays, dataset.Array{Name: name, Association: dataset.OnPoints, Type: cmp.Or(integers[name], dataset.Float64), Components: 1})
	}
	// Labels come before the types, since the first of them colours the atoms.
	labels := table.NewLabels(nil)
	for number := range min(f.counts["atom types"], len(f.labels)) {
		if err := labels.Add([]byte(f.labels[number+1])); err != nil {
			return nil, err
		}
	}
	if len(f.labels) > 0 {
		d.Arrays = []dataset.Array{{Name: "typelabel", Association: dataset.OnPoints, Type: dataset.Uint16, Components: 1, Labels: labels.All()}}
	}
	for _, name := range slices.Concat(f.atoms.names, f.velocities.names[min(len(f.velocities.names), 1):]) {
		if name != "x" && name != "y" && name != "z" {
			add(name)
		}
	}
	if len(f.masses) > 0 && f.atoms.names != nil && !slices.Contains(f.atoms.names, "mass") {
		add("mass")
	}
	if f.describeBonds(d); f.elementsByMass() != nil {
		d.Arrays = append(d.Arrays, dataset.Array{Name: "element", Association: dataset.OnPoints, Type: dataset.Uint16, Components: 1, Labels: element.Symbols})
	}
	for piece := range f.atoms.starts {
		count := min(pieceAtoms, f.counts["atoms"]-piece*pieceAtoms)
		load := func() (*dataset.Content, error) {
			content, err := f.load(piece, count, d.Arrays, labels)
			return content, stream.Blame(f.file.Path, err)
		}
		d.Sizes = append(d.Sizes, dataset.Size{Points: count})
		d.Pieces = append(d.Pieces, dataset.Piece{Load: table.Cached(count*(3+len(d.Arrays))*dataset.Float64.Size(), load)})
	}
	if d.Pieces == nil {
		d.Sizes, d.Pieces = []dataset.Size{{}}, []dataset.Piece{{Load: dataset.Ready(&dataset.Content{Points: dataset.Memory([]float64{}, 3)})}}
		d.Arrays = nil
	}
	return d, nil
}

func (f *dataFile) load(piece, count int, arrays []dataset.Array, labels *table.Labels) (*dataset.Content, error) {
	values, err := f.parseRows(&f.atoms, piece, count)
	if err != nil {
		return nil, err
	}
	if err := f.addVelocities(values, piece, count); err != nil {
		return nil, err
	}
	positions := make([]float64, 0, 3*count)
	for i, x, y, z := 0, values["x"], values["y"], values["z"]; i < count; i++ {
		positions = append(positions, x[i], y[i], z[i])
	}
	content := &dataset.Content{Points: dataset.Memory(positions, 3)}
	content.Points.Source = f.file.Path
	for _, a := range arrays {
		column := values[a.Name]
		if column == nil {
			column = byType(values["type"], f.valuesByType(a.Name, labels))
		}
		content.Columns = append(content.Columns, dataset.Memory(column, 1))
	}
	return content, nil
}

// valuesByType returns what each type has of an array that the atoms' rows lack. A type without an entry has 0.
func (f *dataFile) valuesByType(array string, labels *table.Labels) map[int]float64 {
	switch array {
	case "mass":
		return f.masses
	case "element":
		return f.elementsByMass()
	}
	codes := map[int]float64{}
	for number, label := range f.labels {
		codes[number], _ = labels.Code([]byte(label))
	}
	return codes
}

func byType(types []float64, values map[int]float64) []float64 {
	var first [256]float64 // most files have fewer types, and are spared the map
	for number := range first {
		first[number] = values[number]
	}
	column := make([]float64, len(types))
	for i, number := range types {
		if number >= 0 && number < float64(len(first)) {
			column[i] = first[int(number)]
		} else {
			column[i] = values[int(number)]
		}
	}
	return column
}

// parseRows returns the columns, by name, of so many rows from the start of a piece.
func (f *dataFile) parseRows(rows *rowSection, piece, count int) (map[string][]float64, error) {
	columns := make([][]float64, len(rows.names))
	for i := range columns {
		columns[i] = make([]float64, 0, min(count, pieceAtoms))
	}
	err := f.file.Scan(rows.starts[piece], func(s *text.Scanner) error {
		for range count {
			row, _, ok := content(s)
			if !ok {
				return s.Ended("the last atom")
			}
			if err := f.parseRow(row, rows.names, columns); err != nil {
				return s.Errorf("%w", err)
			}
		}
		return nil
	})
	named := map[string][]float64{}
	for i, name := range rows.names {
		named[name] = columns[i]
	}
	return named, err
}

func (f *dataFile) parseRow(row []byte, names []string, columns [][]float64) error {
	at, found := 0, 0
	for ; at < len(row) && found < len(names); found++ {
		value, end, err := text.Number(row, at)
		if err != nil && names[found] == "type" {
			value, err = f.typeOf(row[at:end])
		}
		if err != nil {
			return err
		}
		columns[found], at = append(columns[found], value), text.SkipSpace(row, end)
	}
	if found < len(names) || at < len(row) {
		return fmt.Errorf("an atom needs %d values, but the line has %d; the file is truncated or corrupt", len(names), len(text.Split(nil, row)))
	}
	return nil
}

// addVelocities reads only the piece's own if they are in the order of the atoms, as write_data has them.
func (f *dataFile) addVelocities(values map[string][]float64, piece, count int) error {
	if f.velocities.starts == nil {
		return nil
	}
	if f.velocities.order == f.atoms.order {
		own, err := f.parseRows(&f.velocities, piece, count)
		for name, column := range own {
			values[name] = column
		}
		return err
	}
	all, err := recent.Once(&f.byID, 0, f.readAllVelocities)
	if err != nil {
		return err
	}
	for _, id := range values["id"] {
		row, ok := all.rows[id]
		if !ok {
			return fmt.Errorf("the Velocities section lacks atom %.0f", id)
		}
		for _, name := range f.velocities.names[1:] {
			values[name] = append(values[name], all.columns[name][row])
		}
	}
	return nil
}

// velocitiesByID is a whole section, with the row of each atom.
type velocitiesByID struct {
	columns map[string][]float64
	rows    map[float64]int32
}

func (f *dataFile) readAllVelocities() (all velocitiesByID, err error) {
	all.columns, err = f.parseRows(&f.velocities, 0, f.counts["atoms"])
	all.rows = make(map[float64]int32, len(all.columns["id"]))
	for row, id := range all.columns["id"] {
		all.rows[id] = int32(row)
	}
	return all, err
}
