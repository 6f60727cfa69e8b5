package dataset

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/internal/formula"
)

// Item is one of the things in a file that can be chosen by name: a grid, a species, a block or a patch.
type Item struct {
	// Name is unique in the file. Slashes make a tree, in which choosing "boundary" chooses "boundary/inlet" too.
	Name string `json:"name"`
	// Kind is what it opens as.
	Kind Kind `json:"kind"`
	// About says in a few words what it is, such as "grid of 32 x 16 x 24", "species of 1792 particles" or "wall patch".
	About string `json:"about,omitempty"`
	// Arrays names its arrays, as its header would.
	Arrays []string `json:"arrays"`
	// Items that share a Group can be joined into one data set, as the blocks of a mesh can, and by default they are.
	// One with no Group is always shown alone.
	Group string `json:"group,omitempty"`
	// Extra leaves it out unless it is asked for, as suits the patches that bound a mesh.
	Extra bool `json:"extra,omitempty"`
	// Chosen says that the header describes it. [Choice.Resolve] sets it.
	Chosen bool `json:"chosen"`
}

// Set names the data set that the item opens in, which is the same for all that can be joined.
func (item Item) Set() string { return cmp.Or(item.Group, item.Name) }

// ChosenSet is the [Item.Set] of what the header describes, or empty if there was no choice.
func (h *Header) ChosenSet() string {
	if chosen := Chosen(h.Contents); len(chosen) > 0 {
		return h.Contents[chosen[0]].Set()
	}
	return ""
}

// BlockArray names the array that tells which of several joined items a cell is of. Its labels are their [ShortNames].
const BlockArray = "block"

// ShortNames returns the last part of each item's name, or the whole name where others end in the same.
func ShortNames(items []Item) []string {
	names, uses := make([]string, len(items)), map[string]int{}
	for _, item := range items {
		uses[path.Base(item.Name)]++
	}
	for i, item := range items {
		if names[i] = path.Base(item.Name); uses[names[i]] > 1 {
			names[i] = item.Name
		}
	}
	return names
}

// Choice says what to take from a file that holds several items. Its zero value takes the reader's default.
type Choice struct {
	// Select holds the names that the user chose. In each, * stands for any text and ? for one character.
	Select []string
	// Fields holds the names of the arrays that are to be shown, as [ArrayNames] finds them. Some may name no array.
	Fields []string
	// Particles says that a layer of particles is to be shown, so that a species suits better than a grid.
	Particles bool
	// InSeries says that the file is one of several or may grow, so that its arrays should not be named after its step.
	InSeries bool
	Scales
}

// Scales overrules how a reader shapes the data. Its zero value leaves that to the reader.
type Scales struct {
	// Vertical, unless 0, takes the place of the [Header.VerticalScale] that the reader would choose.
	Vertical float64
	// Displacement multiplies the displacements of a mesh's points, if HasDisplacement.
	Displacement    float64
	HasDisplacement bool
}

// ArrayNames returns every name by which some fields may refer to an array: the whole text of each, and the names within
// those that are expressions.
func ArrayNames(fields ...string) (names []string) {
	for _, field := range fields {
		for _, name := range formula.Names(field) {
			bare := strings.TrimPrefix(strings.TrimPrefix(name, "points."), "cells.")
			for _, n := range []string{name, bare} {
				if n != "" && !slices.Contains(names, n) {
					names = append(names, n)
				}
			}
		}
	}
	return names
}

// Resolve returns a copy of the items, for [Header.Contents], in which at least one is chosen, unless there are none.
// Several are chosen only if they are of one group.
//
// It takes those that Select names. Without Select, it takes the item that holds most of Fields, with the rest of its
// group. Among equals it prefers particles if those are wanted, then one that is not extra, and then the first, so a
// reader lists its best default first.
func (c Choice) Resolve(items []Item) ([]Item, error) {
	items = slices.Clone(items)
	for i := range items {
		items[i].Chosen = false
	}
	if len(c.Select) == 0 {
		c.chooseByFields(items)
		return items, nil
	}
	for _, pattern := range c.Select {
		if !chooseByName(items, pattern) {
			return nil, fmt.Errorf("nothing in it is named %q; %s", pattern, offer(items))
		}
	}
	chosen := Chosen(items)
	first := items[chosen[0]]
	for _, i := range chosen[1:] {
		if first.Group == "" || items[i].Group != first.Group {
			return nil, fmt.Errorf("%q and %q cannot be joined into one data set; select one, or give each a [source] table in a job", first.Name, items[i].Name)
		}
	}
	return items, nil
}

// Chosen returns the indexes of the items that are chosen.
func Chosen(items []Item) (indexes []int) {
	for i, item := range items {
		if item.Chosen {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (c Choice) chooseByFields(items []Item) {
	held := func(item Item) (count int) {
		for _, name := range c.Fields {
			if slices.ContainsFunc(item.Arrays, func(array string) bool { return array == name || PathEndsWith(array, name) }) {
				count++
			}
		}
		return count
	}
	merit := func(item Item) int {
		points := 4 * held(item)
		if c.Particles && item.Kind == KindParticles {
			points += 2
		}
		if !item.Extra {
			points++
		}
		return points
	}
	best := 0
	for i, item := range items {
		if merit(item) > merit(items[best]) {
			best = i
		}
	}
	for i, item := range items {
		b := items[best]
		items[i].Chosen = i == best || b.Group != "" && item.Group == b.Group && item.Extra == b.Extra && (!b.Extra || held(item) == held(b))
	}
}

// chooseByName chooses the item of exactly that name, or else all that match it whole, as a branch of their tree, or
// as the end of their path.
func chooseByName(items []Item, pattern string) (found bool) {
	if at := slices.IndexFunc(items, func(item Item) bool { return item.Name == pattern }); at >= 0 {
		items[at].Chosen = true
		return true
	}
	glob := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.ToValidUTF8(strings.Trim(pattern, "/"), "?")))
	for _, start := range []string{"^/?", "/"} {
		matches := regexp.MustCompile(start + glob + "(/|$)").MatchString
		for i, item := range items {
			if matches(item.Name) {
				items[i].Chosen, found = true, true
			}
		}
		if found {
			break
		}
	}
	return found
}

// elsewhere says where to find a field's array, if that is in an item that is not chosen.
func (h *Header) elsewhere(field string) string {
	for _, name := range ArrayNames(field) {
		holds := func(item Item) bool { return !item.Chosen && slices.Contains(item.Arrays, name) }
		if at := slices.IndexFunc(h.Contents, holds); at >= 0 && h.ArrayOf(name) < 0 {
			return fmt.Sprintf("%q belongs to %q, so select that, or give it a [source] table in a job", name, h.Contents[at].Name)
		}
	}
	return ""
}

// offer lists the names that can be selected.
func offer(items []Item) string {
	const most = 24
	if len(items) == 0 {
		return "it holds one data set, so leave select out"
	}
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, strconv.Quote(item.Name))
	}
	if len(items) > most {
		names = append(names, fmt.Sprintf("or one of the %d more that 'oriel info' lists", len(items)-most))
	}
	return "select " + strings.Join(names, ", ")
}
