package amrex

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// maxIndex bounds a cell's index, so that sums of them cannot overflow.
const maxIndex = 1 << 40

// words reads AMReX's headers, in which brackets and commas part numbers as spaces do. It keeps the first error and gives
// the least allowed value after it, so a parser checks only in loops whose length the text states.
type words struct {
	// lines is nil if rest is all that there is.
	lines *text.Scanner
	// rest is what is left of the current line.
	rest []byte
	err  error
}

// readText gives a text file to a parser.
func readText(path string, parse func(*words)) error {
	file, err := stream.File(path)
	if err != nil {
		return err
	}
	return stream.Blame(path, file.Scan(text.Mark{}, func(s *text.Scanner) error {
		w := words{lines: s}
		parse(&w)
		return w.err
	}))
}

func (w *words) fail(format string, args ...any) {
	if w.err == nil && w.lines == nil {
		w.err = fmt.Errorf(format, args...)
	} else if w.err == nil {
		w.err = w.lines.Errorf(format, args...)
	}
}

func isSeparator(c byte) bool { return c <= ' ' || c == '(' || c == ')' || c == ',' }

// nextLine drops the rest of this line, and moves to the next that is not blank.
func (w *words) nextLine(what string) (found bool) {
	if w.rest = nil; w.err != nil || w.lines == nil {
		return false
	}
	if w.rest, found = w.lines.Content(); !found {
		w.err = w.lines.Ended(what)
	}
	return found
}

// line returns the whole of the next line that is not blank.
func (w *words) line(what string) string {
	w.nextLine(what)
	line := string(w.rest)
	w.rest = nil
	return line
}

// skipTo moves to the next line that starts with a prefix.
func (w *words) skipTo(prefix, what string) {
	for w.nextLine(what) {
		if bytes.HasPrefix(w.rest, []byte(prefix)) {
			return
		}
	}
}

// moreOnLine reports whether another word follows on the current line.
func (w *words) moreOnLine() bool {
	for len(w.rest) > 0 && isSeparator(w.rest[0]) {
		w.rest = w.rest[1:]
	}
	return len(w.rest) > 0 && w.err == nil
}

func (w *words) word(what string) []byte {
	for !w.moreOnLine() {
		if !w.nextLine(what) {
			return nil
		}
	}
	end := 0
	for end < len(w.rest) && !isSeparator(w.rest[end]) {
		end++
	}
	word := w.rest[:end]
	w.rest = w.rest[end:]
	return word
}

func (w *words) integer(what string, lo, hi int) int {
	word := w.word(what)
	n, err := strconv.Atoi(string(word))
	if err != nil || n < lo || n > hi {
		w.fail("%s is %.40q, and not a whole number from %d to %d", what, string(word), lo, hi)
		return lo
	}
	return n
}

func (w *words) float(what string) float64 {
	word := w.word(what)
	v, err := text.Float(word)
	if err != nil || v-v != 0 {
		w.fail("%s is %.40q, and not a finite number", what, string(word))
		return 0
	}
	return v
}

// names reads a count, and then that many lines.
func (w *words) names(what string) []string {
	names := make([]string, w.integer("the number of "+what, 0, dataset.MaxArrays))
	for i := range names {
		names[i] = w.line("the names of " + what)
	}
	return names
}

// box reads a box such as ((0,0) (15,15) (0,0)): its first and last samples, and the axes along which those are nodes.
func (w *words) box(dimensions int) (box dataset.Box, nodal [3]int) {
	var corners [2][3]int
	for k := range corners {
		for a := range dimensions {
			corners[k][a] = w.integer("a corner of a box", -maxIndex, maxIndex)
		}
	}
	for a := range dimensions {
		nodal[a] = w.integer("the centring of a box", 0, 1)
	}
	return dataset.Box{Min: corners[0], Max: corners[1]}.Grow(0, 1), nodal
}

// number is how real numbers are stored.
type number struct {
	kind      dataset.Type
	bigEndian bool
}

// number reads a description such as ((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1))): the bits of a real
// number, and then the order of its bytes.
func (w *words) number() number {
	var bits, order [8]int
	for _, list := range []*[8]int{&bits, &order} {
		for i := range w.integer("the length of a number's description", 0, len(list)) {
			list[i] = w.integer("a number's description", 0, 1<<16)
		}
	}
	n := number{kind: dataset.Float64, bigEndian: order[0] == 1}
	if bits == [8]int{32, 8, 23, 0, 1, 9, 0, 127} {
		n.kind = dataset.Float32
	} else if bits != [8]int{64, 11, 52, 0, 1, 12, 0, 1023} {
		w.fail("numbers described as %d are not supported; write IEEE numbers of 32 or 64 bits", bits)
	}
	for i, place := range order[:n.kind.Size()] {
		if n.bigEndian && place != i+1 || !n.bigEndian && place != n.kind.Size()-i {
			w.fail("the byte order %d is not supported; write little-endian or big-endian numbers", order[:n.kind.Size()])
		}
	}
	return n
}
