package xyz

import (
	"regexp"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

var latticeKey, originKey = listKey("Lattice"), listKey("Origin")

// periodicKey matches pbc="T T F", and the other ways to write that.
var periodicKey = regexp.MustCompile(`(?i)(?:^|\s)pbc\s*=\s*["'{\[]\s*([tf01])\w*[\s,]+([tf01])\w*[\s,]+([tf01])`)

// listKey matches a key of extended XYZ whose value is numbers in quotes, braces or brackets.
func listKey(name string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|\s)` + name + `\s*=\s*["'{\[]([-+.,\d\sde\[\]]*)`)
}

// listOf returns the numbers that a key has in a comment, or nil unless there are so many.
func listOf(key *regexp.Regexp, comment string, count int) []float64 {
	found := key.FindStringSubmatch(comment)
	if found == nil {
		return nil
	}
	list := found[1]
	if end := strings.LastIndex(list, "]"); end >= 0 { // what follows is the next key
		list = list[:end]
	}
	numbers, err := text.Floats("the list", strings.NewReplacer(",", " ", "[", " ", "]", " ").Replace(list), count)
	if err != nil {
		return nil // a comment may say anything
	}
	return numbers
}

// cellOf returns the simulation cell that a comment gives, or nil.
func cellOf(comment string) *dataset.SimulationCell {
	lattice := listOf(latticeKey, comment, 9)
	if lattice == nil {
		return nil
	}
	cell := &dataset.SimulationCell{Edges: [3][3]float64{[3]float64(lattice), [3]float64(lattice[3:]), [3]float64(lattice[6:])}}
	copy(cell.Origin[:], listOf(originKey, comment, 3))
	if found := periodicKey.FindStringSubmatch(comment); found != nil {
		for a, repeats := range found[1:] {
			cell.Walls[a] = strings.ContainsAny(repeats, "fF0")
		}
	}
	return cell
}
