package encode

import (
	"bytes"
	"image"
	"image/color"
	"maps"
	"slices"

	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/render/typeset"
)

// vectorPage is what a PDF or an SVG file shows, in order. Its lengths are in pixels.
type vectorPage struct {
	size       image.Point
	dpi        float64 // 0 if the page has no size on paper
	background color.NRGBA
	pictures   []embeddedPicture
	shapes     []annotate.Shape
}

type embeddedPicture struct {
	area image.Rectangle
	png  []byte
}

func newVectorPage(p Page) vectorPage {
	v := vectorPage{size: p.Picture.Rect.Size(), dpi: p.DPI, shapes: annotate.Over(p.Picture, p.Background, p.Annotation)}
	if p.Background[3] > 0 {
		v.background = annotate.Colour([3]float64(p.Background[:3]))
	} else {
		p.Picture = onPaper(p.Picture, annotate.Colour([3]float64(p.Background[:3])))
	}
	for _, area := range p.Annotation.Pictures(v.size) {
		var file bytes.Buffer
		_ = writePNG(&file, annotate.Part(p.Picture, area), 0) // a buffer takes it all
		v.pictures = append(v.pictures, embeddedPicture{area, file.Bytes()})
	}
	return v
}

// onPaper returns a copy whose clear pixels have the paper's colour. Readers of PDF scale colours and alpha apart, and would
// give the data a black fringe.
func onPaper(picture *image.NRGBA, paper color.NRGBA) *image.NRGBA {
	copied := &image.NRGBA{Pix: slices.Clone(picture.Pix), Stride: picture.Stride, Rect: picture.Rect}
	for pixel := range slices.Chunk(copied.Pix, 4) {
		if pixel[3] == 0 {
			pixel[0], pixel[1], pixel[2] = paper.R, paper.G, paper.B
		}
	}
	return copied
}

// isText reports whether a shape is written as characters. The few that an embedded font cannot hold are drawn as their outlines.
func isText(s annotate.Shape) bool { return s.Glyphs != nil && s.Glyphs[0].IsCommon() }

// fonts yields each typeface that the page has text in, with its characters in ascending order.
func (v vectorPage) fonts(yield func(typeset.Face, []rune) bool) {
	used := map[typeset.Face][]rune{}
	for _, s := range v.shapes {
		for i := 0; isText(s) && i < len(s.Glyphs); i++ {
			used[s.Glyphs[i].Face] = append(used[s.Glyphs[i].Face], s.Glyphs[i].Rune)
		}
	}
	for _, face := range slices.Sorted(maps.Keys(used)) {
		if slices.Sort(used[face]); !yield(face, slices.Compact(used[face])) {
			return
		}
	}
}

// fontFile returns a copy of a typeface's file, since the library that cuts fonts down writes into what it is given.
func fontFile(face typeset.Face) []byte { return slices.Clone(face.File()) }

// bands yields the stretches of a rectangle with several inks that have one colour, as shares of its width.
func bands(inks []color.NRGBA) func(yield func(ends [2]float64, ink color.NRGBA) bool) {
	return func(yield func([2]float64, color.NRGBA) bool) {
		start := 0
		for i, ink := range inks {
			if i+1 < len(inks) && inks[i+1] == ink {
				continue
			}
			if !yield([2]float64{float64(start) / float64(len(inks)), float64(i+1) / float64(len(inks))}, ink) {
				return
			}
			start = i + 1
		}
	}
}
