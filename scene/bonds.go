package scene

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/element"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/internal/setting"
)

// Bonds are drawn between the particles of a layer, as sticks whose halves have their atoms' colours.
// One of Word, Cutoff and Pairs says which there are.
type Bonds struct {
	// Word is [BondsOfFile], [CovalentBonds], or the name of another source, whose file lists them. ListedBy is then its index.
	Word     string
	ListedBy int
	Cutoff   float64
	// Pairs has cut-offs by names such as "O-H" or "1-2".
	Pairs map[string]float64

	Radius float64
	// Color, unless nil, is that of them all.
	Color *[3]float64
}

// The words that the key bonds takes.
const (
	// BondsOfFile are those that the layer's own file lists, or a mesh's lines.
	BondsOfFile = "file"
	// CovalentBonds join the atoms that are no farther apart than their covalent radii, and a little.
	CovalentBonds = "covalent"
)

// bondSlack is that little, in ångströms.
const bondSlack = 0.45

// bonds returns nil unless the layer has any. If it only says true, how they are found is left open.
func (l *LayerSettings) bonds() *Bonds {
	c, _ := l.Bonds.parse() // CheckChoices reports what is wrong
	if l.Bonds == "" || l.Bonds == No {
		return nil
	}
	return &Bonds{Word: c.word, Cutoff: c.length, Pairs: c.table, Radius: setting.Or(l.BondRadius, 0), Color: l.BondColor}
}

// IsOpen reports whether it is still to be chosen how the bonds are found.
func (b *Bonds) IsOpen() bool { return b.Word == "" && b.Cutoff == 0 && b.Pairs == nil }

// OfAnotherSource reports whether Word names a source.
func (b *Bonds) OfAnotherSource() bool {
	return b.Word != "" && b.Word != BondsOfFile && b.Word != CovalentBonds
}

// Bonding returns how the bonds are found among some particles. It leaves out which source lists them.
func (b *Bonds) Bonding(header *dataset.Header) (filter.Bonding, error) {
	switch isMesh := header.Kind == dataset.KindMesh; {
	case b.IsOpen() || isMesh && b.Word == BondsOfFile:
		return filter.Bonding{}, nil
	case isMesh:
		return filter.Bonding{}, errors.New("a mesh's bonds are its lines; give bonds = true")
	case b.Word == BondsOfFile && !header.HasBonds():
		return filter.Bonding{}, fmt.Errorf("the file lists none; give a cut-off, %q, or the name of a [source] whose file does", CovalentBonds)
	case b.Word == CovalentBonds:
		return covalent(header)
	case b.Pairs != nil:
		return b.byPair(header)
	}
	return filter.Bonding{Listed: b.Word != "", Cutoff: b.Cutoff}, nil
}

func covalent(header *dataset.Header) (filter.Bonding, error) {
	index := header.Elements()
	if index < 0 {
		return filter.Bonding{}, errors.New("covalent radii go by element, and the data names none; give a cut-off, as in bonds = 1.6")
	}
	elements := header.Arrays[index]
	how := filter.Bonding{Kinds: header.FieldName(index), Reach: make([]float64, len(elements.Names())+1)}
	for value := range how.Reach {
		if number := elements.Element(value); number > 0 {
			how.Reach[value] = element.CovalentRadius(number) + bondSlack/2
		}
	}
	return how, nil
}

func (b *Bonds) byPair(header *dataset.Header) (how filter.Bonding, err error) {
	keys, names := slices.Sorted(maps.Keys(b.Pairs)), []string(nil)
	for _, key := range keys {
		first, second, isPair := strings.Cut(key, "-")
		if !isPair {
			return how, fmt.Errorf("%q is no pair; name two types or elements, as in { O-H = 1.2, C-C = 1.7 }", key)
		}
		names = append(names, strings.TrimSpace(first), strings.TrimSpace(second))
	}
	kinds, err := kindsNamed(header, names)
	how.Kinds = kinds.field
	for i, key := range keys {
		how.Pairs = append(how.Pairs, filter.Pair{A: int32(kinds.valueOf(names[2*i])), B: int32(kinds.valueOf(names[2*i+1])), Cutoff: b.Pairs[key]})
	}
	return how, err
}

// mostImages bounds the periodic images of a layer.
const mostImages = 1 << 15

func (l *Layer) checkAtoms(c *setting.Checker) {
	if b := l.Bonds; b != nil {
		c.Lengths("bond_radius", b.Radius)
		c.Within("bond_color", 0, 1, new(setting.Or(b.Color, [3]float64{}))[:]...)
	}
	if n := l.Replicate; n != nil {
		c.Within("replicate", 1, mostImages, float64(n[0]), float64(n[1]), float64(n[2]))
		c.Require(n[0]*n[1]*n[2] <= mostImages, "replicate", "it passes the limit of %d images", mostImages)
	}
}

// checkAtomsAgainst refuses radii, bonds and images that some data cannot have.
func (l *Layer) checkAtomsAgainst(c *setting.Checker, header *dataset.Header, derived []dataset.Definition) {
	_, err := l.RadiusRule(header, derived)
	if c.Fail("radius", err); l.Bonds != nil {
		_, err = l.Bonds.Bonding(header)
		c.Fail("bonds", err)
	}
	c.Require(l.Replicate == nil || header.Cell != nil || header.Total().Points == 0 && header.Made == nil, "replicate",
		"the data states no simulation cell; a LAMMPS file does, and so does Lattice= in extended XYZ")
}
