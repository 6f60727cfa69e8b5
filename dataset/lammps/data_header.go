package lammps

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// dataHeader is what the lines before a data file's first section say.
type dataHeader struct {
	// counts holds the numbers that are followed by words such as "atoms" and "atom types".
	counts map[string]int
	cell   dataset.SimulationCell
	// step is that of the run, if write_data noted it.
	step    float64
	hasStep bool
}

var stepInTitle = regexp.MustCompile(`timestep = (\d+)`)

// isData reports whether a file is named like a data file, or has the header of one.
func isData(path string) bool {
	file, err := stream.Text(path)
	if err != nil {
		return false
	}
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	return extension == ".data" || extension == ".lmp" || file.Section(0, 16<<10).Scan(text.Mark{}, func(s *text.Scanner) error {
		h, _, _ := parseDataHeader(s) // a faulty one is reported when it is read
		if _, ok := h.counts["atoms"]; !ok {
			return errNoAtoms
		}
		return nil
	}) == nil
}

var errNoAtoms = errors.New(`its header has no line such as "1000 atoms"; it is truncated, or no LAMMPS data file`)

// content returns the next line that has more than a comment, and the comment.
func content(s *text.Scanner) (line, comment []byte, ok bool) {
	for {
		if line, ok = s.Content(); !ok {
			return nil, nil, false
		}
		if line, comment, _ = bytes.Cut(line, []byte{'#'}); len(line) > 0 {
			return line, comment, true
		}
	}
}

// section is the line that starts one, such as "Atoms # full".
type section struct{ name, comment string }

func newSection(line, comment []byte) section {
	return section{strings.Join(strings.Fields(string(line)), " "), strings.TrimSpace(string(comment))}
}

func startsSection(line []byte) bool { return line[0] >= 'A' && line[0] <= 'Z' }

// parseDataHeader also returns the first section, which has no name if there is none.
func parseDataHeader(s *text.Scanner) (h dataHeader, first section, err error) {
	h = dataHeader{counts: map[string]int{}, cell: dataset.BoxCell([3]float64{-0.5, -0.5, -0.5}, [3]float64{0.5, 0.5, 0.5})}
	title, _ := s.Line()
	if len(bytes.TrimSpace(title)) == 0 { // a blank title may be a stray line before the real one
		at := s.Mark()
		if title, _ = s.Content(); len(title) == 0 || title[0] >= '0' && title[0] <= '9' {
			title = nil
			s.MoveTo(at)
		}
	}
	if found := stepInTitle.FindSubmatch(title); found != nil {
		h.step, err = text.Float(found[1])
		h.hasStep = true
	}
	for line, comment, ok := content(s); ok && err == nil; line, comment, ok = content(s) {
		if startsSection(line) {
			first = newSection(line, comment)
			break
		}
		if err = h.parseLine(strings.Fields(string(line))); err != nil {
			return h, first, s.Errorf("%w", err)
		}
	}
	if _, ok := h.counts["atoms"]; !ok {
		err = errNoAtoms
	}
	return h, first, errors.Join(err, s.Err())
}

func (h *dataHeader) parseLine(words []string) (err error) {
	at := slices.IndexFunc(words, func(word string) bool { return word[0] >= 'a' && word[0] <= 'z' })
	if at < 1 {
		return fmt.Errorf("%.60q is no line of a data file's header", strings.Join(words, " "))
	}
	key, value := strings.Join(words[at:], " "), strings.Join(words[:at], " ")
	var v []float64
	switch key {
	case "xlo xhi", "ylo yhi", "zlo zhi":
		if v, err = text.Floats(key, value, 2); err == nil {
			axis := key[0] - 'x'
			h.cell.Origin[axis], h.cell.Edges[axis][axis] = v[0], v[1]-v[0]
		}
	case "xy xz yz":
		if v, err = text.Floats(key, value, 3); err == nil {
			h.cell.Edges[1][0], h.cell.Edges[2][0], h.cell.Edges[2][1] = v[0], v[1], v[2]
		}
	case "avec", "bvec", "cvec":
		if v, err = text.Floats(key, value, 3); err == nil {
			h.cell.Edges[key[0]-'a'] = [3]float64(v)
		}
	case "abc origin":
		if v, err = text.Floats(key, value, 3); err == nil {
			h.cell.Origin = [3]float64(v)
		}
	case "atoms":
		h.counts[key], err = text.Count("the number of atoms", value, dataset.MaxPiece)
	default:
		h.counts[key], _ = text.Count(key, value, 1<<50) // fixes add lines of their own
	}
	return err
}
