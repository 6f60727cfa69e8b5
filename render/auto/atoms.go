package auto

import (
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/scene"
)

// This file chooses the sizes of spheres and tubes, and the bonds between atoms.

// elements returns the field that tells the particles' elements, or "".
func (s *survey) elements() string {
	if index := s.Header.Elements(); index >= 0 {
		return s.Header.FieldName(index)
	}
	return ""
}

// ownRadius returns the field of radii that particles come with, as grains do, or "".
func (s *survey) ownRadius() string {
	for i, a := range s.Header.Arrays {
		switch name := strings.ToLower(a.Name); {
		case a.Association != dataset.OnPoints || a.Components != 1 || s.Header.Kind != dataset.KindParticles:
		case name == "radius":
			return s.Header.FieldName(i)
		case name == "diameter":
			return s.Header.FieldName(i) + " / 2"
		}
	}
	return ""
}

// findListing finds the source whose file lists the layer's bonds, if they name one.
func (d *layerDraft) findListing(sources []Source) {
	b := d.Layer.Layer().Bonds
	if b == nil || !b.OfAnotherSource() {
		return
	}
	choices := []string{scene.BondsOfFile, scene.CovalentBonds}
	for _, s := range sources {
		choices = append(choices, s.Name)
	}
	d.OneOf("bonds", b.Word, choices...)
	d.listedBy = max(0, slices.IndexFunc(sources, func(s Source) bool { return s.Name == b.Word }))
	d.Require(sources[d.listedBy].Header.HasBonds(), "bonds", "the file of %q lists no bonds", b.Word)
}

// startSizes closes the bonds that the header tells, and asks for what the other choices need.
func (d *layerDraft) startSizes() {
	h, given := d.data.Header, d.Layer.Layer()
	byDefault := d.Bonds == "" && (h.HasBonds() || h.AsRead().BondsImplied || d.BondRadius != nil || d.BondColor != nil)
	if d.Kind.Takes("bonds") && (byDefault || given.Bonds != nil && given.Bonds.IsOpen()) {
		switch d.Bonds = scene.Yes; {
		case h.Kind == dataset.KindMesh || h.HasBonds() && !h.AsRead().BondsImplied:
			d.Bonds = scene.BondsOfFile
		case d.data.elements() != "":
			d.Bonds = scene.CovalentBonds
		default:
			d.data.ask(coordinates[:]...)
			d.data.wantsBounds = true
		}
	}
	if d.Radius == "" && d.Kind == render.Particles {
		d.data.ask(d.data.ownRadius(), d.data.elements())
	} else if rule, _ := given.RadiusRule(h, d.data.Derived); !d.isFramed || d.Layer.Layer().Bonds != nil && d.BondRadius == nil {
		d.data.ask(rule.Field)
	}
}

// radii returns the least and the greatest radius that the survey met.
func (d *layerDraft) radii() (least, greatest float64) {
	rule, _ := new(d.Layer.Layer()).RadiusRule(d.data.Header, d.data.Derived) // start has checked it
	values, measured := d.data.values[rule.Field].extent(true)
	switch kinds := d.data.all[rule.Field].categories; {
	case rule.Table != nil && kinds != nil:
		radii := make([]float64, len(kinds))
		for i, kind := range kinds {
			radii[i] = rule.Of(float64(kind))
		}
		return slices.Min(radii), slices.Max(radii)
	case rule.Table == nil && measured:
		return rule.Of(values.Min), rule.Of(values.Max)
	}
	return rule.Scale * rule.Other, rule.Scale * rule.Other
}

// chooseRadius takes the particles' own radii, or those of their elements, or else one that suits their spacing.
func (d *layerDraft) chooseRadius(spacing float64) {
	finest := size(d.data.bounds).Length() / 1500 // below this, spheres fall between the pixels
	share, own := 0.4, d.data.ownRadius()
	if d.Layer.Layer().Bonds != nil {
		share = 0.25
	}
	// An array of that name may also be the distance from some centre.
	if values, ok := d.data.values[own].extent(true); ok && values.Min < spacing && values.Max < size(d.data.bounds).Length()/4+spacing {
		if d.Radius = scene.Choice(own); values.Max < finest {
			fill(&d.RadiusScale, rounded(finest/values.Max))
		}
		return
	}
	if !d.data.hasElements() {
		d.Radius = scene.Length(rounded(max(share*spacing, finest)))
		return
	}
	// The usual radii are in ångströms, and the positions may be in nanometres, metres or reduced units.
	d.Radius = scene.Choice(d.data.elements())
	const fewAtoms = 100 // whose spacing says little
	crowded := 0.75 * spacing
	if d.data.count < fewAtoms {
		crowded = 3 * spacing
	}
	if least, greatest := d.radii(); least > crowded && d.data.count > 1 || greatest < finest {
		fill(&d.RadiusScale, rounded(max(1.1*share*spacing, finest)/greatest))
	}
}

// hasElements reports whether most kinds of particle are chemical elements, and not beads with names like theirs.
func (s *survey) hasElements() bool {
	index := s.Header.Elements()
	if index < 0 {
		return false
	}
	kinds, known := s.all[s.elements()].categories, 0
	for _, kind := range kinds {
		known += min(s.Header.Arrays[index].Element(kind), 1)
	}
	return 2*known > len(kinds)
}

// finishBonds closes a cut-off that reaches the nearest neighbours in any cubic lattice, and no others.
func (d *layerDraft) finishBonds(spacing float64) {
	b := d.Layer.Layer().Bonds
	if b == nil {
		return
	}
	if b.IsOpen() {
		d.Bonds = scene.Length(rounded(1.2 * spacing))
	}
	if d.BondRadius != nil {
		return
	}
	least, greatest := d.radii()
	if d.BondRadius = new(rounded(min(0.5*least, 0.35*greatest))); *d.BondRadius == 0 { // there are no particles
		d.BondRadius = new(1.0)
	}
}

// finishTubes makes them a few pixels wide.
func (d *layerDraft) finishTubes() {
	if diagonal := size(d.data.bounds).Length(); d.Radius == "" && diagonal > 0 {
		d.Radius = scene.Length(rounded(diagonal / 400))
	} else if d.Radius == "" {
		d.Radius = scene.Length(1.0)
	}
}

// withImages returns a box round all that the layer shows of what lies in another.
func (d *layerDraft) withImages(box render.Box) render.Box {
	return new(render.ImagesOf(d.data.Header.Cell, d.Replicate)).Around(box)
}

// keepSizes takes over the radii and the bonds of earlier steps. Spheres shrink as particles crowd in.
func (d *layerDraft) keepSizes(earlier *Layer) {
	now := d.Radius.Length()
	if least := min(now, earlier.Radius.Length()); least > 0 {
		d.Radius = scene.Length(least)
	}
	if now == 0 && earlier.RadiusScale != nil {
		d.RadiusScale = earlier.RadiusScale
	}
	if d.BondRadius != nil && earlier.BondRadius != nil {
		d.Bonds, d.BondRadius = earlier.Bonds, new(min(*d.BondRadius, *earlier.BondRadius))
	}
}

// withImages returns the cell that holds as many images of another as any layer draws.
func (l *Look) withImages(cell dataset.SimulationCell) *dataset.SimulationCell {
	for axis := range cell.Edges {
		count := 1
		for i := range l.Scene.Layers {
			count = max(count, setting.Or(l.Scene.Layers[i].Replicate, [3]int{})[axis])
		}
		cell.Edges[axis] = render.Vec3(cell.Edges[axis]).Scale(float64(count))
	}
	return &cell
}
